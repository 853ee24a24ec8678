// Signals that ask a command to stop.
#include "base/interrupt.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#include "base/memory.h"
#include "base/process.h"

static _Atomic int noted_signal;
static _Atomic bool has_broken_pipe;
static int event_fd = -1;

static void note_signal(int number) {
    int saved_errno = errno;
    noted_signal = number;
    eventfd_write(event_fd, 1);
    errno = saved_errno;
}

static void note_broken_pipe(int number) {
    has_broken_pipe = number;
}

// A handler, unlike SIG_IGN, isn't inherited by the programs that we start.
static void catch_unless_ignored(int number, sighandler_t handler) {
    struct sigaction old;
    if (sigaction(number, NULL, &old) == 0 && old.sa_handler != SIG_IGN)
        process_catch(number, &(struct sigaction){.sa_handler = handler});
}

// A script's background job starts with SIGINT ignored, and is still meant to be stopped by it.
void interrupt_catch(void) {
    if (event_fd >= 0)
        return;
    event_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    const int numbers[] = {SIGINT, SIGTERM, SIGQUIT};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        process_catch(numbers[i], &(struct sigaction){.sa_handler = note_signal});
    catch_unless_ignored(SIGHUP, note_signal); // nohup
}

int interrupt_signal(void) {
    return noted_signal;
}

int interrupt_fd(void) {
    return event_fd;
}

void interrupt_forget(void) {
    eventfd_t count;
    eventfd_read(event_fd, &count);
    noted_signal = 0;
}

void interrupt_catch_broken_pipe(void) {
    catch_unless_ignored(SIGPIPE, note_broken_pipe);
}

bool interrupt_has_broken_pipe(void) {
    return has_broken_pipe;
}
