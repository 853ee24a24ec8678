// Sizes and durations, as people type and read them.
#include "core/units.h"

#include <inttypes.h>

#include "core/budget.h"
#include "core/text.h"

struct unit {
    char name[6];
    uint64_t factor;
};

#define SIZE_UNIT(letter, shift)                                              \
    {letter, UINT64_C(1) << (shift)}, {letter "B", UINT64_C(1) << (shift)}, { \
        letter "iB", UINT64_C(1) << (shift)                                   \
    }

static const struct unit size_units[] = {
    {"", 1},
    {"B", 1},
    {"byte", 1},
    {"bytes", 1},
    SIZE_UNIT("K", 10),
    SIZE_UNIT("M", 20),
    SIZE_UNIT("G", 30),
    SIZE_UNIT("T", 40),
    {"", 0},
};

// A bare number means ms to AFL++ and seconds to libFuzzer, so there is no unnamed unit.
static const struct unit duration_units[] = {
    {"us", UNITS_US},         {"ms", UNITS_MS},           {"s", UNITS_SECOND},
    {"m", 60 * UNITS_SECOND}, {"h", 3600 * UNITS_SECOND}, {"", 0},
};

static const char *skip_blanks(const char *string) {
    while (*string == ' ' || *string == '\t')
        string++;
    return string;
}

static const char *skip_digits(const char *string) {
    while (*string >= '0' && *string <= '9')
        string++;
    return string;
}

// Whether `string` is `word` and then only blanks.
static bool ends_with_word(const char *string, const char *word) {
    size_t length = 0;
    while (*skip_blanks(string + length))
        length++;
    return text_is_word(string, length, word);
}

static bool parse(const char *string, const struct unit *unit, uint64_t *result) {
    string = skip_blanks(string);
    if (ends_with_word(string, "none") || ends_with_word(string, "0")) {
        *result = *string == '0' ? 0 : BUDGET_NONE;
        return true;
    }
    const char *point = skip_digits(string);
    const char *end = *point == '.' ? skip_digits(point + 1) : point;
    if (end == string || end == point + 1)
        return false;
    while (unit->factor && !ends_with_word(skip_blanks(end), unit->name))
        unit++;
    // There is no fraction of a byte, and "1.024" may be somebody's 1024.
    if (!unit->factor || (unit->factor == 1 && end != point))
        return false;

    uint64_t whole = 0;
    for (const char *digit = string; digit < point; digit++)
        if (__builtin_mul_overflow(whole, 10, &whole) ||
            __builtin_add_overflow(whole, *digit - '0', &whole))
            return false;
    uint64_t fraction = 0;
    for (const char *digit = end - 1; digit > point; digit--)
        fraction = (fraction + (uint64_t)(*digit - '0') * unit->factor) / 10;
    if (__builtin_mul_overflow(whole, unit->factor, &whole) ||
        __builtin_add_overflow(whole, fraction, &whole))
        return false;
    *result = whole;
    return true;
}

bool units_parse_size(const char *string, uint64_t *bytes) {
    return parse(string, size_units, bytes);
}

bool units_parse_duration(const char *string, uint64_t *duration_ns) {
    return parse(string, duration_units, duration_ns);
}

static const char size_names[][6] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};

struct units_text units_size(uint64_t bytes) {
    if (bytes < 1024)
        return units_size_exact(bytes);
    unsigned power = 1;
    while (power < 6 && bytes >> (10 * (power + 1)))
        power++;
    uint64_t tenths = ((bytes >> (10 * (power - 1))) * 10 + 512) / 1024;
    struct units_text result;
    struct text text = TEXT_IN(result.text);
    text_format(&text, "%" PRIu64 ".%" PRIu64 " %s", tenths / 10, tenths % 10, size_names[power]);
    return result;
}

struct units_text units_size_exact(uint64_t bytes) {
    if (bytes == BUDGET_NONE)
        return (struct units_text){"none"};
    if (bytes == 1)
        return (struct units_text){"1 byte"};
    unsigned power = 0;
    for (; power < 4 && bytes && bytes % 1024 == 0; power++)
        bytes /= 1024;
    struct units_text result;
    struct text text = TEXT_IN(result.text);
    text_format(&text, "%" PRIu64 " %s", bytes, size_names[power]);
    return result;
}

static struct units_text format_duration(uint64_t duration_ns, bool round_up) {
    if (duration_ns == BUDGET_NONE)
        return (struct units_text){"none"};
    uint64_t step = 1;
    while (step < UNITS_SECOND && duration_ns / step >= 1000)
        step *= 10;
    if (round_up)
        duration_ns = budget_add(duration_ns, step - 1);
    duration_ns -= duration_ns % step;

    const struct unit *unit = duration_units;
    while (unit->factor < UNITS_SECOND && (duration_ns >= unit[1].factor || !duration_ns))
        unit++;
    struct units_text result;
    struct text text = TEXT_IN(result.text);
    text_format(&text, "%" PRIu64 "%s", duration_ns / unit->factor,
                duration_ns % unit->factor ? "." : "");
    for (uint64_t place = unit->factor; duration_ns % place; place /= 10)
        text_format(&text, "%" PRIu64, duration_ns % place / (place / 10));
    text_add(&text, unit->name);
    return result;
}

struct units_text units_duration(uint64_t duration_ns) {
    return format_duration(duration_ns, false);
}

struct units_text units_duration_up(uint64_t duration_ns) {
    return format_duration(duration_ns, true);
}
