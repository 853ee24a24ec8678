// Working beside ASan and its kin.
#include "sanitizer.h"

#include <dlfcn.h>
#include <string.h>

#include "config.h"
#include "core/budget.h"
#include "meter.h"
#include "module.h"

#define SEARCH_WORDS 512 // how far above a hook's frame realloc's may be

static int (*get_ownership)(const void *);
static size_t (*get_allocated_size)(const void *);
static int (*report_present)(void);

// The hooks show a realloc as a malloc and then a free, which would charge the whole new block.
// It is told apart by the return address into realloc, which lies at a fixed distance above the
// hook's frame. One realloc at start-up finds the distance.
static struct module_span realloc_code;
static size_t realloc_distance;
static uintptr_t realloc_return;
static bool calibrating;
static bool is_refusing;
static const char *(*get_report_description)(void);
static THREAD_LOCAL size_t size_being_reallocated;

// gcc's libasan otherwise refuses to start behind a preloaded library.
EXPORT const char *__asan_default_options(void);
EXPORT const char *__asan_default_options(void) {
    return "verify_asan_link_order=0";
}

void sanitizer_start(void) {
    get_ownership = next_lookup(RTLD_DEFAULT, "__sanitizer_get_ownership");
    get_allocated_size = next_lookup(RTLD_DEFAULT, "__sanitizer_get_allocated_size");
    report_present = next_lookup(RTLD_DEFAULT, "__asan_report_present");
    get_report_description = next_lookup(RTLD_DEFAULT, "__asan_get_report_description");
}

bool sanitizer_is_present(void) {
    return get_ownership && get_allocated_size;
}

size_t sanitizer_block_size(void *block) {
    return get_ownership(block) ? get_allocated_size(block) : SIZE_MAX;
}

bool sanitizer_is_reporting(void) {
    return report_present && report_present() && !is_refusing;
}

const char *sanitizer_error(void) {
    return sanitizer_is_reporting() && get_report_description ? get_report_description() : "";
}

// A request past ASan's own limit never reaches the hooks: ASan reports it, and dies after this.
static void charge_refused_request(const char *report) {
    static const char too_big[] = "AddressSanitizer: requested allocation size 0x";
    const char *digits = strstr(report, too_big);
    if (!digits && !strstr(report, "alloc parameters overflow"))
        return;
    is_refusing = true;
    if (digits)
        digits += sizeof too_big - 1;
    meter_request("malloc", digits ? text_read_hex(&digits) : UINT64_MAX);
    is_refusing = false;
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
    // No free followed, so that was a stale word on the stack, or realloc(NULL, n).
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

bool sanitizer_count_requests(void) {
    int (*install)(__typeof__(after_malloc) *, __typeof__(before_free) *) =
        next_lookup(RTLD_DEFAULT, "__sanitizer_install_malloc_and_free_hooks");
    void *(*target_realloc)(void *, size_t) = next_lookup(RTLD_DEFAULT, "realloc");
    void (*target_free)(void *) = next_lookup(RTLD_DEFAULT, "free");
    // A sanitizer without an allocator has these functions too, but never calls the hooks.
    if (!install || !sanitizer_is_present())
        return false;
    void *block = target_realloc(NULL, 1);
    bool installed = get_ownership(block) && install(after_malloc, before_free);
    // Newer sanitizers export realloc as a trampoline to this.
    void *interceptor = next_lookup(RTLD_DEFAULT, "___interceptor_realloc");
    realloc_code =
        module_function_span((uintptr_t)(interceptor ? interceptor : (void *)target_realloc));
    calibrating = true;
    block = target_realloc(block, 4096);
    calibrating = false;
    target_free(block);
    void (*on_report)(void (*)(const char *)) =
        next_lookup(RTLD_DEFAULT, "__asan_set_error_report_callback");
    if (on_report)
        on_report(charge_refused_request);
    // By the time a hook runs, the request has been granted and can't be failed.
    if (config.action == SETTINGS_FAIL)
        config.action = SETTINGS_ABORT;
    return installed && realloc_return;
}

bool sanitizer_is_symbolizer(const char *program, char **argv) {
    bool is_llvm = text_after(program, "llvm-symbolizer");
    if (!is_llvm && strcmp(program, "addr2line") != 0)
        return false;
    // The sanitizers' own way of calling them. With other arguments they are parsers like any.
    for (; *argv; argv++)
        if (is_llvm ? text_after(*argv, "--default-arch=") != NULL
                    : !strcmp(*argv, "-iCfe") || !strcmp(*argv, "-Cfe"))
            return true;
    return false;
}
