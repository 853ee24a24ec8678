// What the library sees of an AFL++ runtime whose __afl_prev_loc has 4 bytes, in a shell replay.
// It exits 4 if anything wrote past that variable. Its arguments are its set-up and its iteration.
#include <signal.h>
#include <stdint.h>

#include "target.h"

static unsigned char map[64];
unsigned char *__afl_area_ptr = map;
uint32_t __afl_already_initialized_forkserver;
__thread struct {
    uint32_t location;
    unsigned char after[60];
} locations;
__asm__(".globl __afl_prev_loc\n.type __afl_prev_loc, %tls_object\n"
        ".set __afl_prev_loc, locations\n.size __afl_prev_loc, 4");

int __afl_persistent_loop(void);
NOINLINE int __afl_persistent_loop(void) {
    static int calls;
    for (size_t i = 0; i < sizeof locations.after; i++)
        if (locations.after[i])
            exit(4);
    if (calls++)
        raise(SIGSTOP);
    memset(__afl_area_ptr, 0, sizeof map);
    return keep("##SIG_AFL_PERSISTENT##") != NULL;
}

int main(int argc, char **argv) {
    misbehave(argv[argc - 2]);
    while (__afl_persistent_loop())
        misbehave(argv[argc - 1]);
    return 0;
}
