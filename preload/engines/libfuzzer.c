// The engine of libFuzzer.
//
// libFuzzer tells MemorySanitizer what it does, through weak functions that are otherwise missing.
// This file defines them. Once, after LLVMFuzzerInitialize, it calls `disable`. Then for each
// input:
//
//     __msan_unpoison(data, size), __msan_unpoison_param(2), `enable`, the harness, `disable`
//
// A custom mutator gets the first two calls as well, with another number of parameters. Other code
// may call any of them, so out of this order they do nothing.
#include "engines/libfuzzer.h"

#include "budget/execution.h"
#include "core/budget.h"
#include "engines/calls.h"
#include "process/config.h"
#include "process/output.h"
#include "process/supervisor.h"
#include "sys/kernel.h"
#include "sys/module.h"
#include "sys/next.h"
#include "sys/signals.h"

#define HARNESS_PARAMETERS 2
// `enable` and the `disable` that matches it come from one frame, or from two of about one size.
#define FRAME_SLACK 128

static bool has_driver_started;
static bool has_called;
static THREAD_LOCAL size_t announced_size;
static THREAD_LOCAL bool is_announced;
static THREAD_LOCAL uintptr_t call_frame; // 0 outside a call of the harness

bool libfuzzer_is_linked(void) {
    return module_executable_imports("__msan_scoped_enable_interceptor_checks");
}

static bool is_meant_for_one_input(void) {
    return supervisor_record && (config->input || config->input_size != BUDGET_NONE);
}

static void finish(void) {
    if (!has_driver_started)
        output_warn(OUTPUT_ENDED_IN_SETUP,
                    "%s ended before its libFuzzer started, so nothing was guarded", config->what);
    else if (is_meant_for_one_input() && !supervisor_record->iterations)
        output_warn(OUTPUT_ENDED_IN_SETUP,
                    "%s ended before it called its harness, so nothing was guarded; libFuzzer may "
                    "have refused a flag, and says why if you run it alone",
                    config->what);
}

void libfuzzer_start(bool is_top) {
    calls_start((struct engine){.finish = finish, .is_libfuzzer = true}, RECORD_SOURCE_LIBFUZZER,
                is_top);
}

// `is_libfuzzer` is set even if this engine doesn't start, because the harness may use the C API,
// and its reports must reach libFuzzer's handler too.
COLD static void notice_driver(void) {
    has_driver_started = true;
    engine_catch_up();
    if (!engine.is_libfuzzer && !engine.is_marked_by_calls && state_phase() == PHASE_RUNNING)
        libfuzzer_start(state_is_top());
    engine.is_libfuzzer = true;
}

// The first call had an empty input, though the command line meant to run one that isn't empty.
// libFuzzer does that only when it was given no file and is about to fuzz, so we end the process.
static void refuse_to_fuzz(void) {
    struct stat64 file;
    if (!config->loop_only ||
        !(config->input ? kernel_stat(config->input, &file) && file.st_size : config->input_size))
        return;
    output_warn(OUTPUT_BOUNDARIES_UNSEEN,
                "%s is NOT guarded: it was given no file, and would fuzz; name the input with @@",
                config->what);
    NEXT(_exit)(SETTINGS_EXIT_STATUS);
}

// When the command line runs one file there is nothing to save, and libFuzzer's SIGABRT handler
// would only hide an abort from it. So the handler is removed here. A flag wouldn't always do,
// because the command line can't add flags when a script runs libFuzzer.
COLD static void prepare_first_call(void) {
    engine.notes = announced_size ? 0 : RECORD_NOTE_FIRST_CALL;
    if (is_meant_for_one_input() && announced_size)
        signals_set_action(SIGABRT, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    else if (is_meant_for_one_input())
        refuse_to_fuzz();
}

EXPORT void __msan_unpoison(const volatile void *data, size_t size);
EXPORT void __msan_unpoison(const volatile void *data, size_t size) {
    (void)data;
    announced_size = size;
}

EXPORT void __msan_unpoison_param(size_t count);
EXPORT void __msan_unpoison_param(size_t count) {
    is_announced = count == HARNESS_PARAMETERS;
}

EXPORT void __msan_scoped_enable_interceptor_checks(void);
EXPORT void __msan_scoped_enable_interceptor_checks(void) {
    if (!is_announced || !engine.is_libfuzzer)
        return;
    is_announced = false;
    call_frame = (uintptr_t)__builtin_dwarf_cfa();
    if (!has_called)
        prepare_first_call();
    calls_begin(announced_size);
}

COLD static void end_first_call(void) {
    calls_end();
    has_called = true;
    engine.notes = 0;
}

// This ends the call of the harness only if it comes from the frame that began the call. From a
// deeper frame it means that libFuzzer is saving a crash or has been interrupted. A verdict would
// get in the way of that, so the execution is cancelled.
EXPORT void __msan_scoped_disable_interceptor_checks(void);
EXPORT void __msan_scoped_disable_interceptor_checks(void) {
    uintptr_t distance = (uintptr_t)__builtin_dwarf_cfa() - call_frame;
    bool was_in_call = call_frame;
    call_frame = 0;
    if (!has_driver_started)
        notice_driver();
    else if (!engine.is_libfuzzer)
        return; // in a child that the harness has forked
    else if (!was_in_call || distance + FRAME_SLACK > 2 * FRAME_SLACK)
        execution_cancel();
    else if (has_called)
        calls_end();
    else
        end_first_call();
}
