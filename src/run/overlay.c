// A view of the file system in which nothing can be changed for real.
#include "run/overlay.h"

#include <fcntl.h>
#include <linux/mount.h>
#include <linux/openat2.h>
#include <mntent.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/files.h"
#include "core/text.h"

struct plan {
    struct overlay *overlay;
    const string_list *writable;
    const char *spare;
    uid_t user;
    gid_t group;
};

static string_list list_mounts(void) {
    string_list mounts = {0};
    FILE *table = setmntent("/proc/self/mounts", "re");
    struct mntent entry;
    char line[8192];
    while (table && getmntent_r(table, &entry, line, sizeof line))
        LIST_ADD(&mounts, memory_string(entry.mnt_dir));
    if (table)
        endmntent(table);
    return mounts;
}

static bool holds_mount(const struct overlay *overlay, const char *folder) {
    LIST_EACH (mount, &overlay->mounts)
        if (files_is_within(*mount, folder) && strcmp(*mount, folder) != 0)
            return true;
    return false;
}

static bool is_mine(const char *path) {
    struct stat status;
    return !geteuid() ||
           (stat(path, &status) == 0 && status.st_uid == geteuid() && status.st_gid == getegid());
}

// The outermost folder whose layer would serve this one; or NULL. The kernel gives no layer to a
// folder with a mount inside, and can't copy a folder into a layer unless we own it.
static char *find_top(const struct overlay *overlay, const char *folder) {
    if (holds_mount(overlay, folder))
        return NULL;
    char *top = memory_string(folder);
    for (char *slash; (slash = strrchr(top, '/')) > top && is_mine(top);) {
        *slash = '\0';
        if (holds_mount(overlay, top)) {
            *slash = '/';
            break;
        }
    }
    return top;
}

bool overlay_covers(const struct overlay *overlay, const char *folder) {
    FREED char *top = find_top(overlay, folder);
    LIST_EACH (layer, &overlay->layers)
        if (top && !strcmp(*layer, top))
            return true;
    return false;
}

static bool write_to(const char *path, const char *text) {
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    bool is_written = fd >= 0 && files_write_all(fd, text, strlen(text));
    close(fd);
    return is_written;
}

static bool keep_identity(const struct plan *plan) {
    FREED char *user = memory_format("%u %u 1", plan->user, plan->user);
    FREED char *group = memory_format("%u %u 1", plan->group, plan->group);
    plan->overlay->view.user_namespace = open("/proc/self/ns/user", O_RDONLY | O_CLOEXEC);
    return write_to("/proc/self/setgroups", "deny") && write_to("/proc/self/uid_map", user) &&
           write_to("/proc/self/gid_map", group);
}

static bool set_attributes(const char *path, unsigned flags, struct mount_attr attributes) {
    return syscall(SYS_mount_setattr, AT_FDCWD, path, flags, &attributes, sizeof attributes) == 0;
}

static char *upper_folder(const struct overlay *overlay, size_t index) {
    return memory_format("/proc/self/fd/%d/%zu", overlay->store, index);
}

// The folders are named by descriptors, so that no character of their paths needs an escape.
static bool add_layer(const struct overlay *overlay, size_t index, int lower) {
    FREED char *upper = upper_folder(overlay, index);
    FREED char *work = memory_format("%s-work", upper);
    FREED char *options = memory_format(
        "lowerdir=/proc/self/fd/%d,upperdir=%s,workdir=%s,userxattr", lower, upper, work);
    struct stat status;
    if (fstat(lower, &status) != 0 || mkdir(upper, 0700) != 0 || mkdir(work, 0700) != 0)
        return false;
    (void)!chown(upper, status.st_uid, status.st_gid);
    chmod(upper, status.st_mode | S_IRWXU);
    return syscall(SYS_mount, "overlay", overlay->layers.items[index], "overlay", 0, options) == 0;
}

// A folder that gets no layer stays read-only, and loses its name in the list.
static void add_layers(struct overlay *overlay) {
    LIST(int) lowers = {0};
    LIST_EACH (layer, &overlay->layers)
        LIST_ADD(&lowers, open(*layer, O_PATH | O_DIRECTORY | O_CLOEXEC));
    for (size_t i = 0; i < lowers.count; i++) {
        if (!add_layer(overlay, i, lowers.items[i]))
            *overlay->layers.items[i] = '\0';
        close(lowers.items[i]);
    }
    free(lowers.items);
}

