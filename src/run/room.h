// Where a target runs, so that its writes are thrown away. It reads what it could read before, by
// the same paths.
//
// If the kernel allows, that is an overlay. If not, the working folder and the input's are mirrors,
// and Landlock refuses writes elsewhere. Each thread, and each instance of a fuzzer, has its own.
#pragma once

#include "run/mirror.h"
#include "run/overlay.h"

struct room {
    char *root;      // in the scratch folder
    char *temporary; // an empty folder that the target can write to
    char *shared;    // a folder that the target and we both see, and whose files aren't undone
    char *directory; // our working folder
    string_list writable;
    string_list wanted; // the folders that the overlay should cover
    size_t usual_count; // of those; the input's folder may follow them
    struct overlay overlay;
    unsigned rebuilds; // a process that was started before the last is in an overlay of its own
    int ruleset;       // Landlock's, if there is no overlay; or -1
    int events;        // inotify
    struct mirror here;
    struct mirror beside;
    char *start;         // where the target starts
    uint64_t free_space; // when it was last clean

    // Of the present input.
    char *given_folder;
    char *folder;
    char *name;
    int watch;       // on its folder in the overlay; or -1
    char *shown;     // where we see the input as the target does
    bool is_passing; // it is a copy that is not to stay
    struct timespec modified;
};

// Says how many rooms there will be, which share the space for copies.
void room_share_among(unsigned rooms);

// `writable` holds real paths. These four say why if they fail.
bool room_open(struct room *room, const string_list *writable);
void room_close(struct room *room);

// Has the process start in the room. It may change the words, which are its arguments, and the
// environment.
void room_confine(struct room *room, struct process_request *request, string_list *words,
                  string_list *environment);

// Returns the path at which the target finds this input, as a new string.
char *room_put(struct room *room, const char *input, struct content content);

// Has the copies that room_put makes for this input's folder stand among all of that folder's
// files, however many there are. They are then listed in `beside`.
bool room_show_all_beside(struct room *room, const char *input);
// For after we have changed the input ourselves: that is not taken for the target's doing.
void room_keep_changes(struct room *room);

// What the target did with that input, and with the room.
struct room_use {
    bool was_opened;
    bool was_changed;
    uint32_t refusals; // the errors with which this room may refuse a write, by record_error_bit
    uint64_t space;    // that its files could take; BUDGET_NONE if it has made none
};
// Undoes its writes, once it has ended.
bool room_restore(struct room *room, struct room_use *use);

// For a room that stays in use. If its files take more than `most` bytes, it removes the new ones,
// but not those whose names start with `spared`.
void room_tidy(struct room *room, uint64_t most, const char *spared);
