// The environment, read and written directly.
#include "sys/environment.h"

#include <string.h>

#include "core/text.h"
#include "sys/next.h"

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

size_t environment_count(char *const *entries) {
    size_t count = 0;
    while (entries && entries[count])
        count++;
    return count;
}

char **environment_copy_without(char **copy, char *const *entries, const char *name) {
    char **end = copy;
    for (char *const *entry = entries; entry && *entry; entry++)
        if (!environment_find((char *[]){*entry, NULL}, name))
            *end++ = *entry;
    *end = NULL;
    return copy;
}

static char **make_room(size_t count) {
    char **room = NEXT(mmap)(NULL, (count + 1) * sizeof *room, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return room == MAP_FAILED ? NULL : room;
}

bool environment_put(const char *entry) {
    size_t prefix = (size_t)(strchr(entry, '=') - entry) + 1;
    size_t count = 0;
    for (; environ && environ[count]; count++)
        if (!strncmp(environ[count], entry, prefix)) {
            environ[count] = (char *)entry;
            return true;
        }
    char **grown = make_room(count + 1);
    if (!grown)
        return false;
    for (size_t i = 0; i < count; i++)
        grown[i] = environ[i];
    grown[count] = (char *)entry;
    environ = grown;
    return true;
}

// In a copy: Go, for one, expects the kernel's own list to end where it did.
void environment_remove(const char *name) {
    char **copy = make_room(environment_count(environ));
    if (copy)
        environ = environment_copy_without(copy, environ, name);
}
