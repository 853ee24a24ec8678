// Writes a jump over a function's first instructions.
#include "sys/detour.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "sys/kernel.h"
#include "sys/next.h"

#define MOVED_BYTES 64 // for the instructions of one function, and the jump back
#define MOVED_MAX 64

static char *entry;
static char original[DETOUR_BYTES];
static void (*after_call)(void);

static bool protect(void *code, size_t length, int protection) {
    uintptr_t start = (uintptr_t)code & -getauxval(AT_PAGESZ);
    return KERNEL_CALL(SYS_mprotect, (long)start, (long)((uintptr_t)code + length - start),
                       PROT_READ | PROT_EXEC | protection) == 0;
}

static void overwrite(char *code, const void *bytes, size_t length) {
    memcpy(code, bytes, length);
    __builtin___clear_cache(code, code + length);
}

#if defined(__x86_64__)
struct __attribute__((packed)) jump {
    uint8_t jump_through_next_word[6];
    uint64_t address;
};
#define JUMP(from, to) \
    { {0xff, 0x25}, to }
#elif defined(__i386__)
struct __attribute__((packed)) jump {
    uint8_t jump_by;
    uint32_t distance;
};
#define JUMP(from, to) \
    { 0xe9, (to) - (from)-5 }
#elif defined(__aarch64__)
struct jump {
    uint32_t load_x16, branch_to_x16;
    uint64_t address;
};
#define JUMP(from, to) \
    { 0x58000050, 0xd61f0200, to }
#else
struct jump {
    uintptr_t address;
};
#define JUMP(from, to) \
    { to }
#define HAS_NO_JUMP
#endif

// It leaves the code writable.
static bool write_jump(char *code, const void *target) {
#ifdef HAS_NO_JUMP
    errno = ENOSYS;
    return false;
#endif
    struct jump jump = JUMP((uintptr_t)code, (uintptr_t)target);
    if (!protect(code, DETOUR_BYTES, PROT_WRITE))
        return false;
    overwrite(code, &jump, sizeof jump);
    return true;
}

// The code has stayed writable, because a sandbox may forbid mprotect by now.
static long take_detour(long argument) {
    int saved_errno = errno;
    overwrite(entry, original, DETOUR_BYTES);
    protect(entry, DETOUR_BYTES, 0);
    errno = saved_errno;
    long result = ((long (*)(long))(void *)entry)(argument);
    saved_errno = errno;
    after_call();
    errno = saved_errno;
    return result;
}

bool detour_once(void *function, void (*after)(void)) {
    entry = function;
    after_call = after;
    memcpy(original, entry, DETOUR_BYTES);
    return write_jump(entry, take_detour);
}

// The length of an instruction that sets up a frame, and so works at any address; otherwise 0.
static size_t movable_length(const uint8_t *code) {
#if defined(__x86_64__) || defined(__i386__)
    if (!memcmp(code, "\xf3\x0f\x1e", 3)) // endbr
        return 4;
    size_t prefix = sizeof(void *) == 8 && (code[0] == 0x41 || code[0] == 0x48);
    code += prefix;
    if (code[0] >= 0x50 && code[0] <= 0x57) // push
        return prefix + 1;
    if (code[0] == 0x89 && code[1] >= 0xc0) // mov between registers
        return prefix + 2;
    if (code[0] == 0x81 && code[1] == 0xec) // sub from the stack pointer
        return prefix + 6;
#else
    (void)code;
#endif
    return 0;
}

bool detour_always(void *function, const void *hook, void **moved) {
    static char *pool;
    static size_t count;
    size_t length = 0;
    for (size_t more = 1; more && length < sizeof(struct jump); length += more)
        more = movable_length((uint8_t *)function + length);
    if (length < sizeof(struct jump))
        return false;
    if (!pool)
        pool = NEXT(mmap)(NULL, MOVED_MAX * MOVED_BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1,
                          0);
    char *copy = pool + count * MOVED_BYTES;
    if (pool == MAP_FAILED || count++ >= MOVED_MAX ||
        !write_jump(copy + length, (char *)function + length))
        return false;
    overwrite(copy, function, length);
    *moved = copy;
    return protect(copy, MOVED_BYTES, 0) && write_jump(function, hook) &&
           protect(function, DETOUR_BYTES, 0);
}
