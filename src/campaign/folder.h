// A triaged campaign's files, and its closing lines.
#pragma once

#include "campaign/pipeline.h"
#include "report/overview.h"

// What a triage has measured besides its results. The files are made from this and those alone, so
// that shards can be merged to the same files.
struct folder_facts {
    struct overview overview;
    uint64_t *edge_times; // for each edge, when it was first covered, in ms + 1; or 0
    size_t edge_count;
    coverage_list plot; // AFL++'s own figures, for a target whose edges can't be read
};

// `time` is as in `edge_times`. The second is for struct batch, and takes the facts.
void folder_note_edge(struct folder_facts *facts, size_t edge, uint64_t time);
void folder_note_edges(void *facts, const struct result *result);
void folder_free_facts(struct folder_facts *facts);

// Whether the path is of one of the files that a triage writes there.
bool folder_is_own_file(const char *folder, const char *path);
// Refuses a file or a subfolder of it that holds a link to the outside. Such a link may have come
// with somebody else's folder, and writing would follow it.
bool folder_has_no_way_out(const char *folder, const char *name);
// Refuses a folder in which one of those names is somebody else's file.
bool folder_may_be_written(const char *folder);

// Writes failures.json, inputs.csv, coverage.csv and summary.json.
bool folder_save(const char *folder, const struct folder_facts *facts,
                 const struct pipeline *pipeline);

void folder_print_summary(const struct folder_facts *facts, const struct pipeline *pipeline);

// Writes source-coverage.csv, from what llvm-cov exported.
bool folder_save_source_coverage(const char *folder, const char *exported);
