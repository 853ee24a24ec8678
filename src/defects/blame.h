// Where in the program a finding comes from. docs/results.md has the rules.
//
// Its place is the few frames that hold the defect, and gives the finding its key. Its paths are
// the whole stacks that the cost came from. They are needed only to recognise a place that was
// written by hand or for another build.
#pragma once

#include "binary/frame.h"
#include "run/outcome.h"

struct path {
    frame_list frames;
    // How many of them belong to the defect. The others are only the way there. It is 0 for work
    // that took its time before or after the defect.
    size_t inside;
    double share; // of the finding's cost
};

struct blame {
    frame_list place;
    LIST(struct path) paths;   // the first is the one that the place is on
    uint64_t request;          // the size of the request that is blamed, unless that was repeated
    const struct trace *trace; // that request's, in the outcome; or NULL
    bool is_about_function;    // as for a loop or a recursion, where one line says nothing
};

// The outcome's symbols must have been resolved. Any thread may call this.
struct blame blame_outcome(const struct outcome *outcome);
// For a place where counted steps grow. It is `range` in the trace's innermost function.
struct blame blame_steps(const struct trace *trace, struct code_range range);
void blame_free(struct blame *blame);

// Why findings with this place may be several defects; or NULL.
#define BLAME_DOUBT_ENDING "so this group may hold several defects"
const char *blame_doubt(const struct blame *blame);

// ---- For the files that blame one kind of finding each

// Takes over the frames, and identifies those that aren't yet by their own instruction. Functions
// that left no frame are put in.
void blame_add_path(struct blame *blame, frame_list frames, size_t inside, double share);
// Adds a frame that has been identified, on the outside of the place.
void blame_add_to_place(struct blame *blame, const struct frame *frame);

void blame_requests(const struct evidence *evidence, struct blame *blame);
void blame_loop(const struct evidence *evidence, struct blame *blame);
void blame_recursion(const struct evidence *evidence, struct blame *blame);
void blame_script(const struct evidence *evidence, struct blame *blame);
// For a resource whose excess is found at a tick, where the stack says nothing of the cause.
void blame_nothing(const struct evidence *evidence, struct blame *blame);
