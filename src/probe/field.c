// Reading and writing a number in a file.
#include "probe/field.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "core/budget.h"

#define VARINT_LENGTH_MAX 9
#define DECIMAL_LENGTH_MAX 18
#define HEXADECIMAL_LENGTH_MAX 14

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

struct field field_of_bytes(enum field_kind kind, size_t offset, size_t length) {
    return (struct field){
        .kind = kind, .offset = offset, .length = length, .bits = 8 * (unsigned)length};
}

unsigned field_radix(enum field_kind kind) {
    return kind == FIELD_DECIMAL       ? 10
           : kind == FIELD_OCTAL       ? 8
           : kind == FIELD_HEXADECIMAL ? 16
                                       : 0;
}

static unsigned digit_of(uint8_t byte) {
    return isdigit(byte)    ? byte - (unsigned)'0'
           : isxdigit(byte) ? (unsigned)tolower(byte) - 'a' + 10
                            : 16;
}

// A zigzag varint keeps its sign in its lowest bit.
struct field field_at(enum field_kind kind, const uint8_t *data, size_t size, size_t offset) {
    unsigned radix = field_radix(kind);
    bool is_text = radix;
    size_t end = offset;
    while (end < size && end - offset <= FIELD_TEXT_MAX &&
           (is_text ? digit_of(data[end]) < radix : data[end] & 0x80))
        end++;
    end += !is_text;
    bool fits = end <= size &&
                end - offset <= (radix == 16 ? HEXADECIMAL_LENGTH_MAX
                                 : is_text   ? DECIMAL_LENGTH_MAX
                                             : VARINT_LENGTH_MAX) &&
                !(offset && digit_of(data[offset - 1]) < radix);
    return (struct field){.kind = kind,
                          .offset = offset,
                          .length = fits ? end - offset : 0,
                          .bits = 59,
                          .grain = !is_text};
}

struct field field_moved(const struct field *field, const uint8_t *data, size_t size,
                         size_t offset) {
    if (field_can_grow(field) && !field->code)
        return field_at(field->kind, data, size, offset);
    struct field moved = *field;
    moved.offset = offset;
    moved.length = field->code ? prefixed_length(field->code, data[offset]) : field->length;
    moved.length = offset + moved.length <= size ? moved.length : 0;
    return moved;
}

bool field_next_reading(struct field *field, const uint8_t *data, size_t size, size_t offset) {
    uint32_t site = field->site;
    do {
        const struct prefix_code *code = field->code ? field->code + 1 : prefix_codes;
        if (field_radix(field->kind))
            return false;
        if (field->kind < FIELD_VARINT_BIG)
            *field = field_at(field_can_grow(field) ? FIELD_VARINT_BIG : FIELD_VARINT, data, size,
                              offset);
        else if (code->name)
            *field = field_moved(&(struct field){.kind = FIELD_PREFIXED, .bits = 59, .code = code},
                                 data, size, offset);
        else
            *field = field_at(FIELD_DECIMAL, data, size, offset);
    } while (!field->length);
    field->site = site;
    return true;
}

bool field_can_grow(const struct field *field) {
    return field->kind >= FIELD_VARINT;
}

bool field_overlaps(const struct field *field, size_t offset, size_t length) {
    return field->offset < offset + length && offset < field->offset + field->length;
}

size_t field_lowest_byte(const struct field *field) {
    if (field->code && field->code->is_little_endian)
        return field->offset + (field->length > 1 && field->code->forms[1].stride == 1);
    bool is_little = field->kind == FIELD_LITTLE || field->kind == FIELD_VARINT;
    return field->offset + (is_little ? 0 : field->length - 1);
}

uint64_t field_max(const struct field *field) {
    return budget_min(UINT64_MAX >> (64 - field->bits),
                      field->code ? prefixed_max(field->code, FIELD_TEXT_MAX) : UINT64_MAX);
}

uint64_t field_max_in_place(const struct field *field) {
    uint64_t limit = 1;
    for (size_t i = 0; i < field->length; i++)
        limit *= field_radix(field->kind) ? field_radix(field->kind) : 128;
    return budget_min(field_max(field), field->code ? prefixed_max(field->code, field->length)
                                        : field_can_grow(field) ? limit - 1
                                                                : UINT64_MAX);
}

