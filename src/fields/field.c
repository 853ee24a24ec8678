// Reading and writing a number in a file.
#include "fields/field.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "basics/memory.h"
#include "core/budget.h"

#define VARINT_LENGTH_MAX 9
#define DECIMAL_LENGTH_MAX 18

size_t field_bit(enum field_kind kind, size_t base, long index) {
    return 8 * (base + (size_t)(kind == FIELD_BIG ? -(index >> 3) : index >> 3)) +
           (size_t)(index & 7);
}

struct field field_of_bits(enum field_kind kind, size_t base, long low, long high) {
    return (struct field){.kind = kind,
                          .offset = field_bit(kind, base, kind == FIELD_BIG ? high : low) / 8,
                          .length = (size_t)((high >> 3) - (low >> 3) + 1),
                          .shift = (unsigned)(low & 7),
                          .bits = (unsigned)(high - low + 1)};
}

struct field field_at(enum field_kind kind, const uint8_t *data, size_t size, size_t offset) {
    bool is_text = kind == FIELD_DECIMAL;
    size_t end = offset;
    while (end < size && end - offset <= FIELD_TEXT_MAX &&
           (is_text ? isdigit(data[end]) : data[end] & 0x80))
        end++;
    end += !is_text;
    bool fits = end <= size && end - offset <= (is_text ? DECIMAL_LENGTH_MAX : VARINT_LENGTH_MAX);
    return (struct field){
        .kind = kind, .offset = offset, .length = fits ? end - offset : 0, .bits = 59};
}

uint64_t field_max(const struct field *field) {
    return UINT64_MAX >> (64 - field->bits);
}

static size_t position_of(const struct field *field, unsigned bit) {
    return field_bit(field->kind,
                     field->offset + (field->kind == FIELD_BIG ? field->length - 1 : 0),
                     field->shift + bit);
}

uint64_t field_get(const struct field *field, const uint8_t *data) {
    uint64_t value = 0;
    for (unsigned i = 0; field->kind < FIELD_VARINT && i < field->bits; i++)
        value |= (uint64_t)(data[position_of(field, i) / 8] >> position_of(field, i) % 8 & 1) << i;
    for (size_t i = 0; field->kind >= FIELD_VARINT && i < field->length; i++) {
        uint8_t byte =
            data[field->offset + (field->kind == FIELD_VARINT ? field->length - 1 - i : i)];
        value = field->kind == FIELD_DECIMAL ? value * 10 + byte - '0' : value << 7 | (byte & 0x7f);
    }
    return value;
}

// Never shorter than the field was, so that what follows moves only if it must.
static size_t spell(const struct field *field, uint64_t value, char text[FIELD_TEXT_MAX + 1]) {
    if (field->kind == FIELD_DECIMAL)
        return (size_t)snprintf(text, FIELD_TEXT_MAX + 1, "%0*" PRIu64, (int)field->length, value);
    size_t length = field->length;
    while (length < VARINT_LENGTH_MAX && value >> 7 * length)
        length++;
    for (size_t i = 0; i < length; i++)
        text[i] = (char)((value >> 7 * (field->kind == FIELD_VARINT ? i : length - 1 - i) & 0x7f) |
                         (i + 1 < length ? 0x80 : 0));
    return length;
}

size_t field_set(const struct field *field, uint8_t *data, size_t size, uint64_t value) {
    if (field->kind >= FIELD_VARINT) {
        char text[FIELD_TEXT_MAX + 1];
        size_t length = spell(field, value, text);
        memmove(data + field->offset + length, data + field->offset + field->length,
                size - field->offset - field->length);
        memcpy(data + field->offset, text, length);
        return size + length - field->length;
    }
    for (unsigned i = 0; i < field->bits; i++) {
        size_t at = position_of(field, i);
        data[at / 8] = (uint8_t)((data[at / 8] & ~(1U << at % 8)) | (value >> i & 1) << at % 8);
    }
    return size;
}

const char *field_kind_name(enum field_kind kind) {
    static const char *const names[] = {"little-endian", "big-endian",        "exponent",
                                        "varint",        "big-endian varint", "decimal"};
    return names[kind];
}

char *field_describe(const struct field *field, const uint8_t *data) {
    struct memory_stream stream;
    FILE *out = memory_open(&stream);
    if (field->length > 1)
        fprintf(out, "bytes %zu-%zu, ", field->offset, field->offset + field->length - 1);
    else
        fprintf(out, "byte %zu, ", field->offset);
    bool is_integer = field->kind <= FIELD_BIG;
    if (!is_integer || field->length > 1)
        fprintf(out, "%s%s", field_kind_name(field->kind), is_integer ? " " : "");
    if (is_integer)
        fprintf(out, "u%u", field->bits);
    if (field->shift || (is_integer && field->bits % 8))
        fprintf(out, " from bit %u", field->shift);
    fprintf(out, " = %" PRIu64 ": ", field_get(field, data));
    fprintf(out,
            field->kind == FIELD_EXPONENT  ? "the bytes double with every %.2g"
            : fabs(field->unit - 1) < 0.05 ? "about %.0f byte per unit"
            : field->unit < 10             ? "about %.2g bytes per unit"
                                           : "about %.0f bytes per unit",
            field->unit);
    return memory_close(&stream);
}
