/* fuzzbudget's C API: budgets and properties inside a harness or a unit test.
 *
 * Link the executable with -lfuzzbudget. No preload is needed, and no budget applies outside these
 * calls. Bytes are those requested, by all threads; freeing gives nothing back. Time is wall time.
 *
 * If bytes can't be counted, because another malloc comes before the library's, every function
 * that would count says so on standard error and aborts. None measures a silent zero.
 *
 * clang's ASan tells of a request only after granting it, and of a failed one never. Close that
 * gap with ASAN_OPTIONS=max_allocation_size_mb=N:allocator_may_return_null=0.
 */
#ifndef FUZZBUDGET_H
#define FUZZBUDGET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* As a floor it turns the limit off. As a rate it allows any amount. 0 is a budget of zero. */
#define FUZZBUDGET_NO_LIMIT UINT64_MAX

/* A field that is left out is 0, and here 0 means zero, not a default. So always set `time_ns`:
 * no call keeps to a time limit of zero. fuzzbudget_properties differs: there 0 is the default.
 */
typedef struct {
    const char *what; /* names the operation in messages; NULL for the program's name */
    uint64_t bytes, bytes_per_input_byte, time_ns, time_per_mib_ns;
} fuzzbudget_budget;

typedef struct {
    uint64_t bytes, time_ns;
} fuzzbudget_cost;

typedef struct {
    fuzzbudget_cost used, allowed; /* `used` is of the last run */
    char message[256];             /* empty if the check passed */
    unsigned runs;                 /* 1, or 2 after a near miss */
} fuzzbudget_result;

/* The library's release, as "0.3.0". Thread-safe. */
const char *fuzzbudget_version(void);

/* floor + rate x input_size, saturating; time pro rata per MiB. Thread-safe. */
fuzzbudget_cost fuzzbudget_allowance(const fuzzbudget_budget *budget, size_t input_size);

/* Calls fn(context), and returns what all threads requested meanwhile and the time it took.
 *
 * Bytes are exact for the calling thread, and for threads that start and end inside the call. Of
 * any other thread up to 64 KiB at each end of the call may be missed.
 *
 * Thread-safe, but calls that overlap in time see each other's bytes. Calls nest; a process may
 * have 64 open at once. fn may leave by longjmp or an exception. Not for signal handlers.
 */
fuzzbudget_cost fuzzbudget_measure(void (*fn)(void *), void *context);

/* For unit tests: whether fn(context) keeps to the budget. `result` may be NULL.
 *
 * In budget, fn runs once. At four times the budget or more it fails at once. A nearer miss runs
 * again, so fn must be repeatable, and fails only if it misses again. fn is never interrupted.
 * Thread safety is that of fuzzbudget_measure.
 */
bool fuzzbudget_check(const fuzzbudget_budget *budget, size_t input_size, void (*fn)(void *),
                      void *context, fuzzbudget_result *result);

/* For fuzz targets: the same rule, but a failure is reported with a stack, and aborts.
 *
 * The call is stopped in flight at four times the budget, or in a second run at the budget: the
 * request isn't granted, and an endless loop ends. A SIGABRT handler still runs, so libFuzzer saves
 * the input. A time limit uses SIGURG, and passes on any SIGURG that is the program's own; if
 * fn leaves by longjmp or an exception, one stray SIGURG may still end a later sleep with EINTR.
 * The stack of a time failure is the calling thread's.
 * Thread safety is that of fuzzbudget_measure.
 */
void fuzzbudget_require(const fuzzbudget_budget *budget, size_t input_size, void (*fn)(void *),
                        void *context);

/* The same three, with bytes written and stack depth as well. Here too 0 means zero. */

typedef struct {
    fuzzbudget_budget base;
    uint64_t written, written_per_input_byte, stack;
} fuzzbudget_full_budget;

typedef struct {
    uint64_t bytes, time_ns, written, stack;
} fuzzbudget_full_cost;

typedef struct {
    fuzzbudget_full_cost used, allowed;
    char message[512];
    unsigned runs;
} fuzzbudget_full_result;

/* `written` is what the process handed to the kernel during the call, in all threads and in the
 * children that it waited for. What fn leaves in stdio's buffers is not in it. `stack` is how far
 * the calling thread went below the call, to within 2 KiB.
 *
 * Both are known only when fn returns, so fuzzbudget_require_full doesn't stop a call for them;
 * fuzzbudget_begin does. One with FUZZBUDGET_NO_LIMIT isn't measured, and is given as 0. These
 * abort with a message if /proc/self/io can't be read, or if they are called in a coroutine.
 */
fuzzbudget_full_cost fuzzbudget_measure_full(void (*fn)(void *), void *context);
bool fuzzbudget_check_full(const fuzzbudget_full_budget *budget, size_t input_size,
                           void (*fn)(void *), void *context, fuzzbudget_full_result *result);
void fuzzbudget_require_full(const fuzzbudget_full_budget *budget, size_t input_size,
                             void (*fn)(void *), void *context);

