// growing KIND [FILE]: small parsers, each with one planted growth or with none. FIXED=1 in the
// environment mends those that can be.
#include <ctype.h>
#include <stdint.h>
#include <sys/stat.h>
#include <unistd.h>

#include "target.h"

#define INPUT_MAX (64 * MIB)

static char text[INPUT_MAX + 1];
static size_t size;
static bool is_fixed;

// Each > looks for a ( among the < before it. A < after a > starts afresh, so no one piece is slow.
static NOINLINE void match_marks(void) {
    char *open = malloc(size + 1);
    bool is_closing = false;
    size_t depth = 0;
    for (size_t at = 0; at < size; at++) {
        if (text[at] == '<' && is_closing)
            depth = 0;
        is_closing = text[at] == '>' || (is_closing && text[at] != '<');
        if (text[at] == '<' || text[at] == '(')
            open[depth++] = text[at];
        for (size_t i = depth; text[at] == '>' && !is_fixed && i && open[i - 1] != '('; i--)
            keep(open + i);
    }
    free(open);
}

// Lines of name=value. A name that is there already is an error, so they must all differ.
static NOINLINE int check_names(void) {
    uint64_t *hashes = malloc((size + 1) * sizeof *hashes);
    size_t count = 0;
    for (const char *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
        uint64_t hash = 0;
        for (; line < end && *line != '='; line++)
            hash = hash * 257 + (unsigned char)*line;
        for (size_t i = 0; i < count && !is_fixed; i++)
            if (*(uint64_t *)keep(hashes + i) == hash) {
                free(hashes);
                return 1;
            }
        hashes[count++] = hash;
    }
    free(hashes);
    return 0;
}

struct record {
    struct record *next;
};

// "RECS", a 32-bit count, and exactly that many records of six bytes. Each is put last in a list.
static NOINLINE int append_records(void) {
    uint32_t count;
    memcpy(&count, text + 4, sizeof count);
    if (size < 8 || memcmp(text, "RECS", 4) != 0 || size - 8 != 6 * (size_t)count)
        return 1;
    struct record *records = calloc(count + 1, sizeof *records);
    for (uint32_t i = 1; i < count; i++) {
        struct record *last = is_fixed ? &records[i - 1] : records;
        while (last->next)
            last = last->next;
        last->next = &records[i];
    }
    free(keep(records));
    return 0;
}

// A group is parsed once as a call and, when that fails, again as a value.
static NOINLINE const char *parse_group(const char *at, unsigned depth) {
    while (*at && *at != '(' && *at != ')')
        at++;
    if (*at != '(' || depth > 100)
        return at;
    const char *end = parse_group(keep((void *)(at + 1)), depth + 1);
    return *end == '!' || is_fixed ? end : keep((void *)parse_group(at + 1, depth + 1));
}

static NOINLINE const char *descend(const char *at, unsigned depth) {
    char frame[64];
    keep(frame);
    while (*at && *at != '[')
        at++;
    return *at && !(is_fixed && depth > 2000) ? keep((void *)descend(at + 1, depth + 1)) : at;
}

// Each comma copies all that came before it.
static NOINLINE void join_items(void) {
    for (size_t at = 0; at < size; at++)
        if (text[at] == ',')
            request(is_fixed ? 100 : at);
}

// Each line is indented by the number of brackets before it.
static NOINLINE void print_indented(void) {
    size_t depth = 0;
    for (size_t at = 0; at < size; at++)
        if (text[at] == '{')
            fwrite(text, 1, is_fixed ? 1 : depth++, stdout);
}

// Quadratic, but only up to its limit.
static NOINLINE int scan_to_limit(void) {
    for (size_t at = 0, depth = 0; at < size; at++) {
        for (size_t i = 0; text[at] == '[' && i < depth; i++)
            keep(text + i);
        if (text[at] == '[' && ++depth > 16000)
            return 1;
    }
    return 0;
}

// A letter costs about a microsecond, and any other byte some tens of them.
static NOINLINE void work_hard(void) {
    for (size_t at = 0; at < size; at++) {
        request(2000);
        for (int i = 0; i < (isalnum((unsigned char)text[at]) ? 2000 : 50000); i++)
            keep(NULL);
    }
}

// "FORM", the length of the rest, and chunks of a tag, a length and data. Each note copies those
// before.
static NOINLINE int gather_notes(void) {
    uint32_t length;
    memcpy(&length, text + 4, sizeof length);
    if (size < 8 || memcmp(text, "FORM", 4) != 0 || length != size - 8)
        return 1;
    for (size_t at = 8, notes = 0; at + 8 <= size; at += 8 + (size_t)length) {
        memcpy(&length, text + at + 4, sizeof length);
        if (!memcmp(text + at, "note", 4))
            request(100 * ++notes);
    }
    return 0;
}

