// Copies a pipe on standard input to a file.
#include "targets/spool.h"

#include <errno.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "basics/fail.h"
#include "basics/files.h"

#define SILENCE_MS 1000
#define SPOOL_MAX (UINT64_C(1) << 30)

static bool copy_to(int file) {
    static char chunk[65536];
    for (uint64_t total = 0; total <= SPOOL_MAX;) {
        poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, -1);
        ssize_t length = read(STDIN_FILENO, chunk, sizeof chunk);
        if (length == 0)
            return lseek(file, 0, SEEK_SET) == 0;
        if (length < 0 && errno != EAGAIN && errno != EINTR)
            return fail_errno("can't read standard input");
        for (ssize_t done = 0, written; done < length; done += written, total += (uint64_t)written)
            if ((written = write(file, chunk + done, (size_t)(length - done))) < 0)
                return fail_errno("can't spool standard input to TMPDIR");
    }
    return fail("standard input is longer than 1 GiB, the most that is spooled; redirect a file, "
                "or give --input-size");
}

bool spool_stdin(bool is_awaited, int *fd) {
    struct stat status;
    if (fstat(STDIN_FILENO, &status) != 0 ||
        !(S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)))
        return true;
    if (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, SILENCE_MS) == 0) {
        if (!is_awaited)
            return true;
        tell("waiting for standard input to end; if it isn't the input, add </dev/null");
    }
    *fd = files_temporary();
    return *fd >= 0 && copy_to(*fd);
}
