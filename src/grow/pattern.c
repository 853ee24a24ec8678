// A pattern, and the inputs that it makes.
#include "grow/pattern.h"

#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "core/budget.h"

const struct pattern_encoding_row pattern_encodings[PATTERN_ENCODINGS] = {
    [PATTERN_TEXT] = {"", 0, false},         [PATTERN_DECIMAL] = {"decimal", 0, false},
    [PATTERN_VARINT] = {"varint", 0, false}, [PATTERN_U8] = {"u8", 1, false},
    [PATTERN_U16LE] = {"u16le", 2, false},   [PATTERN_U16BE] = {"u16be", 2, true},
    [PATTERN_U32LE] = {"u32le", 4, false},   [PATTERN_U32BE] = {"u32be", 4, true},
    [PATTERN_U64LE] = {"u64le", 8, false},   [PATTERN_U64BE] = {"u64be", 8, true}};

void pattern_add_text(struct pattern *pattern, unsigned pump, const char *text, size_t length) {
    struct pattern_piece *last =
        pattern->pieces.count ? &pattern->pieces.items[pattern->pieces.count - 1] : NULL;
    if (!length)
        return;
    if (!last || !last->text || last->pump != pump || last->is_stair) {
        LIST_ADD(&pattern->pieces, {pump, {0}, memory_copy(text, length), length, false});
        return;
    }
    char *joined = memory_zeroed(last->length + length + 1, 1);
    memcpy(mempcpy(joined, last->text, last->length), text, length);
    free(last->text);
    last->text = joined;
    last->length += length;
}

void pattern_add_stair(struct pattern *pattern, unsigned pump, const char *text, size_t length) {
    if (pump && length)
        LIST_ADD(&pattern->pieces, {pump, {0}, memory_copy(text, length), length, true});
    else
        pattern_add_text(pattern, pump, text, length);
}

void pattern_add_number(struct pattern *pattern, unsigned pump, struct pattern_number number) {
    LIST_ADD(&pattern->pieces, {.pump = pump, .number = number});
}

void pattern_add_piece(struct pattern *pattern, const struct pattern_piece *piece) {
    if (piece->number.encoding)
        pattern_add_number(pattern, piece->pump, piece->number);
    else if (piece->is_stair)
        pattern_add_stair(pattern, piece->pump, piece->text, piece->length);
    else
        pattern_add_text(pattern, piece->pump, piece->text, piece->length);
}

struct pattern pattern_copy(const struct pattern *pattern) {
    struct pattern copy = {.extension = pattern->extension,
                           .envelope = envelope_copy(&pattern->envelope),
                           .is_cut = pattern->is_cut};
    LIST_EACH (piece, &pattern->pieces)
        pattern_add_piece(&copy, piece);
    return copy;
}

void pattern_free(struct pattern *pattern) {
    LIST_EACH (piece, &pattern->pieces)
        free(piece->text);
    free(pattern->pieces.items);
    envelope_free(&pattern->envelope);
    *pattern = (struct pattern){0};
}

bool pattern_repeats(const struct pattern *pattern) {
    LIST_EACH (piece, &pattern->pieces)
        if (piece->pump)
            return true;
    return false;
}

bool pattern_has_stairs(const struct pattern *pattern, unsigned pump) {
    LIST_EACH (piece, &pattern->pieces)
        if (piece->pump == pump && piece->is_stair)
            return true;
    return false;
}

static uint64_t times_of(const struct pattern *pattern, unsigned pump, uint64_t count) {
    return !pump ? 1 : pattern_has_stairs(pattern, pump) ? (uint64_t)sqrt((double)count) : count;
}

static uint64_t hash_number(uint64_t hash, uint64_t number) {
    char bytes[PATTERN_NUMBER_MAX];
    return hash_bytes(hash, bytes, pattern_encode(PATTERN_VARINT, number, bytes));
}

// Pumps are told apart only from their neighbours, so their numbers don't matter.
uint64_t pattern_hash(const struct pattern *pattern) {
    uint64_t hash = HASH_START;
    unsigned pump = 0;
    LIST_EACH (piece, &pattern->pieces) {
        const struct pattern_number *number = &piece->number;
        const uint64_t fields[] = {!piece->pump,     piece->pump == pump, piece->length,
                                   number->encoding, number->is_of_index, number->factor,
                                   number->offset};
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            hash = hash_number(hash, fields[i]);
        hash = hash_bytes(hash, piece->text, piece->length);
        hash = piece->is_stair ? hash_number(hash, 1) : hash;
        pump = piece->pump;
    }
    const struct envelope *envelope = &pattern->envelope;
    const uint64_t fields[] = {envelope->kind, envelope->size, envelope->start};
    for (size_t i = 0; i < COUNT_OF(fields) && envelope->kind; i++)
        hash = hash_number(hash, fields[i]);
    return hash;
}

