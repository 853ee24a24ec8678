// Many small requests use up 90% of a 10 MiB budget, and an innocent one then breaks it.
#include "target.h"

namespace image {

NOINLINE void read_rows(int count) {
    for (int i = 0; i < count; i++)
        delete[] static_cast<char *>(keep(new char[1024]));
}

__attribute__((always_inline)) inline void make_palette(size_t size) {
    keep(malloc(size)); // the line that trips
    keep(nullptr);
}

} // namespace image

int main() {
    image::read_rows(9 * 1024);
    image::make_palette(2 * MIB);
    _Exit(0);
}
