// The environment, read and written directly.
#include "environment.h"

#include <string.h>

#include "core/text.h"
#include "next.h"

const char *environment_get(const char *name) {
    return environment_find(environ, name);
}

const char *environment_find(char *const *entries, const char *name) {
    for (char *const *entry = entries; entry && *entry; entry++) {
        const char *rest = text_after(*entry, name);
        if (rest && *rest == '=')
            return rest + 1;
    }
    return NULL;
}

bool environment_put(const char *entry) {
    size_t prefix = (size_t)(strchr(entry, '=') - entry) + 1;
    size_t count = 0;
    for (; environ && environ[count]; count++)
        if (!strncmp(environ[count], entry, prefix)) {
            environ[count] = (char *)entry;
            return true;
        }
    char **grown = NEXT(mmap)(NULL, (count + 2) * sizeof *grown, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (grown == MAP_FAILED)
        return false;
    for (size_t i = 0; i < count; i++)
        grown[i] = environ[i];
    grown[count] = (char *)entry;
    environ = grown;
    return true;
}
