// allocate HOW SIZE [ANYTHING...]: requests SIZE bytes in one way, and nothing else.
// Exits 3 if the request failed with ENOMEM.
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "target.h"

#define READ_WRITE (PROT_READ | PROT_WRITE)
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

static void *checked(void *mapping) {
    return mapping == MAP_FAILED ? NULL : mapping;
}

static void *in_steps(size_t size, size_t step) {
    for (; size > step; size -= step)
        request(step);
    return malloc(size);
}

static void *grow(size_t size, size_t step) {
    void *block = NULL;
    for (size_t length = step; length <= size; length += step)
        block = keep(realloc(block, length));
    return block;
}

// Each block is grown by one byte, into a size that the allocator rounds far up.
static void *grow_many_once(size_t size) {
    for (; size > 4097; size -= 4097)
        free(keep(realloc(keep(malloc(4096)), 4097)));
    return malloc(size);
}

static void *grow_in_turn(size_t size) {
    static void *blocks[16];
    for (size_t length = 4096; length <= size / 16; length += 4096)
        for (size_t i = 0; i < 16; i++)
            blocks[i] = keep(realloc(blocks[i], length));
    return blocks[0];
}

static void *from_heap(const char *how, size_t size) {
    void *block = NULL;
    if (is(how, "posix_memalign"))
        errno = posix_memalign(&block, 64, size);
    return is(how, "malloc")            ? malloc(size)
           : is(how, "calloc")          ? calloc(1, size)
           : is(how, "calloc-overflow") ? calloc(size, size)
           : is(how, "realloc")         ? realloc(keep(NULL), size)
           : is(how, "reallocarray")    ? reallocarray(keep(NULL), size, 1)
           : is(how, "aligned_alloc")   ? aligned_alloc(1, size)
           : is(how, "memalign")        ? memalign(64, size)
           : is(how, "valloc")          ? valloc(size)
           : is(how, "pvalloc")         ? pvalloc(size)
           : is(how, "small")           ? in_steps(size, 37)
           : is(how, "grow-many-once")  ? grow_many_once(size)
           : is(how, "grow-in-turn")    ? grow_in_turn(size)
           : is(how, "grow-by-bytes")   ? grow(size, 7)
           : is(how, "grow-by-pages")   ? grow(size, 4096)
                                        : block;
}

static void *copy_string(size_t size) {
    static char string[2 * MIB];
    memset(string, 'x', size - 1);
    return strdup(string);
}

static void *commit(char *reservation, size_t size) {
    for (int round = 0; round < 3; round++)
        if (mprotect(reservation, size, READ_WRITE) || mprotect(reservation, size, PROT_READ))
            return NULL;
    return reservation;
}

static void *reserve(size_t size) {
    return mmap(NULL, size, PROT_NONE, ANONYMOUS, -1, 0);
}

static void *from_kernel(const char *how, size_t size, const char *self) {
    if (is(how, "mmap") || is(how, "mmap-shared"))
        return mmap(NULL, size, READ_WRITE,
                    is(how, "mmap") ? ANONYMOUS : MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (is(how, "mmap64"))
        return mmap64(NULL, size, READ_WRITE, ANONYMOUS, -1, 0);
    if (is(how, "dev-zero"))
        return mmap(NULL, size, READ_WRITE, MAP_PRIVATE, open("/dev/zero", O_RDWR), 0);
    if (is(how, "mremap"))
        return mremap(mmap(NULL, 4096, READ_WRITE, ANONYMOUS, -1, 0), 4096, size, MREMAP_MAYMOVE);
    if (is(how, "mprotect"))
        return commit((char *)reserve(2 * size + 8192) + 4096, size);
    if (is(how, "mprotect-moved"))
        return commit(mremap(reserve(4096), 4096, size, MREMAP_MAYMOVE), size);
    if (is(how, "sbrk"))
        return sbrk((intptr_t)size);
    if (is(how, "brk"))
        return brk((char *)sbrk(0) + size) ? NULL : sbrk(0);
    if (is(how, "reserve"))
        return reserve(size);
    int fd = open(self, O_RDONLY);
    if (is(how, "file"))
        return commit(
            mremap(mmap(NULL, 4096, READ_WRITE, MAP_PRIVATE, fd, 0), 4096, size, MREMAP_MAYMOVE),
            size);
    if (is(how, "file-over-reservation"))
        return commit(mmap(reserve(size), size, PROT_READ, MAP_PRIVATE | MAP_FIXED, fd, 0), size);
    return NULL;
}

int main(int argc, char **argv) {
    if (argc < 3)
        return 2;
    size_t size = number(argv[2]);
    errno = 0;
    void *block = keep(is(argv[1], "strdup") ? copy_string(size) : from_heap(argv[1], size));
    if (!block && !errno)
        block = checked(from_kernel(argv[1], size, argv[0]));
    _Exit(block ? 0 : errno == ENOMEM ? 3 : 2);
}
