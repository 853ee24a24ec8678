#include "binary/go.h"

#include "base/memory.h"
#include "binary/names.h"
#include "unit.h"

#define TEXT 0x401000

// Two functions: "main.a" has 0x20 bytes, and "main.b" 0x30.
static const struct {
    uint32_t magic;
    uint8_t sizes[4];
    uint64_t header[8];
    char names[16];
    uint32_t entries[6];
    uint32_t descriptions[4];
} table = {0xfffffff1,
           {0, 0, 1, 8},
           {2, 0, 0, 72, 0, 0, 0, 88},
           "main.a\0main.b",
           {0, 24, 0x20, 32, 0x50, 0},
           {0, 0, 0x20, 7}};

static struct go_function find(uint64_t address) {
    return go_find_function((const uint8_t *)&table, sizeof table, TEXT, address);
}

TEST(an_address_gives_the_function_around_it) {
    assert_null(find(TEXT - 1).name);
    assert_string_equal(find(TEXT + 0x1f).name, "main.a");
    assert_string_equal(find(TEXT + 0x20).name, "main.b");
    assert_int_equal(find(TEXT + 0x4f).start, TEXT + 0x20);
    assert_int_equal(find(TEXT + 0x4f).size, 0x30);
    assert_null(find(TEXT + 0x50).name);
}

TEST(a_name_from_a_damaged_table_lies_inside_it) {
    unsigned found = 0;
    for (int round = 0; round < 20000; round++) {
        size_t size = round % 4 ? sizeof table : random_bits() % sizeof table;
        FREED uint8_t *copy = memory_copy(&table, size);
        for (int i = 0; size && i < 3; i++)
            copy[random_bits() % size] = (uint8_t)random_number();
        const char *name = go_find_function(copy, size, TEXT, TEXT + random_bits() % 0x60).name;
        found += name != NULL;
        assert_true(!name || (name >= (char *)copy && name + strlen(name) < (char *)copy + size));
    }
    assert_true(found > 1000);
}

TEST(names_lose_their_paths_and_brackets) {
    static const char *const pairs[][2] = {
        {"image/png.(*decoder).decode", "png::decoder::decode"},
        {"main.main.func1", "main::main::func1"},
        {"example.org/set.Sort[go.shape.[]example.org/a.T]", "set::Sort"},
        {"main.(*List[...]).Add", "main::List::Add"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        FREED char *name = names_of_go(pairs[i][0]);
        assert_string_equal(name, pairs[i][1]);
    }
}

RUN(T(an_address_gives_the_function_around_it), T(a_name_from_a_damaged_table_lies_inside_it),
    T(names_lose_their_paths_and_brackets))
