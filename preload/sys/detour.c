// Writes a jump over a function's first instructions. Its next call puts them back.
#include "sys/detour.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "sys/kernel.h"

static char *entry;
static char original[DETOUR_BYTES];
static void (*after_call)(void);

static bool protect(int protection) {
    uintptr_t start = (uintptr_t)entry & -getauxval(AT_PAGESZ);
    return KERNEL_CALL(SYS_mprotect, (long)start, (long)((uintptr_t)entry + DETOUR_BYTES - start),
                       protection) == 0;
}

static void overwrite(const void *code, size_t length) {
    memcpy(entry, code, length);
    __builtin___clear_cache(entry, entry + length);
}

// The code has stayed writable, because a sandbox may forbid mprotect by now.
static long take_detour(long argument) {
    int saved_errno = errno;
    overwrite(original, DETOUR_BYTES);
    protect(PROT_READ | PROT_EXEC);
    errno = saved_errno;
    long result = ((long (*)(long))(void *)entry)(argument);
    saved_errno = errno;
    after_call();
    errno = saved_errno;
    return result;
}

bool detour_once(void *function, void (*after)(void)) {
    uintptr_t target = (uintptr_t)take_detour;
#if defined(__x86_64__)
    struct __attribute__((packed)) {
        uint8_t jump_through_next_word[6];
        uint64_t address;
    } jump = {{0xff, 0x25}, target};
#elif defined(__i386__)
    struct __attribute__((packed)) {
        uint8_t jump_by;
        uint32_t distance;
    } jump = {0xe9, target - (uintptr_t)function - 5};
#elif defined(__aarch64__)
    struct {
        uint32_t load_x16, branch_to_x16;
        uint64_t address;
    } jump = {0x58000050, 0xd61f0200, target};
#else
    uintptr_t jump = target;
    errno = ENOSYS;
    return false;
#endif
    entry = function;
    after_call = after;
    if (!protect(PROT_READ | PROT_WRITE | PROT_EXEC))
        return false;
    memcpy(original, entry, DETOUR_BYTES);
    overwrite(&jump, sizeof jump);
    return true;
}
