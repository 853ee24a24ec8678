// A custom mutator for AFL++ that ignores its input, and generates a gesture from the grammar.
#include <stdio.h>
#include <stdlib.h>

struct generator {
    unsigned seed;
    char text[256];
};

void *afl_custom_init(void *afl, unsigned seed) {
    (void)afl;
    static struct generator generator;
    generator.seed = seed;
    return &generator;
}

size_t afl_custom_fuzz(struct generator *generator, const char *input, size_t size, char **output) {
    (void)input, (void)size;
    char *at = *output = generator->text;
    for (int i = 0, moves = rand_r(&generator->seed) % 5; i <= moves; i++)
        at += sprintf(at, "%s(%d,%d) ", i ? "MOVE" : "DOWN", rand_r(&generator->seed) % 20000,
                      rand_r(&generator->seed) % 20000);
    return (size_t)(at + sprintf(at, "UP") - generator->text);
}

void afl_custom_deinit(void *generator) {
    (void)generator;
}
