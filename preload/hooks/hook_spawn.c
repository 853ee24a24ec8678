// Every way in which libc starts a program. Each calls the kernel directly, so each needs a hook.
#include "hooks/hook_spawn.h"

#include <limits.h>
#include <stdarg.h>
#include <string.h>

#include "budget/launch.h"
#include "core/record.h"
#include "core/text.h"
#include "sys/environment.h"
#include "sys/kernel.h"
#include "sys/next.h"

// Declares `launch`, and `environment` with the launch's variable in it. Nothing is allocated,
// because this may be the child of vfork.
#define BEGIN_LAUNCH(path, entries, replaces)       \
    struct launch launch;                           \
    char *room[environment_count(entries) + 2];     \
    launch_begin(&launch, path, entries, replaces); \
    char *const *environment = launch_environment(&launch, entries, room)

// Returns `error`, which is 0 if the program was started.
static int end_launch(const struct launch *launch, int error) {
    if (error)
        launch_cancel(launch);
    return error;
}

EXPORT int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                       const posix_spawnattr_t *attributes, char *const argv[],
                       char *const envp[]) {
    BEGIN_LAUNCH(path, envp, false);
    return end_launch(&launch,
                      NEXT(posix_spawn)(pid, path, actions, attributes, argv, environment));
}

EXPORT int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
                        const posix_spawnattr_t *attributes, char *const argv[],
                        char *const envp[]) {
    BEGIN_LAUNCH(file, envp, false);
    return end_launch(&launch,
                      NEXT(posix_spawnp)(pid, file, actions, attributes, argv, environment));
}

EXPORT int system(const char *command) {
    struct launch launch;
    launch_begin_shell(&launch);
    int status = NEXT(system)(command);
    end_launch(&launch, status == -1);
    return status;
}

EXPORT FILE *popen(const char *command, const char *mode) {
    struct launch launch;
    launch_begin_shell(&launch);
    FILE *stream = NEXT(popen)(command, mode);
    end_launch(&launch, !stream);
    return stream;
}

// wordexp runs a shell only for a command substitution, and we can't tell afterwards whether it
// did. So while the shell can find the record, no answer is demanded of it.
EXPORT int wordexp(const char *words, wordexp_t *result, int flags) {
    struct launch launch;
    bool may_run = !(flags & WRDE_NOCMD) && (strstr(words, "$(") || strchr(words, '`'));
    if (may_run)
        launch_begin_shell(&launch);
    int error = NEXT(wordexp)(words, result, flags);
    if (may_run && environment_get(RECORD_VARIABLE))
        launch_cancel(&launch);
    return error;
}

int hook_spawn_exec(const char *path, char *const argv[], char *const envp[]) {
    BEGIN_LAUNCH(path, envp, true);
    return end_launch(&launch, NEXT(execve)(path, argv, environment));
}

static int exec_searching(const char *file, char *const argv[], char *const envp[]) {
    BEGIN_LAUNCH(file, envp, true);
    return end_launch(&launch, NEXT(execvpe)(file, argv, environment));
}

EXPORT int execve(const char *path, char *const argv[], char *const envp[]) {
    return hook_spawn_exec(path, argv, envp);
}

EXPORT int execv(const char *path, char *const argv[]) {
    return hook_spawn_exec(path, argv, environ);
}

EXPORT int execvpe(const char *file, char *const argv[], char *const envp[]) {
    return exec_searching(file, argv, envp);
}

EXPORT int execvp(const char *file, char *const argv[]) {
    return exec_searching(file, argv, environ);
}

static int exec_list(__typeof__(hook_spawn_exec) *exec, const char *path, const char *first,
                     va_list rest, bool has_environment) {
    size_t count = 1;
    va_list counted;
    va_copy(counted, rest);
    for (const char *word = first; word; count++)
        word = va_arg(counted, const char *);
    va_end(counted);
    char *argv[count];
    argv[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        argv[i] = va_arg(rest, char *);
    return exec(path, argv, has_environment ? va_arg(rest, char **) : environ);
}

#define DEFINE_EXEC_LIST(name, exec, has_environment)                     \
    EXPORT int name(const char *path, const char *first, ...) {           \
        va_list rest;                                                     \
        va_start(rest, first);                                            \
        int result = exec_list(exec, path, first, rest, has_environment); \
        va_end(rest);                                                     \
        return result;                                                    \
    }
DEFINE_EXEC_LIST(execl, hook_spawn_exec, false)
DEFINE_EXEC_LIST(execle, hook_spawn_exec, true)
DEFINE_EXEC_LIST(execlp, exec_searching, false)

// The path of `name` in the folder `fd`, or of `fd` itself if the name is empty.
static const char *path_at(int fd, const char *name, char buffer[PATH_MAX]) {
    char link[32];
    struct text text = TEXT_IN(link);
    text_format(&text, "/proc/self/fd/%u", (unsigned)fd);
    if (name[0] == '/' || !kernel_read_link(link, buffer))
        return name;
    text = (struct text){buffer, PATH_MAX, strlen(buffer), false};
    text_add(&text, name[0] ? "/" : "");
    text_add(&text, name);
    return buffer;
}

EXPORT int fexecve(int fd, char *const argv[], char *const envp[]) {
    char path[PATH_MAX];
    BEGIN_LAUNCH(path_at(fd, "", path), envp, true);
    return end_launch(&launch, NEXT(fexecve)(fd, argv, environment));
}

int hook_spawn_exec_at(int fd, const char *name, char *const argv[], char *const envp[],
                       int flags) {
    char path[PATH_MAX];
    BEGIN_LAUNCH(path_at(fd, name, path), envp, true);
    return end_launch(&launch,
                      (int)NEXT(syscall)(SYS_execveat, fd, name, argv, environment, flags));
}

// New in glibc 2.34.
EXPORT int execveat(int fd, const char *name, char *const argv[], char *const envp[], int flags);
EXPORT int execveat(int fd, const char *name, char *const argv[], char *const envp[], int flags) {
    return hook_spawn_exec_at(fd, name, argv, envp, flags);
}
