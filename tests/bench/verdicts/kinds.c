// kinds KIND FILE: handles the file's words in one way. verdicts.py says which ways grow.
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SIZE_MAX_READ (16 << 20)

static char text[SIZE_MAX_READ + 1];
static char joined[SIZE_MAX_READ + 1];
static char *words[SIZE_MAX_READ / 2];
static size_t count;

static int compare(const void *a, const void *b) {
    return strcmp(a, b);
}

static int compare_pointed(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static size_t count_duplicates(size_t first, size_t most) {
    size_t found = 0;
    for (size_t i = first; i < count && i < most; i++)
        for (size_t j = first; j < i; j++)
            found += strcmp(words[i], words[j]) == 0;
    return found;
}

int main(int argc, char **argv) {
    FILE *file = argc == 3 ? fopen(argv[2], "r") : NULL;
    if (!file || !fread(text, 1, SIZE_MAX_READ, file))
        return 2;
    for (char *word = strtok(text, " "); word; word = strtok(NULL, " "))
        words[count++] = word;
    const char *kind = argv[1];
    void *tree = NULL;
    if (!strcmp(kind, "scan"))
        printf("%zu\n", count_duplicates(0, count));
    if (!strcmp(kind, "late"))
        printf("%zu\n", count_duplicates(30000, count));
    if (!strcmp(kind, "capped"))
        printf("%zu\n", count_duplicates(0, 3000));
    if (!strcmp(kind, "qsort"))
        qsort(words, count, sizeof *words, compare_pointed);
    for (size_t i = 0; !strcmp(kind, "tsearch") && i < count; i++)
        tsearch(words[i], &tree, compare);
    for (size_t i = 0; !strcmp(kind, "strcat") && i < count; i++)
        strncat(joined, words[i], SIZE_MAX_READ / 2);
    return puts(joined) < 0 || fclose(file) != 0;
}
