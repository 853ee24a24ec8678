// A cache of the sizes that realloc was asked for.
//
// There is no hook on free, so an entry may describe an earlier block at the same address. An entry
// is therefore believed only until its thread has requested, by calls other than realloc, more than
// the entry's size. Until then any newer block at that address is no larger than that size, so its
// growth is never overcharged.
#include "hooks/growth.h"

#include "budget/meter.h"

#define MIXER UINT64_C(0x9e3779b97f4a7c15)

// Small blocks share a few slots, so that a program with many of them touches only one page.
#define SMALL_BLOCK_MAX 1024
#define SMALL_SLOTS 128
#define LARGE_SLOTS 4096

// Threads write without a lock. `check` shows an entry to be whole, of this block and this thread.
struct entry {
    volatile uint64_t size;
    volatile uint64_t stamp;
    volatile uint64_t check;
};

LARGE static struct entry entries[SMALL_SLOTS + LARGE_SLOTS];
static THREAD_LOCAL uint64_t grown_bytes;

static struct entry *entry_of(const void *block, size_t usable_size) {
    size_t hash = (size_t)((uintptr_t)block * MIXER >> 40);
    return &entries[usable_size <= SMALL_BLOCK_MAX ? hash % SMALL_SLOTS
                                                   : SMALL_SLOTS + hash % LARGE_SLOTS];
}

static uint64_t check_of(const void *block, size_t usable_size, uint64_t size, uint64_t stamp) {
    uint64_t identity = ((uintptr_t)block * MIXER + (uintptr_t)&grown_bytes) * MIXER + usable_size;
    return (identity * MIXER + size) * MIXER + stamp;
}

// What this thread has requested by other calls than realloc.
static uint64_t stamp_now(void) {
    return meter_thread_bytes() - grown_bytes;
}

size_t growth_last_size(const void *block, size_t usable_size) {
    const struct entry *entry = entry_of(block, usable_size);
    uint64_t size = entry->size;
    uint64_t stamp = entry->stamp;
    bool is_known =
        entry->check == check_of(block, usable_size, size, stamp) && stamp_now() - stamp <= size;
    return is_known ? (size_t)size : usable_size;
}

void growth_note(const void *block, size_t usable_size, size_t size, size_t charged) {
    grown_bytes += charged;
    if (!block)
        return;
    struct entry *entry = entry_of(block, usable_size);
    uint64_t stamp = stamp_now();
    entry->size = size;
    entry->stamp = stamp;
    entry->check = check_of(block, usable_size, size, stamp);
}
