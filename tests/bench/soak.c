// The harness of scripts/soak.sh. An iteration requests 20,000 + 10 × size bytes: in one thread,
// or every sixteenth time shared with a worker, whose lease is then left over from long before.
// It writes 1,000 + size bytes, and each thread goes 60,000 bytes deep.
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include "../targets/depth.h"

static sem_t go;
static sem_t done;
static int null_fd;

static void request_half(void) {
    for (int i = 0; i < 20; i++)
        request(500);
    write_to(null_fd, 500);
}

static void *work(void *unused) {
    for (;;) {
        while (sem_wait(&go))
            continue;
        request_half();
        recurse(60000);
        sem_post(&done);
    }
    return unused;
}

static void set_up(void) {
    FILE *file = fopen(getenv("SOAK_PID_FILE"), "w");
    fprintf(file, "%d\n", getpid());
    fclose(file);
    null_fd = open("/dev/null", O_WRONLY);
    pthread_t worker;
    pthread_create(&worker, NULL, work, NULL);
}

static void iterate(size_t size) {
    static unsigned round;
    bool shared = round++ % 16 == 0;
    if (shared)
        sem_post(&go);
    else
        request_half();
    request_half();
    // In two sizes only: glibc caches blocks of every size that it has seen, which would look like
    // growth.
    for (size_t left = size; left; left -= left < 50 ? 1 : 50)
        request(left < 50 ? 10 : 500);
    write_to(null_fd, size);
    recurse(shared ? 60000 : 0);
    while (shared && sem_wait(&done))
        continue;
}

#ifdef __AFL_LOOP
__AFL_FUZZ_INIT()

int main(void) {
    set_up();
    while (__AFL_LOOP(1000000000))
        iterate(__AFL_FUZZ_TESTCASE_LEN);
    return 0;
}
#else
int LLVMFuzzerInitialize(int *argc, char ***argv) { // NOLINT(readability-non-const-parameter)
    (void)argc, (void)argv;
    set_up();
    return 0;
}

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {
    (void)data;
    iterate(size);
    return 0;
}
#endif
