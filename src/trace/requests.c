// Where the bytes went.
#include "trace/requests.h"

#include "trace/breach.h"
#include "trace/job.h"
#include "trace/unwind.h"

// The first stack costs a millisecond, so none is taken within this part of the allowance.
#define UNSAMPLED_SHARE 4

static void add_to_profile(const struct task *task, uint64_t size) {
    static uint64_t largest_watched;
    struct stack stack;
    unwind_request(task, &stack, STACK_WALK_QUICK);
    uint32_t key = 1;
    for (unsigned i = 0; i < stack.depth; i++)
        key = profile_key((uint64_t)key << 12 | stack.frames[i] % CPU_PAGE);
    profile_add(&job.record->profile, key, size);
    if (key == job.record->watched_key && size > largest_watched) {
        largest_watched = size;
        unwind_store(&job.record->watched_stack, &stack);
    }
}

static void sample(const struct task *task, uint64_t size, uint64_t bytes) {
    struct stack stack;
    struct record_stack stored = {0};
    const char *call = unwind_request(task, &stack, STACK_WALK_QUICK);
    if (unwind_is_go_overhead(&stack))
        return;
    unwind_store(&stored, &stack);
    sample_add_site(job.record, &stored, call, size, bytes);
}

void requests_note(const struct task *task, uint64_t size, uint64_t total) {
    static uint64_t unsampled_bytes;
    uint64_t allowed = job_allowed(RESOURCE_BYTES);
    uint64_t interval = allowed / SAMPLE_REQUESTS_PER_ALLOWANCE + 1;
    if (job.record->profile.is_wanted) {
        add_to_profile(task, size);
    } else if (total <= allowed / UNSAMPLED_SHARE || breach_is_given(RESOURCE_BYTES)) {
        return;
    } else if (size >= interval) {
        sample(task, size, size);
    } else if ((unsampled_bytes += size) >= interval) {
        sample(task, size, unsampled_bytes);
        unsampled_bytes = 0;
    }
}
