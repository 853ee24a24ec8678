// Child processes.
#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/single_threaded.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/memory.h"

pid_t process_start(const struct process_request *request) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    for (int fd = 0; fd < 3; fd++)
        if (request->streams[fd] == PROCESS_NULL)
            posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
        else if (request->streams[fd] != PROCESS_INHERIT)
            posix_spawn_file_actions_adddup2(&actions, request->streams[fd], fd);
    posix_spawnattr_setflags(&attributes, request->own_session ? POSIX_SPAWN_SETSID : 0);
    char *const *environment = request->environment ? request->environment : environ;
    pid_t pid;
    int error = posix_spawn(&pid, request->path, &actions, &attributes, request->argv, environment);
    if (error == ENOEXEC) {
        string_list words = {0};
        LIST_ADD(&words, "sh");
        LIST_ADD(&words, (char *)request->path);
        for (char *const *word = request->argv + 1; *word; word++)
            LIST_ADD(&words, *word);
        error = posix_spawn(&pid, "/bin/sh", &actions, &attributes, words.items, environment);
        free(words.items);
    }
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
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
