// A frame is one function on a stack, inlined or not, with its name. Unlike a trace, a list of
// frames needs neither the binary nor its symbols, so it can be stored, and read from text.
//
// A script's frame has no pin, and its place is the whole function.
#pragma once

#include "binary/code.h"

#define FRAMES_MAX 256

// Where a frame is in the machine code: the compiled function's fingerprint, and offsets in it.
struct pin {
    bool is_set;
    uint32_t fingerprint;
    struct code_twin twin;   // counted only for a function without a name
    struct code_range range; // one instruction, a loop, or CODE_WHOLE
};

// The strings are interned, and each is NULL where it isn't known.
struct frame {
    const char *function; // as demangled
    const char *file;
    unsigned line;
    const char *module;
    uint64_t offset;

    // What findings are compared by. frame_identify sets these.
    const char *name;   // as names_plain gives it
    const char *source; // the file without its folder, if `lines` are known
    struct code_range
        lines;          // counted from the function's first, so that edits elsewhere spare them
    uint32_t namesakes; // see debug_info_earlier_namesakes
    struct pin pin;
    bool is_inlined_into; // the frame before it was inlined into it, and has the same pin

    // Of a frame that was made from a trace.
    bool is_recursive; // it stands for several calls of the function
    const struct symbol *symbol;
    size_t depth; // in the symbol's lines
    size_t level; // of the symbol in the trace, where the outermost is 1
};

// The innermost comes first.
typedef LIST(struct frame) frame_list;

// Every function of the trace.
frame_list frame_list_all(const struct trace *trace);

// The target's own functions, with each recursion collapsed into one frame.
frame_list frame_list_own(const struct trace *trace);

// The frame of a function that `caller` calls, and that left none because it ended in a jump.
// `callee` is the next symbol on the stack. False if there is no such function.
bool frame_of_unseen_callee(const struct symbol *caller, const struct symbol *callee,
                            struct frame *frame);

// Sets the name, the lines and the pin, for this range of the compiled function. Returns false for
// an inlined function that is only a small part of a loop.
bool frame_identify(struct frame *frame, struct code_range range);

// The range that stands for the frame's own instruction. Where no line tells, that is also the
// copies that unrolling a loop has made of a call.
struct code_range frame_instruction(const struct frame *frame);

// Whether a place can hold this byte of a file's name.
bool frame_is_source_letter(char letter);

// For a frame that has been identified, or read from a place that --write-known wrote.
static inline bool frame_is_of_script(const struct frame *frame) {
    return frame->source && !frame->pin.is_set;
}

// Whether this is the function that the compiler made, and not one that it inlined into that.
bool frame_is_compiled(const struct frame *frame);

// "read_rows (image.c:88)", as a new string.
char *frame_text(const struct frame *frame);
