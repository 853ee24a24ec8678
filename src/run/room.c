// Where a target runs, so that its writes are thrown away.
#include "run/room.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/environment.h"
#include "base/fail.h"
#include "base/files.h"
#include "core/arguments.h"
#include "core/budget.h"
#include "core/record.h"
#include "core/text.h"
#include "run/landlock.h"

#define COPIES_BYTES_MAX (512 * BUDGET_MIB) // in all rooms together
#define BYTES_OF_INODE 4096

static _Atomic unsigned room_count = 1;

void room_share_among(unsigned rooms) {
    room_count = rooms ? rooms : 1;
}

static bool has_overlay(const struct room *room) {
    return room->overlay.view.root >= 0;
}

static bool covers(const struct room *room, const char *folder) {
    return !files_is_within_any(folder, &room->writable) && overlay_covers(&room->overlay, folder);
}

// An empty file counts too, so this changes with any write to an overlay.
static uint64_t measure_space(const struct room *room, uint64_t *bytes) {
    struct statvfs status = {0};
    if (has_overlay(room) ? fstatvfs(room->overlay.store, &status) : statvfs(room->root, &status))
        return 0;
    *bytes = status.f_bavail * status.f_frsize;
    return *bytes + status.f_favail * BYTES_OF_INODE;
}

static void want(struct room *room, const char *folder) {
    char *real = folder && *folder ? realpath(folder, NULL) : NULL;
    if (real)
        LIST_ADD(&room->wanted, real);
}

static bool open_overlay(struct room *room) {
    FREED char *spare = memory_format("%s/layers", room->root);
    overlay_close(&room->overlay);
    mkdir(spare, 0700);
    room->rebuilds++;
    room->watch = -1;
    if (overlay_open(&room->overlay, &room->wanted, &room->writable, spare) &&
        !covers(room, room->temporary) && !files_is_within_any(room->temporary, &room->writable))
        overlay_close(&room->overlay);
    room->free_space = measure_space(room, &(uint64_t){0});
    return has_overlay(room);
}

static bool renew_overlay(struct room *room) {
    return open_overlay(room) || fail("the kernel refused a further namespace for the target");
}

// Its time is set to 0, so that any change to it shows.
static void clear_temporary(const struct room *room, const char *spared) {
    string_list names = files_list(room->temporary);
    LIST_EACH (name, &names) {
        FREED char *path = memory_format("%s/%s", room->temporary, *name);
        if (!spared || !text_after(*name, spared))
            files_remove_tree(path);
    }
    strings_free(&names);
    utimensat(AT_FDCWD, room->temporary, (struct timespec[2]){{0}}, 0);
}

static struct mirror make_mirror(struct room *room, const char *name) {
    return (struct mirror){.root = memory_format("%s/%s", room->shared, name),
                           .events = room->events,
                           .writable = &room->writable};
}

bool room_open(struct room *room, const string_list *writable) {
    static _Atomic unsigned opened;
    FREED char *name = memory_format("room-%u", opened++);
    FREED char *root = cleanup_make_folder(name);
    *room = (struct room){.overlay = OVERLAY_CLOSED, .ruleset = -1, .events = -1, .watch = -1};
    if (!root)
        return false;
    if (!(room->directory = getcwd(NULL, 0)) || !(room->root = realpath(root, NULL)))
        return fail_errno("can't find the working folder");
    room->temporary = memory_format("%s/tmp", room->root);
    room->shared = memory_format("%s/mirrors", room->root);
    room->events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    room->here = make_mirror(room, "here");
    room->beside = make_mirror(room, "beside");
    room->writable = environment_copy(writable->items);
    LIST_ADD(&room->writable, memory_string(room->shared));
    if (!files_make_folder(room->shared) || !files_make_folder(room->temporary))
        return false;
    const char *usual[] = {room->directory, room->temporary, getenv("HOME"),
                           "/tmp",          "/var/tmp",      "/dev/shm"};
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        want(room, usual[i]);
    room->usual_count = room->wanted.count;
    if (open_overlay(room))
        return true;
    LIST_ADD(&room->writable, memory_string(room->temporary));
    clear_temporary(room, NULL);
    room->ruleset = landlock_make_rules(&room->writable);
    if (room->ruleset < 0)
        tell_once("this kernel offers neither namespaces nor Landlock, so the target runs in a "
                  "scratch folder; its writes elsewhere, or through that folder's links, are real");
    return true;
}

