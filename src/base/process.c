// Child processes.
#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/memory.h"

#define CHILD_STACK_SIZE (64 * (size_t)1024)

static sigset_t caught;

void process_catch(int number, const struct sigaction *action) {
    sigaddset(&caught, number);
    sigaction(number, action, NULL);
}

struct child {
    const struct process_request *request;
    sigset_t mask;
    int error;
};

// Entering a mount namespace changes the root, which may have been that of a chroot.
static bool enter(const struct process_view *view) {
    return (view->user_namespace < 0 || setns(view->user_namespace, CLONE_NEWUSER) == 0) &&
           setns(view->mount_namespace, CLONE_NEWNS) == 0 && fchdir(view->root) == 0 &&
           chroot(".") == 0;
}

static bool confine(const struct process_request *request) {
    struct rlimit limit;
    if (request->file_size_most && getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
        limit.rlim_cur > request->file_size_most)
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){request->file_size_most, limit.rlim_max});
    return (!request->view || enter(request->view)) &&
           (!request->directory || chdir(request->directory) == 0) &&
           ((!request->ruleset && !request->filter) ||
            prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0) &&
           (!request->ruleset || syscall(SYS_landlock_restrict_self, *request->ruleset, 0) == 0) &&
           (!request->filter || syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                                        SECCOMP_FILTER_FLAG_SPEC_ALLOW, request->filter) == 0);
}

// It shares our memory until it execs, and so only makes system calls. None of our handlers may run
// in it. posix_spawn would make sure of that with two calls for every signal, and has no hook.
static int be_child(void *argument) {
    struct child *child = argument;
    const struct process_request *request = child->request;
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&caught, number) == 1)
            sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    if (request->own_session)
        setsid();
    bool is_ready = true;
    for (int fd = 0, null = -1; fd < 3 && is_ready; fd++) {
        int stream = request->streams[fd];
        null = stream == PROCESS_NULL && null < 0 ? open("/dev/null", O_RDWR | O_CLOEXEC) : null;
        is_ready = stream == PROCESS_INHERIT ||
                   (stream == fd ? fcntl(fd, F_SETFD, 0)
                                 : dup2(stream == PROCESS_NULL ? null : stream, fd)) >= 0;
    }
    sigprocmask(SIG_SETMASK, &child->mask, NULL);
    if (is_ready && confine(request) &&
        (!request->before_exec || request->before_exec(request->context)))
        execvpe(request->path, request->argv,
                request->environment ? request->environment : environ);
    child->error = errno;
    _exit(EXIT_FAILURE);
}

// For a script without #!, execvpe copies the arguments' pointers to the stack.
pid_t process_start(const struct process_request *request) {
    struct child child = {.request = request};
    size_t size = CHILD_STACK_SIZE;
    for (char *const *word = request->argv; *word; word++)
        size += 2 * sizeof *word;
    FREED char *stack = malloc(size);
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &child.mask);
    pid_t pid =
        stack ? clone(be_child, stack + size, CLONE_VM | CLONE_VFORK | SIGCHLD, &child) : -1;
    int error = pid < 0 ? errno : child.error;
    pthread_sigmask(SIG_SETMASK, &child.mask, NULL);
    if (pid > 0 && error)
        process_wait(pid);
    errno = error;
    return error ? -1 : pid;
}

bool process_call(int (*function)(void *argument), void *argument, int flags) {
    FREED char *stack = memory_zeroed(CHILD_STACK_SIZE, 1);
    sigset_t all;
    sigset_t mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    pid_t pid = clone(function, stack + CHILD_STACK_SIZE,
                      CLONE_VM | CLONE_VFORK | CLONE_FILES | SIGCHLD | flags, argument);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return pid > 0 && process_wait(pid) == 0;
}

pid_t process_fork(void) {
    if (!__libc_single_threaded)
        abort();
    return fork();
}

int process_wait(pid_t pid) {
    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}

int process_shell_status(int status) {
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

bool process_has_ended(pid_t pid) {
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

bool process_is_child(pid_t pid) {
    return waitid(P_PID, (id_t)pid, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0;
}

static int execution_error(const char *path) {
    uint64_t size;
    return !files_exists("%s", path)                        ? ENOENT
           : files_size(path, &size) && !access(path, X_OK) ? 0
                                                            : EACCES;
}

char *process_find(const char *name) {
    if (strchr(name, '/') || !*name) {
        errno = execution_error(name);
        return errno ? NULL : memory_string(name);
    }
    FREED char *folders = memory_string(getenv("PATH") ? getenv("PATH") : "/bin:/usr/bin");
    int worst = ENOENT;
    char *rest = folders;
    for (const char *folder; (folder = strsep(&rest, ":"));) {
        char *path = memory_format("%s/%s", *folder ? folder : ".", name);
        int error = execution_error(path);
        if (!error)
            return path;
        free(path);
        worst = error == EACCES ? error : worst;
    }
    errno = worst;
    return NULL;
}
