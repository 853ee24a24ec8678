// Varints whose first byte says how long they are.
#include "probe/prefixed.h"

// A first byte that only announces a length, and one that also holds a part of the value.
#define MARK(first, bytes) \
    { first, 1, bytes, 1 }
#define PART(first, values, bytes) \
    { first, values, bytes, 1 }
// A first byte whose low `bits` bits are `tag`, and whose other bits hold a part of the value.
#define LOW(tag, bits, bytes) \
    { tag, 256 >> (bits), bytes, 1 << (bits) }

// clang-format off
const struct prefix_code prefix_codes[] = {
    {.name = "CBOR varint", .type_bits = 0xe0,
     .forms = {PART(0, 24, 0), MARK(24, 1), MARK(25, 2), MARK(26, 4), MARK(27, 8)}},
    {.name = "MessagePack array size", .forms = {PART(0x90, 16, 0), MARK(0xdc, 2), MARK(0xdd, 4)}},
    {.name = "MessagePack map size", .forms = {PART(0x80, 16, 0), MARK(0xde, 2), MARK(0xdf, 4)}},
    {.name = "MessagePack string size",
     .forms = {PART(0xa0, 32, 0), MARK(0xd9, 1), MARK(0xda, 2), MARK(0xdb, 4)}},
    {.name = "MessagePack binary size", .forms = {MARK(0xc4, 1), MARK(0xc5, 2), MARK(0xc6, 4)}},
    {.name = "MessagePack extension size", .forms = {MARK(0xc7, 1), MARK(0xc8, 2), MARK(0xc9, 4)}},
    {.name = "MessagePack integer",
     .forms = {PART(0, 128, 0), MARK(0xcc, 1), MARK(0xcd, 2), MARK(0xce, 4), MARK(0xcf, 8)}},
    {.name = "ASN.1 length",
     .forms = {PART(0, 128, 0), MARK(0x81, 1), MARK(0x82, 2), MARK(0x83, 3), MARK(0x84, 4),
               MARK(0x88, 8)}},
    {.name = "EBML varint",
     .forms = {PART(0x80, 127, 0), PART(0x40, 64, 1), PART(0x20, 32, 2), PART(0x10, 16, 3),
               PART(8, 8, 4), PART(4, 4, 5), PART(2, 2, 6), MARK(1, 7)}},
    {.name = "QUIC varint",
     .forms = {PART(0, 64, 0), PART(0x40, 64, 1), PART(0x80, 64, 3), PART(0xc0, 64, 7)}},
    {.name = "CompactSize varint", .is_little_endian = true,
     .forms = {PART(0, 253, 0), MARK(253, 2), MARK(254, 4), MARK(255, 8)}},
    {.name = "MySQL varint", .is_little_endian = true,
     .forms = {PART(0, 251, 0), MARK(252, 2), MARK(253, 3), MARK(254, 8)}},
    {.name = "leading-ones varint",
     .forms = {PART(0, 128, 0), PART(0x80, 64, 1), PART(0xc0, 32, 2), PART(0xe0, 16, 3),
               PART(0xf0, 8, 4)}},
    {.name = ".NET varint", .forms = {PART(0, 128, 0), PART(0x80, 64, 1), PART(0xc0, 32, 3)}},
    {.name = "escaped little-endian u32", .is_little_endian = true,
     .forms = {PART(0, 255, 0), MARK(255, 4)}},
    {.name = "escaped big-endian u32", .forms = {PART(0, 255, 0), MARK(255, 4)}},
    {.name = "counted big-endian integer", .is_signed = true,
     .forms = {MARK(1, 1), MARK(2, 2), MARK(3, 3), MARK(4, 4), MARK(8, 8)}},
    {.name = "counted little-endian integer", .is_little_endian = true,
     .forms = {MARK(1, 1), MARK(2, 2), MARK(3, 3), MARK(4, 4), MARK(8, 8)}},
    {.name = "SCALE varint", .is_little_endian = true,
     .forms = {LOW(0, 2, 0), LOW(1, 2, 1), LOW(2, 2, 3)}},
    {.name = "trailing-zeros varint", .is_little_endian = true,
     .forms = {LOW(1, 1, 0), LOW(2, 2, 1), LOW(4, 3, 2), LOW(8, 4, 3), LOW(16, 5, 4)}},
    {.name = "trailing-ones varint", .is_little_endian = true,
     .forms = {LOW(0, 1, 0), LOW(1, 2, 1), LOW(3, 3, 2), LOW(7, 4, 3), LOW(15, 5, 4)}},
    {0},
};
// clang-format on

static unsigned distance_from(const struct prefix_code *code, const struct prefix_form *form,
                              uint8_t first) {
    return (unsigned)(first & ~code->type_bits) - form->first;
}

static const struct prefix_form *form_of(const struct prefix_code *code, uint8_t first) {
    for (const struct prefix_form *form = code->forms; form->values; form++) {
        unsigned distance = distance_from(code, form, first);
        if (distance % form->stride == 0 && distance / form->stride < form->values)
            return form;
    }
    return NULL;
}

static uint64_t max_of(const struct prefix_code *code, const struct prefix_form *form) {
    return (form->bytes == 8 ? UINT64_MAX : ((uint64_t)form->values << 8 * form->bytes) - 1) >>
           code->is_signed;
}

size_t prefixed_length(const struct prefix_code *code, uint8_t first) {
    const struct prefix_form *form = form_of(code, first);
    return form ? 1 + (size_t)form->bytes : 0;
}

uint64_t prefixed_get(const struct prefix_code *code, const uint8_t *data, size_t length) {
    const struct prefix_form *form = form_of(code, *data);
    if (!form || 1 + (size_t)form->bytes != length)
        return 0;
    uint64_t part = distance_from(code, form, *data) / form->stride;
    uint64_t value = code->is_little_endian ? 0 : part;
    for (size_t i = 1; i < length; i++)
        value = value << 8 | data[code->is_little_endian ? length - i : i];
    return code->is_little_endian ? value * form->values + part : value;
}

uint64_t prefixed_max(const struct prefix_code *code, size_t length) {
    uint64_t most = 0;
    for (const struct prefix_form *form = code->forms; form->values && form->bytes < length; form++)
        most = max_of(code, form);
    return most;
}

size_t prefixed_spell(const struct prefix_code *code, uint8_t first, uint64_t value,
                      uint8_t *text) {
    const struct prefix_form *form = form_of(code, first);
    form = form ? form : code->forms;
    while (value > max_of(code, form) && form[1].values)
        form++;
    uint64_t rest = code->is_little_endian ? value / form->values : value;
    for (size_t i = 1; i <= form->bytes; i++, rest >>= 8)
        text[code->is_little_endian ? i : form->bytes + 1 - i] = (uint8_t)rest;
    uint64_t part = (code->is_little_endian ? value : rest) % form->values;
    text[0] = (uint8_t)((first & code->type_bits) | (form->first + part * form->stride));
    return 1 + (size_t)form->bytes;
}
