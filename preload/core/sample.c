// Stacks, and what a series of them adds to the record.
#include "core/sample.h"

#include "core/budget.h"
#include "core/text.h"

#define MIXER UINT64_C(0x9e3779b97f4a7c15)

void sample_clear(struct stack *stack) {
    stack->depth = stack->repeats = 0;
    stack->recursion = (struct record_recursion){0};
    stack->interrupted_pointer = 0;
}

bool sample_add_frame(struct stack *stack, uintptr_t address) {
    for (unsigned i = 0; i < stack->depth; i++)
        if (stack->frames[i] == address) {
            stack->repeats++;
            stack->counts[i]++;
            stack->cycle_frame = (uint16_t)i;
            stack->cycle_end = (uint16_t)stack->depth;
            return false;
        }
    stack->counts[stack->depth] = 0;
    stack->states[stack->depth] = stack->locals[stack->depth] = 0;
    stack->frames[stack->depth++] = address;
    return true;
}

// A call that is repeated far less often than the most common one is not part of its cycle.
void sample_find_recursion(struct stack *stack) {
    unsigned most = 0;
    for (unsigned i = 0; i < stack->depth; i++)
        most = stack->counts[i] > most ? stack->counts[i] : most;
    stack->recursion.turns = most ? most + 1 : 0;
    for (unsigned i = 0; i < stack->depth; i++)
        if (stack->counts[i] > most / 8)
            stack->recursion.frames |= UINT64_C(1) << i;
}

void sample_store_shape(struct record_stack *stored, const struct stack *stack) {
    stored->repeats = stack->repeats;
    stored->cycle_frame = stack->cycle_frame;
    stored->cycle_end = stack->cycle_end;
    stored->still = stack->still;
    stored->changed_registers = stack->changed_registers;
    stored->changed_locals = stack->changed_locals;
    stored->recursion = stack->recursion;
    stored->depth = stack->depth;
}

bool sample_add_site(struct record_supervised *record, const struct record_stack *stack,
                     const char *call, uint64_t size, uint64_t bytes) {
    uint64_t hash = 1;
    for (unsigned i = 0; i < stack->depth; i++)
        hash = ((hash << 7 | hash >> 57) ^ stack->frames[i]) * MIXER | 1;
    for (unsigned i = 0; i < RECORD_SITES_MAX; i++) {
        struct record_site *site = &record->sites[i];
        uint64_t found = 0;
        if (atomic_compare_exchange_strong(&site->hash, &found, hash)) {
            site->stack = *stack;
            struct text name = TEXT_IN(site->call);
            text_add(&name, call);
        } else if (found != hash) {
            continue;
        }
        site->bytes = budget_add(site->bytes, bytes);
        site->largest = budget_max(site->largest, size);
        return true;
    }
    return false;
}

uint64_t sample_wait_ns(uint64_t elapsed_ns, uint64_t allowed_ns) {
    return budget_max(budget_subtract(allowed_ns / 2, elapsed_ns),
                      allowed_ns / 2 / RECORD_SAMPLES_MAX);
}

struct record_stack *sample_claim_late(struct record_supervised *record, uint64_t elapsed_ns,
                                       uint64_t allowed_ns) {
    uint32_t count = record->late_count;
    uint64_t due_ns = allowed_ns + (count + 1) * sample_wait_ns(allowed_ns, allowed_ns);
    if (record->sample_count >= RECORD_SAMPLES_MAX + RECORD_LATE_MAX || elapsed_ns < due_ns)
        return NULL;
    record->late_count = count + 1;
    return &record->samples[record->sample_count++];
}

static unsigned count_still(const struct stack *now, const struct stack *before, bool by_state) {
    unsigned still = 0;
    for (unsigned i = now->depth, j = before->depth;
         i-- && j-- && now->frames[i] == before->frames[j] &&
         (!by_state || now->states[i] == before->states[j]);)
        still++;
    return still;
}

void sample_compare(struct stack *now, const struct stack *before) {
    now->still = (uint16_t)count_still(now, before, true);
    now->changed_registers = 0;
    now->changed_locals = 0;
    // Stacks with no outer frame in common, such as those of two threads, can't be compared.
    if (!now->still)
        return;
    for (unsigned i = 0; i < RECORD_SCRATCH_COUNT; i++)
        now->changed_registers |= (uint16_t)((now->scratch[i] != before->scratch[i]) << i);
    for (unsigned level = 1; level <= now->depth && level <= before->depth; level++)
        if (now->locals[now->depth - level] != before->locals[before->depth - level])
            now->changed_locals |= UINT64_C(1) << (level - 1);
}

bool sample_count_in_burst(struct record_supervised *record, struct sample_burst *burst,
                           const struct stack *stack) {
    if (!burst->origin.depth)
        burst->origin = *stack;
    unsigned shared = count_still(stack, &burst->origin, false);
    burst->pending[shared]++;
    for (unsigned i = 0; i < shared; i++) {
        record->burst_returns[i] += burst->pending[i];
        burst->pending[i] = 0;
    }
    return ++record->burst_count < RECORD_BURST_MAX;
}
