// The record: what the processes of one execution share with each other and with the command line.
//
// It lives in a System V segment (segment.h). 32-bit and 64-bit processes share one record, so
// every field has a fixed width and its natural alignment.
#pragma once

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "core/profile.h"
#include "core/resources.h"
#include "core/words.h"

#define RECORD_VERSION 3

// Holds "SEGMENT:TOKEN:OWNER:EPOCH" in hexadecimal, with the epoch in which the child was started.
#define RECORD_VARIABLE "__FUZZBUDGET_RECORD"
#define RECORD_VALUE_FORMAT "%08x:%016llx:%08x:%016llx"

// Passed from one program to the next at an exec, and removed by the library as it starts.
#define RECORD_LAUNCH_VARIABLE "__FUZZBUDGET_LAUNCH"

// Ignored by default, so it can't kill a program that was exec'd, and gdb passes it on silently.
#define RECORD_SIGNAL SIGURG

// The value sent with RECORD_SIGNAL, which also tells it from a SIGURG of the target's own.
enum record_signal {
    RECORD_SIGNAL_TICK = 0x66756200, // look at the clock, and at whether a child has tripped
    RECORD_SIGNAL_SPINNER,           // this thread is the busy one: report its stack
    RECORD_SIGNAL_HANG,              // the supervisor is about to kill it, and wants its stack
    RECORD_SIGNAL_SCOPE,             // look at this thread's calls of fuzzbudget_require
    RECORD_SIGNAL_BURST,             // take one sample of a burst
    RECORD_SIGNAL_WRITES,            // look at the bytes written
    RECORD_SIGNAL_SERVE,             // become a fork server, here and now
    RECORD_SIGNAL_PARK,              // wait for good, because another thread does that
    RECORD_SIGNAL_DEATH,             // see whether this thread can die yet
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
    RECORD_SOURCE_EXEC,  // found by the program that exec'd this one
    RECORD_SOURCE_LIBFUZZER,
    RECORD_SOURCE_HONGGFUZZ,
};

// Where the input's size comes from.
struct record_input {
    uint32_t source;
    uint32_t named_files; // `name` is the first of them
    uint32_t stdin_is_file;
    uint32_t stdin_is_pipe;
    uint64_t smallest_size; // of the files that were counted
    char name[512];
};

#define RECORD_FILES_MAX 8

// A file that the command names, as it was at the start. See core/arguments.h.
struct record_file {
    uint64_t device;
    uint64_t inode;
    uint64_t size;
    uint64_t modified_ns;
    _Atomic uint32_t is_dropped;
    char path[220]; // empty if it is longer
};

// Bits for what else a report should say.
enum record_note {
    RECORD_NOTE_WHOLE_HARNESS = 1, // a persistent harness was charged for more than its loop
    RECORD_NOTE_AT_END = 2,        // it was found only as the execution ended
    RECORD_NOTE_FROM_OUTSIDE = 4,  // the command line found it, not the library
    RECORD_NOTE_OPENMP = 8,        // idle threads may have been spinning
    RECORD_NOTE_FIRST_CALL = 16,   // libFuzzer's first, which has an empty input
};

// A broken budget. Amounts are bytes or nanoseconds, by `kind`.
struct record_finding {
    uint64_t used;
    uint64_t allowed;
    uint64_t input_size;
    uint64_t request; // what the offending call was charged
    uint64_t before;  // what had been charged until then
    uint32_t kind;
    uint32_t pid;
    uint32_t notes;
    uint32_t of_call; // by fuzzbudget_require, which gives all amounts in the next two
    uint64_t call_used[RESOURCES];
    uint64_t call_allowed[RESOURCES];
    uint64_t resident_peak; // of the process, in bytes; 0 if it isn't known
    uint64_t page_faults;   // not 0 if they took most of the time
    uint64_t kernel_ns;     // how much of it the kernel took, if so
    char call[24];          // empty if the sum was found to be too large between requests
    char what[128];
};

// `run` passes a pipe on without consuming it, and so learns its size only bit by bit.
enum record_pipe {
    RECORD_PIPE_NONE,
    RECORD_PIPE_OPEN,  // more may come
    RECORD_PIPE_ASKED, // a verdict depends on the size; the command line answers with another state
    RECORD_PIPE_SIZED,
};

