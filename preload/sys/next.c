// Finds the functions behind our hooks.
#include "sys/next.h"

#include "sys/module.h"

#define NEXT_DEFINE(name) void *NEXT_##name;
NEXT_FUNCTIONS(NEXT_DEFINE)

COLD void *next_find(void **variable, const char *name) {
    return *variable = module_lookup_next(name);
}