/* Whether a check has failed, a property's limit was passed, or the preload has reported, in this
 * process. A harness can then make the run its last. Thread-safe, and safe in a signal handler.
 */
bool fuzzbudget_tripped(void);

/* A writable copy that ends at a guard page, so that reading one byte past it faults.
 *
 * NULL gives NULL, and an empty input gives a pointer that can't be read. The copy has no
 * particular alignment, and isn't charged. Up to 64 MiB, a loop that frees each copy makes no
 * system call once warm. It aborts if there is no memory. Thread-safe.
 */
void *fuzzbudget_exact_input(const void *data, size_t size);

/* Frees a copy, given the size that it was made with. NULL is ignored. Thread-safe. */
void fuzzbudget_exact_input_free(void *copy, size_t size);

#define FUZZBUDGET_PROPERTY_BYTES (UINT64_C(64) << 20)
#define FUZZBUDGET_PROPERTY_TIME_NS UINT64_C(1000000000)
#define FUZZBUDGET_PROPERTY_TIMED_INPUT (UINT64_C(64) << 10)

/* What a parser made of an input. With `data` NULL there is no result. */
typedef struct {
    const void *data;
    size_t size;
} fuzzbudget_output;

typedef struct {
    const char *what; /* NULL for the program's name */
    fuzzbudget_output (*parse)(const void *input, size_t size, void *context);
    void *context;
    /* If NULL, results are compared as bytes, and `parse` may reuse one buffer for them. */
    bool (*equal)(fuzzbudget_output first, fuzzbudget_output second, void *context);
    /* If not NULL, called once for each result. */
    void (*release)(fuzzbudget_output output, void *context);
    /* Unlike in fuzzbudget_budget, 0 stands for the default: the FUZZBUDGET_PROPERTY_ constant.
     * Inputs above `timed_input` aren't timed. */
    uint64_t bytes, time_ns, timed_input;
} fuzzbudget_properties;

enum { FUZZBUDGET_TOO_MANY_BYTES = 1, FUZZBUDGET_TOO_SLOW = 2, FUZZBUDGET_RESULTS_DIFFER = 4 };

typedef struct {
    fuzzbudget_cost used; /* the greater bytes and the lesser time of the two runs */
    char message[768];    /* a line for each broken property; empty if none is */
} fuzzbudget_findings;

/* Parses an exact copy of the input twice, and returns a bit for each broken property, or 0.
 *
 * Two runs without a result agree; a result and none differ. A crash is left to be a crash. The
 * messages go to `findings`, or to standard error if that is NULL.
 * Thread safety is that of fuzzbudget_measure.
 */
unsigned fuzzbudget_check_properties(const fuzzbudget_properties *properties, const void *data,
                                     size_t size, fuzzbudget_findings *findings);

#define FUZZBUDGET_GROWTH_SIZE ((size_t)4 << 20)
#define FUZZBUDGET_GROWTH_TIME_NS UINT64_C(25000000)

typedef struct {
    const char *what; /* NULL for the program's name */
    /* Writes the input for n, which is 1 or more, and returns its size. If that is above
     * `capacity`, it needn't write anything. A larger n must give a larger input. */
    size_t (*generate)(size_t n, void *buffer, size_t capacity, void *context);
    /* The input has a NUL after it. */
    void (*parse)(const void *input, size_t size, void *context);
    void *context;
    double exponent; /* the largest that is allowed, from 1; 1.5 tells linear from quadratic */
    /* Inputs grow up to this size, or until one takes this long; up to 20 times as long if the
     * curve is steep. 0 stands for the constant. */
    size_t size_max;
    uint64_t time_ns;
} fuzzbudget_growth;

typedef struct {
    double bytes_exponent, time_exponent; /* 0 if that cost stayed too small to measure */
    size_t size;                          /* of the largest input */
    char message[512];                    /* empty if the check passed */
} fuzzbudget_growth_result;

/* For unit tests: whether bytes and time grow no faster than size^exponent, on any machine.
 *
 * It parses ever larger inputs, and fits the largest. It fails if a fit is more than 0.15 above the
 * exponent, or if the inputs don't grow, or if the time leaps with no curve before it. Time is the
 * process's CPU time here, so other threads should be idle. `parse` must be repeatable, and is
 * never interrupted. A message goes to `result`, or to standard error if that is NULL.
 */
bool fuzzbudget_check_growth(const fuzzbudget_growth *growth, fuzzbudget_growth_result *result);

/* Mark one execution in a loop that AFL++ doesn't mark.
 *
 * Between the two, the budget of the FUZZBUDGET_ variables applies to an input of this size, as
 * under the preload. From an end to the next begin nothing is charged; a begin implies an end.
 * Under the preload, call fuzzbudget_end first to leave out set-up too. An execution is the whole
 * process's, so only one thread at a time may call these.
 */
void fuzzbudget_begin(size_t input_size);
void fuzzbudget_end(void);

#ifdef __cplusplus
}
#endif

#endif
