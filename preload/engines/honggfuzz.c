// The engine of honggfuzz.
//
// A persistent harness writes one byte to a socket when it is ready for an input, and then reads
// that input's size from it.
#include "engines/honggfuzz.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "budget/execution.h"
#include "core/message.h"
#include "engines/calls.h"
#include "process/config.h"
#include "process/fuzzer.h"
#include "process/output.h"
#include "process/shared_record.h"
#include "report/report.h"
#include "sys/kernel.h"
#include "sys/sanitizer.h"
#include "sys/signature.h"

#define INPUT_FD 1021
#define INPUT_PATH "/dev/fd/1021"
#define FRAMES_HASHED 7
#define FRAMES_DIGESTED 16
#define REPORT_NAME "HF.sanitizer.log"

LARGE static char report_prefix[PATH_MAX];
static bool is_in_call;

// A wrapper script has the socket too, and never asks for an input. So only a program with
// honggfuzz's persistent signature gets the warning.
static void finish(void) {
    if (state_phase() == PHASE_SETUP && signature_is_loaded("_LIBHFUZZ_PERSISTENT_"))
        output_warn(OUTPUT_ENDED_IN_SETUP,
                    "%s ended before it asked honggfuzz for an input, so nothing was guarded",
                    config->what);
}

static bool is_given_a_file(char **argv) {
    for (char **word = argv; *word; word++)
        if (strstr(*word, INPUT_PATH))
            return true;
    struct stat64 input;
    struct stat64 in;
    return kernel_fstat(INPUT_FD, &input) && kernel_fstat(STDIN_FILENO, &in) &&
           kernel_is_same_file(&input, &in);
}

// honggfuzz gives the socket to every program that hfuzz-cc has linked, even one that reads a file
// and ends. So a program that is given a file is taken not to be persistent. If it asks for inputs
// after all, honggfuzz_before_write starts the engine then.
bool honggfuzz_is_persistent(char **argv) {
    struct stat64 status;
    return fuzzer_is_honggfuzz() && kernel_fstat(HONGGFUZZ_CONTROL_FD, &status) &&
           S_ISSOCK(status.st_mode) && !is_given_a_file(argv);
}

void honggfuzz_start(bool is_top) {
    calls_start((struct engine){.finish = finish, .is_honggfuzz = true}, RECORD_SOURCE_HONGGFUZZ,
                is_top);
}

COLD void honggfuzz_before_write(size_t length) {
    if (engine.is_honggfuzz && is_in_call) {
        is_in_call = false;
        calls_end();
    } else if (!engine.is_honggfuzz && state_epoch() && length == 1 && fuzzer_is_honggfuzz()) {
        honggfuzz_start(state_is_top());
    }
}

COLD void honggfuzz_after_read(const void *data, ssize_t length) {
    uint64_t size;
    if (engine.is_honggfuzz && length == sizeof size) {
        __builtin_memcpy(&size, data, sizeof size);
        is_in_call = true;
        calls_begin(size);
    }
}

// honggfuzz hashes only the innermost frames, which may all be the C++ library's and so the same
// for different defects. We therefore insert a made-up address as the last frame that it hashes: a
// digest of the next few frames.
static void digest_deeper_frames(struct stack *stack) {
    const unsigned last = FRAMES_HASHED - 1;
    if (stack->depth <= FRAMES_HASHED)
        return;
    stack->depth -= stack->depth == STACK_FRAMES_MAX;
    uintptr_t digest = 0;
    for (unsigned i = last; i < stack->depth && i < FRAMES_DIGESTED; i++)
        digest = (digest * 31 + stack->frames[i] % 4096) % 4093;
    memmove(stack->frames + last + 1, stack->frames + last,
            (stack->depth++ - last) * sizeof *stack->frames);
    stack->frames[last] = 0x1000 + digest;
}

// honggfuzz tells crashes apart by their seven innermost frames, and those of our abort are always
// the same. But if a sanitizer has left a report, it takes the frames from there, so we write our
// report to that file.
static void share_report(const struct record_finding *finding, struct stack *stack) {
    LARGE static char buffer[16 * 1024];
    struct text text = TEXT_IN(buffer);
    text_format(&text, "%s.%u", report_prefix, finding->pid);
    int fd = kernel_open(buffer, O_WRONLY | O_CREAT | O_TRUNC);
    text = TEXT_IN(buffer);
    message_add_head(&text, finding, &shared_record->input, config);
    sanitizer_drop_own_frames(stack);
    digest_deeper_frames(stack);
    stack_add_lines(&text, stack);
    kernel_write(fd, text.data, text.length);
    kernel_close(fd);
}

// honggfuzz names the report's path in the options of each sanitizer that the user hasn't set
// options for, so we look for it in the environment.
void honggfuzz_share_reports(void) {
    for (char **entry = environ; entry && *entry && !report_observer; entry++) {
        const char *path = strstr(*entry, "log_path=");
        const char *name = path ? strstr(path, REPORT_NAME) : NULL;
        if (!name)
            continue;
        path += strlen("log_path=");
        struct text text = TEXT_IN(report_prefix);
        config_add_absolute(&text, path[0] == '/' ? "/" : "");
        text_add_bytes(&text, path, (size_t)(name - path));
        text_add(&text, REPORT_NAME);
        report_observer = share_report;
    }
}
