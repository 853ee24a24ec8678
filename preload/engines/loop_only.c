// The engine of LOOP_ONLY.
#include "engines/loop_only.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "budget/execution.h"
#include "core/budget.h"
#include "engines/afl/loop.h"
#include "process/config.h"
#include "process/output.h"
#include "process/supervisor.h"
#include "sys/environment.h"
#include "sys/kernel.h"
#include "sys/next.h"

#define DRIVER_INPUT_MAX BUDGET_MIB // AFL++ passes on no more than this

static void read_for_driver(int fd) {
    size_t length = 0;
    for (ssize_t got = 1; got > 0 || (got < 0 && errno == EINTR);
         length += got > 0 ? (size_t)got : 0)
        got = kernel_read(fd, *afl_runtime.fuzz_ptr + length, (size_t)DRIVER_INPUT_MAX - length);
    **afl_runtime.fuzz_len = (uint32_t)length;
}

static void read_for_driver_late(void) {
    read_for_driver(STDIN_FILENO);
}

// The loop of libAFLDriver or afl.rs reads only the shared memory, so the input is put in its
// place.
static void feed_driver(int fd) {
    if (isatty(fd))
        return;
    // Twice the size, because under ASan the driver poisons a whole buffer's length from here.
    unsigned char *input = NEXT(mmap)(NULL, 2 * DRIVER_INPUT_MAX, PROT_READ | PROT_WRITE,
                                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (input == MAP_FAILED)
        return;
    *afl_runtime.fuzz_ptr = input;
    // The command line's fork server starts at the read, which should come after the set-up.
    if (supervisor_record && supervisor_record->server.state == RECORD_SERVER_WANTED)
        loop_start_observer = read_for_driver_late;
    else
        read_for_driver(fd);
}

// Given files, the driver runs them with no loop and through a buffer of its own. afl-fuzz never
// takes that way, so for one file the argument is replaced by a number of iterations.
// Returns the input's descriptor, or -1 if it is to run its files after all.
static int lead_driver_to_loop(char **argv) {
    struct stat64 status;
    bool is_stdin = !strcmp(argv[1], "-");
    if (argv[2] || (!is_stdin && (!kernel_stat(argv[1], &status) || !S_ISREG(status.st_mode))))
        return -1;
    int fd = is_stdin ? STDIN_FILENO : kernel_open(argv[1], O_RDONLY);
    if (fd >= 0)
        argv[1] = "-1000";
    return fd;
}

// Under afl-fuzz a harness of afl.rs gets its input with or without @@, so it must here too.
static int open_input_for_rust(char **argv) {
    const char *last = argv[0] && argv[1] ? argv[environment_count(argv) - 1] : "";
    struct stat64 status;
    bool has_stdin = kernel_fstat(STDIN_FILENO, &status) && !S_ISCHR(status.st_mode);
    return !has_stdin && kernel_stat(last, &status) && S_ISREG(status.st_mode)
               ? kernel_open(last, O_RDONLY)
               : STDIN_FILENO;
}

// The loop now believes that another input will come, so the process must end here. It doesn't call
// exit, because a leak checker would then blame the harness for the teardown that we have skipped.
__attribute__((noreturn)) static void exit_after_iteration(void) {
    state_step(EVENT_STOP);
    fflush(NULL);
    kernel_exit(0);
}

// Returns false if the harness can't be made to loop.
static bool make_it_loop(enum afl_harness harness, char **argv) {
    bool is_driver = harness != AFL_LOOP;
    if (!loop_can_be_followed() || (is_driver && (!afl_runtime.fuzz_ptr || !afl_runtime.fuzz_len)))
        return false;
    int fd = harness == AFL_DRIVER_FILES ? lead_driver_to_loop(argv)
             : harness == AFL_RUST       ? open_input_for_rust(argv)
                                         : STDIN_FILENO;
    if (fd < 0 || !environment_put("__AFL_PERSISTENT=1"))
        return false;
    if (afl_runtime.connected)
        *afl_runtime.connected = 1;
    if (is_driver)
        feed_driver(fd);
    if (fd != STDIN_FILENO)
        kernel_close(fd);
    return true;
}

// A harness with no loop is charged from the point where its fork server would fork.
static void catch_up_with_init(void) {
    if (state_phase() != PHASE_SETUP || !*afl_runtime.server_started || !state_step(EVENT_ENTER))
        return;
    execution_begin_iteration(EVENT_NEXT, true);
    execution_prepare_child();
}

static void finish_before_init(void) {
    if (state_phase() == PHASE_SETUP)
        output_warn(OUTPUT_ENDED_IN_SETUP,
                    "%s ended before it reached __AFL_INIT, so nothing was guarded", config->what);
}

bool loop_only_start(enum afl_harness harness, char **argv, uint64_t (*input_size)(void)) {
    bool has_loop = harness != AFL_PLAIN;
    if (!afl_runtime.server_started || (has_loop && !make_it_loop(harness, argv)))
        return false;
    // Without this variable the runtime would reach its fork server's point before main, and the
    // harness's __AFL_INIT would do nothing.
    bool is_deferred = afl_is_deferred();
    if (is_deferred)
        environment_put("__AFL_DEFER_FORKSRV=1");
    execution_start((struct engine){
        .input_size = input_size, .catch_up = catch_up_with_init, .finish = finish_before_init});
    execution_become_top();
    if (has_loop) {
        loop_follow(false, exit_after_iteration);
    } else {
        execution_await_loop();
        loop_notice_start_after(is_deferred ? afl_runtime.manual_init : afl_runtime.auto_init,
                                is_deferred ? "__afl_manual_init" : "__afl_auto_init");
    }
    return true;
}
