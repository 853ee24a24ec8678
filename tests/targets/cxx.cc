// cxx HOW SIZE: requests SIZE bytes by one of C++'s ways. Exits 3 if that was refused.
// Built as a plug-in too, for host.c.
#include <new>
#include <stdexcept>
#include <string>

#include "target.h"

extern "C" int run(const char *how, size_t size) try {
    const std::align_val_t alignment{256};
    for (size_t i = 0; is(how, "throw") && i < size; i++)
        try {
            throw std::runtime_error(std::to_string(i));
        } catch (const std::runtime_error &) {
            keep(nullptr);
        }
    void *block = is(how, "new")       ? operator new(size)
                  : is(how, "array")   ? operator new[](size)
                  : is(how, "nothrow") ? operator new(size, std::nothrow)
                  : is(how, "aligned") ? operator new[](size, alignment)
                                       :
                                       operator new(1);
    return keep(block) ? 0 : 3;
} catch (const std::bad_alloc &) {
    return 3;
}

int main(int argc, char **argv) {
    _Exit(argc == 3 ? run(argv[1], number(argv[2])) : 2);
}
