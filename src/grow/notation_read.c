// Reads patterns from text, as we write them or as people type them.
#include "grow/notation.h"

#include <ctype.h>
#include <string.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/lines.h"
#include "core/text.h"

#define FACTOR_MAX (1U << 20)
#define OFFSET_MAX (UINT64_C(1) << 62)
#define EXTENSION_MAX 32
#define NO_BREAK_SPACE "\xc2\xa0"

struct reader {
    struct pattern *pattern;
    bool has_version;
    bool has_seal;
    uint64_t seal;
    LIST(struct pattern_piece) pieces; // not yet joined; their text is the file's own
    size_t term;                       // where the last text, number or group starts
    bool is_in_group;
    unsigned pumps;
};

static void skip_blanks(char **at) {
    for (size_t step = 1; step; *at += step)
        step = text_after(*at, NO_BREAK_SPACE) ? strlen(NO_BREAK_SPACE) : strspn(*at, " \t");
}

// Moves past these characters, in either case, and the blanks before them.
static bool take(char **at, const char *expected) {
    skip_blanks(at);
    bool is_there = !strncasecmp(*at, expected, strlen(expected));
    *at += is_there ? strlen(expected) : 0;
    return is_there;
}

static bool take_word(char **at, const char *word) {
    char *after = *at;
    bool is_there = take(&after, word) && !isalnum((unsigned char)*after);
    *at = is_there ? after : *at;
    return is_there;
}

// UINT64_MAX if there is none, or it is too large.
static uint64_t take_digits(char **at) {
    skip_blanks(at);
    return isdigit((unsigned char)**at) ? strtoull(*at, at, 10) : UINT64_MAX;
}

static bool is_at_end(char **at) {
    skip_blanks(at);
    return !**at || **at == '#';
}

// The second is Windows-1252's.
static bool take_times(char **at) {
    return take(at, "×") || take(at, "\xd7") || take(at, "*") || take(at, "x");
}

static const char *read_escape(char **at, char *out) {
    static const char letters[] = "nrt0\"'\\";
    static const char meanings[] = "\n\r\t\0\"'\\";
    char *in = *at;
    const char *letter = *in ? strchr(letters, *in) : NULL;
    if (*in == 'x' && isxdigit((unsigned char)in[1]) && isxdigit((unsigned char)in[2])) {
        *out = (char)strtoul((char[]){in[1], in[2], '\0'}, NULL, 16);
        *at += 3;
    } else if (letter && !(*in == '0' && isdigit((unsigned char)in[1]))) {
        *out = meanings[letter - letters];
        *at += 1;
    } else {
        return "the escapes are \\n, \\r, \\t, \\0, \\\", \\', \\\\ and \\x with two digits";
    }
    return NULL;
}