// Linear, but each byte gets slower as the table outgrows the caches.
static NOINLINE void shuffle(void) {
    size_t count = size < 100000 ? 128 * size + 1 : 1;
    uint32_t *table = calloc(count, sizeof *table);
    uint64_t state = 1;
    for (size_t i = 0; i < 4 * count; i++)
        state = state * 6364136223846793005 + 1 + table[(state >> 33) % count]++;
    free(keep(table));
}

// Each keyword copies all that came before it. KEYWORD in the environment names another one.
static NOINLINE void include_files(void) {
    const char *keyword = getenv("KEYWORD");
    for (const char *at = text; (at = strstr(at, keyword ? keyword : "%include ")); at++)
        request((size_t)(at - text));
}

// The same for the lines whose name is KEYWORD, which no file of the program holds.
static NOINLINE void compare_names(void) {
    const char *keyword = getenv("KEYWORD");
    for (char *rest = text, *line; keyword && (line = strsep(&rest, "\n"));)
        if (!strcmp(strsep(&line, "="), keyword) && line)
            request((size_t)(line - text));
}

// Each further mark leads to new code, and only all four together are costly.
static NOINLINE void follow_marks(void) {
    for (const char *at = text; (at = strchr(at, '$')); at++) {
        free(keep(malloc(1)));
        if (at[1] != '{')
            continue;
        free(keep(malloc(2)));
        if (at[2] != '!')
            continue;
        free(keep(malloc(3)));
        if (at[3] == '~')
            request((size_t)(at - text));
    }
}

static size_t longest_run(char byte) {
    size_t longest = 0;
    for (size_t at = 0, run = 0; at < size; at++) {
        run = text[at] == byte ? run + 1 : 0;
        longest = run > longest ? run : longest;
    }
    return longest;
}

static void stop_past_limit(const char *kind) {
    if (longest_run('#') <= 300 || is_fixed)
        return;
    if (is(kind, "crash"))
        abort();
    if (is(kind, "spin"))
        spin_forever();
    if (is(kind, "sleep"))
        sleep(1000);
}

static int parse(const char *kind) {
    if (is(kind, "pumps") || is(kind, "two"))
        match_marks();
    if (is(kind, "exponential"))
        parse_group(text, 0);
    if (is(kind, "recursion") || is(kind, "two"))
        descend(text, 0);
    if (is(kind, "bytes"))
        join_items();
    if (is(kind, "keyword"))
        include_files();
    if (is(kind, "operand"))
        compare_names();
    if (is(kind, "steps"))
        follow_marks();
    if (is(kind, "output"))
        print_indented();
    if (is(kind, "linear"))
        work_hard();
    if (is(kind, "shuffle"))
        shuffle();
    if (is(kind, "waiting"))
        usleep((useconds_t)longest_run('[') * 500);
    stop_past_limit(kind);
    return is(kind, "counter")   ? check_names()
           : is(kind, "records") ? append_records()
           : is(kind, "chunks")  ? gather_notes()
           : is(kind, "bounded") ? scan_to_limit()
                                 : 0;
}

// STARTS names a file that gets a byte for each start-up.
static void start_up(void) {
    is_fixed = getenv("FIXED");
    FILE *starts = getenv("STARTS") ? fopen(getenv("STARTS"), "a") : NULL;
    if (starts && (fputc('.', starts) < 0 || fclose(starts) != 0))
        exit(2);
}

#ifdef DRIVER
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length);

int LLVMFuzzerInitialize(int *argc, char ***argv) { // NOLINT(readability-non-const-parameter)
    (void)argc, (void)argv;
    start_up();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length) {
    *(char *)mempcpy(text, data, size = length) = '\0';
    parse(getenv("KIND"));
    return 0;
}
#else
// With SIZED=1 it takes the file's size before it opens it.
static bool read_input(const char *path) {
    struct stat status = {.st_size = INPUT_MAX};
    if (path && getenv("SIZED") && stat(path, &status) != 0)
        return false;
    FILE *file = path ? fopen(path, "rb") : stdin;
    size = file ? fread(text, 1, (size_t)status.st_size, file) : 0;
    text[size] = '\0';
    return file;
}

int main(int argc, char **argv) {
    start_up();
#ifdef LOOP
    while (__AFL_LOOP(1000))
        if (read_input(NULL))
            parse(argv[argc - 1]);
    return 0;
#else
    return argc > 1 && read_input(argv[2]) ? parse(argv[1]) : 2;
#endif
}
#endif
