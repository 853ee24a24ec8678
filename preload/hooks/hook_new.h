// The entry points with which jemalloc, mimalloc and gcc's ASan bypass malloc.
#pragma once

#if __SIZEOF_SIZE_T__ == 8
#define MANGLED_SIZE_T "m"
#else
#define MANGLED_SIZE_T "j"
#endif
#define MANGLED_ALIGNED "St11align_val_t"
#define MANGLED_NOTHROW "RKSt9nothrow_t"

#define HOOK_NEW_OPERATORS(X)                                              \
    X(new_one, "_Znw" MANGLED_SIZE_T)                                      \
    X(new_array, "_Zna" MANGLED_SIZE_T)                                    \
    X(new_one_nothrow, "_Znw" MANGLED_SIZE_T MANGLED_NOTHROW)              \
    X(new_array_nothrow, "_Zna" MANGLED_SIZE_T MANGLED_NOTHROW)            \
    X(new_one_aligned, "_Znw" MANGLED_SIZE_T MANGLED_ALIGNED)              \
    X(new_array_aligned, "_Zna" MANGLED_SIZE_T MANGLED_ALIGNED)            \
    X(new_one_both, "_Znw" MANGLED_SIZE_T MANGLED_ALIGNED MANGLED_NOTHROW) \
    X(new_array_both, "_Zna" MANGLED_SIZE_T MANGLED_ALIGNED MANGLED_NOTHROW)

// Hooks those of them that the allocator behind us defines.
void hook_new_start(void);
