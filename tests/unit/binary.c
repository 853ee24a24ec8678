#include "binary/binary.h"

#include "binary/elf_file.h"
#include "binary/runtime.h"
#include "unit.h"

#define SELF "/proc/self/exe"

static bool is_runtime_at(uint64_t offset) {
    struct symbol symbol = {.module = SELF, .offset = offset};
    binary_find_functions(&(struct symbol *){&symbol}, 1);
    return runtime_has(&symbol);
}

static GElf_Shdr own_section(const char *name) {
    CLOSED struct elf_file self = elf_file_open(SELF);
    GElf_Shdr header;
    assert_non_null(elf_file_section(self.elf, name, &header));
    return header;
}

TEST(a_stub_of_the_linker_is_not_the_targets_own_code) {
    GElf_Shdr stubs = own_section(".plt");
    assert_true(is_runtime_at(stubs.sh_addr));
    assert_true(is_runtime_at(stubs.sh_addr + stubs.sh_size - 1));
    assert_false(is_runtime_at(stubs.sh_addr - 1));
}

RUN(T(a_stub_of_the_linker_is_not_the_targets_own_code))
