// A parser whose defects are easy to confuse. The input is a line: a letter for the defect, a
// letter for the way to it, and a count.
#include "target.h"

struct parser {
    const char *text;
    void *block;
    size_t capacity;
};

struct node {
    struct node *next;
    size_t key;
};

NOINLINE static size_t read_count(const struct parser *parser) {
    return number(parser->text + 2);
}

// a: one request, whose block is handed back.
NOINLINE static void *read_string(const struct parser *parser) {
    return keep(malloc(read_count(parser) + 1));
}

// b and n: two callers of a function that multiplies their counts.
NOINLINE static void make_table(struct parser *parser, size_t count) {
    parser->block = keep(malloc(count * 24));
}

NOINLINE static void read_index(struct parser *parser) {
    make_table(parser, read_count(parser) + 1);
    keep(NULL);
}

// o: one count, which a decoder passes to a callback from two places.
NOINLINE static void on_array(struct parser *parser, size_t count) {
    make_table(parser, count);
    keep(NULL);
}

NOINLINE static void decode(struct parser *parser) {
    void (*volatile callback)(struct parser *, size_t) = on_array;
    if (parser->text[1] == 'w') {
        callback(parser, read_count(parser));
        keep(parser);
    } else {
        callback(parser, (unsigned)read_count(parser));
        keep(NULL);
    }
}

// c: three buffers, of which any may tip the total.
NOINLINE static void read_image(const struct parser *parser) {
    size_t pixels = read_count(parser);
    void *colours = keep(malloc(pixels * 4));
    void *background = keep(malloc(pixels * 4));
    void *history = keep(malloc(pixels));
    free(colours), free(background), free(history);
}

// d and e: two counts in one function.
NOINLINE static void read_header(const struct parser *parser) {
    void *rows = keep(malloc((*parser->text == 'd' ? read_count(parser) : 1) * 8));
    void *names = keep(malloc((*parser->text == 'e' ? read_count(parser) : 1) * 16));
    free(rows), free(names);
}

NOINLINE static size_t rounded(size_t size) {
    return (size + 15) & ~(size_t)15;
}

// f and g: two callers of a wrapper whose name doesn't give it away.
NOINLINE static void *get_array(size_t count, size_t size) {
    void *block = malloc(rounded(count * size));
    if (!block)
        abort();
    return block;
}

// h and i: two callers of a function that grows a buffer.
NOINLINE static void make_room(struct parser *parser, size_t count) {
    parser->capacity = count * 2;
    parser->block = keep(realloc(parser->block, parser->capacity * 4));
}

NOINLINE static void read_arrays(struct parser *parser) {
    if (*parser->text == 'f')
        free(keep(get_array(read_count(parser), 8)));
    if (*parser->text == 'g')
        parser->block = get_array(read_count(parser) + 1, 12);
    if (*parser->text == 'h')
        make_room(parser, read_count(parser));
    if (*parser->text == 'i')
        make_room(parser, read_count(parser) + 7);
    keep(NULL);
}

// j and k: two slow loops in one function.
NOINLINE static void resolve_links(const struct parser *parser) {
    size_t count = read_count(parser);
    for (size_t i = 0; *parser->text == 'j' && i < count; i++)
        for (size_t j = 0; j < i; j++)
            keep((void *)(i ^ j));
    for (size_t i = 0; *parser->text == 'k' && i < count; i++)
        for (size_t j = i; j < count; j++)
            keep((void *)(i * j + 3));
}

NOINLINE static const struct node *find_node(const struct node *list, size_t key) {
    while (list && list->key != key)
        list = list->next;
    return list;
}

static const struct node *make_list(void) {
    static struct node nodes[20000];
    for (size_t i = 1; i < sizeof nodes / sizeof *nodes; i++)
        nodes[i - 1].next = &nodes[i];
    return nodes;
}

// l and m: two slow loops that spend all their time in one helper.
NOINLINE static void check_keys(const struct node *list, size_t count) {
    for (size_t i = 1; i < count; i++)
        keep((void *)find_node(list, i));
}

NOINLINE static void check_anchors(const struct node *list, size_t count) {
    for (size_t i = count; i > 1; i -= 2)
        keep((void *)find_node(list, i * 3));
}

NOINLINE static void read_value(struct parser *parser) {
    char defect = *parser->text;
    if (defect == 'a')
        free(read_string(parser));
    if (defect == 'b')
        make_table(parser, read_count(parser));
    if (defect == 'n')
        read_index(parser);
    if (defect == 'c')
        read_image(parser);
    if (defect == 'o')
        decode(parser);
    if (defect == 'd' || defect == 'e')
        read_header(parser);
    if (defect >= 'f' && defect <= 'i')
        read_arrays(parser);
    if (defect == 'j' || defect == 'k')
        resolve_links(parser);
    if (defect == 'l')
        check_keys(make_list(), read_count(parser));
    if (defect == 'm')
        check_anchors(make_list(), read_count(parser));
    keep(NULL);
}

NOINLINE static void read_wrapped(struct parser *parser) {
    if (*parser->text == 'a')
        parser->block = read_string(parser);
    else
        read_value(parser);
    keep(parser);
}

int main(int argc, char **argv) {
    char line[64] = "";
    struct parser parser = {line, NULL, 0};
    FILE *file = argc > 1 ? fopen(argv[1], "r") : stdin;
    if (!file || !fgets(line, sizeof line, file))
        return 1;
    if (line[1] == 'w')
        read_wrapped(&parser);
    else
        read_value(&parser);
    free(parser.block);
    return 0;
}
