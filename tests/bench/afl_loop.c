// The worst case for the library: a persistent iteration that does nothing but 20 small mallocs.
#include <unistd.h>

#include "../targets/target.h"

#ifdef __AFL_LOOP
__AFL_FUZZ_INIT()

int main(void) {
    while (__AFL_LOOP(10000)) {
        size_t size = (size_t)__AFL_FUZZ_TESTCASE_LEN;
        for (size_t i = 0; i < 20; i++)
            request(16 + (size + i) % 200);
    }
    return 0;
}
#endif