void room_close(struct room *room) {
    overlay_close(&room->overlay);
    if (room->root) {
        mirror_clear(&room->here);
        mirror_clear(&room->beside);
        files_remove_tree(room->root);
    }
    close(room->ruleset);
    close(room->events);
    strings_free(&room->writable);
    strings_free(&room->wanted);
    char *texts[] = {room->root,        room->temporary, room->directory,    room->here.root,
                     room->name,        room->start,     room->given_folder, room->folder,
                     room->beside.root, room->shown,     room->shared};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        free(texts[i]);
    *room = (struct room){0};
}

static void replace(char **text, char *new) {
    free(*text);
    *text = new;
}

// Undoes what has happened in the mirrors. With a NULL `use`, it was our own doing, and stays.
static void read_events(struct room *room, struct room_use *use) {
    struct memory_stream all;
    char buffer[8192];
    memory_open(&all);
    for (ssize_t length; (length = read(room->events, buffer, sizeof buffer)) > 0;)
        fwrite(buffer, 1, use ? (size_t)length : 0, all.file);
    FREED char *events = memory_close(&all);
    const struct inotify_event *last = NULL;
    for (char *at = events; use && at < events + all.length;) {
        const struct inotify_event *event = (const struct inotify_event *)at;
        at += sizeof *event + event->len;
        bool is_input = event->len && room->name && !strcmp(event->name, room->name);
        use->was_opened |= (is_input && (event->mask & IN_OPEN)) || (event->mask & IN_Q_OVERFLOW);
        if (event->mask & IN_OPEN || (last && last->wd == event->wd && last->len == event->len &&
                                      !memcmp(last->name, event->name, event->len)))
            continue;
        mirror_undo(&room->here, last = event);
        mirror_undo(&room->beside, event);
        use->space = 0;
    }
}

// An absolute path into the working folder would lead past its mirror. The input stays where it is
// watched.
static void lead_into_mirror(const struct room *room, char **word) {
    const char *path = arguments_path(*word);
    FREED char *input = room->shown ? memory_format("%s/%s", room->folder, room->name) : NULL;
    if (room->directory[1] && (!input || strcmp(path, input) != 0) &&
        files_is_within(path, room->directory) && !files_is_within(path, room->root) &&
        !files_is_within_any(path, &room->writable))
        replace(word, memory_format("%.*s%s%s", (int)(path - *word), *word, room->here.root, path));
}

void room_confine(struct room *room, struct process_request *request, string_list *words,
                  string_list *environment) {
    if (!room->start || room->here.is_spoilt) {
        if (!covers(room, room->directory) &&
            !files_is_within_any(room->directory, &room->writable))
            mirror_enter(&room->here, room->directory, COPIES_BYTES_MAX / 2 / room_count);
        replace(&room->start,
                memory_format("%s%s", room->here.folder ? room->here.root : "", room->directory));
        read_events(room, NULL);
    }
    for (size_t i = 1; room->here.folder && i < words->count; i++)
        lead_into_mirror(room, &words->items[i]);
    if (room->here.folder)
        environment_set(environment, "PWD", room->start);
    if (!has_overlay(room))
        environment_set(environment, "TMPDIR", room->temporary);
    request->view = has_overlay(room) ? &room->overlay.view : NULL;
    request->ruleset = room->ruleset >= 0 ? &room->ruleset : NULL;
    request->filter = has_overlay(room) ? NULL : landlock_filter();
    request->directory = room->start;
}

static bool enter_folder(struct room *room, const char *input) {
    FREED char *given = memory_format("%.*s.", (int)(files_base_name(input) - input), input);
    if (room->given_folder && !strcmp(given, room->given_folder))
        return true;
    char *folder = realpath(given, NULL);
    if (!folder)
        return fail_errno("can't read the folder %s", given);
    replace(&room->folder, folder);
    replace(&room->given_folder, memory_string(given));
    inotify_rm_watch(room->events, room->watch);
    room->watch = -1;
    if (!has_overlay(room) || overlay_covers(&room->overlay, folder))
        return true;
    while (room->wanted.count > room->usual_count)
        free(room->wanted.items[--room->wanted.count]);
    want(room, folder);
    return renew_overlay(room);
}

