// The gauge of bytes written. It reads the kernel's count at ticks, and as an execution ends.
//
// Each process adds the growth of its count to the execution's sum. What a child has written shows
// a second time, in its parent's count, once the parent has waited for it. So a child also adds it
// to the record's `unreaped_writes`, and a process that has waited for a child takes that off.
#include <errno.h>

#include "budget/gauge.h"
#include "core/budget.h"
#include "process/config.h"
#include "process/engine.h"
#include "process/limits.h"
#include "process/output.h"
#include "process/shared_record.h"
#include "process/state.h"
#include "process/supervisor.h"
#include "report/trip.h"
#include "sys/kernel.h"
#include "sys/proc.h"
#include "sys/signals.h"
#include "sys/writes.h"

// The ticks are of CPU time, which any writing takes. A timer of wall time would wake a target that
// sleeps.
#define TICK_NS (2 * UNITS_MS)
#define READER_WAIT_MS 200
#define PASSES_MAX 8

static int timer_id = -1;
static atomic_flag is_reading = ATOMIC_FLAG_INIT;
static uint64_t begun_epoch;
static uint64_t judged_epoch;
static bool is_forked;

// As of the last reading.
static bool has_base;
static uint64_t last_count;
static uint64_t last_own; // the part of it that was the library's messages
static uint64_t last_children_mark;

// The wait is bounded, because a signal handler that ends the process may interrupt the holder.
static void become_reader(void) {
    for (int i = 0; i < READER_WAIT_MS && atomic_flag_test_and_set(&is_reading); i++)
        kernel_sleep_a_millisecond();
}

static uint64_t take_unreaped(uint64_t most) {
    uint64_t unreaped = shared_record->unreaped_writes;
    while (!atomic_compare_exchange_weak(&shared_record->unreaped_writes, &unreaped,
                                         budget_subtract(unreaped, most)))
        continue;
    return budget_min(unreaped, most);
}

// What has been written since the last reading, and is neither ours nor counted by a child.
static uint64_t read_growth(void) {
    // The mark tells whether a child was waited for between the last reading and this one. We
    // compare a mark from before the last reading with one from after this, so that no wait is
    // missed.
    uint64_t earlier_mark = last_children_mark;
    if (shared_record->unreaped_writes)
        last_children_mark = writes_children_mark();
    uint64_t count = 0;
    bool had_base = has_base;
    has_base = writes_read(&count);
    if (!has_base) {
        if (!supervisor_excuses_gap(RESOURCE_WRITTEN))
            output_warn(OUTPUT_NO_WRITES,
                        "bytes written are NOT counted in %s, because " WRITES_PATH
                        " can't be read (errno %u)",
                        config->what, (unsigned)errno);
        return 0;
    }
    uint64_t growth = budget_subtract(count, last_count);
    uint64_t own = budget_min(budget_subtract(kernel_bytes_written(), last_own), growth);
    last_count = count;
    last_own += own;
    if (!had_base)
        return 0;
    uint64_t repeated = shared_record->unreaped_writes && writes_children_mark() != earlier_mark
                            ? take_unreaped(growth - own)
                            : 0;
    if (!state_is_of_top())
        shared_record->unreaped_writes += growth;
    return growth - own - repeated;
}

// Returns the new sum, or 0 if the execution is over.
static uint64_t add_to_sum(uint64_t epoch, uint64_t amount) {
    _Atomic uint64_t *sum = &shared_record->sums[RESOURCE_WRITTEN];
    for (uint64_t word = *sum; record_is_of(word, epoch);) {
        uint64_t next = record_tag(epoch, budget_add(record_value(word), amount));
        if (!amount || atomic_compare_exchange_weak(sum, &word, next))
            return record_value(next);
    }
    return 0;
}

// A tick may come to a thread that only waits, whose stack would say nothing. The busy one may have
// blocked the signal, so it is asked only a few times.
static bool pass_to_busier_thread(uint64_t epoch) {
    static uint64_t passed_epoch;
    static unsigned passes;
    passes = passed_epoch == epoch ? passes + 1 : 0;
    passed_epoch = epoch;
    pid_t thread = passes < PASSES_MAX ? proc_busier_thread(1) : 0;
    return thread && signals_send(thread, RECORD_SIGNAL_WRITES);
}

// The caller must hold `is_reading`. It is released here, before any trip.
static void look_at_count(uint64_t epoch, bool is_in_flight) {
    uint64_t sum = epoch == begun_epoch ? add_to_sum(epoch, read_growth()) : 0;
    atomic_flag_clear(&is_reading);
    uint64_t allowed = limits_bound(epoch, RESOURCE_WRITTEN, sum);
    if (sum > allowed && !(is_in_flight && pass_to_busier_thread(epoch)))
        trip_judge(&(struct trip){.epoch = epoch,
                                  .kind = RESOURCE_WRITTEN,
                                  .used = sum,
                                  .before = sum,
                                  .allowed = allowed,
                                  .is_interrupted = is_in_flight,
                                  .notes = is_in_flight ? 0 : RECORD_NOTE_AT_END});
}

