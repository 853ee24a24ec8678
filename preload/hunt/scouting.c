// Records the operands of strcmp and its kin, the files that are opened, and libFuzzer's counters.
//
// The library exports none of these hooks, so they cost nothing in other runs. They are written
// into the tables of the modules that are loaded when the run starts.
#include "hunt/scouting.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "budget/execution.h"
#include "core/budget.h"
#include "engines/libfuzzer.h"
#include "process/supervisor.h"
#include "sys/executable.h"
#include "sys/module.h"
#include "sys/redirect.h"

#define SEEN_BITS (1U << 16)

// clang-format off
#define COMPARISONS(X) \
    X(strcmp) X(strcasecmp) X(strncmp) X(strncasecmp) X(memcmp) X(bcmp) X(strstr) X(strcasestr) X(memmem)
#define OPENINGS(X) X(open) X(open64) X(fopen) X(fopen64)
// clang-format on

#define DECLARE(name) __typeof__(name) *(name);
LARGE static struct {
    COMPARISONS(DECLARE)
    OPENINGS(DECLARE)
} real;

static void note_pair(const void *a, size_t a_length, const void *b, size_t b_length) {
    LARGE static uint8_t seen[SEEN_BITS / 8];
    struct words_pair pair = {.lengths = {(uint8_t)budget_min(a_length, WORDS_LENGTH_MAX),
                                          (uint8_t)budget_min(b_length, WORDS_LENGTH_MAX)}};
    memcpy(pair.texts[0], a, pair.lengths[0]);
    memcpy(pair.texts[1], b, pair.lengths[1]);
    uint32_t hash = 0;
    for (size_t side = 0; side < 2; side++)
        for (size_t i = 0; i < pair.lengths[side]; i++)
            hash = hash * 31 + (uint8_t)pair.texts[side][i];
    uint32_t bit = profile_key(hash) / 2 % SEEN_BITS;
    if (seen[bit / 8] >> bit % 8 & 1)
        return;
    seen[bit / 8] |= (uint8_t)(1U << bit % 8);
    uint32_t index = supervisor_record->words.pair_count++;
    if (index < WORDS_PAIRS_MAX)
        supervisor_record->words.pairs[index] = pair;
}

// A comparison stops at the first difference, so a text needn't be readable past that. It surely is
// up to the end of the page.
static size_t length_of(const char *text, size_t most) {
    return strnlen(text, (size_t)budget_min(budget_min(most, WORDS_LENGTH_MAX),
                                            4096 - (uintptr_t)text % 4096));
}

static void note_texts(const char *a, const char *b, size_t most) {
    note_pair(a, length_of(a, most), b, length_of(b, most));
}

static int hook_strcmp(const char *a, const char *b) {
    note_texts(a, b, SIZE_MAX);
    return real.strcmp(a, b);
}

static int hook_strcasecmp(const char *a, const char *b) {
    note_texts(a, b, SIZE_MAX);
    return real.strcasecmp(a, b);
}

static int hook_strncmp(const char *a, const char *b, size_t most) {
    note_texts(a, b, most);
    return real.strncmp(a, b, most);
}

static int hook_strncasecmp(const char *a, const char *b, size_t most) {
    note_texts(a, b, most);
    return real.strncasecmp(a, b, most);
}

static int hook_memcmp(const void *a, const void *b, size_t length) {
    note_pair(a, length, b, length);
    return real.memcmp(a, b, length);
}

static int hook_bcmp(const void *a, const void *b, size_t length) {
    return hook_memcmp(a, b, length);
}

// Newer glibc has macros of these names, which the parentheses keep from expanding.
static char *hook_strstr(const char *text, const char *word) {
    note_texts(text, word, SIZE_MAX);
    return (real.strstr)(text, word);
}

static char *hook_strcasestr(const char *text, const char *word) {
    note_texts(text, word, SIZE_MAX);
    return (real.strcasestr)(text, word);
}

static void *hook_memmem(const void *text, size_t length, const void *word, size_t word_length) {
    note_pair(text, length, word, word_length);
    return real.memmem(text, length, word, word_length);
}

static void note_file(const char *path) {
    struct words *words = &supervisor_record->words;
    uint32_t size = (uint32_t)strlen(path) + 1;
    uint32_t start = atomic_fetch_add(&words->files_length, size);
    if ((uint64_t)start + size <= sizeof words->files)
        memcpy(words->files + start, path, size);
}

#define OPEN_HOOKS(open, fopen)                                     \
    static int hook_##open(const char *path, int flags, ...) {      \
        va_list rest;                                               \
        va_start(rest, flags);                                      \
        int fd = real.open(path, flags, va_arg(rest, int));         \
        va_end(rest);                                               \
        if (fd >= 0)                                                \
            note_file(path);                                        \
        return fd;                                                  \
    }                                                               \
    static FILE *hook_##fopen(const char *path, const char *mode) { \
        FILE *file = real.fopen(path, mode);                        \
        if (file)                                                   \
            note_file(path);                                        \
        return file;                                                \
    }
OPEN_HOOKS(open, fopen)
OPEN_HOOKS(open64, fopen64)

LARGE static struct executable_symbol counters[2];

static void store_counters(void) {
    const uint8_t *map = counters[0].address;
    uint32_t count =
        (uint32_t)budget_min((uintptr_t)counters[1].address - (uintptr_t)map, RECORD_EDGES_MAX);
    for (uint32_t i = 0; i < count; i++)
        if (map[i])
            supervisor_record->edges[i / 8] |= (uint8_t)(1 << i % 8);
    supervisor_record->edge_count = count;
}

static void watch_counters(void) {
    counters[0].name = "__start___sancov_cntrs";
    counters[1].name = "__stop___sancov_cntrs";
    executable_find_symbols(counters, 2);
    if (counters[0].address && counters[1].address)
        execution_observer = store_counters;
}

// The tables are filled here, since as constants they would need relocations at every start. A
// function's first definition won't do, because it may be a stub that leads back to the hook.
void scouting_start(void) {
    enum words_wish wish = supervisor_record ? supervisor_record->words.wish : WORDS_NONE;
    if (!wish)
        return;
    struct import imports[sizeof real / sizeof real.open];
    size_t count = 0;
#define ADD(name)                          \
    real.name = module_lookup_next(#name); \
    imports[count++] = (struct import){#name, hook_##name};
    if (wish == WORDS_FILES) {
        OPENINGS(ADD)
    } else {
        COMPARISONS(ADD)
    }
    redirect_imports(imports, count);
    if (libfuzzer_is_linked())
        watch_counters();
}
