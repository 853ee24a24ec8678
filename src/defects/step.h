// A step is one function on a stack, inlined or not, and the part of it that matters. It holds all
// that is compared, so it needs neither the binary nor its symbols afterwards.
#pragma once

#include "binary/code.h"
#include "defects/chain.h"

#define STEP_WHOLE ((struct code_range){0, UINT32_MAX})

enum step_extent {
    STEP_INSTRUCTION,
    STEP_CALL, // where no line tells, also the copies that unrolling a loop has made of it
    STEP_LOOP,
    STEP_FUNCTION,
};

// The strings are interned. The last five fields are those of the compiled function, so all that
// were inlined at one address share them.
struct step {
    const char *module;   // without its folder
    const char *function; // NULL if it has no name
    const char *file;     // without its folder; NULL if there is no line
    unsigned line;
    const struct code *code; // NULL if it was read from text
    uint64_t start;
    uint32_t fingerprint;
    uint32_t offset;
    struct code_range range; // what it stands for: `offset` alone, more, or STEP_WHOLE
};

// Each is made once, and kept.
const struct step *step_of(const struct chain_frame *frame, enum step_extent extent);

// "Reader::parse" for "void Reader<T>::parse(int) [clone .cold]", interned. NULL if the result
// couldn't be told from the text around it in a file of known defects.
const char *step_name_of(const char *function);

// Whether the name is like xmalloc or arena_take.
bool step_sounds_like_allocator(const char *function);

static inline bool step_is_instruction(const struct step *step) {
    return step->range.low == step->range.high;
}

static inline bool step_shares_function(const struct step *a, const struct step *b) {
    return a->module == b->module && a->start == b->start;
}

// In the source, as far as that is known.
static inline bool step_is_same_function(const struct step *a, const struct step *b) {
    return a->line && b->line && a->function
               ? a->module == b->module && a->function == b->function && a->file == b->file
               : step_shares_function(a, b);
}

static inline bool step_shares_frame(const struct step *a, const struct step *b) {
    return step_shares_function(a, b) && a->offset == b->offset;
}

static inline bool step_lies_in(const struct step *step, struct code_range range) {
    return range.low <= step->offset && step->offset <= range.high;
}

static inline bool step_has_range(const struct step *step, struct code_range range) {
    return step->range.low == range.low && step->range.high == range.high;
}

static inline bool step_is_whole(const struct step *step) {
    return step_has_range(step, STEP_WHOLE);
}
