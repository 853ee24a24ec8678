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
#define CLASS_MAX 64
#define CHANGES 8
#define SCOUTED_MAX 2048

static bool is_letter(char byte) {
    return isalnum((unsigned char)byte);
}

// The bytes of one UTF-8 character stay together.
static bool continues(const struct seed *seed, size_t at) {
    const char *data = seed->data;
    return (is_letter(data[at]) && is_letter(data[at - 1])) ||
           (!seed->is_binary && (data[at] & 0xc0) == 0x80 && (data[at - 1] & 0x80));
}

bool stock_is_binary(const char *data, size_t size) {
    for (size_t at = 0; at < size; at++)
        if ((unsigned char)data[at] < '\t')
            return true;
    return false;
}

// Adds a copy. Returns NULL if there is no room.
static struct seed *add(struct stock *stock, seed_list *list, const struct seed *original) {
    size_t size = budget_min(original->size, STOCK_SEED_MAX);
    if (stock->bytes + size + original->envelope.size > STOCK_BYTES_MAX)
        return NULL;
    struct seed seed = {.data = memory_copy(original->data, size),
                        .size = size,
                        .extension = original->extension,
                        .envelope = envelope_copy(&original->envelope),
                        .is_binary = stock_is_binary(original->data, size)};
    for (uint32_t at = 0; at <= size; at++)
        if (!at || at == size || !continues(&seed, at))
            LIST_ADD(&seed.starts, at);
    stock->bytes += size + seed.envelope.size;
    LIST_ADD(list, seed);
    return &list->items[list->count - 1];
}

// Each change doubles one byte.
static bool takes_changes(const struct seed *seed, mends_test *test, void *context) {
    size_t length = budget_min(seed->size, STOCK_SEED_MAX);
    FREED char *content = memory_zeroed(length + 1, 1);
    for (size_t i = 1; i <= CHANGES; i++) {
        size_t at = (length - 1) * i / CHANGES;
        memcpy(mempcpy(content, seed->data, at + 1), seed->data + at, length - at);
        size_t size = length + 1;
        FREED void *data = envelope_close(&seed->envelope, content, &size);
        if (test(context, data, size))
            return true;
    }
    return false;
}

struct stock_receipt stock_add_seed(struct stock *stock, const char *data, size_t size,
                                    const char *extension, mends_test *test, void *context) {
    struct streams streams = streams_find(data, size);
    struct stock_receipt receipt = {.is_too_large = streams.is_too_large};
    const struct stream *first = streams.list.count ? streams.list.items : NULL;
    if (size && !(first && first->end - first->start == size))
        receipt.is_left_out =
            !add(stock, &stock->seeds, &(struct seed){(char *)data, size, .extension = extension});
    for (size_t i = 0; first && i < streams.list.count && !receipt.is_left_out; i++) {
        FREED char *content = streams_inflate(&streams, &first[i], STOCK_SEED_MAX);
        struct seed seed = {content, first[i].content_size, .extension = extension,
                            .envelope = mends_find(&streams, &first[i], test, context)};
        receipt.closed += !seed.envelope.kind;
        receipt.rigid += test && seed.envelope.kind && !takes_changes(&seed, test, context);
        receipt.is_left_out = seed.envelope.kind && !add(stock, &stock->seeds, &seed);
        envelope_free(&seed.envelope);
    }
    free(streams.list.items);
    return receipt;
}

void stock_add_scouted(struct stock *stock, const struct seed *seed, size_t start, size_t end) {
    struct seed *added =
        start < budget_min(seed->size, STOCK_SEED_MAX) && stock->scouted.count < SCOUTED_MAX
            ? add(stock, &stock->scouted, seed)
            : NULL;
    for (size_t token = 0; added && token < stock_token_count(added); token++) {
        added->focus_first = added->starts.items[token] <= start ? token : added->focus_first;
        added->focus_end = added->starts.items[token] < end ? token + 1 : added->focus_end;
    }
}

void stock_add_word(struct stock *stock, span_list *list, struct span word) {
    char *text = memory_copy(word.text, word.length);
    LIST_ADD(&stock->texts, text);
    LIST_ADD(list, {text, word.length});
}

void stock_classify(struct stock *stock, struct span piece, uint64_t signature) {
    size_t i = 0;
    while (i < stock->classes.count && stock->classes.items[i].signature != signature)
        i++;
    if (i == stock->classes.count)
        LIST_ADD(&stock->classes, {signature, {0}});
    if (stock->classes.items[i].pieces.count < CLASS_MAX)
        stock_add_word(stock, &stock->classes.items[i].pieces, piece);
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
    LIST_ADD(&stock->texts, text);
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
            LIST_ADD(&stock->texts, text);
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

static void free_seeds(seed_list *seeds) {
    LIST_EACH (seed, seeds) {
        free(seed->data);
        free(seed->starts.items);
        envelope_free(&seed->envelope);
    }
    free(seeds->items);
}

void stock_free(struct stock *stock) {
    free_seeds(&stock->seeds);
    free_seeds(&stock->scouted);
    LIST_EACH (strings, &stock->strings)
        free(strings->items);
    LIST_EACH (class, &stock->classes)
        free(class->pieces.items);
    free(stock->classes.items);
    free(stock->words.items);
    free(stock->operands.items);
    free(stock->strings.items);
    free(stock->expressions.items);
    strings_free(&stock->texts);
}
