// Each request's call site.
#include "hunt/sites.h"

#include <string.h>

#include "budget/meter.h"
#include "core/budget.h"
#include "core/segment.h"
#include "process/supervisor.h"
#include "report/evidence.h"
#include "report/trip.h"
#include "sys/environment.h"
#include "sys/exclusive.h"

#define THREAD_STACK_MAX (64 * BUDGET_MIB)
#define KNOWN_MAX 8192
#define KEY_FRAMES 8 // a sanitizer's allocator takes four

extern void *__libc_stack_end;

static struct profile *profile;
static unsigned char *coverage_map;
static THREAD_LOCAL uint16_t previous_site;

// The variable may have outlived its segment, whose id may be another's by now.
static struct profile *attach_profile(void) {
    size_t size;
    struct profile *found = segment_attach(segment_read_id(environment_get(PROFILE_VARIABLE), 16),
                                           sizeof *found, &size);
    if (!found || size == sizeof *found)
        return found;
    segment_detach(found);
    return NULL;
}

// Unwinding costs microseconds, so a request is first known by two cheap facts. One is its caller's
// offset within a page, which address randomization leaves alone. The other is the stack's depth,
// which tells the callers of an xmalloc apart. We reach the caller by frame pointers, which all our
// own functions keep. Depth is measured from the thread's variables, which lie just above its
// stack, or in the main thread from the stack's end.
static uint32_t quick_key(void) {
    const uintptr_t *frame = __builtin_frame_address(0);
    while (module_is_ours(frame[1]))
        frame = (const uintptr_t *)frame[0];
    uintptr_t depth = (uintptr_t)&meter_lease - (uintptr_t)frame;
    if (depth > THREAD_STACK_MAX)
        depth = (uintptr_t)__libc_stack_end - (uintptr_t)frame;
    return profile_key((uint64_t)depth << 12 | frame[1] % 4096);
}

static bool hash_top_frames(const void *result) {
    LARGE static struct stack stack;
    uint32_t *key = (uint32_t *)result;
    stack_capture(&stack, false, 4 * KEY_FRAMES);
    for (unsigned i = 0; i < stack.depth && i < KEY_FRAMES; i++)
        *key = profile_key((uint64_t)*key << 12 | stack.frames[i] % 4096);
    return true;
}

// The depth varies with recursion, alloca and aligned frames. A profile's key is therefore of the
// top frames, which are unwound once for each quick key.
static uint32_t steady_key(uint32_t quick) {
    LARGE static _Atomic uint64_t known[KNOWN_MAX];
    _Atomic uint64_t *slot = &known[quick / 2 % KNOWN_MAX];
    uint64_t entry = *slot;
    if (entry >> 32 == quick)
        return (uint32_t)entry;
    uint32_t key = 1;
    if (exclusive_run(hash_top_frames, &key))
        *slot = (uint64_t)quick << 32 | key;
    return key;
}

static bool store_watched_stack(const void *unused) {
    LARGE static struct stack stack;
    (void)unused;
    stack_capture(&stack, false, STACK_WALK_QUICK);
    evidence_store_stack(&supervisor_record->watched_stack, &stack);
    return true;
}

// The profile is cleared at each new epoch, because AFL++ may run an input several times before the
// mutator reads it.
static void add_to_profile(uint64_t epoch, uint32_t key, uint64_t size) {
    if (profile->epoch != epoch && atomic_exchange(&profile->epoch, epoch) != epoch)
        memset(profile->sites, 0, sizeof profile->sites);
    profile_add(profile, key, size);
    static uint64_t largest;
    if (supervisor_record && key == supervisor_record->watched_key && size > largest) {
        largest = size;
        exclusive_run(store_watched_stack, NULL);
        evidence_sample_script(RECORD_SCRIPT_WATCHED, size, 0);
    }
}

// While sites are wanted this allows a lease of 0, so that every request comes here.
static uint64_t note_request(const struct meter_request *request) {
    bool is_profiled = profile && profile->is_wanted;
    if (!request->epoch || !request->call || (!is_profiled && !coverage_map))
        return METER_LEASE_MAX;
    uint32_t key = quick_key();
    if (is_profiled)
        add_to_profile(request->epoch, steady_key(key), request->size);
    if (coverage_map) {
        unsigned char *count = &coverage_map[key >> 16 ^ previous_site];
        *count = (unsigned char)(*count + (*count < 255));
        previous_site = (uint16_t)(key >> 17);
    }
    return 0;
}

static void note_trip(void) {
    profile->is_over_budget = true;
}

void sites_start(unsigned char *coverage) {
    if (supervisor_record)
        profile = supervisor_record->profile.is_wanted ? &supervisor_record->profile : NULL;
    else
        profile = attach_profile();
    coverage_map = coverage;
    if (profile)
        trip_observer = note_trip;
    if (profile || coverage)
        meter_add_observer(note_request);
}
