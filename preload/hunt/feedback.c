// Slots after the end of AFL++'s map.
#include "hunt/feedback.h"

#include <string.h>

#include "budget/meter.h"
#include "core/budget.h"
#include "engines/afl/runtime.h"
#include "engines/afl_server.h"
#include "hunt/handshake.h"
#include "process/config.h"
#include "process/fuzzer.h"
#include "process/limits.h"
#include "process/output.h"
#include "process/state.h"
#include "sys/forks.h"

// The slots cover this many halvings of the allowance. Smaller shares are left out, because a
// process's one-time requests would move them from run to run.
#define OCTAVES 12
#define STEP_BITS 3
#define SLOTS (OCTAVES << STEP_BITS)
// The options of the new protocol that are known to leave the end of the map alone.
#define HARMLESS_OPTIONS UINT32_C(0x807)

static unsigned char *slots;
static const char *obstacle = "the fork server's handshake bypassed libc's write";

// The slots start at a multiple of 64, which is how far the runtime may clear.
uint32_t feedback_enlarge(uint32_t map_size) {
    if (!config->feedback)
        return map_size;
    size_t room;
    unsigned char *map = afl_attach_map(&room);
    uint32_t start = (map_size + 63) / 64 * 64;
    obstacle = "AFL++'s map has no room; raise AFL_MAP_SIZE";
    if (!map || start + SLOTS > budget_min(room, HANDSHAKE_OLD_SIZE_MAX))
        return map_size;
    slots = map + start;
    return start + SLOTS;
}

static uint32_t rewrite(uint32_t word) {
    static enum { GREETING, OPTIONS, SIZE, DONE } next;
    int expected = next;
    next = DONE;
    if (expected == SIZE)
        return feedback_enlarge(word);
    if (expected != DONE)
        obstacle = "the fork server announces no size, or keeps other maps after its own";
    if (expected == GREETING && word >> 8 == HANDSHAKE_NEW_MAGIC >> 8)
        next = OPTIONS;
    else if (expected == GREETING && (word & HANDSHAKE_OLD_WITH_SIZE) == HANDSHAKE_OLD_WITH_SIZE)
        return handshake_old_with_size(word, feedback_enlarge(handshake_old_size(word)));
    else if (expected == OPTIONS && (word & HANDSHAKE_NEW_WITH_SIZE) && !(word & ~HARMLESS_OPTIONS))
        next = SIZE;
    return word;
}

static void warn_if_off(void) {
    if (!slots || limits_floor(RESOURCE_BYTES) == BUDGET_NONE)
        output_warn(OUTPUT_NO_FEEDBACK, "feedback is off, because %s",
                    !fuzzer_has_fork_server() ? "there is no fork server"
                    : slots                   ? "bytes have no limit"
                                              : obstacle);
}

// Sets every slot up to the level that has been reached. If only that level's slot were set, AFL++
// would also keep inputs that use less than earlier ones. The next lease ends at the next level, so
// that no level is passed unseen.
static uint64_t note_request(const struct meter_request *request) {
    enum { WHOLE = 1 << (OCTAVES + STEP_BITS), LEAST = 1 << STEP_BITS };
    if (!slots || !request->epoch || request->total > request->allowed)
        return BUDGET_NONE;
    uint64_t used_bytes = request->total;
    uint64_t allowed_bytes = limits_allowed(request->epoch, RESOURCE_BYTES);
    uint64_t share = budget_multiply(used_bytes, WHOLE) / budget_max(allowed_bytes, 1);
    uint64_t next_share = LEAST;
    if (share >= LEAST) {
        unsigned octave = 63 - (unsigned)__builtin_clzll(share) - STEP_BITS;
        memset(slots, 1,
               (size_t)budget_min((octave << STEP_BITS) + (share >> octave) - LEAST + 1, SLOTS));
        next_share = ((share >> octave) + 1) << octave;
    }
    return budget_subtract((budget_multiply(next_share, allowed_bytes) - 1) / WHOLE, used_bytes);
}

// By the fork server's first fork the slots must have their place.
static void before_fork(void) {
    if (afl_server_is_forking())
        warn_if_off();
}

void feedback_start(bool has_own_server) {
    meter_add_observer(note_request);
    forks_watch(before_fork, NULL);
    if (!fuzzer_has_fork_server() && state_is_top())
        warn_if_off();
    if (fuzzer_has_fork_server() && has_own_server)
        afl_server_rewrite_status = rewrite;
}
