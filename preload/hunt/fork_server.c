// A fork server for a binary that has none.
#include "hunt/fork_server.h"

#include <errno.h>
#include <sys/wait.h>

#include "hunt/feedback.h"
#include "hunt/handshake.h"
#include "process/fuzzer.h"
#include "sys/kernel.h"
#include "sys/next.h"

static bool send_word(uint32_t word) {
    return kernel_write(FUZZER_STATUS_FD, &word, sizeof word) == sizeof word;
}

// At a timeout afl-fuzz kills only the child, whose own children would spin on, so we kill its
// whole group. That is done before the child is reaped, while the group's id can't yet be anyone
// else's.
static int wait_for(pid_t child) {
    siginfo_t info = {0};
    while (waitid(P_PID, (id_t)child, &info, WEXITED | WNOWAIT) != 0 && errno == EINTR)
        continue;
    if (info.si_code != CLD_EXITED)
        NEXT(kill)(-child, SIGKILL);
    int status = 0;
    waitpid(child, &status, 0);
    return status;
}

// Every AFL++ still understands the old protocol.
void fork_server_run(void) {
    if (!send_word(handshake_old_with_size(HANDSHAKE_OLD_WITH_SIZE,
                                           feedback_enlarge(FORK_SERVER_MAP_SIZE))))
        return;
    for (uint32_t was_killed;
         kernel_read(FUZZER_CONTROL_FD, &was_killed, sizeof was_killed) == sizeof was_killed;) {
        pid_t child = fork();
        if (child == 0) {
            setpgid(0, 0);
            kernel_close(FUZZER_CONTROL_FD);
            kernel_close(FUZZER_STATUS_FD);
            return;
        }
        if (child < 0 || !send_word((uint32_t)child) || !send_word((uint32_t)wait_for(child)))
            break;
    }
    kernel_exit(0);
}
