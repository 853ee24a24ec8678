#include "base/table.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "unit.h"

static const char *note_row(void *out, const struct table_cell *cells) {
    fprintf(out, "%s=%" PRIu64 "\n", cells[0].text, cells[1].number);
    return NULL;
}

// Lines with quotes go to libcsv and the others don't, and some lie across two reads of the file.
TEST(rows_read_the_same_with_any_quotes_blanks_and_line_ends) {
    static const struct table_column columns[] = {{"name", false}, {"size", true}};
    static const char *const ends[] = {"\n", "\r\n", "\r", "\n\n"};
    struct memory_stream written;
    struct memory_stream read;
    FILE *file = fdopen(memfd_create("table", 0), "w");
    fputs("size,other,name\n", file);
    memory_open(&written);
    for (int i = 0; i < 20000; i++) {
        char name[12];
        bool is_quoted = random_bits() % 3 == 0;
        random_text(name, sizeof name, is_quoted ? "ab,\n;" : "ab;");
        uint64_t size = random_number();
        fprintf(file, is_quoted ? "%" PRIu64 ",,\"%s\"%s" : " %" PRIu64 " ,x, %s%s", size, name,
                ends[random_bits() % COUNT_OF(ends)]);
        fprintf(written.file, "%s=%" PRIu64 "\n", name, size);
    }
    fflush(file);
    FREED char *path = memory_format("/proc/self/fd/%d", fileno(file));
    FREED char *problem =
        table_read(path, columns, COUNT_OF(columns), note_row, memory_open(&read));
    assert_string_equal(problem ? problem : "", "");
    FREED char *expected = memory_close(&written);
    FREED char *found = memory_close(&read);
    assert_true(!strcmp(found, expected));
    fclose(file);
}

RUN(T(rows_read_the_same_with_any_quotes_blanks_and_line_ends))
