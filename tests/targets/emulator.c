// Stands in for the fork server of AFL++'s QEMU mode, as a library that is preloaded. As there, the
// fork comes after the libraries' constructors, and neither libc nor any hook is told of it. With
// AFL_ENTRYPOINT it comes later, as the program opens a file.
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CONTROL_FD 198
#define STATUS_FD 199

static void tell(int32_t word) {
    if (write(STATUS_FD, &word, sizeof word) != sizeof word)
        _exit(1);
}

// The variable's name is put together here, because the guest must not seem to be instrumented.
static void serve(void) {
    char name[16];
    snprintf(name, sizeof name, "__AFL_%.3s_ID", (const char *volatile){"SHM"});
    const char *id = getenv(name);
    unsigned char *map = shmat(id ? (int)strtol(id, NULL, 10) : -1, NULL, 0);
    long (*raw_syscall)(long, ...) = dlsym(dlopen("libc.so.6", RTLD_LAZY), "syscall");
    tell(0);
    for (int32_t word; read(CONTROL_FD, &word, sizeof word) == sizeof word;) {
        pid_t child = (pid_t)raw_syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
        if (child == 0) {
            close(CONTROL_FD);
            close(STATUS_FD);
            map[1] = 1;
            return;
        }
        tell(child);
        waitpid(child, &word, 0);
        tell(word);
    }
    _exit(0);
}

__attribute__((constructor)) static void start(void) {
    if (!getenv("AFL_ENTRYPOINT"))
        serve();
}

int open(const char *path, int flags, ...) {
    if (getenv("AFL_ENTRYPOINT") && fcntl(CONTROL_FD, F_GETFD) >= 0)
        serve();
    return openat(AT_FDCWD, path, flags, 0600);
}
