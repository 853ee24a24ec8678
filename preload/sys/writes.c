// The kernel's count of the bytes that this process has written.
#include "sys/writes.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>

#include "core/text.h"
#include "sys/kernel.h"

static _Atomic int kept_fd = -1;

// The target may have closed the descriptor, or reused it. The first line shows whether it is ours.
static bool read_from(int fd, uint64_t *count) {
    char lines[64];
    long length = fd < 0 ? 0 : KERNEL_CALL(SYS_pread64, fd, (long)lines, sizeof lines - 1);
    lines[length > 0 ? length : 0] = '\0';
    const char *second = text_after(lines, "rchar: ") ? strchr(lines, '\n') : NULL;
    const char *digits = second ? text_after(second, "\nwchar: ") : NULL;
    if (digits)
        *count = text_read_number(&digits, 10);
    else if (length >= 0)
        errno = ENODATA;
    return digits;
}

bool writes_read(uint64_t *count) {
    if (read_from(kept_fd, count))
        return true;
    int fd = kernel_open(WRITES_PATH, O_RDONLY);
    bool is_read = fd >= 0 && read_from(fd, count);
    int error = errno;
    if (is_read)
        kept_fd = kernel_copy_out_of_the_way(fd);
    kernel_close(fd);
    errno = error;
    return is_read;
}

void writes_enter_child(void) {
    if (read_from(kept_fd, &(uint64_t){0}))
        kernel_close(kept_fd);
    kept_fd = -1;
}

// Waiting for a child adds its counts to these. The sum always rises, because every child has at
// least one context switch, as it ends.
uint64_t writes_children_mark(void) {
    struct rusage usage = {0};
    KERNEL_CALL(SYS_getrusage, RUSAGE_CHILDREN, (long)&usage);
    return (uint64_t)usage.ru_minflt + (uint64_t)usage.ru_nvcsw + (uint64_t)usage.ru_nivcsw;
}
