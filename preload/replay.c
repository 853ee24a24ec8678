// LOOP_ONLY.
#include "replay.h"

#include <errno.h>

#include "core/budget.h"
#include "environment.h"
#include "loop.h"
#include "next.h"

#define DRIVER_INPUT_MAX BUDGET_MIB // AFL++ passes on no more than this

// libAFLDriver's loop reads only the shared memory, so standard input is put in its place.
static void feed_driver(void) {
    if (!afl_runtime.fuzz_ptr || !afl_runtime.fuzz_len || isatty(STDIN_FILENO))
        return;
    // Twice the size, because under ASan the driver poisons a whole buffer's length from here.
    unsigned char *input = NEXT(mmap)(NULL, 2 * DRIVER_INPUT_MAX, PROT_READ | PROT_WRITE,
                                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (input == MAP_FAILED)
        return;
    size_t length = 0;
    for (ssize_t got = 1; got > 0 || (got < 0 && errno == EINTR);
         length += got > 0 ? (size_t)got : 0)
        got = read(STDIN_FILENO, input + length, (size_t)DRIVER_INPUT_MAX - length);
    *afl_runtime.fuzz_ptr = input;
    **afl_runtime.fuzz_len = (uint32_t)length;
}

bool replay_prepare(enum afl_harness harness) {
    if (harness == AFL_DRIVER_FILES || !afl_runtime.server_started)
        return false;
    if (harness == AFL_PLAIN) {
        // Without this the runtime passes the point before main, and __AFL_INIT does nothing.
        return !afl_is_deferred() || environment_put("__AFL_DEFER_FORKSRV=1");
    }
    if (!loop_start() || !environment_put("__AFL_PERSISTENT=1"))
        return false;
    if (afl_runtime.connected)
        *afl_runtime.connected = 1;
    if (harness == AFL_DRIVER_LOOP)
        feed_driver();
    return true;
}

bool replay_server_would_fork(void) {
    return *afl_runtime.server_started;
}

// Not exit: a leak checker would blame the harness for the teardown that it was denied.
void replay_exit(void) {
    fflush(NULL);
    _exit(0);
}
