// Where the library's words go: the log, standard error, and the terminal when that is hidden.
#pragma once

#include "core/text.h"

// Each is given once by all the processes that share a record. One that means that part of an
// execution goes unseen must use the words that message_tells_of_gap looks for.
enum output_warning {
    OUTPUT_UNKNOWN_SETTING,
    OUTPUT_NOT_COUNTING,
    OUTPUT_NO_BLOCK_SIZE,
    OUTPUT_NO_REDIRECT,
    OUTPUT_TOO_MANY_MAPS,
    OUTPUT_NO_TIMER,
    OUTPUT_NO_RECORD,
    OUTPUT_INPUT_GONE,
    OUTPUT_BOUNDARIES_UNSEEN,
    OUTPUT_NO_FEEDBACK,
    OUTPUT_ENDED_IN_SETUP,
    OUTPUT_TIMER_LOST,
    OUTPUT_TICKS_FORBIDDEN,
    OUTPUT_SEVERAL_FILES,
    OUTPUT_EARLY_BEGIN,
    OUTPUT_LONE_END,
    OUTPUT_DRIVER_PATH,
    OUTPUT_VERDICT_LATE,
    OUTPUT_NO_WRITES,
    OUTPUT_NO_WRITES_TIMER,
    OUTPUT_NO_GUARD,
    OUTPUT_GUARD_TOUCHED,
    OUTPUT_COROUTINE,
    OUTPUT_START_UNSEEN,
};

// Notes which file standard error is, before the target can close or reuse it.
void output_start(void);
// Opens the log now, because a target may sandbox itself, as xz does. Sets errno if it fails.
// The path is kept by pointer.
bool output_open_log(const char *path);
// Keeps a second descriptor for standard error, for targets that close it before they end, as xz
// does.
void output_keep_stderr(void);
// Closes that one: a forked child may be a daemon that must let go of its parent's terminal.
void output_release_stderr(void);

// To the log and to standard error. Under the command line, that does the printing.
void output_report(const struct text *text);
__attribute__((format(printf, 1, 2))) void output_note(const char *format, ...);
// Not to the log.
void output_to_stderr(const struct text *text);

// These three write to the log and to standard error, and under AFL++ to the terminal too, because
// AFL++ hides standard error.
void output_error(const char *message);
__attribute__((noreturn)) void output_abort(const char *message);
__attribute__((format(printf, 2, 3))) void output_warn(enum output_warning warning,
                                                       const char *format, ...);
