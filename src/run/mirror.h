// A scratch folder that stands in for a real one, where no layer of run/overlay.h can.
//
// It has an entry for each of the real folder's, and so has each folder above it. New files land in
// the mirror. An entry is a copy if the target may well overwrite it, and otherwise a link.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/inotify.h>

#include "base/memory.h"

#define MIRROR_ENTRIES_MAX 20000
#define MIRROR_CHANGES (IN_CREATE | IN_DELETE | IN_MODIFY | IN_ATTRIB | IN_MOVE | IN_CLOSE_WRITE)

// What a copy holds: these bytes, or the file's own if `data` is NULL. Only then must the file
// exist.
struct content {
    const void *data;
    size_t size;
};

// Set the first three members. The mirror of /a/b is ROOT/a/b.
struct mirror {
    char *root;
    int events; // inotify; without it the mirror is made anew each time
    const string_list *writable;
    bool lists_all; // of the present folder, past MIRROR_ENTRIES_MAX; may be set later

    char *folder;      // the present one, which is "" for the root
    string_list names; // in it, sorted
    uint64_t space;    // that is left for copies
    bool is_spoilt;
    LIST(struct mirror_watch {
        int id;
        char *folder;
    })
    watches;
};

// `space` is how many bytes the copies may take, beyond what earlier folders have left.
void mirror_enter(struct mirror *mirror, const char *folder, uint64_t space);

// Makes an entry of the present folder a copy, and says whether it had to. Sets errno if it fails.
bool mirror_copy(struct mirror *mirror, const char *name, struct content content, bool *is_new);

// Whether another file there is named after this one, as a.idx and a.dat.1 are after a.dat.
bool mirror_has_namesake(const struct mirror *mirror, const char *name);

// Undoes the change that an event tells of, if it is in this mirror.
void mirror_undo(struct mirror *mirror, const struct inotify_event *event);
// Makes an entry of the present folder a link again.
void mirror_link(struct mirror *mirror, const char *name);

// Frees what the mirror holds in memory. The second also removes its folder.
void mirror_forget(struct mirror *mirror);
void mirror_clear(struct mirror *mirror);

// Fills a new file. Its access time is 0 afterwards, so that even under relatime a read moves it.
bool mirror_fill(int fd, const char *original, struct content content);
