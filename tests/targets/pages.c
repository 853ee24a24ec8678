// pages HOW [AMOUNT]: takes memory from the kernel in one of many ways. It builds against musl too.
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "target.h"

#define WRITABLE (PROT_READ | PROT_WRITE)

static size_t amount;
static char **arguments;
static void *volatile block;

static char *map(void *address, size_t length, int protection, int flags, int fd) {
    return mmap(address, length, protection, flags | MAP_PRIVATE | (fd < 0 ? MAP_ANONYMOUS : 0), fd,
                0);
}

NOINLINE static void read_rows(void) {
    block = malloc(amount);
    puts(block ? "granted" : strerror(errno));
    fflush(stdout);
}

NOINLINE static void read_palette(void) {
    block = calloc(amount, 1);
}

NOINLINE static void check_header(void) {
    assert(!amount);
}

static void *in_thread(void *how) {
    if (is(how, "thread"))
        read_rows();
    else if (is(how, "thread-time"))
        spin_forever();
    else if (is(how, "thread-exec"))
        execl(arguments[0], arguments[0], "malloc", arguments[2], NULL);
    return NULL;
}

static void run_threads(char *how, int count) {
    for (pthread_t thread; count-- && pthread_create(&thread, NULL, in_thread, how) == 0;)
        pthread_join(thread, NULL);
}

static void fork_children(void) {
    for (int i = 0; i < 3; i++)
        if (fork() == 0) {
            read_palette();
            _exit(0);
        }
    while (wait(NULL) > 0)
        continue;
}

static void toggle(void) {
    char *reserved = map(NULL, amount, PROT_NONE, 0, -1);
    for (int i = 0; i < 10; i++)
        mprotect(reserved, amount, i % 2 ? PROT_NONE : WRITABLE);
}

static void move_break(void) {
    size_t start = (size_t)syscall(SYS_brk, 0);
    for (size_t i = 0; i < 20; i++)
        syscall(SYS_brk, start + (i % 2 ? 0 : amount));
}

static void use_mappings(const char *how) {
    if (is(how, "mmap"))
        map(NULL, amount, WRITABLE, 0, -1);
    else if (is(how, "zero"))
        map(NULL, amount, WRITABLE, 0, open("/dev/zero", O_RDWR));
    else if (is(how, "fixed"))
        map(map(NULL, amount, PROT_NONE, 0, -1), amount, WRITABLE, MAP_FIXED, -1);
    else if (is(how, "mremap"))
        mremap(map(NULL, 4096, WRITABLE, 0, -1), 4096, amount, MREMAP_MAYMOVE);
    else if (is(how, "moved-reservation"))
        mprotect(mremap(map(NULL, 4096, PROT_NONE, 0, -1), 4096, amount, MREMAP_MAYMOVE), amount,
                 WRITABLE);
    else if (is(how, "reserve"))
        mprotect(map(NULL, amount, PROT_NONE, 0, -1), amount, PROT_READ);
    else if (is(how, "file"))
        mremap(map(NULL, 4096, WRITABLE, 0, open(arguments[0], O_RDONLY)), 4096, amount,
               MREMAP_MAYMOVE);
    else if (is(how, "shm"))
        shmctl(shmget(IPC_PRIVATE, amount, 0600), IPC_RMID, NULL);
    else if (is(how, "toggle"))
        toggle();
    else if (is(how, "brk"))
        move_break();
}

int main(int argc, char **argv) {
    char *how = argv[1];
    arguments = argv;
    amount = number(argc > 2 ? argv[2] : NULL);
    if (is(how, "malloc"))
        read_rows();
    else if (is(how, "calloc"))
        read_palette();
    else if (is(how, "assert"))
        check_header();
    else if (is(how, "children"))
        fork_children();
    else if (!strncmp(how, "thread", 6))
        run_threads(how, is(how, "threads") ? 300 : 1);
    for (size_t i = 0; is(how, "churn") && i < amount / 1000; i++)
        request(1000);
    for (size_t i = 0; is(how, "small") && i < amount / 50000; i++)
        block = malloc(50000);
    use_mappings(how);
    misbehave(how);
    return 0;
}