uint64_t field_raised(const struct field *field, uint64_t value, double wanted) {
    uint64_t most = field_max(field);
    uint64_t mask = (UINT64_C(1) << field->grain) - 1;
    uint64_t raised = wanted >= (double)most ? most : (uint64_t)ceil(wanted);
    raised = budget_min(budget_add(raised, (value - raised) & mask), most);
    return (raised & ~mask) | (value & mask);
}

static size_t position_of(const struct field *field, unsigned bit) {
    return field_bit(field->kind,
                     field->offset + (field->kind == FIELD_BIG ? field->length - 1 : 0),
                     field->shift + bit);
}

uint64_t field_get(const struct field *field, const uint8_t *data) {
    if (field->code)
        return prefixed_get(field->code, data + field->offset, field->length);
    uint64_t value = 0;
    for (unsigned i = 0; field->kind < FIELD_VARINT && i < field->bits; i++)
        value |= (uint64_t)(data[position_of(field, i) / 8] >> position_of(field, i) % 8 & 1) << i;
    for (size_t i = 0; field->kind >= FIELD_VARINT && i < field->length; i++) {
        uint8_t byte =
            data[field->offset + (field->kind == FIELD_VARINT ? field->length - 1 - i : i)];
        value = field_radix(field->kind) ? value * field_radix(field->kind) + digit_of(byte)
                                         : value << 7 | (byte & 0x7f);
    }
    return value;
}

// Never shorter than the field was, so that what follows moves only if it must.
static size_t spell(const struct field *field, const uint8_t *data, uint64_t value,
                    char text[FIELD_TEXT_MAX + 1]) {
    if (field->code)
        return prefixed_spell(field->code, data[field->offset], value, (uint8_t *)text);
    if (field_radix(field->kind))
        return (size_t)snprintf(text, FIELD_TEXT_MAX + 1,
                                field->kind == FIELD_DECIMAL ? "%0*" PRIu64
                                : field->kind == FIELD_OCTAL ? "%0*" PRIo64
                                                             : "%0*" PRIx64,
                                (int)field->length, value);
    size_t length = field->length;
    while (length < VARINT_LENGTH_MAX && value >> 7 * length)
        length++;
    for (size_t i = 0; i < length; i++)
        text[i] = (char)((value >> 7 * (field->kind == FIELD_VARINT ? i : length - 1 - i) & 0x7f) |
                         (i + 1 < length ? 0x80 : 0));
    return length;
}

size_t field_length_for(const struct field *field, const uint8_t *data, uint64_t value) {
    char text[FIELD_TEXT_MAX + 1];
    return field_can_grow(field) ? spell(field, data, value, text) : field->length;
}

size_t field_set(const struct field *field, uint8_t *data, size_t size, uint64_t value) {
    if (field_can_grow(field)) {
        char text[FIELD_TEXT_MAX + 1];
        size_t length = spell(field, data, value, text);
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

const char *field_encoding(const struct field *field) {
    static const char *const names[] = {
        [FIELD_LITTLE] = "little-endian",   [FIELD_BIG] = "big-endian",
        [FIELD_EXPONENT] = "exponent",      [FIELD_PACKED] = "packed",
        [FIELD_VARINT] = "varint",          [FIELD_VARINT_BIG] = "big-endian varint",
        [FIELD_DECIMAL] = "decimal",        [FIELD_OCTAL] = "octal",
        [FIELD_HEXADECIMAL] = "hexadecimal"};
    return field->code ? field->code->name : names[field->kind];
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
        fprintf(out, "%s%s", field_encoding(field), is_integer ? " " : "");
    if (is_integer)
        fprintf(out, "u%u", field->bits);
    if (field->shift || (is_integer && field->bits % 8))
        fprintf(out, " from bit %u", field->shift);
    fprintf(out, " = %" PRIu64 ": ", field_get(field, data));
    fprintf(out,
            field->kind == FIELD_EXPONENT  ? "the bytes double with every %.2g"
            : field->kind == FIELD_PACKED  ? "the bytes depend on several of its parts"
            : fabs(field->unit - 1) < 0.05 ? "about %.0f byte per unit"
            : field->unit < 10             ? "about %.2g bytes per unit"
                                           : "about %.0f bytes per unit",
            field->unit);
    return memory_close(&stream);
}
