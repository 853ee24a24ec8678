// A C++ user of the API: a call that is left by an exception must not be stopped afterwards.
#include <thread>
#include <vector>

#include <fuzzbudget.h>

#include "target.h"

// At some depth the library's own frames land where the abandoned call's was.
NOINLINE static void request_below(size_t depth) {
    keep(alloca(depth));
    request(MIB);
}

int main() {
    const fuzzbudget_budget budget = {"thrower", 10000, 0, 50000000, 0};
    auto leave = [&] {
        try {
            fuzzbudget_require(
                &budget, 0, [](void *) { throw 1; }, nullptr);
        } catch (int) {
        }
    };
    for (int i = 0; i < 200; i++)
        leave();
    request(GIB);
    for (size_t depth = 16; depth < 600; depth += 16) {
        leave();
        request_below(depth);
    }
    leave();
    std::thread(request, GIB).join();
    leave();
    work_for_us(300000);
    auto fill = [](void *) { keep(std::vector<char>(12345).data()); };
    printf("%d\n", static_cast<int>(fuzzbudget_measure(fill, nullptr).bytes));
}
