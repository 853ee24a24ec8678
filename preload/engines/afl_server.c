// The engine of a process that may become AFL++'s fork server.
#include "engines/afl_server.h"

#include "budget/execution.h"
#include "engines/afl/emulator.h"
#include "engines/afl/loop.h"
#include "engines/afl/test_case.h"
#include "process/config.h"
#include "process/fuzzer.h"
#include "process/output.h"
#include "sys/kernel.h"

static enum afl_harness harness_kind;
static bool has_served;

static void explain_driver_abort(int number) {
    (void)number;
    if (!*afl_runtime.server_started)
        output_warn(OUTPUT_DRIVER_PATH,
                    "%s aborted before its fork server started; the libAFLDriver of AFL++ 4.04c "
                    "does that when it is given a path, so drop @@",
                    config->what);
}

// abort goes on to end the process when the handler returns.
static void replace_abort_handler(sighandler_t expected, sighandler_t handler) {
    struct sigaction action;
    if (kernel_sigaction(SIGABRT, NULL, &action) == 0 && action.sa_handler == expected)
        kernel_sigaction(SIGABRT,
                         &(struct sigaction){.sa_handler = handler, .sa_flags = (int)SA_RESETHAND},
                         NULL);
}

uint32_t (*afl_server_rewrite_status)(uint32_t word);

// Not every fork in this phase is the fork server's, because a deferred target may fork before
// __AFL_INIT. The runtime's flag tells them apart. Without that flag we go by the control pipe,
// which the fork server closes in each child.
bool afl_server_is_forking(void) {
    if (state_phase() != PHASE_SERVER)
        return false;
    if (!afl_is_instrumented())
        return config->fork_server || emulator_has_forked();
    return afl_runtime.server_started ? *afl_runtime.server_started != 0 : fuzzer_control_is_open();
}

static bool is_serving_fork(void) {
    if (!afl_server_is_forking())
        return false;
    if (!has_served)
        replace_abort_handler(explain_driver_abort, SIG_DFL);
    return has_served = true;
}

// An emulator's fork may have been noticed late. No time is lost by that, because a child's CPU
// clock starts from 0 and so shows all that it has used.
static void enter_served_child(void) {
    test_case_look_at_memory();
    execution_become_top();
    struct execution_usage earlier = {0};
    if (emulator_has_forked() && config->clock == SETTINGS_CPU)
        earlier.used[RESOURCE_TIME] = kernel_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    if (afl_harness_loops(harness_kind) && (harness_kind != AFL_RUST || *afl_runtime.fuzz_ptr))
        loop_follow(true, NULL);
    else
        execution_run_process(0, &earlier);
}

static void finish(void) {
    if (state_phase() == PHASE_SERVER && !has_served && afl_is_instrumented())
        output_warn(OUTPUT_ENDED_IN_SETUP,
                    "%s ended without a fork by AFL++'s fork server, so nothing was guarded",
                    config->what);
}

void afl_server_start(enum afl_harness harness, char **argv) {
    harness_kind = harness;
    if (afl_harness_loops(harness) && !loop_can_be_followed()) {
        loop_warn_of_unseen_boundaries(
            "it doesn't export AFL++'s symbols; link it with afl-cc, or don't strip it");
        return;
    }
    if (harness == AFL_DRIVER_LOOP && afl_runtime.server_started && argv[1] && !argv[2] &&
        test_case_is_named_in(argv[1]))
        replace_abort_handler(SIG_DFL, explain_driver_abort);
    execution_start((struct engine){.input_size = test_case_size,
                                    .is_serving_fork = is_serving_fork,
                                    .enter_served_child = enter_served_child,
                                    .finish = finish});
    state_step(EVENT_SERVE);
    if (!afl_is_instrumented() && !config->fork_server)
        emulator_watch();
}
