// A view of the file system in which nothing can be changed for real.
//
// It is a mount namespace where all is read-only, and where some folders have a layer in memory
// that takes the writes to them.
#pragma once

#include "base/memory.h"
#include "base/process.h"

struct overlay {
    struct process_view view; // its root is -1 while it isn't open
    int store;                // the file system of the layers
    string_list layers;       // the folders that have one, outer ones first
    string_list mounts;       // as they are outside
};

#define OVERLAY_CLOSED ((struct overlay){{-1, -1, -1}, -1, {0}, {0}})

// Gives a layer to as many of `folders` as it can. All paths are real ones, and `spare` is an empty
// folder. Returns false, and says nothing, if the kernel refuses.
bool overlay_open(struct overlay *overlay, const string_list *folders, const string_list *writable,
                  const char *spare);
void overlay_close(struct overlay *overlay);

// Whether writes to this folder go to a layer.
bool overlay_covers(const struct overlay *overlay, const char *folder);

// How we reach a file as the target sees it.
char *overlay_path(const struct overlay *overlay, const char *path);

// Removes the files that have been made, but not those whose names start with `spared`, which may
// be NULL. Returns false if something else was changed, which only a new overlay undoes.
bool overlay_sweep(const struct overlay *overlay, const char *spared);
