// Counts requests through a sanitizer's allocation hooks.
#include "hooks/hook_sanitizer.h"

#include <string.h>

#include "budget/meter.h"
#include "core/text.h"
#include "hooks/hook_large.h"
#include "process/supervisor.h"
#include "report/death.h"
#include "report/evidence.h"
#include "sys/module.h"
#include "sys/sanitizer.h"

#define SEARCH_WORDS 512 // how far above a hook's frame realloc's may be

// The hooks show a realloc as a malloc and then a free, which would charge the whole new block.
// It is told apart by the return address into realloc, which lies at a fixed distance above the
// hook's frame. One realloc at start-up finds the distance.
static struct module_span realloc_code;
static size_t realloc_distance;
static uintptr_t realloc_return;
static bool calibrating;
static THREAD_LOCAL size_t size_being_reallocated;

// gcc's libasan otherwise refuses to start behind a preloaded library.
EXPORT const char *__asan_default_options(void);
EXPORT const char *__asan_default_options(void) {
    return "verify_asan_link_order=0";
}

// A request past ASan's own limit never reaches the hooks: ASan reports it, and dies after this.
static void charge_refused_request(const char *report) {
    static const char too_big[] = "AddressSanitizer: requested allocation size 0x";
    const char *digits = strstr(report, too_big);
    if (!digits && !strstr(report, "alloc parameters overflow"))
        return;
    sanitizer_set_refusing(true);
    if (digits)
        digits += sizeof too_big - 1;
    meter_ask("malloc", digits ? text_read_number(&digits, 16) : UINT64_MAX);
    sanitizer_set_refusing(false);
}

// ASan calls this after each report. It also notes a crash for the command line, because libFuzzer
// replaces the death callback that counting.c has set for that.
static void after_report(const char *report) {
    if (death_is_due) {
        death_at_exit();
        return;
    }
    charge_refused_request(report);
    if (supervisor_record && sanitizer_error()[0])
        evidence_note_sanitizer_death();
}

static void calibrate(const volatile uintptr_t *frame) {
    for (size_t i = 0; i < SEARCH_WORDS && !realloc_return; i++)
        if (module_span_holds(realloc_code, frame[i])) {
            realloc_distance = i;
            realloc_return = frame[i];
        }
}

static void after_malloc(const volatile void *block, size_t size) {
    (void)block;
    const volatile uintptr_t *frame = __builtin_frame_address(0);
    if (calibrating) {
        calibrate(frame);
        return;
    }
    sanitizer_note_granted();
    if (hook_large_has_charged(size))
        return;
    // The last malloc looked like part of a realloc, but no free followed. So it was realloc(NULL,
    // n), or the return address was a stale word on the stack, and it is charged in full now.
    if (size_being_reallocated)
        meter_charge("malloc", size_being_reallocated);
    size_being_reallocated = 0;
    if (realloc_return && frame[realloc_distance] == realloc_return)
        size_being_reallocated = size;
    else
        meter_charge("malloc", size);
}

static void before_free(const volatile void *block) {
    size_t size = size_being_reallocated;
    if (!size)
        return;
    size_being_reallocated = 0;
    meter_charge("realloc", (size_t)budget_subtract(size, sanitizer_block_size((void *)block)));
}

bool hook_sanitizer_start(void) {
    int (*install)(__typeof__(after_malloc) *, __typeof__(before_free) *) =
        sanitizer_lookup("__sanitizer_install_malloc_and_free_hooks");
    void *(*target_realloc)(void *, size_t) = module_lookup("realloc");
    void (*target_free)(void *) = module_lookup("free");
    // A sanitizer without an allocator has these functions too, but never calls the hooks.
    if (!install || !sanitizer_is_present())
        return false;
    void *block = target_realloc(NULL, 1);
    bool installed = sanitizer_block_size(block) != SIZE_MAX && install(after_malloc, before_free);
    realloc_code = sanitizer_find_interceptor("realloc");
    sanitizer_watch_granting();
    calibrating = true;
    block = target_realloc(block, 4096);
    calibrating = false;
    target_free(block);
    void (*on_report)(void (*)(const char *)) =
        sanitizer_lookup("__asan_set_error_report_callback");
    if (on_report)
        on_report(after_report);
    // By the time a hook runs, the request has been granted and can't be failed.
    meter_never_refuse();
    hook_large_start();
    return installed && realloc_return;
}