size_t pattern_encode(enum pattern_encoding encoding, uint64_t value, char *out) {
    const struct pattern_encoding_row *row = &pattern_encodings[encoding];
    size_t length = row->width;
    if (encoding == PATTERN_DECIMAL) {
        for (uint64_t rest = value; rest || !length; rest /= 10)
            length++;
        for (size_t i = length; i--; value /= 10)
            out[i] = (char)('0' + value % 10);
    } else if (encoding == PATTERN_VARINT) {
        for (; value || !length; value >>= 7)
            out[length++] = (char)(value > 0x7f ? value | 0x80 : value);
    } else {
        for (size_t i = 0; i < length; i++, value >>= 8)
            out[row->is_big_endian ? length - 1 - i : i] = (char)value;
    }
    return length;
}

static uint64_t value_of(const struct pattern_number *number, uint64_t variable) {
    int64_t value = (int64_t)(number->factor * variable) + number->offset;
    return value < 0 ? 0 : (uint64_t)value;
}

static size_t length_of(const struct pattern_number *number, uint64_t variable) {
    return pattern_encode(number->encoding, value_of(number, variable),
                          (char[PATTERN_NUMBER_MAX]){0});
}

// A number's length never falls as i rises, so equal lengths at both ends hold in between.
static size_t length_over(const struct pattern_number *number, uint64_t first, uint64_t end) {
    if (first == end || length_of(number, first) == length_of(number, end - 1))
        return length_of(number, first) * (end - first);
    uint64_t middle = (first + end) / 2;
    return length_over(number, first, middle) + length_over(number, middle, end);
}

size_t pattern_size(const struct pattern *pattern, uint64_t count) {
    size_t size = 0;
    if (pattern->is_cut)
        return count;
    LIST_EACH (piece, &pattern->pieces) {
        const struct pattern_number *number = &piece->number;
        uint64_t times = times_of(pattern, piece->pump, count);
        size += number->is_of_index ? length_over(number, 0, times)
                : number->encoding  ? length_of(number, count) * times
                : piece->is_stair   ? piece->length * (times * (times - 1) / 2)
                                    : piece->length * times;
    }
    return size;
}

static char *render_once(char *out, const struct pattern_piece *piece,
                         const struct pattern_piece *end, uint64_t count, uint64_t index) {
    for (; piece < end; piece++) {
        const struct pattern_number *number = &piece->number;
        if (number->encoding)
            out += pattern_encode(number->encoding,
                                  value_of(number, number->is_of_index ? index : count), out);
        for (uint64_t times = piece->is_stair ? index : piece->text != NULL; times--;)
            out = mempcpy(out, piece->text, piece->length);
    }
    return out;
}

// Pieces that are the same each time are copied, in ever larger blocks.
static char *render_pump(char *out, const struct pattern_piece *first,
                         const struct pattern_piece *end, uint64_t count, uint64_t times) {
    bool varies = false;
    for (const struct pattern_piece *piece = first; piece < end; piece++)
        varies |= piece->number.is_of_index || piece->is_stair;
    char *start = out;
    for (uint64_t index = 0; index < (varies ? times : budget_min(times, 1)); index++)
        out = render_once(out, first, end, count, index);
    const char *stop = varies ? out : start + (size_t)(out - start) * times;
    while (out < stop)
        out = mempcpy(out, start, budget_min(out - start, stop - out));
    return out;
}

char *pattern_content(const struct pattern *pattern, uint64_t count, size_t *size) {
    *size = pattern_size(pattern, count);
    if (pattern->is_cut)
        return memory_copy(pattern->pieces.items->text, *size);
    char *data = memory_zeroed(*size + 1, 1);
    char *out = data;
    const struct pattern_piece *pieces = pattern->pieces.items;
    for (size_t first = 0, end = 0; first < pattern->pieces.count; first = end) {
        while (end < pattern->pieces.count && pieces[end].pump == pieces[first].pump)
            end++;
        out = pieces[first].pump ? render_pump(out, pieces + first, pieces + end, count,
                                               times_of(pattern, pieces[first].pump, count))
                                 : render_once(out, pieces + first, pieces + end, count, 0);
    }
    return data;
}

char *pattern_render(const struct pattern *pattern, uint64_t count, size_t *size) {
    if (!pattern->envelope.kind)
        return pattern_content(pattern, count, size);
    FREED char *content = pattern_content(pattern, count, size);
    return envelope_close(&pattern->envelope, content, size);
}

// A field that holds n must fit its width, or it would no longer tell the truth about the input. A
// counter of i may wrap.
static bool fits(const struct pattern *pattern, uint64_t count, size_t size) {
    LIST_EACH (piece, &pattern->pieces) {
        unsigned width = pattern_encodings[piece->number.encoding].width;
        if (width && width < 8 && !piece->number.is_of_index &&
            value_of(&piece->number, count) >> 8 * width)
            return false;
    }
    return pattern_size(pattern, count) <= size &&
           (!pattern->is_cut || count <= pattern->pieces.items->length);
}

uint64_t pattern_count_max(const struct pattern *pattern, size_t size) {
    uint64_t good = 1;
    for (uint64_t bad = size + 1; good + 1 < bad;) {
        uint64_t middle = (good + bad) / 2;
        *(fits(pattern, middle, size) ? &good : &bad) = middle;
    }
    return good;
}

uint64_t pattern_count_adding(const struct pattern *pattern, size_t added) {
    return pattern_count_max(pattern, pattern_size(pattern, 0) + added);
}
