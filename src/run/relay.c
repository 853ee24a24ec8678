// Passes a pipe on our standard input to the target.
//
// tee(2) copies from the head of a pipe without taking anything out. So a batch is copied to the
// target's own pipe, and is removed from ours once the target has emptied that.
#include "run/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/machine.h"
#include "base/memory.h"
#include "core/budget.h"
#include "core/units.h"

#define BATCH_MAX (1 << 20)
#define PIPE_SIZE_MAX (1 << 28)
#define FULL_PIPE_MIN 32768 // half of the smallest usual pipe
#define NAP_MIN_US 20
#define NAP_MAX_US 5000
#define UNREAD_SILENCE_NS UNITS_SECOND
#define READ_SILENCE_MS 10000

static struct {
    struct record *record;
    pthread_t thread;
    bool is_socket;
    bool names_a_file;
    _Atomic int out; // the target's pipe; -1 once it is closed
    int spool;       // what has been taken out early; or -1
    uint64_t spool_sent;
    uint64_t spool_size;
    uint64_t taken; // bytes that have left our standard input
    uint64_t shown; // bytes that are still in it, and have been copied to the target
    bool has_settled;
    bool has_ended;
    bool was_overstated;
    _Atomic bool was_read;
    _Atomic bool is_starved;
    _Atomic bool must_stop;
} relay = {.out = -1, .spool = -1};

static char batch[BATCH_MAX];

bool relay_is_needed(void) {
    struct stat status;
    if (fstat(STDIN_FILENO, &status) != 0)
        return false;
    relay.is_socket = S_ISSOCK(status.st_mode);
    return relay.is_socket || S_ISFIFO(status.st_mode);
}

static uint64_t bytes_in(int fd) {
    int count = 0;
    ioctl(fd, FIONREAD, &count);
    return (uint64_t)count;
}

static short poll_stdin(int most_ms) {
    struct pollfd ready = {.fd = STDIN_FILENO, .events = POLLIN | POLLRDHUP};
    return (short)(poll(&ready, 1, most_ms) > 0 ? ready.revents : 0);
}

static bool has_no_writer(void) {
    return poll_stdin(0) & (POLLHUP | POLLRDHUP | POLLERR);
}

// Makes the pipe as large as we may, up to `most`. Beyond 1 MiB that usually takes root, so smaller
// sizes are tried in turn.
static void enlarge(int fd, int most) {
    for (int size = most; size > fcntl(fd, F_GETPIPE_SZ) && fcntl(fd, F_SETPIPE_SZ, size) < 0 &&
                          errno != EBADF && size > PIPE_BUF;)
        size /= 4;
}

uint64_t relay_settle(void) {
    if (!relay.has_settled)
        enlarge(STDIN_FILENO, PIPE_SIZE_MAX);
    uint64_t count = bytes_in(STDIN_FILENO);
    for (uint64_t grew_ns = machine_now_ns();
         !relay.has_settled && !relay.must_stop && !has_no_writer() &&
         count != (uint64_t)fcntl(STDIN_FILENO, F_GETPIPE_SZ) &&
         machine_now_ns() - grew_ns < UNREAD_SILENCE_NS;) {
        usleep(1000);
        if (count != bytes_in(STDIN_FILENO))
            grew_ns = machine_now_ns();
        count = bytes_in(STDIN_FILENO);
    }
    relay.has_settled = true;
    return has_no_writer() ? bytes_in(STDIN_FILENO) : RELAY_SIZE_MAX;
}

// Takes out what the target has read of the batch. `unread` of it is still in the target's pipe.
static void take_shown(uint64_t unread) {
    while (relay.shown > unread) {
        // Someone else may be reading our standard input too.
        uint64_t count = budget_min(relay.shown - unread, bytes_in(STDIN_FILENO));
        ssize_t length = count ? read(STDIN_FILENO, batch, count) : 0;
        count = length > 0 ? (uint64_t)length : relay.shown - unread;
        relay.taken += count;
        relay.shown -= count;
        relay.was_read = true;
    }
}

static void publish_size(void) {
    relay.record->piped_size = relay.taken + bytes_in(STDIN_FILENO);
}

static void spool_the_rest(void) {
    take_shown(0);
    if (relay.spool < 0)
        relay.spool = files_temporary();
    while (relay.spool >= 0 && relay.taken < RELAY_SIZE_MAX && !relay.has_ended) {
        int waited_ms = 0;
        while (!relay.must_stop && waited_ms < READ_SILENCE_MS && !poll_stdin(10))
            waited_ms += 10;
        ssize_t length = poll_stdin(0) ? read(STDIN_FILENO, batch, sizeof batch) : -1;
        relay.has_ended = length == 0;
        if (length <= 0 || !(files_write_all(relay.spool, batch, (size_t)length) ||
                             fail_errno("can't spool standard input to TMPDIR")))
            return;
        relay.taken += (uint64_t)length;
        relay.spool_size += (uint64_t)length;
    }
}

