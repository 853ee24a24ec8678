// Memory taken straight from the kernel: mmap, mremap, mprotect, sbrk and brk.
#include <errno.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "budget/meter.h"
#include "core/budget.h"
#include "core/ranges.h"
#include "hooks/allocator.h"
#include "process/output.h"
#include "process/supervisor.h"
#include "sys/kernel.h"
#include "sys/next.h"

#define CALLER ((uintptr_t)__builtin_return_address(0))
#define MREMAP_KEEPS_OLD 4 // MREMAP_DONTUNMAP, which older headers lack

// Anonymous mappings that have never been writable: charged when they become so.
LARGE static struct ranges reservations;
// Mappings of files: never charged, however they grow.
LARGE static struct ranges file_maps;

static void forget(const void *address, size_t length) {
    ranges_remove(&reservations, (uintptr_t)address, length);
    ranges_remove(&file_maps, (uintptr_t)address, length);
}

static void remember(struct ranges *set, const void *address, size_t length) {
    ranges_add(set, (uintptr_t)address, length);
    if (set == &file_maps)
        supervisor_note_mapping(length);
    if (set->overflowed)
        output_warn(OUTPUT_TOO_MANY_MAPS,
                    "more than %u reservations or file mappings are open at once, so some growth "
                    "by mprotect and mremap is not counted",
                    RANGES_MAX);
}

static bool is_anonymous(int protection, int flags, int fd) {
    if (flags & MAP_ANONYMOUS)
        return true;
    // The usual way to map an input costs no fstat.
    if ((flags & MAP_SHARED) || protection == PROT_READ)
        return false;
    int saved_errno = errno;
    struct stat64 status;
    bool is_dev_zero =
        kernel_fstat(fd, &status) && S_ISCHR(status.st_mode) && status.st_rdev == makedev(1, 5);
    errno = saved_errno;
    return is_dev_zero;
}

static void *map(uintptr_t caller, void *address, size_t length, int protection, int flags, int fd,
                 off64_t offset) {
    if (allocator_owns_code(caller))
        return NEXT(mmap64)(address, length, protection, flags, fd, offset);
    bool anonymous = is_anonymous(protection, flags, fd);
    bool charged = anonymous && (protection & PROT_WRITE);
    if (charged && !meter_charge("mmap", length))
        return MAP_FAILED;
    address = NEXT(mmap64)(address, length, protection, flags, fd, offset);
    if (address == MAP_FAILED)
        return address;
    forget(address, length);
    if (!charged)
        remember(anonymous ? &reservations : &file_maps, address, length);
    return address;
}

EXPORT void *mmap(void *address, size_t length, int protection, int flags, int fd, off_t offset) {
    return map(CALLER, address, length, protection, flags, fd, offset);
}

EXPORT void *mmap64(void *address, size_t length, int protection, int flags, int fd,
                    off64_t offset) {
    return map(CALLER, address, length, protection, flags, fd, offset);
}

// The range is forgotten before it is unmapped, because afterwards another thread may already have
// mapped the same addresses.
EXPORT int munmap(void *address, size_t length) {
    if ((uintptr_t)address % 4096 == 0)
        forget(address, length);
    return NEXT(munmap)(address, length);
}

EXPORT void *mremap(void *old, size_t old_length, size_t length, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    void *wanted = flags & (MREMAP_FIXED | MREMAP_KEEPS_OLD) ? va_arg(arguments, void *) : NULL;
    va_end(arguments);

    struct ranges *set = ranges_overlap(&reservations, (uintptr_t)old, 1) ? &reservations
                         : ranges_overlap(&file_maps, (uintptr_t)old, 1)  ? &file_maps
                                                                          : NULL;
    // An old length of 0 asks for a second view of shared pages, which is no growth.
    bool charged = !set && !file_maps.overflowed && !reservations.overflowed && old_length &&
                   length > old_length && !allocator_owns_code(CALLER);
    if (charged && !meter_charge("mremap", length - old_length))
        return MAP_FAILED;
    void *moved = NEXT(mremap)(old, old_length, length, flags, wanted);
    if (moved == MAP_FAILED)
        return moved;
    if (set && !(flags & MREMAP_KEEPS_OLD))
        ranges_remove(set, (uintptr_t)old, old_length);
    forget(moved, length);
    if (set)
        remember(set, moved, length);
    return moved;
}

EXPORT int mprotect(void *address, size_t length, int protection) {
    size_t fresh = protection & PROT_WRITE
                       ? (size_t)ranges_overlap(&reservations, (uintptr_t)address, length)
                       : 0;
    if (fresh && !meter_charge("mprotect", fresh))
        return -1;
    int result = NEXT(mprotect)(address, length, protection);
    if (fresh && result == 0)
        ranges_remove(&reservations, (uintptr_t)address, length);
    return result;
}

EXPORT void *sbrk(intptr_t increment) {
    if (increment > 0 && !allocator_owns_code(CALLER) && !meter_charge("sbrk", (size_t)increment))
        return MAP_FAILED;
    return NEXT(sbrk)(increment);
}

EXPORT int brk(void *end) {
    size_t growth = (size_t)budget_subtract((uintptr_t)end, (uintptr_t)NEXT(sbrk)(0));
    if (!allocator_owns_code(CALLER) && !meter_charge("brk", growth))
        return -1;
    return NEXT(brk)(end);
}