// It runs in a child that has the new namespaces, and shares our memory and descriptors.
static int build(void *argument) {
    const struct plan *plan = argument;
    struct overlay *overlay = plan->overlay;
    if ((plan->user && !keep_identity(plan)) ||
        !set_attributes("/", AT_RECURSIVE, (struct mount_attr){.propagation = MS_SLAVE}))
        return EXIT_FAILURE;
    LIST(int) trees = {0};
    LIST_EACH (path, plan->writable)
        LIST_ADD(&trees, (int)syscall(SYS_open_tree, AT_FDCWD, *path,
                                      OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE));
    bool is_built =
        set_attributes("/", AT_RECURSIVE, (struct mount_attr){.attr_set = MOUNT_ATTR_RDONLY}) &&
        syscall(SYS_mount, "tmpfs", plan->spare, "tmpfs", 0, "mode=700") == 0 &&
        (overlay->store = open(plan->spare, O_RDONLY | O_CLOEXEC)) >= 0;
    set_attributes("/proc", 0, (struct mount_attr){.attr_clr = MOUNT_ATTR_RDONLY});
    if (is_built)
        add_layers(overlay);
    for (size_t i = 0; i < trees.count; i++) {
        is_built = is_built && syscall(SYS_move_mount, trees.items[i], "", AT_FDCWD,
                                       plan->writable->items[i], MOVE_MOUNT_F_EMPTY_PATH) == 0;
        close(trees.items[i]);
    }
    free(trees.items);
    overlay->view.mount_namespace = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
    overlay->view.root = open("/", O_PATH | O_CLOEXEC);
    return is_built && overlay->view.mount_namespace >= 0 && overlay->view.root >= 0 ? EXIT_SUCCESS
                                                                                     : EXIT_FAILURE;
}

// Root gets no user namespace, because it could no longer read other users' files there.
bool overlay_open(struct overlay *overlay, const string_list *folders, const string_list *writable,
                  const char *spare) {
    *overlay = OVERLAY_CLOSED;
    overlay->mounts = list_mounts();
    LIST_EACH (folder, folders) {
        char *top = overlay_covers(overlay, *folder) ? NULL : find_top(overlay, *folder);
        if (top)
            LIST_ADD(&overlay->layers, top);
    }
    strings_sort(&overlay->layers);
    struct plan plan = {overlay, writable, spare, geteuid(), getegid()};
    if (overlay->mounts.count &&
        process_call(build, &plan, CLONE_NEWNS | (plan.user ? CLONE_NEWUSER : 0)))
        return true;
    overlay_close(overlay);
    return false;
}

void overlay_close(struct overlay *overlay) {
    close(overlay->view.user_namespace);
    close(overlay->view.mount_namespace);
    close(overlay->view.root);
    close(overlay->store);
    strings_free(&overlay->layers);
    strings_free(&overlay->mounts);
    *overlay = OVERLAY_CLOSED;
}

char *overlay_path(const struct overlay *overlay, const char *path) {
    return memory_format("/proc/self/fd/%d%s", overlay->view.root, path);
}

// A link that the target has made would lead us out of the view, so none is followed.
static bool remove_in_view(const struct overlay *overlay, const char *path) {
    const char *name = files_base_name(path);
    FREED char *folder = memory_format(".%.*s", (int)(name - path), path);
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
    int fd = (int)syscall(SYS_openat2, overlay->view.root, folder, &how, sizeof how);
    bool is_removed = unlinkat(fd, name, 0) == 0 || unlinkat(fd, name, AT_REMOVEDIR) == 0;
    close(fd);
    return is_removed;
}

// `upper` is in a layer, and stands for `path`. A layer may not be changed directly, so a new file
// is removed through the view. An opaque folder has been removed and made again.
static bool sweep(const struct overlay *overlay, const char *upper, const char *path,
                  const char *spared) {
    struct stat made;
    struct stat real;
    if (lstat(upper, &made) != 0)
        return false;
    bool is_new = lstat(path, &real) != 0;
    bool is_undone = is_new || (S_ISDIR(made.st_mode) && S_ISDIR(real.st_mode) &&
                                (made.st_mode | S_IRWXU) == (real.st_mode | S_IRWXU) &&
                                lgetxattr(upper, "user.overlay.opaque", NULL, 0) < 0);
    string_list names = S_ISDIR(made.st_mode) ? files_list(upper) : (string_list){0};
    LIST_EACH (name, &names) {
        FREED char *inner_upper = memory_format("%s/%s", upper, *name);
        FREED char *inner = memory_format("%s/%s", path, *name);
        if (!spared || !text_after(*name, spared))
            is_undone &= sweep(overlay, inner_upper, inner, spared);
    }
    strings_free(&names);
    return (!is_new || remove_in_view(overlay, path)) && is_undone;
}

bool overlay_sweep(const struct overlay *overlay, const char *spared) {
    bool is_undone = true;
    for (size_t i = 0; i < overlay->layers.count; i++) {
        FREED char *upper = upper_folder(overlay, i);
        if (*overlay->layers.items[i])
            is_undone &= sweep(overlay, upper, overlay->layers.items[i], spared);
    }
    return is_undone;
}
