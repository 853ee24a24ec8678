// A unit test of growth. It fails as it is, and passes with -DFIXED.
#include <fuzzbudget.h>
#include <stdio.h>
#include <string.h>

// n items, as in "a,a,a,". It returns the size that it needs, as snprintf does.
static size_t generate(size_t n, void *buffer, size_t capacity, void *context) {
    (void)context;
    for (size_t i = 0; i < n && 2 * n <= capacity; i++)
        memcpy((char *)buffer + 2 * i, "a,", 2);
    return 2 * n;
}

static void count_items(const void *input, size_t size, void *count) {
    const char *text = input;
#ifdef FIXED
    for (size_t at = 0; at < size; at++)
#else
    (void)size;
    for (size_t at = 0; at < strlen(text); at++)
#endif
        *(volatile size_t *)count += text[at] == ',';
}

int main(void) {
    size_t count = 0;
    fuzzbudget_growth growth = {"countItems", generate, count_items, &count, .exponent = 1.5};
    fuzzbudget_growth_result result;
    if (fuzzbudget_check_growth(&growth, &result))
        return 0;
    puts(result.message);
    return 1;
}