struct record {
    uint32_t version;
    _Atomic uint32_t warned;          // a bit for each warning that has been given
    uint64_t token;                   // tells this record from a later segment with the same id
    _Atomic uint64_t epoch;           // changes whenever an execution begins
    _Atomic uint64_t sums[RESOURCES]; // tagged; of the resources that are summed
    _Atomic uint64_t input_size;      // tagged: 0 until it is looked up, then the size + 1
    _Atomic uint64_t fatal_epoch;     // the last in which a process died of the budget
    _Atomic uint64_t reported_epoch[RESOURCES];
    _Atomic uint32_t top_pid;
    uint32_t supervised;            // by the command line: the segment is then a record_supervised
    _Atomic uint32_t timer_is_lost; // its signal doesn't arrive, so each iteration reads the clock
    _Atomic uint32_t has_marks;     // some process has called fuzzbudget_begin
    _Atomic uint32_t pipe_state;
    uint32_t file_count;
    _Atomic uint64_t piped_size;      // adds to input_size
    _Atomic uint64_t unreaped_writes; // see budget/written.c
    struct record_input input;
    struct record_file files[RECORD_FILES_MAX]; // the largest
};

#define RECORD_FRAMES_MAX 64
#define RECORD_SITES_MAX 128
#define RECORD_SAMPLES_MAX 16
#define RECORD_LATE_MAX 96
#define RECORD_BURST_MAX 800
#define RECORD_PATHS_MAX 128
#define RECORD_EDGES_MAX (1U << 20)

// A frame is an offset in a module, tagged with the module's index in `paths`.
#define RECORD_NO_MODULE 0xffff

// The cycle of calls that takes up most of a stack.
struct record_recursion {
    uint64_t frames; // a bit for each of the stack's frames that is in it
    uint32_t turns;
    uint32_t is_cut; // the walk ended before the stack did, so there were more turns
};

// The registers of x86-64 that a called function may overwrite, with their numbers in DWARF.
#define RECORD_SCRATCH_REGISTERS(X) \
    X(RAX, 0)                       \
    X(RDX, 1)                       \
    X(RCX, 2)                       \
    X(RSI, 4)                       \
    X(RDI, 5)                       \
    X(R8, 8)                        \
    X(R9, 9)                        \
    X(R10, 10)                      \
    X(R11, 11)
#define RECORD_SCRATCH_COUNT 9

struct record_stack {
    uint32_t depth;
    uint32_t repeats; // recursive frames that were left out
    // The outermost frame that was left out has the address of frames[cycle_frame], and was called
    // by frames[cycle_end].
    uint16_t cycle_frame;
    uint16_t cycle_end;
    // For a sample of time, how it differs from the one before.
    uint16_t still; // the outer frames that haven't moved
    uint16_t
        changed_registers;   // a bit for each of RECORD_SCRATCH_REGISTERS, in the innermost frame
    uint64_t changed_locals; // a bit for each frame, outermost first, whose variables changed
    struct record_recursion recursion;
    uint64_t frames[RECORD_FRAMES_MAX];
};

// An entry is claimed, filled, and then marked ready.
enum record_state { RECORD_FREE, RECORD_CLAIMED, RECORD_READY };

static inline bool record_claim(_Atomic uint32_t *state) {
    uint32_t expected = RECORD_FREE;
    return atomic_compare_exchange_strong(state, &expected, RECORD_CLAIMED);
}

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
    uint64_t is_overflow;     // the thread had no stack left
    char sanitizer_error[56]; // as "heap-buffer-overflow"
    struct record_stack stack;
};

// The `call` of a site if --trace could not tell which of libc's functions was called, if any.
#define RECORD_CALL_UNSEEN "unseen"

// A stack that was found requesting, with the bytes that its samples stand for.
struct record_site {
    _Atomic uint64_t hash; // 0 while free
    _Atomic uint64_t bytes;
    uint64_t largest; // of the requests that were sampled
    char call[24];
    struct record_stack stack;
};

#define RECORD_SCRIPT_SAMPLES_MAX 64

// Why a script's stack was sampled: for a resource's broken budget, or for one of these.
enum record_script_occasion {
    RECORD_SCRIPT_END = RESOURCES, // a crash or a hang
    RECORD_SCRIPT_WATCHED,         // a request at the site of `watched_key`
    RECORD_SCRIPT_OCCASIONS
};

struct record_script_stack {
    uint32_t occasion;
    uint32_t length; // of `frames`; 0 if the runtime didn't answer
    uint64_t weight; // how much of the resource it stands for
    // A line for each frame, the innermost first. It has the line's number, the function, the end
    // of the file's path that is the same in any checkout, and that path, with tabs between them.
    char frames[8176];
};

struct record_scripts {
    _Atomic uint32_t count;
    _Atomic uint32_t under_way;
    _Atomic uint64_t sampled[RECORD_SCRIPT_OCCASIONS]; // what had been used at the last sample
    struct record_script_stack stacks[RECORD_SCRIPT_SAMPLES_MAX];
};

enum record_path_use {
    RECORD_PATH_MODULE,
    RECORD_PATH_PROGRAM,               // was exec'd
    RECORD_PATH_PROGRAM_NOT_PRELOADED, // with an environment that had lost the library
};

struct record_path {
    _Atomic uint32_t state;
    uint32_t use;
    _Atomic uint32_t unanswered; // times that the program was started, and the library wasn't
    char text[1012];
};

