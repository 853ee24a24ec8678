// Child processes.
#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/single_threaded.h>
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
    if (is_ready && (!request->before_exec || request->before_exec(request->context)))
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
