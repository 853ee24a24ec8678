// Finds the functions behind our hooks.
#include "next.h"

#include <dlfcn.h>
#include <errno.h>

#include "module.h"

struct next_functions next_functions;

// Volatile, because the compiler believes that dlsym can't call back into this library.
static THREAD_LOCAL volatile bool looking_up;

bool next_is_looking_up(void) {
    return looking_up;
}

static void *look_up(void *handle, const char *name) {
    int saved_errno = errno;
    bool outer = looking_up;
    looking_up = true;
    void *address = dlsym(handle, name);
    // The first call formats the message, and the second frees it.
    while (!address && dlerror())
        continue;
    looking_up = outer;
    errno = saved_errno;
    return address;
}

// A dlsym that fails is slow, and allocates its message from the target's heap.
void *next_lookup(void *handle, const char *name) {
    return module_any_defines(name) ? look_up(handle, name) : NULL;
}

// Before glibc 2.34 pthread_sigmask is in libpthread, which this library links for that reason.
void next_resolve(void) {
    // From inside dlsym, old glibc's allocations may come here again.
    if (looking_up)
        return;
#define NEXT_RESOLVE(name) next_functions.name = look_up(RTLD_NEXT, #name);
    NEXT_FUNCTIONS(NEXT_RESOLVE)
}
