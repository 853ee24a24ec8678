// Leaves no process and no scratch file behind, even if this program is killed.
//
// For that case a small process of ours waits in a session of its own, and cleans up when this one
// has gone.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

// Makes orphans our children, and starts that process. It must come before any thread.
void cleanup_start(void);
// Only the part of that which makes orphans our children.
void cleanup_adopt_orphans(void);

// A child that is to be killed with all its descendants if we are. Any thread may call these.
void cleanup_add_child(pid_t pid);
void cleanup_remove_child(pid_t pid);

// A new folder with this name in the scratch folder, as a new string; or NULL, which has been said.
char *cleanup_make_folder(const char *name);

void cleanup_kill_descendants(void);

// At the end. With `spares_descendants`, what is still running goes on.
void cleanup_finish(bool spares_descendants);
