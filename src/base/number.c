// Whole numbers, as people and spreadsheets write them.
#include "base/number.h"

#include <string.h>

#include "base/memory.h"
#include "core/text.h"

#define SURE_DIGITS 18 // so many can't overflow
#define DIGITS "0123456789"

// The last three are the no-break space, its narrow form and the typographic apostrophe.
static const char *const separators[] = {",", ".", " ", "'", "_", "\u00a0", "\u202f", "\u2019"};

static const char *separator_at(const char *text) {
    for (size_t i = 0; i < COUNT_OF(separators); i++)
        if (text_after(text, separators[i]))
            return separators[i];
    return NULL;
}

static bool append(uint64_t *number, const char *digits, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (__builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, digits[i] - '0', number))
            return false;
    return true;
}

const char *number_parse(const char *text, bool has_decimal_comma, uint64_t *number) {
    // Nearly all are a few digits and nothing else.
    size_t count = 0;
    for (*number = 0; count < SURE_DIGITS && text[count] >= '0' && text[count] <= '9'; count++)
        *number = *number * 10 + (uint64_t)(text[count] - '0');
    if (count && !text[count])
        return NULL;
    text += strspn(text, " \t+");
    count = 0;
    while (text[count] >= '0' && text[count] <= '9')
        count++;
    *number = 0;
    bool fits = append(number, text, count);
    if (count && fits && !text[count])
        return NULL;
    const char *separator = count && count <= 3 && *text != '0' ? separator_at(text + count) : NULL;
    unsigned groups = 0;
    text += count;
    for (const char *group;
         separator && (group = text_after(text, separator)) && strspn(group, DIGITS) == 3;
         text = group + 3, groups++)
        fits = fits && append(number, group, 3);
    if (groups == 1 && (*separator == '.' || (*separator == ',' && has_decimal_comma)) &&
        !strpbrk(text, ".,"))
        return "may be thousands or a fraction; write it without the separator";
    if ((*text == '.' || (*text == ',' && has_decimal_comma)) && text[1] == '0')
        text += 1 + strspn(text + 1, "0");
    return !count || text[strspn(text, " \t")] ? "is not a whole number of 0 or more"
           : fits                              ? NULL
                                               : "is too large";
}
