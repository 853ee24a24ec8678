// A function's machine code: its loops, and a fingerprint. A stripped binary has these too.
// Only x86-64 is decoded. Elsewhere a function has a size, but no instructions.
#pragma once

#include "binary/decoder.h"
#include "binary/symbols.h"

// Offsets from a function's start. Both ends belong to it.
struct code_range {
    uint32_t low;
    uint32_t high;
};

#define CODE_WHOLE ((struct code_range){0, UINT32_MAX})

static inline bool code_ranges_overlap(struct code_range a, struct code_range b) {
    return a.low <= b.high && b.low <= a.high;
}

// Functions with one fingerprint are twins, and only their order tells them apart.
struct code_twin {
    uint32_t number; // from 1
    uint32_t count;  // 0 if they haven't been counted
};

struct code_instruction {
    uint32_t offset;
    bool goes_on;     // the next instruction may follow it
    bool is_dispatch; // a jump through a register or a table
    bool is_call;
    bool is_callback; // a call through a pointer that isn't a global variable
    uint64_t target;  // where a direct jump or call leads, in the module; or 0
};

struct code {
    const char *module;
    uint64_t start;
    uint8_t *bytes;
    uint32_t size;
    uint32_t fingerprint; // the same wherever the linker puts the function and what it refers to
    uint32_t written; // a bit for each of RECORD_SCRATCH_REGISTERS that it or a callee may change
    struct code_twin twin; // see code_twin_of
    LIST(struct code_instruction) instructions;
    LIST(struct code_range) loops; // from a backward jump's target to the jump; the shortest first
};

// Each function is read once, and kept. `module` is interned. Any thread may call this.
const struct code *code_of(const char *module, uint64_t start);

struct code_twin code_twin_of(const struct code *code);
// How many functions of the module have this fingerprint, or UINT32_MAX if it can't be read. This
// reads all of its code, once.
uint32_t code_count_in_module(const char *module, uint32_t fingerprint);

// The index of the instruction that holds this address of the module, or their count if none does.
size_t code_index_of(const struct code *code, uint64_t address);

void code_decode(const struct code *code, size_t index, ZydisDecodedInstruction *instruction,
                 ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT]);

// Fills `next` with the indexes of what may run after an instruction, and returns how many. It
// needs room for two more than there are instructions.
size_t code_successors(const struct code *code, size_t index, size_t *next);

// The instruction that a frame is at. All of it is 0 where the code isn't decoded.
struct code_instruction code_instruction_at(const struct symbol *frame);
// Whether a frame's instruction can run again before its function returns.
bool code_is_in_loop(const struct symbol *frame);

// The shortest loop around a frame's instruction, or else the whole function. Where the code isn't
// decoded, a block of 256 bytes stands for it.
struct code_range code_loop_around(const struct symbol *frame);

// From the first to the last copy of a frame's call in an unrolled loop; or just the frame's
// offset.
struct code_range code_copies_of_call(const struct symbol *frame);
