// AFL++'s QEMU mode.
//
// It forks at the program's entry point, which is after our constructor and just before
// __libc_start_main. With AFL_ENTRYPOINT it forks at some later instruction, and that is noticed at
// the next request, or as the process ends.
#include "engines/afl/emulator.h"

#include "core/budget.h"
#include "process/config.h"
#include "process/engine.h"
#include "process/fuzzer.h"
#include "process/limits.h"
#include "process/output.h"
#include "process/state.h"
#include "sys/environment.h"
#include "sys/forks.h"
#include "sys/module.h"
#include "sys/redirect.h"

#define ARGUMENTS long a, long b, long c, long d, long e, long f, long g

static int (*next_start_main)(ARGUMENTS);
static bool has_forked;

bool emulator_has_forked(void) {
    return has_forked;
}

// A child of vfork has another process id too, but the fork server's pipes are still open in it.
static void catch_up(void) {
    if (has_forked || state_phase() != PHASE_SERVER || !forks_is_borrowing() ||
        fuzzer_control_is_open())
        return;
    has_forked = true;
    if (limits_floor(RESOURCE_WRITTEN) != BUDGET_NONE)
        output_warn(OUTPUT_NO_WRITES,
                    "bytes written are NOT counted in %s, because the emulator's own writes can't "
                    "be told from them",
                    config->what);
    limits_lift(RESOURCE_WRITTEN);
    forks_prepare();
    forks_enter_child();
}

static int start_main(ARGUMENTS) {
    engine_catch_up();
    return next_start_main(a, b, c, d, e, f, g);
}

// If the redirection fails, the fork is noticed as a late one would be.
void emulator_watch(void) {
    engine.catch_up = catch_up;
    next_start_main = module_lookup("__libc_start_main");
    engine.must_see_requests = environment_get("AFL_ENTRYPOINT") ||
                               !redirect("__libc_start_main", next_start_main, start_main);
}