// A child that trips alerts us with the same signal as this tick, and the kernel drops a signal
// that is already pending. So this handler has to look for a child's verdict too.
static void handle_tick(const siginfo_t *info) {
    (void)info;
    engine_catch_up();
    trip_follow_child(state_last_epoch());
    uint64_t epoch = state_epoch();
    if (epoch && !atomic_flag_test_and_set(&is_reading))
        look_at_count(epoch, true);
    else if (state_is_over())
        kernel_arm_timer(timer_id, 0, 0);
}

static void start_ticking(void) {
    // A new top process has no children. What is left is from orphans of an earlier execution.
    if (is_forked && state_is_of_top())
        shared_record->unreaped_writes = 0;
    is_forked = false;
    signals_on(RECORD_SIGNAL_WRITES, handle_tick);
    if (timer_id < 0)
        timer_id =
            kernel_make_timer(CLOCK_PROCESS_CPUTIME_ID, 0, RECORD_SIGNAL, RECORD_SIGNAL_WRITES);
    if (timer_id >= 0)
        kernel_arm_timer(timer_id, TICK_NS, TICK_NS);
    else
        output_warn(OUTPUT_NO_WRITES_TIMER,
                    "timer_create failed (errno %u), so bytes written are judged only when an "
                    "execution ends",
                    (unsigned)errno);
}

// Drops what has been written outside an execution.
static void catch_up(void) {
    become_reader();
    read_growth();
    atomic_flag_clear(&is_reading);
}

// A reading is taken first, so that earlier writes aren't charged. AFL++'s loop can do without it:
// no code of the harness runs between two iterations, so the reading that ended one also begins the
// next.
static void begin(uint64_t epoch, enum gauge_beginning how, uint64_t earlier) {
    int saved_errno = errno;
    if (how != GAUGE_ITERATION || engine.works_between || !begun_epoch ||
        judged_epoch != begun_epoch)
        catch_up();
    begun_epoch = epoch;
    add_to_sum(epoch, earlier);
    if (how == GAUGE_PROCESS)
        start_ticking();
    errno = saved_errno;
}

static void judge(uint64_t epoch) {
    become_reader();
    judged_epoch = epoch;
    look_at_count(epoch, false);
}

static uint64_t used(uint64_t epoch) {
    if (epoch != begun_epoch || atomic_flag_test_and_set(&is_reading))
        return add_to_sum(epoch, 0);
    uint64_t sum = add_to_sum(epoch, read_growth());
    atomic_flag_clear(&is_reading);
    return sum;
}

// A signal handler returns by rt_sigreturn, so if the filter forbids that, a tick would kill the
// target.
static void prepare_for_filter(const struct sock_fprog *program) {
    if (timer_id < 0 ||
        seccomp_would_allow(program, SYS_rt_sigreturn, (const long[SECCOMP_ARGUMENTS]){0}))
        return;
    kernel_arm_timer(timer_id, 0, 0);
    if (supervisor_record && supervisor_record->optional_kinds >> RESOURCE_WRITTEN & 1)
        return;
    output_warn(OUTPUT_NO_WRITES_TIMER,
                "the seccomp filter of %s forbids rt_sigreturn, so bytes written are judged only "
                "when an execution ends",
                config->what);
}

// The file is opened now, before the harness's set-up can put it out of reach.
static void prepare_loop(void) {
    catch_up();
    start_ticking();
}

static void enter_child(void) {
    writes_enter_child();
    atomic_flag_clear(&is_reading);
    timer_id = -1;
    is_forked = has_base = true;
    last_count = last_children_mark = begun_epoch = 0;
    last_own = kernel_bytes_written();
}

// When the parent waits for this process, the kernel adds all our writes to the parent's count. A
// last reading puts them into `unreaped_writes`, so that the parent isn't charged for our reports
// or for what we wrote outside an execution. Setting `has_base` makes that so even if this is our
// first reading.
static void finish(void) {
    if (state_is_of_top() || !shared_record_is_shared())
        return;
    has_base = true;
    catch_up();
}

const struct gauge written_gauge = {.begin = begin,
                                    .judge = judge,
                                    .used = used,
                                    .prepare_loop = prepare_loop,
                                    .enter_child = enter_child,
                                    .prepare_for_filter = prepare_for_filter,
                                    .finish = finish};
