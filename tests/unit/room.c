#include "run/room.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/files.h"
#include "base/memory.h"
#include "unit.h"

// Opens the copy of an input for writing, as a target would, and lets `use` have it.
// Returns whether that was taken for a change.
static bool is_change(void (*use)(int fd)) {
    FREED char *folder = cleanup_make_folder("inputs");
    FREED char *input = memory_format("%s/input", folder);
    int fd = open(input, O_WRONLY | O_CREAT, 0600);
    assert_true(files_write_all(fd, "a", 1));
    futimens(fd, (struct timespec[]){{1, 0}, {1, 0}}); // so that any write moves the time
    close(fd);

    struct room room;
    struct room_use seen;
    assert_true(room_open(&room, &(string_list){0}));
    FREED char *copy = room_put(&room, input, (struct content){"a", 1});
    fd = open(copy, O_RDWR);
    assert_true(fd >= 0);
    use(fd);
    close(fd);
    assert_true(room_restore(&room, &seen));
    assert_true(seen.was_opened);
    char text[4] = "";
    files_read_start(copy, text, sizeof text - 1);
    assert_string_equal(text, "a");
    room_close(&room);
    return seen.was_changed;
}

static void leave_alone(int fd) {
    (void)fd;
}

static void write_through_a_mapping(int fd) {
    char *data = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    assert_true(data != MAP_FAILED);
    *data = 'b';
    munmap(data, 1);
}

TEST(closing_the_copy_is_a_change_only_if_it_was_written) {
    bool without_writing = is_change(leave_alone);
    bool with_writing = is_change(write_through_a_mapping);
    cleanup_finish(true);
    assert_false(without_writing);
    assert_true(with_writing);
}

RUN(T(closing_the_copy_is_a_change_only_if_it_was_written))
