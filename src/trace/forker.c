// The process that forks the tracers.
#include "trace/forker.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process.h"

static pid_t forker;
static int requests = -1;

struct letter {
    struct iovec data;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr header;
};

static struct msghdr *address(struct letter *letter, const void *data, size_t length) {
    *letter = (struct letter){{(void *)data, length},
                              .header = {.msg_iov = &letter->data,
                                         .msg_iovlen = 1,
                                         .msg_control = letter->control,
                                         .msg_controllen = sizeof letter->control}};
    return &letter->header;
}

// The answer is the child's pid, or an error's number negated. The child sends it, so that it comes
// before anything else that the job sends.
static void serve(int fd, forker_job *job, const char *message, size_t length, pid_t parent) {
    // gVisor may ignore CLONE_PARENT. The children are then ours, and end when we do.
    pid_t self = getpid();
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
    pid_t child = (pid_t)syscall(SYS_clone, CLONE_PARENT | SIGCHLD, 0, 0, 0, 0);
    pid_t answer = child < 0 ? -errno : getpid();
    if (child <= 0)
        send(fd, &answer, sizeof answer, MSG_NOSIGNAL);
    if (child)
        return;
    close(STDIN_FILENO);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == parent || getppid() == self)
        job(fd, message, length);
    _exit(0);
}

// It has a session of its own, so that the terminal's signals neither stop nor end it.
__attribute__((noreturn)) static void be_forker(int fd, forker_job *job) {
    static char message[FORKER_MESSAGE_MAX];
    pid_t parent = getppid();
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, "budget-forker");
    dup2(fd, STDIN_FILENO);
    closefrom(STDOUT_FILENO);
    struct letter letter;
    for (ssize_t length;
         (length = recvmsg(STDIN_FILENO, address(&letter, message, sizeof message), 0)) > 0;) {
        const struct cmsghdr *control = CMSG_FIRSTHDR(&letter.header);
        if (!control)
            break;
        memcpy(&fd, CMSG_DATA(control), sizeof fd);
        serve(fd, job, message, (size_t)length, parent);
        close(fd);
    }
    _exit(0);
}

static void stop(void) {
    shutdown(requests, SHUT_RDWR);
    process_wait(forker);
}

bool forker_start(forker_job *job) {
    int ends[2];
    if (forker || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return forker > 0;
    if ((forker = process_fork()) == 0)
        be_forker(ends[0], job);
    close(ends[0]);
    requests = ends[1];
    return forker > 0 && atexit(stop) == 0;
}

// Our own copy of the first socket is closed, so that the wait ends if the forker has died.
pid_t forker_fork(const int ends[2], const void *message, size_t length) {
    struct letter letter;
    struct msghdr *header = address(&letter, message, length);
    struct cmsghdr *control = CMSG_FIRSTHDR(header);
    *control = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(control), &ends[0], sizeof(int));
    pid_t answer =
        TEMP_FAILURE_RETRY(sendmsg(requests, &letter.header, MSG_NOSIGNAL)) < 0 ? -errno : -EPIPE;
    close(ends[0]);
    if (answer == -EPIPE)
        (void)!TEMP_FAILURE_RETRY(read(ends[1], &answer, sizeof answer));
    errno = answer < 0 ? -answer : errno;
    return answer < 0 ? -1 : answer;
}
