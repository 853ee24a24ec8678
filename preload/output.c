// Where the library's words go. Only system calls are used, so any hook or handler may speak.
#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>

#include "afl.h"
#include "config.h"
#include "core/budget.h"
#include "supervisor.h"
#include "tree.h"

// Inside the kernel's first descriptor table, and above the numbers that scripts pick.
#define SPARE_FD_MIN 57
#define FULL_PIPE_WAIT_MS 200
#define LINE_MAX_BYTES 1024

// A descriptor that the target may close, or reuse for a file of its own.
struct sink {
    int fd;
    dev_t device;
    ino64_t inode;
};

static struct sink first_stderr = {.fd = -1};
static struct sink spare_stderr = {.fd = -1};
static struct sink log_file = {.fd = -1};

static struct sink sink_of(int fd) {
    struct stat64 status;
    if (fd < 0 || fstat64(fd, &status) != 0)
        return (struct sink){.fd = -1};
    return (struct sink){fd, status.st_dev, status.st_ino};
}

static bool is_intact(const struct sink *sink) {
    struct sink now = sink_of(sink->fd);
    return now.fd >= 0 && now.device == sink->device && now.inode == sink->inode;
}

static int open_to_append(const char *path, int flags) {
    return open64(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | flags, 0666);
}

void output_start(void) {
    first_stderr = sink_of(STDERR_FILENO);
}

bool output_open_log(void) {
    int fd = open_to_append(config.log, O_CREAT);
    if (fd < 0)
        return false;
    log_file = sink_of(fcntl(fd, F_DUPFD_CLOEXEC, SPARE_FD_MIN));
    close(fd);
    return true;
}

void output_keep_stderr(void) {
    spare_stderr = first_stderr;
    spare_stderr.fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, SPARE_FD_MIN);
}

void output_release_stderr(void) {
    if (is_intact(&spare_stderr))
        close(spare_stderr.fd);
    spare_stderr.fd = -1;
}

// Gives up on a pipe that stays full or has no reader, where write would hang or raise SIGPIPE.
static void write_without_hanging(int fd, const struct text *text) {
    for (size_t done = 0; done < text->length;) {
        struct pollfd ready = {.fd = fd, .events = POLLOUT};
        ssize_t written = poll(&ready, 1, FULL_PIPE_WAIT_MS);
        if (written > 0 && ready.revents != POLLOUT)
            return;
        if (written > 0)
            written =
                write(fd, text->data + done, (size_t)budget_min(text->length - done, PIPE_BUF));
        if (written > 0)
            done += (size_t)written;
        else if (written == 0 || errno != EINTR)
            return;
    }
}

static void append_to(const char *path, int flags, const struct text *text) {
    int fd = open_to_append(path, flags);
    if (fd < 0)
        return;
    (void)!write(fd, text->data, text->length);
    close(fd);
}

// The log gets one write, so that the reports of parallel fuzzers don't interleave.
static void emit(const struct text *text, bool urgent) {
    int saved_errno = errno;
    if (is_intact(&log_file))
        (void)!write(log_file.fd, text->data, text->length);
    else if (config.log)
        append_to(config.log, O_CREAT, text);
    if (supervisor_record) {
        errno = saved_errno;
        return;
    }
    int fd = is_intact(&first_stderr)   ? first_stderr.fd
             : is_intact(&spare_stderr) ? spare_stderr.fd
                                        : -1;
    if (fd >= 0)
        write_without_hanging(fd, text);
    if (afl_is_running_us() ? urgent && !isatty(fd) : fd < 0 && !config.log)
        append_to("/dev/tty", 0, text);
    errno = saved_errno;
}

void output_report(const struct text *text) {
    emit(text, false);
}

// With no fork server each execution is a new process, and only the log remembers the last one.
static bool is_near_end_of_log(const char *message) {
    char tail[LINE_MAX_BYTES * 2];
    int saved_errno = errno;
    int fd = config.log ? open64(config.log, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    ssize_t length = 0;
    if (fd >= 0) {
        off64_t size = lseek64(fd, 0, SEEK_END);
        length = pread64(fd, tail, sizeof tail - 1,
                         (off64_t)budget_subtract((uint64_t)size, sizeof tail - 1));
        close(fd);
    }
    errno = saved_errno;
    tail[length > 0 ? length : 0] = '\0';
    return strstr(tail, message);
}

static void emit_line(const char *level, bool urgent, const char *format, va_list arguments) {
    char buffer[LINE_MAX_BYTES];
    struct text text = text_in(buffer, sizeof buffer - 1);
    text_format(&text, "==%u==%s: fuzzbudget: ", (unsigned)getpid(), level);
    size_t start = text.length;
    text_vformat(&text, format, arguments);
    if (urgent && afl_is_running_us() && !afl_has_fork_server() &&
        is_near_end_of_log(buffer + start))
        return;
    text.capacity++; // the newline always fits
    text_add(&text, "\n");
    if (urgent && supervisor_record)
        supervisor_note_warning(buffer + start);
    emit(&text, urgent);
}

void output_note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    emit_line("INFO", false, format, arguments);
    va_end(arguments);
}

void output_error(const char *message) {
    char buffer[LINE_MAX_BYTES];
    struct text text = TEXT_IN(buffer);
    text_format(&text, "fuzzbudget: %s\n", message);
    if (supervisor_record)
        supervisor_note_warning(text_after(buffer, "fuzzbudget: "));
    emit(&text, true);
}

void output_abort(const char *message) {
    output_error(message);
    abort();
}

void output_warn(enum output_warning warning, const char *format, ...) {
    uint32_t bit = 1U << warning;
    if ((tree_record->warned & bit) || (atomic_fetch_or(&tree_record->warned, bit) & bit))
        return;
    va_list arguments;
    va_start(arguments, format);
    emit_line("WARNING", true, format, arguments);
    va_end(arguments);
}
