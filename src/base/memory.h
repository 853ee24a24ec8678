// Allocation that ends the program if it fails, and growing lists.
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

void *memory_zeroed(size_t count, size_t size);
void *memory_copy(const void *data, size_t size); // with a NUL after it
char *memory_string(const char *string);
__attribute__((format(printf, 1, 2))) char *memory_format(const char *format, ...);
__attribute__((format(printf, 1, 0))) char *memory_vformat(const char *format, va_list arguments);

// One copy of each string, kept until the program ends, so that pointers can be compared.
const char *memory_intern(const char *string);

// A string built with stdio: write to `file`, and memory_close returns it.
struct memory_stream {
    FILE *file;
    char *data;
    size_t length;
};

FILE *memory_open(struct memory_stream *stream);
char *memory_close(struct memory_stream *stream);
void memory_discard(struct memory_stream *stream);

static inline void memory_free_at(void *variable) {
    free(*(void **)variable);
}
#define FREED __attribute__((cleanup(memory_free_at)))

// NOLINTBEGIN(bugprone-macro-parentheses)
// A list starts out zeroed, and always has a zeroed item after its last, as argv does.
#define LIST(type)    \
    struct {          \
        type *items;  \
        size_t count; \
    }
#define LIST_ITEM_SIZE(list) sizeof(__typeof__(*(list)->items))
#define LIST_ADD(list, ...)                                                              \
    do {                                                                                 \
        __typeof__(*(list)->items) item_ = __VA_ARGS__;                                  \
        (list)->items = memory_grow((list)->items, (list)->count, LIST_ITEM_SIZE(list)); \
        (list)->items[(list)->count++] = item_;                                          \
    } while (0)
#define LIST_EACH(item, list)                              \
    for (__typeof__(*(list)->items) *item = (list)->items; \
         (item) && (item) < (list)->items + (list)->count; (item)++)
#define LIST_SORT(list, compare) \
    ((list)->count ? qsort((list)->items, (list)->count, LIST_ITEM_SIZE(list), compare) : (void)0)
// NOLINTEND(bugprone-macro-parentheses)

void *memory_grow(void *items, size_t count, size_t item_size);

typedef LIST(char *) string_list;
void strings_sort(string_list *strings);
void strings_free(string_list *strings);

// For tsearch: the order of keys that are strings, and of keys that are compared as numbers.
int strings_compare(const void *a, const void *b);
int memory_compare_addresses(const void *a, const void *b);
// For tdestroy, when the tree doesn't own its keys.
void memory_keep(void *key);

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define COUNT_OF(array) (sizeof(array) / sizeof(__typeof__((array)[0])))
