// An ordinary libFuzzer harness, which knows nothing of fuzzbudget. docs/libfuzzer.md walks through
// it.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define ROW_SIZE 16

// The input is a count of rows, and then the rows.
static char *read_table(const uint8_t *data, size_t size) {
    uint32_t count;
    if (size < sizeof count)
        return NULL;
    memcpy(&count, data, sizeof count);
    size_t wanted = (size_t)count * ROW_SIZE;
    size_t present = size - sizeof count;
#ifdef FIXED
    if (wanted > present)
        return NULL;
#endif
    char *rows = malloc(wanted + 1);
    if (rows)
        memcpy(rows, data + sizeof count, wanted < present ? wanted : present);
    return rows;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *volatile rows = read_table(data, size);
    free(rows);
    return 0;
}