// The command line's fork server (hunt/input_server.c). The state is a futex.
enum record_server_state {
    RECORD_SERVER_NONE,
    RECORD_SERVER_WANTED,
    RECORD_SERVER_REFUSES,
    RECORD_SERVER_WAITS,
    RECORD_SERVER_ASKED,
};

struct record_request {
    uint64_t input_size;
    uint64_t time_ns;          // the child's TIME
    char record[96];           // its value of RECORD_VARIABLE
    char standard_input[4096]; // a path, or empty
};

#define RECORD_SERVER_DESCRIPTORS 64 // the lowest, which it looks after

struct record_server {
    _Atomic uint32_t state;
    int32_t child;        // the answer to the last request
    uint32_t has_residue; // its pipes held other amounts for that child than for the first
    uint32_t reserved;
    struct record_request request;
};

// Raw facts only. Symbols, grouping and wording are the command line's work.
struct record_supervised {
    struct record record;

    // Set by the command line.
    uint32_t overshoot;      // an execution is stopped only at this many times its budget
    uint32_t wants_edges;    // those that the target's instrumentation saw
    uint32_t optional_kinds; // a bit for each resource that may go unmeasured without a warning
    _Atomic uint32_t unmeasured_kinds; // those that did, set by the library
    uint32_t edge_count;               // the size of its map, set by the library

    _Atomic uint32_t loaded;       // programs that are guarded
    _Atomic uint32_t not_guarding; // a warning has said that something goes unseen
    _Atomic uint32_t concluded;    // the top process said what it had used
    _Atomic uint32_t warnings_length;
    char warnings[2048]; // lines

    // For comparing what the library saw with the kernel's figures.
    _Atomic uint32_t is_partial;    // some work is left out on purpose, such as a harness's set-up
    _Atomic uint32_t processes;     // that were timed
    _Atomic uint32_t ended;         // of those, the ones whose CPU time is in `seen_ns`
    _Atomic uint32_t last_errors;   // record_error_bit of each process's errno as it ended
    _Atomic uint32_t has_signalled; // so a program may have been killed before the library started
    _Atomic uint32_t own_call;      // the library's system call that is under way, + 1; or 0
    _Atomic uint32_t iterations;    // that have begun, in any process
    _Atomic uint32_t open_calls;    // of a harness by its fuzzer, that haven't returned
    _Atomic uint32_t has_setup;     // what comes before the first iteration isn't charged
    _Atomic uint32_t is_held;       // the tracer is unwinding a stack, which is no part of a hang
    _Atomic uint64_t used[RESOURCES]; // the most that any process saw
    _Atomic uint64_t seen_ns;
    _Atomic uint64_t mapped_bytes;  // the most that one process has in files and stacks
    _Atomic uint64_t resident_peak; // the most that one process had in memory

    struct record_server server;
    struct record_trip trips[RESOURCES];
    struct record_crash crash;
    struct record_scripts scripts;
    // Stacks from the second half of the time allowance, and at the same intervals from after it.
    uint32_t sample_count;
    uint32_t late_count; // how many are from after it
    struct record_stack samples[RECORD_SAMPLES_MAX + RECORD_LATE_MAX];
    // Of many quick samples after the time ran out: how many had only N outer frames in common with
    // the trip's stack, and were followed by one that had more.
    uint32_t burst_count;
    uint32_t burst_returns[RECORD_FRAMES_MAX + 1];
    struct record_stack burst[RECORD_BURST_MAX];
    struct record_path paths[RECORD_PATHS_MAX];
    struct record_site sites[RECORD_SITES_MAX];
    struct profile profile;
    struct words words;
    uint64_t watched_key; // a site of the profile, whose stack the command line wants
    struct record_stack watched_stack;
    uint8_t edges[RECORD_EDGES_MAX / 8]; // a bit for each
};

// Raises a maximum that several processes keep.
void record_raise(_Atomic uint64_t *most, uint64_t amount);

// A bit for each errno with which the command line's confinement may refuse a write; else 0.
static inline uint32_t record_error_bit(int error) {
    return (error == EACCES) | (error == EROFS) << 1 | (error == EXDEV) << 2 |
           (error == EOVERFLOW) << 3;
}

// As far as it is known by now.
uint64_t record_input_size(const struct record *record);

// The entry of a path, which is added if it is new; or RECORD_NO_MODULE if there is no room.
unsigned record_index_of(struct record_supervised *record, const char *path,
                         enum record_path_use use);

// Call this for a resource that can't be measured. It returns whether the command line can do
// without that resource, and if so notes in the record that it is missing.
bool record_excuses_gap(struct record_supervised *record, enum resource kind);
// `line` ends with a newline.
void record_add_warning(struct record_supervised *record, const char *line);
