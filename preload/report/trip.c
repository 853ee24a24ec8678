// What happens past the budget.
#include "report/trip.h"

#include "core/budget.h"
#include "process/config.h"
#include "process/engine.h"
#include "process/input.h"
#include "process/shared_record.h"
#include "process/state.h"
#include "process/supervisor.h"
#include "report/death.h"
#include "report/evidence.h"
#include "report/report.h"
#include "sys/exclusive.h"
#include "sys/proc.h"
#include "sys/sanitizer.h"

_Atomic bool trip_has_happened;
void (*trip_observer)(void);

static void seal_fate(const struct trip *trip) {
    evidence_note_last_usage();
    shared_record_note_death(trip->epoch);
    death_seal();
}

// Under the command line, an execution goes on until `overshoot` times its allowance, to show how
// far past the budget it would go.
static bool is_fatal(const struct trip *trip) {
    if (config->action == SETTINGS_LOG || (config->action == SETTINGS_FAIL && trip->can_be_refused))
        return false;
    return !supervisor_record ||
           trip->used >= budget_multiply(trip->allowed, supervisor_record->overshoot);
}

static void begin_report(const struct trip *trip) {
    struct record_finding finding = {.used = trip->used,
                                     .allowed = trip->allowed,
                                     .input_size = input_size(trip->epoch),
                                     .request = trip->request,
                                     .before = trip->before,
                                     .resident_peak = proc_resident_peak(),
                                     .kind = trip->kind,
                                     .notes = engine.notes | trip->notes};
    if (trip->explain)
        trip->explain(&finding);
    report_begin(&finding, config->what, trip->call);
}

// An iteration that ends changes the phase and then waits for the exclusive lock. This takes the
// lock and then reads the phase. So a verdict is either given before the iteration ends, or not at
// all, and is never blamed on the next input.
static bool report(const void *argument) {
    const struct trip *trip = argument;
    engine_catch_up();
    if (state_epoch() != trip->epoch || (engine.confirm && !engine.confirm()) ||
        sanitizer_is_reporting() || evidence_is_final())
        return false;
    bool is_first =
        atomic_exchange(&shared_record->reported_epoch[trip->kind], trip->epoch) != trip->epoch;
    bool fatal = is_fatal(trip);
    trip_has_happened = true;
    if (trip_observer)
        trip_observer();
    if (is_first)
        begin_report(trip);
    if (fatal)
        seal_fate(trip);
    supervisor_note_use(trip->kind, trip->used);
    if (is_first)
        report_capture_stack(trip->is_interrupted);
    report_finish();
    if (fatal)
        death_begin();
    return true;
}

bool trip_is_reported(uint64_t epoch, enum resource kind) {
    return shared_record->reported_epoch[kind] == epoch;
}

bool trip_judge(const struct trip *trip) {
    if (!(trip->notes & RECORD_NOTE_AT_END) &&
        evidence_sample_script(trip->kind, trip->used, trip->allowed))
        return false;
    if (trip_is_reported(trip->epoch, trip->kind) && !is_fatal(trip))
        return true;
    bool stands = exclusive_run(report, trip);
    if (stands)
        death_proceed(trip->is_interrupted);
    return stands;
}

void trip_follow_child(uint64_t epoch) {
    if (!epoch || shared_record->fatal_epoch != epoch || death_is_due || !state_is_top())
        return;
    if (state_epoch() == epoch && engine.confirm && !engine.confirm())
        return;
    exclusive_wait();
    death_seal();
    death_begin();
    death_proceed(true);
}
