// Reads a CSV file by its columns' names, with libcsv.
#include "base/table.h"

#include <csv.h>
#include <errno.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "core/text.h"

#define NOT_FOUND SIZE_MAX

struct reader {
    const struct table_column *columns;
    size_t count;
    table_row_handler *handle;
    void *context;
    bool has_decimal_comma;

    size_t places[TABLE_COLUMNS_MAX]; // of each column in a row
    size_t *columns_at;               // the other way round
    size_t width;                     // of the header; 0 until it is found
    size_t line;
    bool follows_return; // the last row ended in a CR
    bool is_in_row;      // libcsv has been given a part of the next
    size_t place;
    size_t filled; // the cells of this row up to its last that isn't empty
    struct table_cell cells[TABLE_COLUMNS_MAX];
    char copies[TABLE_COLUMNS_MAX][TABLE_CELL_MAX];
    char *problem;
};

static void name_column(struct reader *reader, const char *text) {
    for (size_t i = 0; i < reader->count; i++)
        if (!strcasecmp(text, reader->columns[i].name)) {
            if (reader->places[i] != NOT_FOUND && !reader->problem)
                reader->problem = memory_format("line %zu has two columns named %s", reader->line,
                                                reader->columns[i].name);
            reader->places[i] = reader->place;
        }
}

// The text is copied if it won't last until the row's end.
static inline void take_cell(struct reader *reader, char *text, size_t length, bool is_passing) {
    while (length && text[length - 1] == ' ') // libcsv keeps the blanks inside quotes
        text[--length] = '\0';
    for (; *text == ' '; text++)
        length--;
    if (!reader->width)
        name_column(reader, text);
    size_t i = reader->place < reader->width ? reader->columns_at[reader->place] : NOT_FOUND;
    if (i != NOT_FOUND)
        reader->cells[i].text = is_passing ? memcpy(reader->copies[i], text, length + 1) : text;
    reader->place++;
    reader->filled = length ? reader->place : reader->filled;
}

static void read_cell(void *text, size_t length, void *reader) {
    take_cell(reader, text, length, true);
}

static void forget_places(struct reader *reader) {
    for (size_t i = 0; i < reader->count; i++)
        reader->places[i] = NOT_FOUND;
}

// Rows above the header, such as a title, are passed over.
static void read_header(struct reader *reader) {
    reader->width = reader->filled;
    for (size_t i = 0; i < reader->count; i++)
        reader->width = reader->places[i] == NOT_FOUND ? 0 : reader->width;
    if (!reader->width) {
        forget_places(reader);
        return;
    }
    reader->columns_at =
        memset(memory_zeroed(reader->width, sizeof(size_t)), 0xff, reader->width * sizeof(size_t));
    for (size_t i = 0; i < reader->count; i++)
        reader->columns_at[reader->places[i]] = i;
}

static char *read_values(struct reader *reader) {
    struct table_cell *cells = reader->cells;
    if (reader->filled > reader->width)
        return memory_format("line %zu has %zu values for %zu columns; a number with a thousands "
                             "separator needs quotes",
                             reader->line, reader->filled, reader->width);
    for (size_t i = 0; i < reader->count; i++) {
        const struct table_column *column = &reader->columns[i];
        if (reader->places[i] >= reader->place)
            return memory_format("line %zu ends before its %s", reader->line, column->name);
        const char *fault =
            column->is_number
                ? number_parse(cells[i].text, reader->has_decimal_comma, &cells[i].number)
                : NULL;
        if (fault)
            return memory_format("in line %zu, the %s '%.40s' %s", reader->line, column->name,
                                 cells[i].text, fault);
    }
    const char *fault = reader->handle(reader->context, cells);
    return fault ? memory_format("line %zu %s", reader->line, fault) : NULL;
}

static void end_row(int terminator, void *context) {
    struct reader *reader = context;
    if (!reader->width)
        read_header(reader);
    else if (reader->filled && !reader->problem)
        reader->problem = read_values(reader);
    reader->is_in_row = false;
    reader->line += !(terminator == '\n' && reader->follows_return && !reader->place);
    reader->follows_return = terminator == '\r';
    reader->place = reader->filled = 0;
}

