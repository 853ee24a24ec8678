// A copy of the input, in a mirror of its folder.
//
// A target could write through a symbolic link, so the input's neighbours are copies as far as
// there is room. They are made once, and only what the target has changed is made again.
#include "run/stage.h"

#include <dirent.h>
#include <fcntl.h>
#include <search.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/fail.h"
#include "base/files.h"
#include "base/memory.h"
#include "core/budget.h"
#include "core/text.h"

#define LEVELS_ABOVE 2
#define BLOCK 4096
// The room for copies. All threads share the first two, and the last is for each folder's
// subfolders.
#define NEIGHBOURS_BYTES_MAX (256 * BUDGET_MIB)
#define NAMESAKES_BYTES_MAX (1024 * BUDGET_MIB)
#define SUBFOLDERS_BYTES_MAX (4 * BUDGET_MIB)
#define NEIGHBOUR_BYTES_MAX BUDGET_MIB // each
#define NAMESAKES_MAX 16
#define CHANGES (IN_CREATE | IN_DELETE | IN_MODIFY | IN_ATTRIB | IN_MOVE | IN_CLOSE_WRITE)

struct stage {
    char *root;     // the mirror of /a/b is ROOT/a/b
    void *mirrored; // a tree of the folders that have their links
    int events;     // inotify; without it the mirror is made anew each time
    int watch;
    char *folder; // of the current input
    int mirror_fd;
    string_list names; // in that folder, sorted
    uint64_t room;     // for copies of neighbours
    uint64_t namesake_room;
    char *input_name;
    struct timespec input_time; // when its copy was last modified, before the run
    bool is_input_passing;      // its copy is not to stay
};

static __thread struct stage stage;
static unsigned thread_count = 1;

void stage_share_among(unsigned threads) {
    thread_count = threads ? threads : 1;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

// Of a folder with too many files, only the folders in it are listed.
static string_list list_names(const char *path) {
    string_list names = {0};
    string_list folders = {0};
    DIR *folder = opendir(*path ? path : "/");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
            continue;
        if (names.count <= STAGE_NEIGHBOURS_MAX)
            LIST_ADD(&names, memory_string(entry->d_name));
        if (entry->d_type == DT_DIR && folders.count < STAGE_NEIGHBOURS_MAX)
            LIST_ADD(&folders, memory_string(entry->d_name));
    }
    if (folder)
        closedir(folder);
    bool is_crowded = names.count > STAGE_NEIGHBOURS_MAX;
    if (is_crowded && path == stage.folder)
        tell_once("%s holds more than %d files, so the target sees each input without the files "
                  "beside it",
                  path, STAGE_NEIGHBOURS_MAX);
    strings_free(is_crowded ? &names : &folders);
    return is_crowded ? folders : names;
}

static void link_to_original(int mirror_fd, const char *folder, const char *name) {
    FREED char *original = memory_format("%s/%s", folder, name);
    (void)!symlinkat(original, mirror_fd, name);
}

static bool fill(int fd, int original, struct stage_content content) {
    struct stat status;
    if (fstat(original, &status) != 0 ||
        (content.data ? !files_write_all(fd, content.data, content.size)
                      : !files_copy(original, fd)))
        return false;
    // The access time is set to 0, before the modification time. Even under relatime the first read
    // then moves it, which is how stage_close sees that the copy was read.
    futimens(fd, (struct timespec[]){{0}, status.st_mtim});
    return true;
}

static bool make_copy(int mirror_fd, const char *folder, const char *name,
                      struct stage_content content) {
    FREED char *path = memory_format("%s/%s", folder, name);
    int original = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat status;
    bool is_made = original >= 0 && fstat(original, &status) == 0;
    if (is_made) {
        unlinkat(mirror_fd, name, 0);
        int fd = openat(mirror_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                        (status.st_mode & 0777) | S_IRUSR);
        is_made = fd >= 0 && fill(fd, original, content);
        close(fd);
    }
    close(original);
    return is_made;
}

