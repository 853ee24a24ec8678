// Keeps libFuzzer's files in the form of an AFL++ instance's folder, which all else can read.
//
// Its corpus is queue/. libFuzzer names files by their SHA-1, and may delete them again, so they
// get AFL++'s kind of name, with the time in it, only when no libFuzzer is running.
#pragma once

#include "base/memory.h"
#include "campaign/libfuzzer_log.h"

// A shallow defect is hit again at every start, so only this many inputs are kept for each stack,
// and after that only smaller ones.
#define LIBFUZZER_KEPT_PER_STACK 8
#define LIBFUZZER_KEPT_WITHOUT_STACK 200

struct libfuzzer_stack {
    uint64_t hash;
    unsigned count;
    uint64_t smallest_size;
};

struct libfuzzer_folder {
    char *path;
    uint64_t earlier_ms; // how long the campaign had run when this was opened
    uint64_t opened_ms;  // by the clock that stamps files
    uint64_t edges;
    LIST(struct libfuzzer_stack) stacks;
};

// Adds those of the seeds that the queue lacks.
bool libfuzzer_folder_open(struct libfuzzer_folder *folder, const char *campaign, const char *seeds,
                           uint64_t earlier_ms);

// The folder in which that instance is to save what it finds, as a new string that ends in a slash.
char *libfuzzer_folder_inbox(const struct libfuzzer_folder *folder, unsigned index);

struct libfuzzer_finding {
    bool is_found;
    bool was_queued; // it is no longer, because it would end every later start too
};

// Files what an instance has saved before it ended. `size_max` is its -max_len, or 0.
struct libfuzzer_finding libfuzzer_folder_collect(struct libfuzzer_folder *folder, unsigned index,
                                                  const struct libfuzzer_log *log,
                                                  uint64_t size_max);

void libfuzzer_folder_note_edges(struct libfuzzer_folder *folder, uint64_t edges);
void libfuzzer_folder_close(struct libfuzzer_folder *folder, uint64_t executions);
