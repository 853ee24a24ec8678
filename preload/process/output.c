// Where the library's words go. Only system calls are used, so any hook or handler may speak.
#include "process/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/budget.h"
#include "process/fuzzer.h"
#include "process/shared_record.h"
#include "process/supervisor.h"
#include "sys/kernel.h"

#define FULL_PIPE_WAIT_NS 200000000
#define PSEUDO_TERMINAL_MAJOR 136
#define LINE_MAX_BYTES 1024

// A descriptor that the target may close, or reuse for a file of its own.
struct sink {
    int fd;
    dev_t device;
    ino64_t inode;
    mode_t type;
    bool is_pseudo_terminal;
};

static struct sink first_stderr = {.fd = -1};
static struct sink spare_stderr = {.fd = -1};
static struct sink log_file = {.fd = -1};
static const char *log_path;

static struct sink sink_of(int fd) {
    struct stat64 status;
    if (fd < 0 || !kernel_fstat(fd, &status))
        return (struct sink){.fd = -1};
    return (struct sink){fd, status.st_dev, status.st_ino, status.st_mode & S_IFMT,
                         S_ISCHR(status.st_mode) &&
                             (status.st_rdev >> 8 & 0xfff) == PSEUDO_TERMINAL_MAJOR};
}

// Whether the descriptor still leads to the same file. If a seccomp filter forbids fstat, we assume
// so: a target that has shut itself in like that is unlikely to have opened other files since.
static bool is_intact(const struct sink *sink) {
    errno = 0;
    struct sink now = sink_of(sink->fd);
    return errno == EPERM ||
           (now.fd >= 0 && now.device == sink->device && now.inode == sink->inode);
}

static int open_to_append(const char *path, int flags) {
    return kernel_open(path, O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | flags);
}

void output_start(void) {
    first_stderr = sink_of(STDERR_FILENO);
}

bool output_open_log(const char *path) {
    log_path = path;
    int fd = open_to_append(log_path, O_CREAT);
    if (fd < 0)
        return false;
    log_file = sink_of(kernel_copy_out_of_the_way(fd));
    kernel_close(fd);
    return true;
}

static bool can_be_opened_again(const struct sink *sink) {
    return sink->type == S_IFIFO || sink->is_pseudo_terminal;
}

// A copy of a pipe would keep its reader waiting after the target has closed it. A descriptor
// opened with O_PATH doesn't count as a writer, and the pipe can be opened again from it. A socket
// can't.
void output_keep_stderr(void) {
    spare_stderr = first_stderr;
    int fd = can_be_opened_again(&first_stderr) ? kernel_open("/proc/self/fd/2", O_PATH)
                                                : first_stderr.fd;
    spare_stderr.fd = fd < 0 ? -1 : kernel_copy_out_of_the_way(fd);
    if (fd != first_stderr.fd)
        kernel_close(fd);
}

void output_release_stderr(void) {
    if (is_intact(&spare_stderr))
        kernel_close(spare_stderr.fd);
    spare_stderr.fd = -1;
}

// Gives up on a pipe that stays full or has no reader, where write would hang or raise SIGPIPE.
static void write_without_hanging(int fd, const struct text *text) {
    for (size_t done = 0; done < text->length;) {
        struct pollfd ready = {.fd = fd, .events = POLLOUT};
        struct timespec wait = {.tv_nsec = FULL_PIPE_WAIT_NS};
        ssize_t result = KERNEL_CALL(SYS_ppoll, (long)&ready, 1, (long)&wait);
        if (result >= 0 && ready.revents != POLLOUT)
            return;
        if (result > 0 || errno == EPERM || errno == EINVAL) // a sandbox forbids asking
            result = kernel_write(fd, text->data + done,
                                  (size_t)budget_min(text->length - done, PIPE_BUF));
        if (result > 0)
            done += (size_t)result;
        else if (result == 0 || errno != EINTR)
            return;
    }
}

static void append_to(const char *path, int flags, const struct text *text) {
    int fd = open_to_append(path, flags);
    if (fd >= 0)
        kernel_write(fd, text->data, text->length);
    kernel_close(fd);
}

