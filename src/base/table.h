// Reads a CSV file by its columns' names, as we wrote it or as a spreadsheet saved it again.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TABLE_COLUMNS_MAX 12
#define TABLE_CELL_MAX 65536 // bytes

struct table_column {
    const char *name;
    bool is_number;
};

struct table_cell {
    const char *text;
    uint64_t number;
};

// Is given the cells of one row, in the order of the columns that were asked for.
// Returns NULL, or what is wrong with the row.
typedef const char *table_row_handler(void *context, const struct table_cell *cells);

// The columns may stand in any order, among others, and be separated by commas, semicolons or tabs.
// Returns NULL; or the first thing that is wrong and its line, as a new string.
char *table_read(const char *path, const struct table_column *columns, size_t count,
                 table_row_handler *handle, void *context);
