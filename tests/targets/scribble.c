// scribble INPUT PATH...
//
// Reads the input and the file "settings", and then writes to each path. It aborts if it can't read
// them, or if it finds what an earlier run has written.
#include <stdio.h>
#include <stdlib.h>

static int first_byte(const char *path) {
    FILE *file = fopen(path, "r");
    return file ? getc(file) : 0;
}

int main(int argc, char **argv) {
    if (!first_byte(argv[1]) || first_byte("settings") != 's' || first_byte("../above") != 'a')
        abort();
    for (int i = 2; i < argc; i++)
        if (first_byte(argv[i]) == '\a')
            abort();
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "w");
        if (file) {
            fputs("\a scribbled", file);
            fclose(file);
        }
    }
}
