// Tells a program whose start-up alone breaks the budget from an input that does.
#include "run/startup.h"

#include <inttypes.h>

#include "core/budget.h"
#include "core/text.h"
#include "run/execute.h"

// The floor that is advised is the default's or the user's, on top of twice the start-up, which
// varies from run to run.
static const char *advice_for(const struct target *target, enum resource kind, uint64_t used,
                              const char *qualifier) {
    static const char *const flags[] = {
#define SETTING(field, name, flag, kind, argument, fallback, help) flag,
#include "core/settings.def"
#undef SETTING
    };
    bool is_time = resources[kind].unit == RESOURCE_IN_NANOSECONDS;
    uint64_t unit = is_time ? UNITS_MS : used < BUDGET_MIB ? 1024 : BUDGET_MIB;
    uint64_t wanted = (2 * used + resource_floor(&target->budget.settings, kind)) / unit + 1;
    FREED char *advice = memory_format(
        "the start-up of %s alone breaks the %s budget, with %s%s, so no input can be judged; give "
        "it --%s %" PRIu64 "%s",
        target->command[0], resources[kind].verdict, qualifier,
        resource_format_used(kind, used).text, flags[resources[kind].floor], wanted,
        is_time              ? "ms"
        : unit == BUDGET_MIB ? "M"
                             : "K");
    return memory_intern(advice);
}

// The first run is stopped as it breaks the budget. The second has room to show what it needs, and
// that it does get to its input.
const char *startup_excess(struct target *target, const char *input, enum resource kind) {
    struct execution execution = {.input = input, .content = {"\n", 1}, .overshoot = 1};
    struct outcome outcome;
    bool is_early = execute(target, &execution, &outcome) &&
                    outcome.verdict == outcome_verdict_for(kind) && !outcome.has_read_input;
    outcome_free(&outcome);
    if (!is_early)
        return NULL;
    struct target roomy = target_copy(target);
    EACH_RESOURCE_ON (each, &target->budget.settings)
        target_set(&roomy, resources[each].floor, resources[each].safety_floor);
    bool has_passed = execute(&roomy, &execution, &outcome) && outcome_has_passed(&outcome);
    target_free(&roomy);
    outcome_free(&outcome);
    return has_passed ? advice_for(target, kind, outcome.used[kind], "") : NULL;
}

const char *startup_excess_in(const struct target *target, const struct outcome *outcome) {
    static const char *const functions[] = {"JNI_CreateJavaVM", "Py_InitializeFromConfig",
                                            "_ZN4node24InitializeOncePerProcess",
                                            "_ZN4node16NodeMainInstanceC"};
    enum resource kind = outcome_resource_of(outcome->verdict);
    // A script may start interpreters for its input.
    if (kind == RESOURCES || outcome->evidence->finding.pid != outcome->top_pid)
        return NULL;
    const struct evidence *native =
        outcome->evidence->native ? outcome->evidence->native : outcome->evidence;
    LIST_EACH (frame, &native->trace.frames) {
        const char *name = (*frame)->linker_name;
        if (name && text_starts_with_any(name, functions, COUNT_OF(functions)))
            return advice_for(target, kind, outcome->used[kind], "at least ");
    }
    return NULL;
}