static mode_t mode_in_mirror(int mirror_fd, const char *name) {
    struct stat status;
    return fstatat(mirror_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0 ? status.st_mode : 0;
}

static bool take_room(uint64_t *room, uint64_t size) {
    size = (size / BLOCK + 1) * BLOCK;
    bool fits = size <= *room;
    *room -= fits ? size : 0;
    return fits;
}

// Puts a copy in the mirror if it is a file of at most `most` bytes that fits, and otherwise a
// link.
static void place(int mirror_fd, const char *folder, const char *name, uint64_t most,
                  uint64_t *room) {
    FREED char *path = memory_format("%s/%s", folder, name);
    uint64_t size;
    if (S_ISREG(mode_in_mirror(mirror_fd, name)))
        return;
    if (!files_size(path, &size) || size > most || !take_room(room, size) ||
        !make_copy(mirror_fd, folder, name, (struct stage_content){0}))
        link_to_original(mirror_fd, folder, name);
}

// Makes the folder's mirror a real folder, in place of any link to it. Returns its descriptor.
static int open_real_folder(int parent_fd, const char *name) {
    unlinkat(parent_fd, name, 0);
    mkdirat(parent_fd, name, 0700);
    return openat(parent_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static bool is_new_to_mirror(const char *folder) {
    return !tfind(folder, &stage.mirrored, strings_compare) &&
           tsearch(memory_string(folder), &stage.mirrored, strings_compare);
}

// The folders above it, as far as `levels` goes, get a link for each entry.
static int open_mirror(const char *folder, int levels) {
    const char *slash = strrchr(folder, '/');
    FREED char *parent = slash ? memory_copy(folder, (size_t)(slash - folder)) : NULL;
    int parent_fd = parent ? open_mirror(parent, levels - 1) : AT_FDCWD;
    int fd = open_real_folder(parent_fd, parent ? slash + 1 : stage.root);
    if (parent)
        close(parent_fd);
    if (levels < 0 || levels == LEVELS_ABOVE || !is_new_to_mirror(folder))
        return fd;
    string_list names = list_names(folder);
    LIST_EACH (name, &names)
        link_to_original(fd, folder, *name);
    strings_free(&names);
    return fd;
}

// Mirrors the subfolders too, because a target that unpacks an archive would write into them
// through a link. A subfolder is mirrored only if there is a block of room for each of its entries.
static void mirror_subfolders(int mirror_fd, const char *folder, const string_list *names,
                              uint64_t *room) {
    LIST_EACH (name, names) {
        FREED char *path = memory_format("%s/%s", folder, *name);
        struct stat status;
        if (*room < BLOCK || !S_ISLNK(mode_in_mirror(mirror_fd, *name)) ||
            lstat(path, &status) != 0 || !S_ISDIR(status.st_mode) || text_after(stage.root, path))
            continue;
        string_list inner = list_names(path);
        if (take_room(room, inner.count * BLOCK)) {
            int fd = open_real_folder(mirror_fd, *name);
            LIST_EACH (entry, &inner)
                place(fd, path, *entry, NEIGHBOUR_BYTES_MAX, room);
            mirror_subfolders(fd, path, &inner, room);
            close(fd);
        }
        strings_free(&inner);
    }
}

static void leave_folder(void) {
    if (!stage.folder)
        return;
    inotify_rm_watch(stage.events, stage.watch);
    close(stage.mirror_fd);
    strings_free(&stage.names);
    free(stage.folder);
    stage.folder = NULL;
}

static void clear_mirror(void) {
    leave_folder();
    tdestroy(stage.mirrored, free);
    stage.mirrored = NULL;
    stage.room = NEIGHBOURS_BYTES_MAX / thread_count;
    stage.namesake_room = NAMESAKES_BYTES_MAX / thread_count;
    files_remove_tree(stage.root);
}

static void enter_folder(const char *folder) {
    leave_folder();
    stage.folder = memory_string(folder);
    stage.names = list_names(stage.folder);
    LIST_SORT(&stage.names, compare_names);
    stage.mirror_fd = open_mirror(stage.folder, LEVELS_ABOVE);
    LIST_EACH (name, &stage.names)
        place(stage.mirror_fd, folder, *name, NEIGHBOUR_BYTES_MAX, &stage.room);
    mirror_subfolders(stage.mirror_fd, folder, &stage.names, &(uint64_t){SUBFOLDERS_BYTES_MAX});
    FREED char *mirror = memory_format("%s%s", stage.root, folder);
    stage.watch = inotify_add_watch(stage.events, mirror, CHANGES | IN_OPEN);
}

// A converter names its output after its input, so for a.pdf the files that start with "a" are
// copied even if they are large.
static void copy_namesakes(const char *name) {
    const char *dot = strrchr(name, '.');
    size_t length = dot && dot > name ? (size_t)(dot - name) : strlen(name);
    size_t first = 0;
    for (size_t end = stage.names.count; first < end;)
        if (strncmp(stage.names.items[(first + end) / 2], name, length) < 0)
            first = (first + end) / 2 + 1;
        else
            end = (first + end) / 2;
    for (size_t i = first; i < budget_min(stage.names.count, first + NAMESAKES_MAX); i++) {
        const char *other = stage.names.items[i];
        if (!strncmp(other, name, length) && strcmp(other, name) != 0)
            place(stage.mirror_fd, stage.folder, other, BUDGET_NONE, &stage.namesake_room);
    }
}

// A copy that is made again takes the room of the one before.
static void put_back(const char *name, uint64_t most) {
    FREED char *path = memory_format("%s%s/%s", stage.root, stage.folder, name);
    if (unlinkat(stage.mirror_fd, name, 0) != 0)
        files_remove_tree(path);
    if (stage.names.count &&
        bsearch(&name, stage.names.items, stage.names.count, sizeof name, compare_names))
        place(stage.mirror_fd, stage.folder, name, most, &(uint64_t){BUDGET_NONE});
}

static struct timespec time_of_input(void) {
    struct stat status = {0};
    fstatat(stage.mirror_fd, stage.input_name, &status, AT_SYMLINK_NOFOLLOW);
    return status.st_mtim;
}

// If another thread starts a process while we write the copy, that process holds our descriptor
// until its exec. The event for our own closing then comes late, as if the target had caused it.
static bool is_own_close(const struct inotify_event *event) {
    if (event->mask != IN_CLOSE_WRITE || strcmp(event->name, stage.input_name) != 0)
        return false;
    struct timespec now = time_of_input();
    return now.tv_sec == stage.input_time.tv_sec && now.tv_nsec == stage.input_time.tv_nsec;
}

// Returns the names that have changed. `is_lost` says that the list isn't to be trusted.
static string_list read_events(bool *was_opened, bool *is_lost) {
    string_list changed = {0};
    _Alignas(struct inotify_event) char buffer[8192];
    for (ssize_t length; (length = read(stage.events, buffer, sizeof buffer)) > 0;)
        for (char *at = buffer; at < buffer + length;) {
            const struct inotify_event *event = (const struct inotify_event *)at;
            at += sizeof *event + event->len;
            *is_lost |= (event->mask & (IN_Q_OVERFLOW | IN_IGNORED)) ||
                        ((event->mask & IN_ISDIR) && (event->mask & CHANGES & ~IN_CREATE));
            *was_opened |= event->len && !strcmp(event->name, stage.input_name);
            if (event->len && (event->mask & CHANGES) && !is_own_close(event) &&
                (!changed.count || strcmp(changed.items[changed.count - 1], event->name) != 0))
                LIST_ADD(&changed, memory_string(event->name));
        }
    return changed;
}

char *stage_set(const char *input, struct stage_content content) {
    if (!stage.root) {
        FREED char *name = memory_format("%d", gettid());
        if (!(stage.root = cleanup_make_folder(name)))
            return NULL;
        clear_mirror();
        stage.events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    }
    const char *name = files_base_name(input);
    FREED char *given = memory_format("%.*s.", (int)(name - input), input);
    FREED char *folder = realpath(given, NULL);
    if (folder && !folder[1])
        folder[0] = '\0';
    if (folder && (!stage.folder || strcmp(folder, stage.folder) != 0))
        enter_folder(folder);
    stage.is_input_passing = content.data || !S_ISREG(mode_in_mirror(stage.mirror_fd, name));
    if (!folder || (stage.is_input_passing && !make_copy(stage.mirror_fd, folder, name, content))) {
        fail_errno("can't copy %s to %s", input, stage.root);
        return NULL;
    }
    copy_namesakes(name);
    free(stage.input_name);
    stage.input_name = memory_string(name);
    stage.input_time = time_of_input();
    string_list own_changes = read_events(&(bool){0}, &(bool){0});
    strings_free(&own_changes);
    return memory_format("%s%s/%s", stage.root, folder, name);
}

struct stage_use stage_restore(void) {
    bool is_lost = stage.watch < 0;
    struct stage_use use = {0};
    string_list changed = read_events(&use.was_read, &is_lost);
    LIST_EACH (name, &changed) {
        use.was_changed |= !strcmp(*name, stage.input_name);
        if (!is_lost)
            put_back(*name, NEIGHBOUR_BYTES_MAX);
    }
    if (is_lost)
        clear_mirror();
    else if (stage.is_input_passing)
        put_back(stage.input_name, 0);
    strings_free(&changed);
    use.was_read |= is_lost;
    return use;
}

int stage_open(const char *input, struct stage_content content) {
    int original = open(input, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (original < 0) {
        fail_errno("can't read %s", input);
        return -1;
    }
    int fd = files_temporary();
    if (fd >= 0 && (!fill(fd, original, content) || lseek(fd, 0, SEEK_SET) != 0)) {
        fail_errno("can't copy %s to TMPDIR", input);
        close(fd);
        fd = -1;
    }
    close(original);
    return fd;
}

// Mapping the file, or reading it as /dev/stdin, shows only in its access time.
bool stage_close(int fd) {
    struct stat status;
    bool was_read = lseek(fd, 0, SEEK_CUR) != 0 || fstat(fd, &status) != 0 || status.st_atime;
    close(fd);
    return was_read;
}

void stage_remove(void) {
    if (!stage.root)
        return;
    clear_mirror();
    close(stage.events);
    free(stage.root);
    free(stage.input_name);
    stage = (struct stage){0};
}
