// words KINDS FILE: handles each word of the file in every way that KINDS names. The comments mark
// the lines that tests expect to be blamed.
#include <stdint.h>
#include <sys/stat.h>

#include "target.h"

#define WORDS_MAX (8 * MIB)

static uint32_t hashes[WORDS_MAX];
static size_t count;
static const char *kinds;
static bool is_cubic;

static bool has(const char *kind) {
    return strstr(kinds, kind);
}

static NOINLINE void look_up(size_t first) {
    for (size_t i = first; i < count; i++) { // line of scan
        keep(hashes + i);
        for (size_t j = 0; is_cubic && j < i / 16; j++)
            keep(NULL);
    }
}

static NOINLINE void look_up_again(void) {
    for (size_t i = 0; i < count; i += 4) // line of second
        keep(hashes + i);
}

static NOINLINE void put_first(uint32_t hash) {
    memmove(hashes + 1, hashes, count * sizeof hash); // line of move
    hashes[0] = hash;
}

static NOINLINE size_t depth_of(size_t index) {
    size_t depth = index > 8 ? depth_of(index - 8) : 0; // line of recursion
    keep(&depth);
    return depth + 1;
}

static int compare(const void *a, const void *b) {
    return memcmp(a, b, sizeof(uint32_t));
}

// It grows threefold, which no doubling of the input keeps step with.
static NOINLINE void resize(void) {
    static size_t capacity = 3;
    if (count < capacity)
        return;
    capacity *= 3;
    for (size_t i = 0; i < 20 * count; i++)
        keep(NULL);
}

static void spend(size_t turns) {
    while (turns--)
        keep(NULL);
}

// Every run is slower once there has been one of the largest size, as if the machine had got busy.
static size_t turns_on_slowing_machine(const char *input) {
    struct stat status;
    if (stat(input, &status) == 0 && status.st_size > 6000000)
        mkdir("machine/busy", 0700);
    return stat("machine/busy", &status) == 0 ? 2000 : 400;
}

int main(int argc, char **argv) {
    FILE *file = argc == 3 ? fopen(argv[2], "r") : NULL;
    kinds = argv[1];
    if (!file)
        return 2;
    is_cubic = has("cubic");
    // With a limit, a larger input is rejected before any work is done.
    if (has("limit") &&
        (fseek(file, 0, SEEK_END) || ftell(file) > 20000 || fseek(file, 0, SEEK_SET)))
        return 1;
    bool scans = has("scan");
    bool is_late = has("late");
    bool is_capped = has("capped");
    bool scans_again = has("second");
    bool moves = has("move");
    bool recurses = has("recursion");
    bool copies = has("copy");
    bool resizes = has("resize");
    bool spins = has("spin");
    size_t turns = has("costly") ? 20000 : has("slowing") ? turns_on_slowing_machine(argv[2]) : 0;
    for (char word[64]; count < WORDS_MAX - 1 && fscanf(file, "%63s", word) == 1; count++) {
        hashes[count] = (uint32_t)count * 2654435761U;
        if (scans || (is_capped && count < 4000))
            look_up(0);
        if (is_late)
            look_up(40000);
        if (scans_again)
            look_up_again();
        if (moves)
            put_first(hashes[count]);
        if (recurses)
            keep((void *)depth_of(count)); // NOLINT(performance-no-int-to-ptr)
        if (copies)
            request(count * 8 + 1);
        if (resizes)
            resize();
        if (spins && *word == '!')
            spin_forever();
        spend(turns);
    }
    if (has("sort"))
        qsort(hashes, count, sizeof *hashes, compare);
    return fclose(file);
}
