// The record: what the processes of one execution share with each other and with the command line.
//
// It lives in a System V segment that is marked for removal as soon as it is made. Linux still
// lets others attach it by id, so it needs no descriptor and can't be left behind. 32-bit and
// 64-bit processes share one record: every field has a fixed width and its natural alignment.
#pragma once

#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>

#define RECORD_VERSION 1

// Holds "SEGMENT:TOKEN:OWNER:EPOCH" in hexadecimal, with the epoch in which the child was started.
#define RECORD_VARIABLE "__FUZZBUDGET_RECORD"
#define RECORD_VARIABLE_FORMAT RECORD_VARIABLE "=%08x:%016llx:%08x:%016llx"

// Ignored by default, so it can't kill a program that was exec'd, and gdb passes it on silently.
#define RECORD_SIGNAL SIGURG

// The value sent with RECORD_SIGNAL, which also tells it from a SIGURG of the target's own.
enum record_signal {
    RECORD_SIGNAL_TICK = 0x66756200, // look at the clock, and at whether a child has tripped
    RECORD_SIGNAL_SPINNER,           // this thread is the busy one: report its stack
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
    uint32_t reserved;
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
    uint32_t supervised;
    struct record_input input;
};
