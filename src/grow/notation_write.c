// Writes patterns as text.
#include "grow/notation.h"

#include <inttypes.h>
#include <string.h>
#include <zlib.h>

const char *const notation_mend_names[MEND_KINDS] = {"span", "size", "crc"};

static void write_bytes(FILE *out, const char *text, size_t length) {
    static const char plain[] = "\n\r\t\"\\";
    static const char escaped[] = "nrt\"\\";
    for (const char *at = text; at < text + length; at++) {
        const char *special = *at ? strchr(plain, *at) : NULL;
        if (special)
            fprintf(out, "\\%c", escaped[special - plain]);
        else
            fprintf(out, *at >= ' ' && *at <= '~' ? "%c" : "\\x%02x", (unsigned char)*at);
    }
}

static void write_text(FILE *out, const char *text, size_t length, size_t longest) {
    fputc('"', out);
    write_bytes(out, text, length > longest ? longest / 2 : length);
    if (length > longest) {
        fputs("\" … \"", out);
        write_bytes(out, text + length - longest / 2, longest / 2);
    }
    fputc('"', out);
}

static void write_number(FILE *out, const struct pattern_number *number) {
    bool is_bare = number->encoding == PATTERN_DECIMAL && number->factor == 1 && !number->offset;
    if (!is_bare)
        fprintf(out, "%s(", pattern_encodings[number->encoding].name);
    if (number->factor != 1)
        fprintf(out, "%" PRIu32, number->factor);
    fputc(number->is_of_index ? 'i' : 'n', out);
    if (number->offset)
        fprintf(out, "%+" PRId64, number->offset);
    if (!is_bare)
        fputc(')', out);
}

char *notation_format(const struct pattern *pattern, size_t longest) {
    struct memory_stream stream;
    FILE *out = memory_open(&stream);
    if (pattern->envelope.kind)
        fprintf(out, "in %s: ", envelope_names[pattern->envelope.kind]);
    LIST_EACH (piece, &pattern->pieces) {
        bool is_first = piece == pattern->pieces.items;
        bool opens = piece->pump && (is_first || piece[-1].pump != piece->pump);
        bool closes = piece->pump && piece[1].pump != piece->pump;
        bool is_alone = opens && closes && !piece->is_stair;
        fprintf(out, "%s%s", is_first ? "" : " ", opens && !is_alone ? "(" : "");
        if (piece->number.encoding)
            write_number(out, &piece->number);
        else
            write_text(out, piece->text, piece->length, longest);
        fputs(piece->is_stair ? " × i" : "", out);
        if (closes)
            fprintf(out, "%s × %sn", is_alone ? "" : ")",
                    pattern_has_stairs(pattern, piece->pump) ? "√" : "");
    }
    return memory_close(&stream);
}

static const char *encoding_of(const struct field *place) {
    for (enum pattern_encoding each = PATTERN_U8; each < PATTERN_ENCODINGS; each++)
        if (!field_can_grow(place) && pattern_encodings[each].width == place->length &&
            pattern_encodings[each].is_big_endian == (place->kind == FIELD_BIG))
            return pattern_encodings[each].name;
    return pattern_encodings[place->kind == FIELD_VARINT ? PATTERN_VARINT : PATTERN_DECIMAL].name;
}

static void write_file(FILE *out, const struct envelope *envelope) {
    fprintf(out, "stream %zu to %zu of ", envelope->start, envelope->end);
    write_text(out, (const char *)envelope->file, envelope->size, SIZE_MAX);
    LIST_EACH (mend, &envelope->mends) {
        fprintf(out, "\nmend %s at %zu: %s", encoding_of(&mend->place), mend->place.offset,
                notation_mend_names[mend->kind]);
        if (mend->end)
            fprintf(out, " %zu to %zu", mend->start, mend->end);
    }
    fputc('\n', out);
}

uint32_t notation_seal(const struct envelope *envelope) {
    struct memory_stream lines;
    memory_open(&lines);
    if (envelope->file)
        write_file(lines.file, envelope);
    FREED char *text = memory_close(&lines);
    return (uint32_t)crc32_z(envelope->kind, (const Bytef *)text, lines.length);
}

void notation_write(FILE *out, const struct pattern *pattern, const char *comment) {
    fprintf(out, "fuzzbudget pattern %d\n", NOTATION_VERSION);
    if (comment)
        fprintf(out, "# %s\n", comment);
    if (pattern->extension) {
        fputs("extension ", out);
        write_text(out, pattern->extension, strlen(pattern->extension), SIZE_MAX);
        fputc('\n', out);
    }
    if (pattern->envelope.file)
        fprintf(out, "seal %" PRIu32 "\n", notation_seal(&pattern->envelope));
    FREED char *text = notation_format(pattern, SIZE_MAX);
    fprintf(out, "%s\n", text);
    if (pattern->envelope.file)
        write_file(out, &pattern->envelope);
}
