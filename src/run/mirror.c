// A scratch folder that stands in for a real one.
#include "run/mirror.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/files.h"
#include "core/budget.h"
#include "core/text.h"

#define BLOCK 4096
#define COPY_BYTES_MAX BUDGET_MIB
#define SUBFOLDERS_BYTES_MAX (4 * BUDGET_MIB)

bool mirror_fill(int fd, const char *original, struct content content) {
    int from = open(original, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat status = {.st_mode = 0644, .st_mtim = {.tv_nsec = UTIME_NOW}};
    bool is_filled =
        (from >= 0 ? fstat(from, &status) == 0 : content.data && errno == ENOENT) &&
        (content.data ? files_write_all(fd, content.data, content.size) : files_copy(from, fd)) &&
        fchmod(fd, (status.st_mode & 0777) | S_IRUSR) == 0 &&
        futimens(fd, (struct timespec[]){{0}, status.st_mtim}) == 0;
    if (from >= 0)
        close(from);
    return is_filled;
}

// One name in a folder of the mirror.
struct entry {
    int folder_fd;
    char *path;
    char *original;
};

static void close_entry(struct entry *entry) {
    close(entry->folder_fd);
    free(entry->path);
    free(entry->original);
}
#define ENTRY __attribute__((cleanup(close_entry))) struct entry

// The mirror is full of links to the user's folders, and a target can put more in. So an entry is
// only ever changed through its folder's descriptor, and only if no link led to that. Otherwise its
// path is empty, on which everything fails.
static struct entry open_entry(struct mirror *mirror, const char *folder, const char *name) {
    FREED char *wanted = memory_format("%s%s", mirror->root, folder);
    int fd = open(wanted, O_PATH | O_DIRECTORY | O_CLOEXEC);
    FREED char *held = memory_format("/proc/self/fd/%d", fd);
    char reached[PATH_MAX];
    ssize_t length = readlink(held, reached, sizeof reached);
    bool is_ours = length == (ssize_t)strlen(wanted) && !memcmp(reached, wanted, (size_t)length);
    mirror->is_spoilt |= !is_ours;
    return (struct entry){fd, is_ours ? memory_format("%s/%s", held, name) : memory_string(""),
                          memory_format("%s/%s", folder, name)};
}

// A copy is whole, or isn't there.
static bool make_copy(const char *copy, const char *original, struct content content) {
    unlink(copy);
    int fd = open(copy, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool is_made = fd >= 0 && mirror_fill(fd, original, content);
    int error = errno;
    close(fd);
    if (!is_made)
        unlink(copy);
    errno = error;
    return is_made;
}

static bool take_space(uint64_t *space, uint64_t size) {
    size = (size / BLOCK + 1) * BLOCK;
    bool fits = size <= *space;
    *space -= fits ? size : 0;
    return fits;
}

// A program has to stay where it is, so that it finds its libraries and we find its symbols.
static bool is_program(const char *path) {
    char magic[SELFMAG] = "";
    files_read_start(path, magic, sizeof magic);
    return !memcmp(magic, ELFMAG, SELFMAG) || !access(path, X_OK);
}

// A copy if it is a file of at most `most` bytes that fits, and otherwise a link.
static void place(struct mirror *mirror, const char *folder, const char *name, uint64_t most,
                  uint64_t *space) {
    ENTRY entry = open_entry(mirror, folder, name);
    uint64_t size;
    if (!*space || !files_size(entry.original, &size) || size > most ||
        files_is_within_any(entry.original, mirror->writable) || is_program(entry.original) ||
        !take_space(space, size) || !make_copy(entry.path, entry.original, (struct content){0}))
        (void)!symlink(entry.original, entry.path);
}

// Of a folder with too many files, only the folders in it are listed.
static string_list list_names(const char *folder) {
    string_list names = files_list(*folder ? folder : "/");
    if (names.count <= MIRROR_ENTRIES_MAX)
        return names;
    tell_once("%s holds more than %d files, so the target doesn't see those beside its input",
              folder, MIRROR_ENTRIES_MAX);
    string_list folders = {0};
    LIST_EACH (name, &names)
        if (folders.count < MIRROR_ENTRIES_MAX && files_is_folder("%s/%s", folder, *name))
            LIST_ADD(&folders, memory_string(*name));
    strings_free(&names);
    return folders;
}

// Makes a real folder in place of the link. Returns false if there is one already.
static bool make_folder(struct mirror *mirror, const char *folder) {
    const char *slash = strrchr(folder, '/');
    if (!slash)
        return mkdir(mirror->root, 0700) == 0;
    FREED char *parent = memory_copy(folder, (size_t)(slash - folder));
    ENTRY entry = open_entry(mirror, parent, slash + 1);
    unlink(entry.path);
    return mkdir(entry.path, 0700) == 0;
}

static void watch(struct mirror *mirror, const char *folder, uint32_t more) {
    FREED char *path = memory_format("%s%s", mirror->root, folder);
    int id = inotify_add_watch(mirror->events, path, MIRROR_CHANGES | more);
    mirror->is_spoilt |= id < 0;
    if (!mirror->watches.count || id > mirror->watches.items[mirror->watches.count - 1].id)
        LIST_ADD(&mirror->watches, {id, memory_string(folder)});
}

static void mirror_above(struct mirror *mirror, const char *folder) {
    const char *slash = strrchr(folder, '/');
    if (!slash)
        return;
    FREED char *parent = memory_copy(folder, (size_t)(slash - folder));
    mirror_above(mirror, parent);
    if (!make_folder(mirror, parent))
        return;
    string_list names = list_names(parent);
    LIST_EACH (name, &names)
        place(mirror, parent, *name, 0, &(uint64_t){0});
    strings_free(&names);
    watch(mirror, parent, 0);
}

// A target that unpacks an archive writes into subfolders. One is mirrored if there is a block of
// space for each of its entries.
static void mirror_below(struct mirror *mirror, const char *folder, const string_list *names,
                         uint64_t *space) {
    LIST_EACH (name, names) {
        FREED char *path = memory_format("%s/%s", folder, *name);
        struct stat status;
        if (*space < BLOCK || lstat(path, &status) != 0 || !S_ISDIR(status.st_mode) ||
            files_is_within(mirror->root, path) || files_is_within_any(path, mirror->writable))
            continue;
        string_list inner = files_list(path);
        if (take_space(space, inner.count * BLOCK) && make_folder(mirror, path)) {
            LIST_EACH (entry, &inner)
                place(mirror, path, *entry, COPY_BYTES_MAX, space);
            mirror_below(mirror, path, &inner, space);
            watch(mirror, path, 0);
        }
        strings_free(&inner);
    }
}

void mirror_forget(struct mirror *mirror) {
    LIST_EACH (each, &mirror->watches) {
        inotify_rm_watch(mirror->events, each->id);
        free(each->folder);
    }
    free(mirror->watches.items);
    strings_free(&mirror->names);
    free(mirror->folder);
    mirror->watches.items = NULL;
    mirror->watches.count = 0;
    mirror->folder = NULL;
    mirror->is_spoilt = false;
}

void mirror_clear(struct mirror *mirror) {
    mirror_forget(mirror);
    files_remove_tree(mirror->root);
}

void mirror_enter(struct mirror *mirror, const char *folder, uint64_t space) {
    folder += !strcmp(folder, "/");
    if (mirror->is_spoilt)
        mirror_clear(mirror);
    else if (mirror->folder && !strcmp(folder, mirror->folder))
        return;
    mirror->space = mirror->folder ? budget_min(mirror->space, space) : space;
    free(mirror->folder);
    strings_free(&mirror->names);
    mirror->folder = memory_string(folder);
    mirror->names = mirror->lists_all && *folder ? files_list(folder) : list_names(folder);
    mirror_above(mirror, folder);
    make_folder(mirror, folder);
    LIST_EACH (name, &mirror->names)
        place(mirror, folder, *name, COPY_BYTES_MAX, &mirror->space);
    mirror_below(mirror, folder, &mirror->names,
                 &(uint64_t){budget_min(space, SUBFOLDERS_BYTES_MAX)});
    watch(mirror, folder, IN_OPEN);
}

// The names that start with this one's stem, and don't go on with a letter or digit. It is among
// them.
static string_list namesakes_of(const struct mirror *mirror, const char *name) {
    const char *dot = strrchr(name, '.');
    FREED char *stem = memory_format("%.*s", (int)(dot ? dot - name : (int)strlen(name)), name);
    size_t first = 0;
    for (size_t end = mirror->names.count; first < end;)
        if (strcmp(mirror->names.items[(first + end) / 2], stem) < 0)
            first = (first + end) / 2 + 1;
        else
            end = (first + end) / 2;
    size_t end = first;
    for (const char *rest; end < mirror->names.count &&
                           (rest = text_after(mirror->names.items[end], stem)) && *rest <= '.';)
        end++;
    return (string_list){.items = mirror->names.items + first, .count = end - first};
}

bool mirror_has_namesake(const struct mirror *mirror, const char *name) {
    return namesakes_of(mirror, name).count > 1;
}

// A converter names its output after its input, so for a.pdf the files that start with "a." are
// copied even if they are large.
static void copy_namesakes(struct mirror *mirror, const char *name) {
    string_list names = mirror->space ? namesakes_of(mirror, name) : (string_list){0};
    LIST_EACH (other, &names) {
        ENTRY entry = open_entry(mirror, mirror->folder, *other);
        if (strcmp(*other, name) != 0 && readlink(entry.path, &(char){0}, 1) > 0)
            place(mirror, mirror->folder, *other, BUDGET_NONE, &mirror->space);
    }
}

bool mirror_copy(struct mirror *mirror, const char *name, struct content content, bool *is_new) {
    ENTRY entry = open_entry(mirror, mirror->folder, name);
    struct stat status;
    *is_new = content.data || lstat(entry.path, &status) != 0 || !S_ISREG(status.st_mode);
    if (*is_new && !make_copy(entry.path, entry.original, content))
        return false;
    copy_namesakes(mirror, name);
    return true;
}

// A copy that is made again takes the space of the one before.
static void put_back(struct mirror *mirror, const char *folder, const char *name, uint64_t space) {
    ENTRY entry = open_entry(mirror, folder, name);
    if (unlink(entry.path) != 0)
        files_remove_tree(entry.path);
    if (lstat(entry.original, &(struct stat){0}) == 0)
        place(mirror, folder, name, COPY_BYTES_MAX, &space);
}

void mirror_link(struct mirror *mirror, const char *name) {
    put_back(mirror, mirror->folder, name, 0);
}

// A folder of the mirror's own may be some process's working folder, so it isn't removed here.
void mirror_undo(struct mirror *mirror, const struct inotify_event *event) {
    mirror->is_spoilt |= event->mask & IN_Q_OVERFLOW;
    LIST_EACH (each, &mirror->watches) {
        if (each->id != event->wd || !(event->mask & (MIRROR_CHANGES | IN_IGNORED)))
            continue;
        if (!event->len || files_is_folder("%s/%s", each->folder, event->name))
            mirror->is_spoilt = true;
        else
            put_back(mirror, each->folder, event->name, mirror->space ? BUDGET_NONE : 0);
    }
}
