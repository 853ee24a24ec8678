// The ways to start a child that don't run fork's handlers. The child must learn first which
// execution it belongs to, and how large its input is. A supervisor also learns which programs are
// run, since one that the library never gets into can't say so itself.
#include "execution.h"
#include "next.h"
#include "supervisor.h"

// This must compile to a jump: the child of vfork would overwrite a frame of ours.
EXPORT pid_t vfork(void) {
    execution_prepare_child();
    pid_t (*next_vfork)(void) = NEXT(vfork);
    return next_vfork();
}

EXPORT int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                       const posix_spawnattr_t *attributes, char *const argv[],
                       char *const envp[]) {
    execution_prepare_child();
    supervisor_note_program(path, envp);
    return NEXT(posix_spawn)(pid, path, actions, attributes, argv, envp);
}

EXPORT int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
                        const posix_spawnattr_t *attributes, char *const argv[],
                        char *const envp[]) {
    execution_prepare_child();
    supervisor_note_program(file, envp);
    return NEXT(posix_spawnp)(pid, file, actions, attributes, argv, envp);
}

EXPORT int system(const char *command) {
    execution_prepare_child();
    return NEXT(system)(command);
}

EXPORT FILE *popen(const char *command, const char *mode) {
    execution_prepare_child();
    return NEXT(popen)(command, mode);
}

EXPORT int execve(const char *path, char *const argv[], char *const envp[]) {
    supervisor_note_program(path, envp);
    return NEXT(execve)(path, argv, envp);
}

EXPORT int execv(const char *path, char *const argv[]) {
    supervisor_note_program(path, environ);
    return NEXT(execv)(path, argv);
}

EXPORT int execvp(const char *file, char *const argv[]) {
    supervisor_note_program(file, environ);
    return NEXT(execvp)(file, argv);
}