// A folder's watch shows nothing of a file that a link in it leads to.
static bool can_show_original(struct room *room, const char *path) {
    struct stat status;
    if (room->watch < 0 && covers(room, room->folder)) {
        FREED char *seen = overlay_path(&room->overlay, room->folder);
        room->watch = inotify_add_watch(room->events, seen, MIRROR_CHANGES | IN_OPEN);
    }
    return room->watch >= 0 && lstat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           !files_is_within_any(path, &room->writable) && access(path, R_OK) == 0;
}

static void show(struct room *room, char *path) {
    struct stat status = {0};
    stat(path, &status);
    room->modified = status.st_mtim;
    replace(&room->shown, path);
}

static void enter_beside(struct room *room) {
    if (!room->beside.folder || room->beside.is_spoilt ||
        strcmp(room->beside.folder, room->folder) != 0)
        mirror_enter(&room->beside, room->folder,
                     covers(room, room->folder) ? 0 : COPIES_BYTES_MAX / 2 / room_count);
}

bool room_show_all_beside(struct room *room, const char *input) {
    if (!enter_folder(room, input))
        return false;
    room->beside.lists_all = true;
    enter_beside(room);
    read_events(room, NULL);
    return true;
}

void room_keep_changes(struct room *room) {
    read_events(room, NULL);
}

char *room_put(struct room *room, const char *input, struct content content) {
    const char *name = files_base_name(input);
    if (!enter_folder(room, input))
        return NULL;
    replace(&room->name, memory_string(name));
    FREED char *path = memory_format("%s/%s", room->folder + !room->folder[1], name);
    if (!content.data && can_show_original(room, path)) {
        show(room, overlay_path(&room->overlay, path));
        return memory_string(path);
    }
    enter_beside(room);
    // The copies of its neighbours may have filled the disk.
    if (!mirror_copy(&room->beside, name, content, &room->is_passing)) {
        mirror_clear(&room->beside);
        mirror_enter(&room->beside, room->folder, 0);
        if (!mirror_copy(&room->beside, name, content, &room->is_passing)) {
            fail_errno("can't copy %s to %s", input, room->root);
            read_events(room, NULL);
            return NULL;
        }
    }
    read_events(room, NULL);
    show(room, memory_format("%s%s", room->beside.root, path));
    return memory_string(room->shown);
}

// An overlay can't rename a folder, and in a user namespace can't change a file of another owner.
static uint32_t list_refusals(const struct room *room) {
    if (!has_overlay(room))
        return record_error_bit(EACCES) | record_error_bit(EXDEV);
    return record_error_bit(EROFS) | record_error_bit(EXDEV) |
           (room->overlay.view.user_namespace >= 0 ? record_error_bit(EOVERFLOW) : 0);
}

bool room_restore(struct room *room, struct room_use *use) {
    *use = (struct room_use){.space = BUDGET_NONE, .refusals = list_refusals(room)};
    struct stat status;
    if (room->shown) {
        bool is_gone = stat(room->shown, &status) != 0;
        use->was_changed =
            is_gone || memcmp(&status.st_mtim, &room->modified, sizeof room->modified) != 0;
        // Without inotify the mirror is new, and so the copy's access time tells.
        use->was_opened = room->watch < 0 && room->beside.is_spoilt && (is_gone || status.st_atime);
    }
    read_events(room, use);
    if (room->is_passing)
        mirror_link(&room->beside, room->name);
    room->is_passing = false;
    replace(&room->shown, NULL);
    bool is_clean = true;
    if (!has_overlay(room) && stat(room->temporary, &status) == 0 && status.st_mtime) {
        clear_temporary(room, NULL);
        use->space = 0;
    } else if (has_overlay(room) && measure_space(room, &(uint64_t){0}) != room->free_space) {
        is_clean = overlay_sweep(&room->overlay, NULL) || renew_overlay(room);
        use->space = 0;
    }
    if (!use->space) {
        room->free_space = measure_space(room, &use->space);
        read_events(room, NULL);
    }
    return is_clean;
}

void room_tidy(struct room *room, uint64_t most, const char *spared) {
    uint64_t space = measure_space(room, &(uint64_t){0});
    if (budget_subtract(room->free_space, space) <= budget_min(most, room->free_space / 4))
        return;
    read_events(room, &(struct room_use){0});
    if (has_overlay(room))
        overlay_sweep(&room->overlay, spared);
    else
        clear_temporary(room, spared);
    read_events(room, NULL);
    room->free_space = measure_space(room, &(uint64_t){0});
}
