// The record: what the processes of one execution share with each other and with the command line.
//
// It lives in a System V segment that is marked for removal as soon as it is made. Linux still
// lets others attach it by id, so it needs no descriptor and can't be left behind. 32-bit and
// 64-bit processes share one record: every field has a fixed width and its natural alignment.
#pragma once

#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>

#include "profile.h"

#define RECORD_VERSION 1

// Holds "SEGMENT:TOKEN:OWNER:EPOCH" in hexadecimal, with the epoch in which the child was started.
#define RECORD_VARIABLE "__FUZZBUDGET_RECORD"
#define RECORD_VALUE_FORMAT "%08x:%016llx:%08x:%016llx"

// Ignored by default, so it can't kill a program that was exec'd, and gdb passes it on silently.
#define RECORD_SIGNAL SIGURG

// The value sent with RECORD_SIGNAL, which also tells it from a SIGURG of the target's own.
enum record_signal {
    RECORD_SIGNAL_TICK = 0x66756200, // look at the clock, and at whether a child has tripped
    RECORD_SIGNAL_SPINNER,           // this thread is the busy one: report its stack
    RECORD_SIGNAL_HANG,              // the supervisor is about to kill it, and wants its stack
    RECORD_SIGNAL_SCOPE,             // look at this thread's calls of fuzzbudget_require
    RECORD_SIGNAL_BURST,             // take one sample of a burst
    RECORD_SIGNAL_END,
};

// A tagged word has the low 16 bits of an epoch above a 48-bit value, so that one
// compare-and-swap can both change the value and check that it belongs to this execution.
#define RECORD_VALUE_MAX ((UINT64_C(1) << 48) - 1)

static inline uint64_t record_tag(uint64_t epoch, uint64_t value) {
    return epoch << 48 | (value < RECORD_VALUE_MAX ? value : RECORD_VALUE_MAX);
}

static inline uint64_t record_value(uint64_t word) {
    return word & RECORD_VALUE_MAX;
}

static inline int record_is_of(uint64_t word, uint64_t epoch) {
    return word >> 48 == (epoch & 0xffff);
}

enum record_source {
    RECORD_SOURCE_UNKNOWN,
    RECORD_SOURCE_INPUT_SIZE,
    RECORD_SOURCE_INPUT,
    RECORD_SOURCE_AFL_MEMORY,
    RECORD_SOURCE_AFL_FILE,
    RECORD_SOURCE_FILES, // on standard input and the command line
    RECORD_SOURCE_BEGIN, // given to fuzzbudget_begin
};

// Where the input's size comes from.
struct record_input {
    uint32_t source;
    uint32_t named_files; // `name` is the first of them
    uint32_t stdin_is_file;
    uint32_t stdin_is_pipe;
    char name[512];
};

enum record_kind { RECORD_BYTES, RECORD_TIME, RECORD_KINDS };

// A broken budget. Amounts are bytes or nanoseconds, by `kind`.
struct record_finding {
    uint64_t used;
    uint64_t allowed;
    uint64_t input_size;
    uint64_t request; // what the offending call was charged
    uint64_t before;  // what had been charged until then
    uint32_t kind;
    uint32_t pid;
    uint32_t whole_harness; // a persistent harness was charged for more than its loop
    uint32_t of_call;       // by fuzzbudget_require, which gives the other kind's amounts too
    uint64_t other_used;
    uint64_t other_allowed;
    char call[24]; // empty if the sum was found to be too large between requests
    char what[128];
};

struct record {
    uint32_t version;
    _Atomic uint32_t warned;      // a bit for each warning that has been given
    uint64_t token;               // tells this record from a later segment with the same id
    _Atomic uint64_t epoch;       // changes whenever an execution begins
    _Atomic uint64_t bytes;       // tagged
    _Atomic uint64_t input_size;  // tagged: 0 until it is looked up, then the size + 1
    _Atomic uint64_t fatal_epoch; // the last in which a process died of the budget
    _Atomic uint64_t reported_epoch[RECORD_KINDS];
    _Atomic uint32_t top_pid;
    uint32_t supervised; // by the command line: the segment is then a record_supervised
    struct record_input input;
};

#define RECORD_FRAMES_MAX 64
#define RECORD_SITES_MAX 128
#define RECORD_SAMPLES_MAX 16
#define RECORD_PATHS_MAX 128
#define RECORD_EDGES_MAX (1U << 20)

// A frame is an offset in a module, tagged with the module's index in `paths`.
#define RECORD_NO_MODULE 0xffff

struct record_stack {
    uint32_t depth;
    uint32_t repeats; // recursive frames that were left out
    // Of those, the outermost is frames[cycle_frame] again, and frames[cycle_end] called it.
    uint16_t cycle_frame;
    uint16_t cycle_end;
    uint32_t still; // in a sample of time, the outer frames that haven't moved since the last one
    uint64_t frames[RECORD_FRAMES_MAX];
};

// An entry is claimed, filled, and then marked ready.
enum record_state { RECORD_FREE, RECORD_CLAIMED, RECORD_READY };

struct record_trip {
    _Atomic uint32_t state;
    uint32_t reserved;
    struct record_finding finding;
    struct record_stack stack;
};

// A crash, or where a hung process was when asked.
struct record_crash {
    _Atomic uint32_t state;
    uint32_t signal;
    char sanitizer_error[56]; // as "heap-buffer-overflow"
    struct record_stack stack;
};

// A stack that was found requesting, with the bytes that its samples stand for.
struct record_site {
    _Atomic uint64_t hash; // 0 while free
    _Atomic uint64_t bytes;
    struct record_stack stack;
};

enum record_path_use {
    RECORD_PATH_MODULE,
    RECORD_PATH_PROGRAM,               // was exec'd
    RECORD_PATH_PROGRAM_NOT_PRELOADED, // with an environment that had lost the library
};

struct record_path {
    _Atomic uint32_t state;
    uint32_t use;
    char text[1016];
};

// Raw facts only. Symbols, grouping and wording are the command line's work.
struct record_supervised {
    struct record record;

    // Set by the command line.
    uint32_t overshoot;   // an execution is stopped only at this many times its budget
    uint32_t wants_crash; // the stack of an ordinary crash
    uint32_t wants_edges; // those that AFL++'s instrumentation saw
    uint32_t edge_count;  // the size of its map, set by the library

    _Atomic uint32_t loaded;       // processes that are guarded
    _Atomic uint32_t not_guarding; // one of them can't count, or ended in set-up
    _Atomic uint32_t concluded;    // the top process said what it had used
    _Atomic uint32_t warnings_length;
    _Atomic uint64_t used[RECORD_KINDS]; // the most that any process saw
    uint64_t time_broke_first;
    char warnings[2048]; // lines

    struct record_trip trips[RECORD_KINDS];
    struct record_crash crash;
    uint64_t sample_count; // stacks from the second half of the time allowance
    struct record_stack samples[RECORD_SAMPLES_MAX];
    // Of many quick samples after the time ran out: how many had only N outer frames in common with
    // the trip's stack, and were followed by one that had more.
    uint32_t burst_count;
    uint32_t burst_returns[RECORD_FRAMES_MAX + 1];
    struct record_path paths[RECORD_PATHS_MAX];
    struct record_site sites[RECORD_SITES_MAX];
    struct profile profile;
    uint64_t watched_key; // a site of the profile, whose stack the command line wants
    struct record_stack watched_stack;
    uint8_t edges[RECORD_EDGES_MAX / 8]; // a bit for each
};
