// An environment for a child process.
#include "base/environment.h"

#include <string.h>

#include "core/text.h"

static char **find_entry(const string_list *environment, const char *name) {
    LIST_EACH (entry, environment) {
        const char *rest = text_after(*entry, name);
        if (rest && *rest == '=')
            return entry;
    }
    return NULL;
}

const char *environment_value(const string_list *environment, const char *name) {
    char **entry = find_entry(environment, name);
    return entry ? *entry + strlen(name) + 1 : NULL;
}

void environment_set(string_list *environment, const char *name, const char *value) {
    char *added = value ? memory_format("%s=%s", name, value) : NULL;
    for (char **entry; (entry = find_entry(environment, name));) {
        free(*entry);
        *entry = environment->items[--environment->count];
        environment->items[environment->count] = NULL;
    }
    if (added)
        LIST_ADD(environment, added);
}

void environment_add_options(string_list *environment, const char *name, const char *defaults) {
    const char *own = environment_value(environment, name);
    FREED char *value = memory_format("%s%s%s", defaults, own && *own ? ":" : "", own ? own : "");
    environment_set(environment, name, value);
}

string_list environment_copy(char *const *entries) {
    string_list copy = {0};
    for (; entries && *entries; entries++)
        LIST_ADD(&copy, memory_string(*entries));
    return copy;
}
