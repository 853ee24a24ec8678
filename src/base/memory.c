// Allocation that ends the program if it fails.
#include "base/memory.h"

#include <pthread.h>
#include <search.h>
#include <string.h>

#include "core/settings.h"

static void *checked(void *block) {
    if (!block) {
        fputs("fuzzbudget: out of memory\n", stderr);
        exit(SETTINGS_EXIT_STATUS);
    }
    return block;
}

void *memory_zeroed(size_t count, size_t size) {
    return checked(calloc(count ? count : 1, size));
}

void *memory_copy(const void *data, size_t size) {
    void *copy = memory_zeroed(size + 1, 1);
    return size ? memcpy(copy, data, size) : copy;
}

char *memory_string(const char *string) {
    return checked(strdup(string));
}

char *memory_vformat(const char *format, va_list arguments) {
    char *string;
    return checked(vasprintf(&string, format, arguments) < 0 ? NULL : string);
}

char *memory_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *string = memory_vformat(format, arguments);
    va_end(arguments);
    return string;
}

int strings_compare(const void *a, const void *b) {
    return strcmp(a, b);
}

int memory_compare_addresses(const void *a, const void *b) {
    return COMPARE((uintptr_t)a, (uintptr_t)b);
}

void memory_keep(void *key) {
    (void)key;
}

const char *memory_intern(const char *string) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static void *strings;
    pthread_mutex_lock(&lock);
    bool is_new = !tfind(string, &strings, strings_compare);
    const char **found = checked(tsearch(string, &strings, strings_compare));
    if (is_new)
        *found = memory_string(string);
    string = *found;
    pthread_mutex_unlock(&lock);
    return string;
}

FILE *memory_open(struct memory_stream *stream) {
    return stream->file = checked(open_memstream(&stream->data, &stream->length));
}

char *memory_close(struct memory_stream *stream) {
    bool is_whole = !ferror(stream->file);
    return checked(fclose(stream->file) == 0 && is_whole ? stream->data : NULL);
}

void memory_discard(struct memory_stream *stream) {
    fclose(stream->file);
    free(stream->data);
}

// A list doesn't store its capacity. Whenever `count` is 0 or a power of two, it gets room for 2 ×
// count + 2 items, which lasts until the next such count and includes the zeroed item at the end.
void *memory_grow(void *items, size_t count, size_t item_size) {
    if ((count & (count - 1)) == 0)
        items = checked(reallocarray(items, 2 * count + 2, item_size));
    memset((char *)items + (count + 1) * item_size, 0, item_size);
    return items;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void strings_sort(string_list *strings) {
    LIST_SORT(strings, compare_names);
}

void strings_free(string_list *strings) {
    LIST_EACH (string, strings)
        free(*string);
    free(strings->items);
    *strings = (string_list){0};
}
