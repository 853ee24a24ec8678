// The ways to start a child that don't run fork's handlers. The child must learn first which
// execution it belongs to, and how large its input is.
#include "execution.h"
#include "next.h"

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
    return NEXT(posix_spawn)(pid, path, actions, attributes, argv, envp);
}

EXPORT int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
                        const posix_spawnattr_t *attributes, char *const argv[],
                        char *const envp[]) {
    execution_prepare_child();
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