// What standard error was at the start, or -1. The caller closes it if it is a new descriptor.
static int find_stderr(void) {
    if (is_intact(&first_stderr))
        return first_stderr.fd;
    if (!is_intact(&spare_stderr))
        return -1;
    if (!can_be_opened_again(&spare_stderr))
        return spare_stderr.fd;
    char buffer[32];
    struct text path = TEXT_IN(buffer);
    text_format(&path, "/proc/self/fd/%u", (unsigned)spare_stderr.fd);
    return open_to_append(buffer, 0);
}

static bool is_terminal(int fd) {
    struct winsize size;
    return KERNEL_CALL(SYS_ioctl, fd, TIOCGWINSZ, (long)&size) == 0;
}

// A file gets one write, so that the reports of parallel fuzzers don't interleave.
static void write_to_log(const struct text *text) {
    if (log_file.type == S_IFREG)
        kernel_write(log_file.fd, text->data, text->length);
    else
        write_without_hanging(log_file.fd, text);
}

static void emit(const struct text *text, bool urgent) {
    int saved_errno = errno;
    if (is_intact(&log_file))
        write_to_log(text);
    else if (log_path)
        append_to(log_path, O_CREAT, text);
    if (supervisor_record) {
        errno = saved_errno;
        return;
    }
    int fd = find_stderr();
    if (fd >= 0)
        write_without_hanging(fd, text);
    if (fuzzer_is_running_us() ? urgent && !is_terminal(fd) : fd < 0 && !log_path)
        append_to("/dev/tty", 0, text);
    if (fd != first_stderr.fd && fd != spare_stderr.fd)
        kernel_close(fd);
    errno = saved_errno;
}

void output_report(const struct text *text) {
    emit(text, false);
}

void output_to_stderr(const struct text *text) {
    int fd = find_stderr();
    if (fd >= 0)
        write_without_hanging(fd, text);
    if (fd != first_stderr.fd && fd != spare_stderr.fd)
        kernel_close(fd);
}

// With no fork server each execution is a new process with a new record, so a warning would be
// repeated for every input. Only the log shows that it has just been given.
static bool is_near_end_of_log(const char *message) {
    char tail[LINE_MAX_BYTES * 2];
    int saved_errno = errno;
    int fd = log_file.type == S_IFREG ? kernel_open(log_path, O_RDONLY) : -1;
    if (fd >= 0) // for a shorter file this fails, and the reading starts at its beginning
        KERNEL_CALL(SYS_lseek, fd, 1 - (long)sizeof tail, SEEK_END);
    ssize_t length = fd < 0 ? 0 : kernel_read(fd, tail, sizeof tail - 1);
    kernel_close(fd);
    errno = saved_errno;
    tail[length > 0 ? length : 0] = '\0';
    return strstr(tail, message);
}

static void emit_line(const char *level, bool urgent, const char *format, va_list arguments) {
    char buffer[LINE_MAX_BYTES];
    struct text text = text_in(buffer, sizeof buffer - 1);
    text_format(&text, "==%u==%s: fuzzbudget: ", (unsigned)kernel_process_id(), level);
    size_t start = text.length;
    text_vformat(&text, format, arguments);
    if (urgent && fuzzer_is_running_us() && !fuzzer_has_fork_server() &&
        is_near_end_of_log(buffer + start))
        return;
    text.capacity++; // the newline always fits
    text_add(&text, "\n");
    if (urgent && supervisor_record)
        record_add_warning(supervisor_record, buffer + start);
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
        record_add_warning(supervisor_record, text_after(buffer, "fuzzbudget: "));
    emit(&text, true);
}

void output_abort(const char *message) {
    output_error(message);
    abort();
}

void output_warn(enum output_warning warning, const char *format, ...) {
    uint32_t bit = 1U << warning;
    if ((shared_record->warned & bit) || (atomic_fetch_or(&shared_record->warned, bit) & bit))
        return;
    va_list arguments;
    va_start(arguments, format);
    emit_line("WARNING", true, format, arguments);
    va_end(arguments);
}
