// Finds the files that are installed with this program.
#include "base/installed.h"

#include <string.h>

#include "base/fail.h"
#include "base/memory.h"

// The Makefile defines LIBRARY_FROM_BINARY.
char *installed_find(const char *name) {
    FREED char *self = realpath("/proc/self/exe", NULL);
    if (!self) {
        fail_errno("can't find %s, because /proc/self/exe can't be read", name);
        return NULL;
    }
    *strrchr(self, '/') = '\0';
    const char *const folders[] = {".", LIBRARY_FROM_BINARY};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        FREED char *candidate = memory_format("%s/%s/%s", self, folders[i], name);
        char *path = realpath(candidate, NULL);
        if (path)
            return path;
    }
    fail("can't find %s in %s or %s/" LIBRARY_FROM_BINARY, name, self, self);
    return NULL;
}