// The one that stands in the header's line.
static unsigned char find_delimiter(const char *start, const char *name) {
    const char *at = strcasestr(start, name);
    while (at && at > start && !strchr("\r\n", at[-1]))
        at--;
    at = at ? strpbrk(at, ",;\t\r\n") : NULL;
    return at && strchr(";\t", *at) ? (unsigned char)*at : ',';
}

static int is_blank(unsigned char character) {
    return character == ' ';
}

static void *grow_cell(void *cell, size_t size) {
    return size <= TABLE_CELL_MAX ? realloc(cell, size) : NULL;
}

// Most lines have no quote, and no line end but the last. Such a line is split here, which is
// several times quicker than libcsv and gives the same cells. Returns false for any other.
static bool split_plain_line(struct reader *reader, char *line, size_t length, char delimiter) {
    if (!reader->width || reader->is_in_row || length > TABLE_CELL_MAX || line[length - 1] != '\n')
        return false;
    size_t end = length - 1 - (length > 1 && line[length - 2] == '\r');
    if (memchr(line, '"', end) || memchr(line, '\r', end))
        return false;
    for (char *cell = line, *stop; cell <= line + end; cell = stop + 1) {
        stop = memchr(cell, delimiter, (size_t)(line + end - cell));
        stop = stop ? stop : line + end;
        *stop = '\0';
        take_cell(reader, cell, (size_t)(stop - cell), false);
    }
    reader->follows_return = false;
    end_row('\n', reader);
    return true;
}

// A row may end at a CR inside the text, so only its last byte shows whether one is still open.
static void give_to_libcsv(struct csv_parser *parser, const char *text, size_t length,
                           struct reader *reader) {
    size_t done = csv_parse(parser, text, length - 1, read_cell, end_row, reader);
    reader->is_in_row = true;
    done += csv_parse(parser, text + length - 1, 1, read_cell, end_row, reader);
    if (done != length && !reader->problem)
        reader->problem = memory_format(
            "line %zu has a value of more than %d bytes, or a quote that isn't closed",
            reader->line, TABLE_CELL_MAX);
}

static void parse(FILE *file, struct reader *reader) {
    struct csv_parser parser;
    csv_init(&parser, CSV_APPEND_NULL | CSV_REPALL_NL);
    csv_set_space_func(&parser, is_blank);
    csv_set_realloc_func(&parser, grow_cell);
    char chunk[65536];
    size_t length = fread(chunk, 1, sizeof chunk - 1, file);
    chunk[length] = '\0';
    csv_set_delim(&parser, find_delimiter(chunk, reader->columns[reader->count - 1].name));
    reader->has_decimal_comma = csv_get_delim(&parser) == ';';
    for (size_t at = (size_t)(text_first_line(chunk) - chunk); length && !reader->problem;) {
        char *end = memchr(chunk + at, '\n', length - at);
        size_t size = end ? (size_t)(end + 1 - chunk) - at : length - at;
        if (size && !split_plain_line(reader, chunk + at, size, (char)csv_get_delim(&parser)))
            give_to_libcsv(&parser, chunk + at, size, reader);
        if ((at += size) == length) {
            length = fread(chunk, 1, sizeof chunk, file);
            at = 0;
        }
    }
    csv_fini(&parser, read_cell, end_row, reader);
    csv_free(&parser);
}

char *table_read(const char *path, const struct table_column *columns, size_t count,
                 table_row_handler *handle, void *context) {
    FILE *file = fopen(path, "re");
    if (!file)
        return memory_string(strerror(errno));
    FREED struct reader *reader = memory_zeroed(1, sizeof *reader);
    reader->columns = columns;
    reader->count = count;
    reader->handle = handle;
    reader->context = context;
    reader->line = 1;
    forget_places(reader);
    parse(file, reader);
    fclose(file);
    free(reader->columns_at);
    if (reader->width || reader->problem)
        return reader->problem;
    struct memory_stream stream;
    fputs("no line of it names these columns, in UTF-8:", memory_open(&stream));
    for (size_t i = 0; i < count; i++)
        fprintf(stream.file, " %s", columns[i].name);
    return memory_close(&stream);
}
