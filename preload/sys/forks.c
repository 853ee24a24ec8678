// Which process this memory belongs to, and who must hear when it forks.
#include "sys/forks.h"

#include <errno.h>
#include <pthread.h>

#include "sys/kernel.h"

#define WATCHERS_MAX 6

static struct {
    void (*before)(void);
    void (*in_child)(void);
} watchers[WATCHERS_MAX];
static unsigned watcher_count;
static pid_t owner;

void forks_start(void) {
    owner = kernel_process_id();
    pthread_atfork(forks_prepare, NULL, forks_enter_child);
}

void forks_watch(void (*before)(void), void (*in_child)(void)) {
    watchers[watcher_count].before = before;
    watchers[watcher_count++].in_child = in_child;
}

void forks_prepare(void) {
    int saved_errno = errno;
    for (unsigned i = 0; i < watcher_count; i++)
        if (watchers[i].before)
            watchers[i].before();
    errno = saved_errno;
}

void forks_enter_child(void) {
    int saved_errno = errno;
    owner = kernel_process_id();
    for (unsigned i = 0; i < watcher_count; i++)
        if (watchers[i].in_child)
            watchers[i].in_child();
    errno = saved_errno;
}

bool forks_is_borrowing(void) {
    return kernel_process_id() != owner;
}