// Word processors curl the quotes.
static const char *take_opening_quote(char **at) {
    static const char *const pairs[][2] = {{"\"", "\""}, {"'", "'"}, {"“", "”"}, {"‘", "’"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (take(at, pairs[i][0]))
            return pairs[i][1];
    return NULL;
}

// Works in place. This and the other readers return NULL, or what is wrong.
static const char *unquote(char **at, char **text, size_t *length) {
    const char *closing = take_opening_quote(at);
    if (!closing)
        return "text goes in quotes";
    char *out = *text = *at;
    for (; !text_after(*at, closing); out++) {
        if (!**at)
            return "a quote isn't closed";
        *out = *(*at)++;
        const char *problem = *out == '\\' ? read_escape(at, out) : NULL;
        if (problem)
            return problem;
    }
    *at += strlen(closing);
    *length = (size_t)(out - *text);
    return NULL;
}

// As in 4n+8.
static bool read_formula(char **at, struct pattern_number *number) {
    skip_blanks(at);
    bool has_factor = isdigit((unsigned char)**at);
    uint64_t factor = has_factor ? take_digits(at) : 1;
    if (has_factor)
        take_times(at);
    number->is_of_index = take(at, "i");
    if (!number->is_of_index && !take(at, "n"))
        return false;
    bool is_minus = take(at, "-") || take(at, "−");
    uint64_t offset = is_minus || take(at, "+") ? take_digits(at) : 0;
    if (factor > FACTOR_MAX || offset > OFFSET_MAX)
        return false;
    number->factor = (uint32_t)factor;
    number->offset = is_minus ? -(int64_t)offset : (int64_t)offset;
    return true;
}

static const char *read_piece(char **at, struct pattern_piece *piece) {
    struct pattern_number *number = &piece->number;
    bool is_of_index = take_word(at, "i");
    if (is_of_index || take_word(at, "n")) {
        *number = (struct pattern_number){PATTERN_DECIMAL, is_of_index, 1, 0};
        return NULL;
    }
    for (enum pattern_encoding each = PATTERN_DECIMAL; each < PATTERN_ENCODINGS; each++)
        if (take_word(at, pattern_encodings[each].name)) {
            number->encoding = each;
            return take(at, "(") && read_formula(at, number) && take(at, ")")
                       ? NULL
                       : "a number is written as in u32le(4n+8), with a factor of at most 1048576";
        }
    return take_opening_quote(&(char *){*at})
               ? unquote(at, &piece->text, &piece->length)
               : "expected text in quotes, i, n, or a number such as u16be(n)";
}

static const char *make_stair(const struct reader *reader) {
    if (!reader->is_in_group || reader->term == reader->pieces.count ||
        !reader->pieces.items[reader->pieces.count - 1].text)
        return "× i must follow a text in a group, as in (\" \" × i \"a\\n\") × √n";
    reader->pieces.items[reader->pieces.count - 1].is_stair = true;
    return NULL;
}

static const char *repeat_last_term(struct reader *reader, char **at) {
    if (take_word(at, "i"))
        return make_stair(reader);
    bool is_root = take(at, "√") || take(at, "sqrt");
    bool has_bracket = is_root && take(at, "(");
    if (!take_word(at, "n") || (has_bracket && !take(at, ")")))
        return "a piece can only be repeated n times, as in \"[\" × n";
    if (reader->is_in_group)
        return "repetitions can't be nested; close the group first";
    bool has_stairs = false;
    for (size_t i = reader->term; i < reader->pieces.count; i++)
        has_stairs |= reader->pieces.items[i].is_stair;
    if (has_stairs != is_root)
        return "a group with × i in it is repeated × √n, and nothing else is; you may write sqrt n";
    if (reader->term == reader->pieces.count)
        return "× n must follow a text, a number or a group";
    reader->pumps++;
    for (; reader->term < reader->pieces.count; reader->term++)
        reader->pieces.items[reader->term].pump = reader->pumps;
    return NULL;
}

static const char *read_term(struct reader *reader, char **at) {
    if (take_times(at))
        return repeat_last_term(reader, at);
    if (reader->is_in_group && take(at, ")")) {
        reader->is_in_group = false;
        return NULL;
    }
    if (!reader->is_in_group)
        reader->term = reader->pieces.count;
    if (take(at, "(")) {
        bool is_nested = reader->is_in_group;
        reader->is_in_group = true;
        return is_nested ? "groups can't be nested" : NULL;
    }
    if (reader->pieces.count == NOTATION_PIECES_MAX)
        return "a pattern may have at most 256 pieces";
    LIST_ADD(&reader->pieces, {0});
    return read_piece(at, &reader->pieces.items[reader->pieces.count - 1]);
}

static const char *read_version(struct reader *reader, char **at) {
    uint64_t version = take_word(at, "fuzzbudget") && take(at, "pattern") ? take_digits(at) : 0;
    reader->has_version = true;
    return version == NOTATION_VERSION ? NULL
           : version && version < UINT64_MAX
               ? "this pattern is of a later release's version"
               : "a pattern starts with the line 'fuzzbudget pattern 1'";
}

// Every resource that grows is reported, so the name is only checked.
static const char *read_resource(char **at) {
    EACH_RESOURCE (kind)
        if (take_word(at, resources[kind].verdict) || take_word(at, resources[kind].name))
            return NULL;
    return "the resource is one of time, allocation, output and stack";
}

static const char *read_extension(struct pattern *pattern, char **at) {
    char *text;
    size_t length;
    const char *problem = unquote(at, &text, &length);
    if (problem)
        return problem;
    FREED char *extension = memory_copy(text, length);
    if (*extension != '.' || strcspn(extension, "/") != length || length > EXTENSION_MAX)
        return "an extension is written as in \".png\", with no slash and at most 32 bytes";
    pattern->extension = memory_intern(extension);
    return NULL;
}

static const char *read_envelope(struct envelope *envelope, char **at) {
    for (enum envelope_kind each = ENVELOPE_ZLIB; each < ENVELOPE_KINDS; each++)
        if (take_word(at, envelope_names[each]) && take(at, ":")) {
            envelope->kind = each;
            return NULL;
        }
    return "an envelope is written as 'in zlib:', 'in gzip:' or 'in deflate:'";
}

// As in "30 to 57".
static bool read_range(char **at, size_t *start, size_t *end) {
    uint64_t first = take_digits(at);
    uint64_t last = take(at, "to") ? take_digits(at) : 0;
    *start = (size_t)first;
    *end = (size_t)last;
    return first < last && last <= NOTATION_FILE_MAX;
}

static const char *read_stream(struct envelope *envelope, char **at) {
    char *text;
    if (envelope->file || !read_range(at, &envelope->start, &envelope->end) || !take_word(at, "of"))
        return "a pattern has one stream, written as in: stream 30 to 57 of \"the file\"";
    const char *problem = unquote(at, &text, &envelope->size);
    envelope->file = problem ? NULL : memory_copy(text, envelope->size);
    return problem || envelope->end <= envelope->size ? problem : "the stream ends past its file";
}

// Returns a field with no length if the file has no such number there.
static struct field read_place(const struct envelope *envelope, char **at) {
    enum pattern_encoding encoding = PATTERN_DECIMAL;
    while (encoding < PATTERN_ENCODINGS && !take_word(at, pattern_encodings[encoding].name))
        encoding++;
    uint64_t offset = encoding < PATTERN_ENCODINGS && take(at, "at") ? take_digits(at) : UINT64_MAX;
    if (offset >= envelope->size || !take(at, ":"))
        return (struct field){0};
    const struct pattern_encoding_row *row = &pattern_encodings[encoding];
    return row->width
               ? field_of_bytes(row->is_big_endian ? FIELD_BIG : FIELD_LITTLE, offset, row->width)
               : field_at(encoding == PATTERN_VARINT ? FIELD_VARINT : FIELD_DECIMAL, envelope->file,
                          offset < envelope->start ? envelope->start : envelope->size, offset);
}

static bool cuts_stream(const struct envelope *envelope, size_t offset) {
    return offset > envelope->size || (offset > envelope->start && offset < envelope->end);
}

static const char *read_mend(struct envelope *envelope, char **at) {
    if (!envelope->file)
        return "a mend comes after the line with its stream";
    struct mend mend = {.place = read_place(envelope, at)};
    while (mend.kind < MEND_KINDS && !take_word(at, notation_mend_names[mend.kind]))
        mend.kind++;
    bool has_range = mend.kind == MEND_SPAN || (mend.kind == MEND_CRC && !is_at_end(at));
    if (!mend.place.length || mend.kind == MEND_KINDS ||
        (has_range && !read_range(at, &mend.start, &mend.end)) ||
        (mend.kind == MEND_CRC && field_can_grow(&mend.place)))
        return "a mend is written as in: mend u32le at 18: span 30 to 57";
    const struct field *last =
        envelope->mends.count ? &envelope->mends.items[envelope->mends.count - 1].place : NULL;
    if (mend.place.offset + mend.place.length > envelope->size ||
        field_overlaps(&mend.place, envelope->start, envelope->end - envelope->start) ||
        (last && mend.place.offset < last->offset + last->length) ||
        cuts_stream(envelope, mend.start) || cuts_stream(envelope, mend.end))
        return "a mend must lie in the file, outside the stream, and after the mend before it";
    LIST_ADD(&envelope->mends, mend);
    return NULL;
}

static const char *read_seal(struct reader *reader, char **at) {
    reader->has_seal = true;
    reader->seal = take_digits(at);
    return reader->seal <= UINT32_MAX ? NULL : "a seal is written as in: seal 12345";
}

static bool parse_line(void *context, const char *where, char *line) {
    struct reader *reader = context;
    const char *problem = NULL;
    while (!problem && !is_at_end(&line))
        problem = !reader->has_version            ? read_version(reader, &line)
                  : take_word(&line, "resource")  ? read_resource(&line)
                  : take_word(&line, "in")        ? read_envelope(&reader->pattern->envelope, &line)
                  : take_word(&line, "seal")      ? read_seal(reader, &line)
                  : take_word(&line, "stream")    ? read_stream(&reader->pattern->envelope, &line)
                  : take_word(&line, "mend")      ? read_mend(&reader->pattern->envelope, &line)
                  : take_word(&line, "extension") ? read_extension(reader->pattern, &line)
                                                  : read_term(reader, &line);
    return !problem || fail("%s: %s", where, problem);
}

static const char *finish(const struct reader *reader) {
    LIST_EACH (piece, &reader->pieces) {
        if ((piece->number.is_of_index || piece->is_stair) && !piece->pump)
            return "i counts repetitions, so it must be inside one, as in (\"a\" i) × n";
        pattern_add_piece(reader->pattern, piece);
    }
    if (reader->pattern->envelope.file && !reader->pattern->envelope.kind)
        return "a stream needs its kind, as in 'in zlib:'";
    // The parser would refuse the damaged file early, and that would look like a pass.
    if (reader->has_seal && reader->seal != notation_seal(&reader->pattern->envelope))
        return "its stream or mends have changed since it was saved; if that is meant, delete the "
               "line with the seal";
    return reader->is_in_group                 ? "a group isn't closed"
           : !pattern_repeats(reader->pattern) ? "nothing is repeated; write it as in \"[\" × n"
                                               : NULL;
}

bool notation_parse(struct pattern *pattern, const char *path, char *text, size_t length) {
    *pattern = (struct pattern){0};
    struct reader reader = {.pattern = pattern};
    bool is_read = lines_read(path, text, length, parse_line, &reader);
    const char *problem = is_read ? finish(&reader) : NULL;
    free(reader.pieces.items);
    return problem ? fail("%s: %s", path, problem) : is_read;
}

bool notation_read(struct pattern *pattern, const char *path) {
    size_t length;
    FREED char *text = files_read(path, NOTATION_FILE_MAX, &length);
    return text && notation_parse(pattern, path, text, length);
}
