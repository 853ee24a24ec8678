// A C++ user of the API: a call that is left by an exception must not be stopped afterwards.
#include <thread>
#include <vector>

#include <fuzzbudget.h>

#include "target.h"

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
    leave();
    std::thread(request, GIB).join();
    leave();
    work_for_us(300000);
    auto fill = [](void *) { keep(std::vector<char>(12345).data()); };
    printf("%d\n", static_cast<int>(fuzzbudget_measure(fill, nullptr).bytes));
}
