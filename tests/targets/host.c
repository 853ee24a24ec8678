// host PLUGIN HOW SIZE: a C program that loads cxx.cc's plug-in and calls it.
#include <dlfcn.h>

#include "target.h"

int main(int argc, char **argv) {
    void *plugin = argc == 4 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (!plugin)
        return 2;
    int (*run)(const char *, size_t) = dlsym(plugin, "run");
    return run(argv[2], number(argv[3]));
}
