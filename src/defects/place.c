// A defect's place as one line of text.
#include "defects/place.h"

#include <inttypes.h>
#include <string.h>

#include "base/quote.h"
#include "binary/names.h"

static void print_range(FILE *out, struct code_range range, bool is_hex) {
    if (range.high == UINT32_MAX)
        return;
    fprintf(out, is_hex ? "+0x%" PRIx32 : "+%" PRIu32, range.low);
    if (range.high != range.low)
        fprintf(out, is_hex ? "-0x%" PRIx32 : "-%" PRIu32, range.high);
}

static void print_pin(FILE *out, const struct pin *pin) {
    print_range(out, pin->range, true);
    fprintf(out, "@%08" PRIx32, pin->fingerprint);
    if (pin->twin.count)
        fprintf(out, "/%" PRIu32 "of%" PRIu32, pin->twin.number, pin->twin.count);
}

static char *format(const frame_list *place, bool has_all_pins) {
    struct memory_stream stream;
    FILE *out = memory_open(&stream);
    LIST_EACH (frame, place) {
        fprintf(out, "%s%s", frame == place->items ? "" : " < ", frame->name ? frame->name : "?");
        if (frame->namesakes)
            fprintf(out, "~%" PRIu32, frame->namesakes + 1);
        if (frame->pin.is_set && !(frame->is_inlined_into && frame->name) &&
            (has_all_pins || !frame->source))
            print_pin(out, &frame->pin);
        if (frame->source) {
            fprintf(out, " (%s", frame->source);
            print_range(out, frame->lines, false);
            fputc(')', out);
        }
    }
    return memory_close(&stream);
}

char *place_format(const frame_list *place) {
    return format(place, true);
}

const char *place_key(const frame_list *place) {
    FREED char *key = format(place, false);
    return memory_intern(key);
}

char *place_in_words(const frame_list *place) {
    frame_list named = {0};
    LIST_EACH (frame, place)
        if (frame->name) {
            LIST_ADD(&named, *frame);
            named.items[named.count - 1].pin.is_set = false;
        }
    char *text = format(&named, false);
    free(named.items);
    return text;
}

// Reads `prefix` and up to eight digits, if they are next.
static bool read_number(const char **at, const char *prefix, int base, uint32_t *number) {
    size_t length = strlen(prefix);
    size_t digits =
        strncasecmp(*at, prefix, length)
            ? 0
            : strspn(*at + length, base == 16 ? "0123456789abcdefABCDEF" : "0123456789");
    if (!digits || digits > 8)
        return false;
    FREED char *copy = memory_copy(*at + length, digits);
    *number = (uint32_t)strtoul(copy, NULL, base);
    *at += length + digits;
    return true;
}

static bool read_range(const char **at, bool is_hex, struct code_range *range) {
    *range = CODE_WHOLE;
    int base = is_hex ? 16 : 10;
    if (read_number(at, is_hex ? "+0x" : "+", base, &range->low) &&
        !read_number(at, is_hex ? "-0x" : "-", base, &range->high))
        range->high = range->low;
    return range->low <= range->high;
}

static bool parse_pin(const char *at, struct pin *pin) {
    pin->is_set = true;
    return read_range(&at, true, &pin->range) && read_number(&at, "@", 16, &pin->fingerprint) &&
           (!read_number(&at, "/", 10, &pin->twin.number) ||
            read_number(&at, "of", 10, &pin->twin.count)) &&
           !*at;
}

// Cuts " (names.c+3)" off the text, if it ends so. The dot or the lines tell it from parameters.
static void parse_source(char *text, struct frame *frame) {
    char *open = strrchr(text, '(');
    if (!open || open == text || open[-1] != ' ')
        return;
    const char *at = open + 1;
    while (frame_is_source_letter(*at))
        at++;
    FREED char *source = memory_copy(open + 1, (size_t)(at - open - 1));
    bool has_pin = strchr(text, '@');
    if (!*source || !(has_pin || strpbrk(open, ".+")) || !read_range(&at, false, &frame->lines) ||
        strcmp(at, ")") != 0)
        return;
    frame->source = memory_intern(source);
    while (open > text && open[-1] == ' ')
        open--;
    *open = '\0';
}

static char *parse_frame(char *text, frame_list *place) {
    struct frame frame = {0};
    parse_source(text, &frame);
    char *pin = strcasestr(text, "+0x");
    pin = pin ? pin : strchr(text, '@');
    if (pin && !parse_pin(pin, &frame.pin))
        return memory_format("'%.80s' isn't as in +0x1c@5e1f09c2; copy it whole, or leave it out",
                             pin);
    if (pin)
        *pin = '\0';
    char *tilde = strrchr(text, '~');
    const char *rest = tilde;
    uint32_t number;
    if (frame.source && tilde && read_number(&rest, "~", 10, &number) && number && !*rest) {
        frame.namesakes = number - 1;
        *tilde = '\0';
    }
    if (!(pin && !strcmp(text, "?")) && !(frame.name = names_plain(text)))
        return memory_format("'%.80s' isn't a function's name; a place is as in 'read_rows < "
                             "load_image', without line numbers, and a comment starts with #",
                             text);
    if (place->count == PLACE_FRAMES_MAX)
        return memory_format("a place has at most %d functions", PLACE_FRAMES_MAX);
    if (!pin && place->count && place->items[place->count - 1].pin.is_set) {
        frame.is_inlined_into = true;
        frame.pin = place->items[place->count - 1].pin;
    }
    LIST_ADD(place, frame);
    return NULL;
}

char *place_parse(const char *text, frame_list *place) {
    *place = (frame_list){0};
    FREED char *copy = quote_replace(text, "\t", " ");
    char *problem = NULL;
    for (char *at = *copy ? copy : NULL, *next; at && !problem; at = next) {
        char *end = strstr(at, " < ");
        next = end ? end + strlen(" < ") : NULL;
        for (end = end ? end : strchr(at, '\0'); end > at && end[-1] == ' ';)
            end--;
        *end = '\0';
        problem = parse_frame(at + strspn(at, " "), place);
    }
    return problem;
}
