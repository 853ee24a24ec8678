// The guard that traces the target from outside.
#include "base/cleanup.h"
#include "base/fail.h"
#include "binary/program.h"
#include "run/target.h"

static const char *obstacle(const struct target *target) {
    if (target->library)
        return "--library is for the preload, and --trace has none";
    if (resource_is_on(&target->budget.settings, RESOURCE_STACK) && !target->allows_unguarded &&
        !(target->optional_kinds >> RESOURCE_STACK & 1) && program_is_go(target->path))
        return "its stack depth can't be judged, because Go keeps its stacks on the heap, where "
               "they count as bytes; leave --stack out";
    return launch_obstacle(target->path);
}

static bool prepare(struct target *target) {
    cleanup_adopt_orphans();
    return launch_prepare() ||
           fail_errno("can't trace %s: the tracer can't be started", target->path);
}

static struct launch start(struct process_request request, string_list *environment,
                           const struct channel *channel) {
    request.environment = environment->items;
    return launch_traced(&request, &channel->shared->record, channel->segment);
}

static void add_options(const struct target *target, string_list *environment, bool as_fuzzed) {
    (void)target, (void)as_fuzzed;
    // The check for leaks is a tracer itself, and would hang.
    environment_add_options(environment, "LSAN_OPTIONS", "detect_leaks=0");
}

const struct guard tracer_guard = {
    .verb = "trace",
    .flag = " --trace",
    .note = OUTCOME_TRACED_NOTE,
    .is_outside = true,
    .unsure_kinds = 1U << RESOURCE_STACK,
    .obstacle = obstacle,
    .prepare = prepare,
    .start = start,
    .add_options = add_options,
};
