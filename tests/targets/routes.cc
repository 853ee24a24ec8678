// routes FILE: the file's first letter chooses a defect, and its second one of two routes there.
#include <cstdio>
#include <memory>
#include <stdexcept>

#define APART __attribute__((noinline))

static volatile long sink;
static volatile long endless = 1L << 40;

APART static void refuse(long number) {
    if (number >= 0)
        throw std::runtime_error("refused");
}

APART static void keep_catching() {
    for (long i = 0; i < endless; i++)
        try {
            refuse(sink);
        } catch (const std::exception &) {
            sink = i;
        }
}

APART static long scramble(long number) {
    return number / (endless | 3) % (endless | 5);
}

APART static void keep_scrambling() {
    for (long i = 0; i < endless; i++)
        sink = scramble(i);
}

APART static void branch(long depth) {
    if (depth <= 0)
        return;
    branch(depth - 1);
    sink = depth;
    branch(depth - 2);
    sink = depth;
}

// The compiler inlines the destructor into unique_ptr's, which is then the function that recurses.
struct link {
    std::unique_ptr<link> next;
};

APART static std::unique_ptr<link> make_chain() {
    std::unique_ptr<link> first;
    for (int i = 0; i < 100000; i++)
        first = std::make_unique<link>(link{std::move(first)});
    return first;
}

template <int route> APART static void take(int defect) {
    if (defect == 'c')
        keep_catching();
    else if (defect == 's')
        keep_scrambling();
    else if (defect == 'b')
        branch(endless >> 34);
    else
        make_chain();
    sink = route;
}

int main(int argc, char **argv) {
    FILE *file = fopen(argv[argc - 1], "r");
    int defect = fgetc(file);
    if (fgetc(file) == '1')
        take<1>(defect);
    else
        take<2>(defect);
    fclose(file);
}
