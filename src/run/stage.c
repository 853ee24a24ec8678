// Gives a target its input, in this thread's room.
#include "run/stage.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/files.h"

static __thread struct room room;
static __thread bool is_open;

struct room *stage_room(const struct target *target) {
    if (!is_open && !(is_open = room_open(&room, &target->writable)))
        room_close(&room);
    return is_open ? &room : NULL;
}

void stage_remove(void) {
    if (is_open)
        room_close(&room);
    is_open = false;
}

// A file in memory has an access time, even if TMPDIR keeps none.
static int make_file(void) {
    int fd = files_temporary();
    struct statvfs status;
    if (fd < 0 || fstatvfs(fd, &status) != 0 || !(status.f_flag & ST_NOATIME))
        return fd;
    close(fd);
    return memfd_create("input", MFD_CLOEXEC);
}

int stage_open(const char *input, struct content content) {
    if (access(input, R_OK) != 0) {
        fail_errno("can't read %s", input);
        return -1;
    }
    int fd = make_file();
    if (fd >= 0 && (!mirror_fill(fd, input, content) || lseek(fd, 0, SEEK_SET) != 0)) {
        fail_errno("can't copy %s to TMPDIR", input);
        close(fd);
        fd = -1;
    }
    return fd;
}

// Mapping the file, or reading it as /dev/stdin, shows only in its access time.
bool stage_close(int fd) {
    struct stat status;
    bool was_read = lseek(fd, 0, SEEK_CUR) != 0 || fstat(fd, &status) != 0 || status.st_atime;
    close(fd);
    return was_read;
}