// Tells the library the input's size, because a verdict depends on it. If the pipe is full and the
// target hasn't read from it, we may not take anything out, and so can't learn its length. It is
// then taken to be long, and the execution is judged again at its end.
static void answer(void) {
    if (relay.out >= 0)
        take_shown(bytes_in(relay.out));
    relay_settle();
    bool is_open = !has_no_writer();
    if (relay.was_read && is_open)
        spool_the_rest();
    publish_size();
    if (!relay.was_read && is_open && bytes_in(STDIN_FILENO) >= FULL_PIPE_MIN) {
        relay.record->piped_size = RELAY_SIZE_MAX;
        relay.was_overstated = true;
    }
    relay.record->pipe_state = has_no_writer() ? RECORD_PIPE_SIZED : RECORD_PIPE_OPEN;
}

// Returns how much was passed on: 0 at the end of the input, and -1 if there is nothing now.
static ssize_t pass_batch(void) {
    ssize_t length;
    if (relay.spool_sent < relay.spool_size) {
        length = pread(relay.spool, batch, sizeof batch, (off_t)relay.spool_sent);
        length = length > 0 ? write(relay.out, batch, (size_t)length) : 0;
        relay.spool_sent += length > 0 ? (uint64_t)length : 0;
        return length;
    }
    relay.is_starved = !poll_stdin(0);
    if (!poll_stdin(NAP_MAX_US / 1000))
        return -1;
    relay.is_starved = false;
    if (!relay.is_socket)
        length = tee(STDIN_FILENO, relay.out, sizeof batch, SPLICE_F_NONBLOCK);
    else if ((length = recv(STDIN_FILENO, batch, sizeof batch, MSG_PEEK | MSG_DONTWAIT)) > 0)
        length = write(relay.out, batch, (size_t)length);
    relay.shown = length > 0 ? (uint64_t)length : 0;
    relay.has_ended = length == 0;
    publish_size();
    return length < 0 && errno != EAGAIN ? 0 : length;
}

// Nothing tells a writer that its pipe has become empty, so this looks, less and less often.
static void *pass_on(void *unused) {
    for (unsigned nap_us = NAP_MIN_US; !relay.must_stop;) {
        if (relay.record->pipe_state == RECORD_PIPE_ASKED)
            answer();
        if (relay.out < 0 || bytes_in(relay.out)) {
            usleep(nap_us);
            nap_us = (unsigned)budget_min(nap_us + nap_us / 4, NAP_MAX_US);
            continue;
        }
        take_shown(0);
        nap_us = NAP_MIN_US;
        if (pass_batch() == 0) {
            close(relay.out);
            relay.out = -1;
        }
    }
    return unused;
}

int relay_start(struct record *record, bool names_a_file) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        fail_errno("can't make a pipe for standard input");
        return -1;
    }
    relay.record = record;
    relay.names_a_file = names_a_file;
    relay.out = ends[1];
    fcntl(relay.out, F_SETFL, O_NONBLOCK);
    enlarge(relay.out, BATCH_MAX);
    enlarge(STDIN_FILENO, BATCH_MAX);
    record->pipe_state = RECORD_PIPE_OPEN;
    sigset_t all;
    sigset_t mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    errno = pthread_create(&relay.thread, NULL, pass_on, NULL);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    if (!errno)
        return ends[0];
    fail_errno("can't start a thread for standard input");
    relay.record = NULL;
    return -1;
}

bool relay_is_starved(void) {
    return relay.record && relay.is_starved;
}

bool relay_is_starved_at(const char *path) {
    FREED char *own = memory_format("/proc/self/fd/%d", relay.out);
    return relay_is_starved() && files_are_same(path, own);
}

bool relay_is_awaited(void) {
    return relay_is_starved() && (relay.was_read || !relay.names_a_file);
}

struct relay_end relay_stop(void) {
    relay.must_stop = true;
    pthread_join(relay.thread, NULL);
    if (relay.out >= 0)
        take_shown(bytes_in(relay.out));
    if (relay.spool_sent < relay.spool_size)
        tell("to learn its size, standard input was read further than the target read it, and "
             "that part is gone; redirect a file, or give --input-size");
    close(relay.out);
    close(relay.spool);
    publish_size();
    bool is_whole = has_no_writer();
    bool counts = relay.was_read || (!relay.names_a_file && (is_whole || relay.record->piped_size));
    if (!counts)
        relay.record->piped_size = 0;
    relay.record->pipe_state = RECORD_PIPE_SIZED;
    return (struct relay_end){counts, is_whole, relay.was_overstated};
}
