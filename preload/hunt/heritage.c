// Gives each child of the input server the descriptors and timers that a new process would have.
#include "hunt/heritage.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/time.h>
#include <unistd.h>

#include "core/record.h"
#include "sys/attributes.h"
#include "sys/kernel.h"

LARGE static struct stat64 input_pipe;
LARGE static struct {
    enum { IS_OTHER, IS_INPUT, IS_PIPE, IS_SEEKABLE } kind;
    long amount; // the bytes in a pipe, or the offset
} descriptors[RECORD_SERVER_DESCRIPTORS];
LARGE static struct itimerval timers[ITIMER_PROF + 1];

bool heritage_start(void) {
    return kernel_fstat(STDIN_FILENO, &input_pipe);
}

static long bytes_in(int fd) {
    int count = 0;
    KERNEL_CALL(SYS_ioctl, fd, FIONREAD, (long)&count);
    return count;
}

// The target may have copied its standard input, or opened it again as /dev/stdin.
void heritage_save(void) {
    const struct itimerval none = {0};
    struct stat64 status;
    for (int fd = 0; fd < RECORD_SERVER_DESCRIPTORS; fd++) {
        if (!kernel_fstat(fd, &status))
            continue;
        bool is_pipe = S_ISFIFO(status.st_mode);
        descriptors[fd].kind =
            is_pipe ? (kernel_is_same_file(&status, &input_pipe) ? IS_INPUT : IS_PIPE)
            : S_ISREG(status.st_mode) || S_ISDIR(status.st_mode) ? IS_SEEKABLE
                                                                 : IS_OTHER;
        descriptors[fd].amount = is_pipe ? bytes_in(fd) : KERNEL_CALL(SYS_lseek, fd, 0, SEEK_CUR);
    }
    for (int kind = 0; kind <= ITIMER_PROF; kind++)
        KERNEL_CALL(SYS_setitimer, kind, (long)&none, (long)&timers[kind]);
}

bool heritage_has_residue(void) {
    for (int fd = 0; fd < RECORD_SERVER_DESCRIPTORS; fd++)
        if (descriptors[fd].kind == IS_PIPE && bytes_in(fd) != descriptors[fd].amount)
            return true;
    return false;
}

void heritage_restore(const char *standard_input) {
    int input = standard_input[0] ? kernel_open(standard_input, O_RDONLY) : -1;
    for (int fd = 0; fd < RECORD_SERVER_DESCRIPTORS; fd++)
        if (descriptors[fd].kind == IS_INPUT && input >= 0)
            KERNEL_CALL(SYS_dup3, input, fd);
        else if (descriptors[fd].kind == IS_SEEKABLE)
            KERNEL_CALL(SYS_lseek, fd, descriptors[fd].amount, SEEK_SET);
    kernel_close(input);
    for (int kind = 0; kind <= ITIMER_PROF; kind++)
        if (timerisset(&timers[kind].it_value))
            KERNEL_CALL(SYS_setitimer, kind, (long)&timers[kind]);
}
