// Fuzzers whose boundaries we can't see.
#include "engines/unknown.h"

#include "engines/afl/runtime.h"
#include "process/config.h"
#include "process/fuzzer.h"
#include "process/output.h"
#include "process/state.h"
#include "process/supervisor.h"
#include "sys/environment.h"
#include "sys/executable.h"
#include "sys/module.h"
#include "sys/signature.h"

#define LIBFUZZER_SIGNATURE "ERROR: libFuzzer: deadly signal"

static bool warn(const char *engine_name) {
    supervisor_note_partial();
    output_warn(OUTPUT_BOUNDARIES_UNSEEN,
                "%s is NOT guarded: the boundaries of its executions can't be seen in %s",
                config->what, engine_name);
    return true;
}

// MemorySanitizer defines the functions by which engines/libfuzzer.c would see the calls.
static bool is_libfuzzer_with_msan(void) {
    return !module_is_ours((uintptr_t)module_lookup("__msan_unpoison_param")) &&
           signature_is_in_executable(LIBFUZZER_SIGNATURE);
}

// A script of FRIDA's can turn the mode on too, and then only afl-fuzz's own variable shows it.
static bool is_persistent_frida(void) {
    return environment_get("AFL_FRIDA_PERSISTENT_ADDR") ||
           (environment_get("__AFL_PERSISTENT") && module_lookup("afl_frida_start"));
}

bool unknown_is_running(void) {
    if (is_libfuzzer_with_msan())
        return warn("a libFuzzer with MemorySanitizer; build it without that one");
    if (!fuzzer_has_fork_server())
        return false;
    if (environment_get("AFL_QEMU_PERSISTENT_ADDR") || environment_get("AFL_QEMU_SNAPSHOT"))
        return warn("QEMU's persistent mode; use its fork server");
    return is_persistent_frida() && warn("FRIDA's persistent mode; use its fork server");
}

static const char *find_engine(void) {
    if (environment_get("CENTIPEDE_RUNNER_FLAGS"))
        return "Centipede";
    if (!executable_has_coverage())
        return NULL;
    // Its loop would have been followed if its symbols had been found.
    if (config->loop_only && afl_is_rust())
        return "a harness of afl.rs that is stripped";
    if (signature_is_in_executable("libafl_bolts"))
        return "LibAFL";
    return signature_is_in_executable(LIBFUZZER_SIGNATURE)
               ? "this build of libFuzzer; if mold linked it, use another linker"
               : NULL;
}

bool unknown_confirm(void) {
    static bool has_looked;
    const char *engine_name = has_looked ? NULL : find_engine();
    has_looked = true;
    return !engine_name || !(warn(engine_name) && state_step(EVENT_STOP));
}
