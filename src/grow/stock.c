// What patterns are made from.
#include "grow/stock.h"

#include <ctype.h>
#include <dirent.h>
#include <string.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/lines.h"
#include "core/budget.h"

#define BLANKS " \t"

static bool is_letter(char byte) {
    return isalnum((unsigned char)byte);
}

// The bytes of one UTF-8 character stay together.
static bool continues(const struct seed *seed, size_t at) {
    const char *data = seed->data;
    return (is_letter(data[at]) && is_letter(data[at - 1])) ||
           (!seed->is_binary && (data[at] & 0xc0) == 0x80 && (data[at - 1] & 0x80));
}

bool stock_inflates_too_far(const char *data, size_t size) {
    FREED char *content = memory_zeroed(STOCK_SEED_MAX, 1);
    size_t length;
    return envelope_open(data, size, content, STOCK_SEED_MAX, &length) && length > STOCK_SEED_MAX;
}

bool stock_add_seed(struct stock *stock, const char *data, size_t size, const char *extension) {
    FREED char *content = memory_zeroed(STOCK_SEED_MAX, 1);
    size_t length;
    enum envelope envelope = envelope_open(data, size, content, STOCK_SEED_MAX, &length);
    data = envelope ? content : data;
    size = budget_min(envelope ? length : size, STOCK_SEED_MAX);
    if (!size || stock->bytes + size > STOCK_BYTES_MAX)
        return !size;
    struct seed seed = {.data = memory_copy(data, size),
                        .size = size,
                        .extension = extension,
                        .envelope = envelope};
    for (size_t at = 0; at < size; at++)
        seed.is_binary |= (unsigned char)data[at] < '\t';
    for (uint32_t at = 0; at <= size; at++)
        if (!at || at == size || !continues(&seed, at))
            LIST_ADD(&seed.starts, at);
    stock->bytes += size;
    LIST_ADD(&stock->seeds, seed);
    return true;
}

// As in afl-fuzz, the text runs from the line's first quote to its last.
static bool parse_word(void *context, const char *where, char *line) {
    struct stock *stock = context;
    line += strspn(line, BLANKS);
    if (!*line || *line == '#')
        return true;
    char *text = strchr(line, '"');
    const char *end = strrchr(line, '"');
    if (text == end)
        return fail("%s: a dictionary's line is written as in name=\"text\"", where);
    char *out = ++text;
    for (const char *in = text; in < end; in++) {
        bool is_escape = *in == '\\' && in + 1 < end;
        if (is_escape && in[1] == 'x' && isxdigit((unsigned char)in[2]) &&
            isxdigit((unsigned char)in[3])) {
            *out++ = (char)strtoul((char[]){in[2], in[3], '\0'}, NULL, 16);
            in += 3;
        } else if (*in == '\\' && !(is_escape && strchr("\\\"", *++in))) {
            return fail("%s: a dictionary's escapes are \\\\, \\\" and \\x with two digits", where);
        } else {
            *out++ = *in;
        }
    }
    if (out > text)
        LIST_ADD(&stock->words, {text, (size_t)(out - text)});
    return true;
}

bool stock_parse_dictionary(struct stock *stock, const char *path, char *text, size_t length) {
    size_t before = stock->words.count;
    LIST_ADD(&stock->dictionaries, text);
    return lines_read(path, text, length, parse_word, stock) &&
           (stock->words.count > before || fail("the dictionary %s holds no word", path));
}

static bool read_folder(struct stock *stock, const char *folder) {
    size_t before = stock->words.count;
    DIR *entries = opendir(folder);
    if (!entries)
        return fail_errno("can't read %s", folder);
    bool is_read = true;
    for (const struct dirent *entry; is_read && (entry = readdir(entries));) {
        FREED char *path = memory_format("%s/%s", folder, entry->d_name);
        uint64_t size;
        if (entry->d_name[0] == '.' || !files_size(path, &size) || !size)
            continue;
        size_t length;
        char *text = files_read(path, STOCK_WORD_MAX, &length);
        if ((is_read = text)) {
            LIST_ADD(&stock->dictionaries, text);
            LIST_ADD(&stock->words, {text, length});
        }
    }
    closedir(entries);
    return is_read &&
           (stock->words.count > before || fail("the dictionary %s holds no word", folder));
}

bool stock_read_dictionary(struct stock *stock, const char *path) {
    if (files_is_folder("%s", path))
        return read_folder(stock, path);
    size_t length;
    char *text = files_read(path, STOCK_DICTIONARY_MAX, &length);
    return text && stock_parse_dictionary(stock, path, text, length);
}

struct span stock_tokens(const struct seed *seed, size_t first, size_t end) {
    const uint32_t *starts = seed->starts.items;
    return (struct span){seed->data + starts[first], starts[end] - starts[first]};
}

bool stock_is_word(const struct seed *seed, size_t token) {
    return is_letter(seed->data[seed->starts.items[token]]);
}

void stock_free(struct stock *stock) {
    LIST_EACH (seed, &stock->seeds) {
        free(seed->data);
        free(seed->starts.items);
    }
    free(stock->seeds.items);
    free(stock->words.items);
    free(stock->strings.items);
    strings_free(&stock->dictionaries);
}
