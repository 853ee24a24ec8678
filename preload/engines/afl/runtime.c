// AFL++'s runtime in the target.
#include "engines/afl/runtime.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <string.h>

#include "core/budget.h"
#include "core/segment.h"
#include "core/text.h"
#include "process/fuzzer.h"
#include "process/supervisor.h"
#include "sys/environment.h"
#include "sys/module.h"

struct afl_runtime afl_runtime;

static bool is_instrumented;

struct search {
    const char *string;
    bool executable_only;
    void *(*memmem)(const void *, size_t, const void *, size_t);
    bool found;
};

static int search_object(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    struct search *search = context;
    if (module_is_ours((uintptr_t)info->dlpi_phdr))
        return 0;
    // Backwards, because strings follow the code.
    for (unsigned i = info->dlpi_phnum; i-- > 0 && !search->found;) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_R))
            search->found =
                search->memmem((void *)(info->dlpi_addr + segment->p_vaddr), segment->p_filesz,
                               search->string, strlen(search->string));
    }
    return search->found || search->executable_only;
}

// afl-fuzz recognises its targets by such strings too. The search uses glibc's own memmem,
// because ASan's would report the red zones between globals.
static bool is_loaded(const char *string, bool executable_only) {
    void *glibc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
    struct search search = {string, executable_only, dlsym(glibc, "memmem"), false};
    dl_iterate_phdr(search_object, &search);
    return search.found;
}

// Outside afl-fuzz the driver takes a lone "-N" or "N" for its number of iterations, and anything
// else for files.
static bool driver_would_loop(char **argv) {
    if (!argv[0] || !argv[1])
        return true;
    const char *word = argv[1] + strspn(argv[1], "0");
    return !argv[2] && (argv[1][0] == '-' ? argv[1][1] != '\0' : *word >= '1' && *word <= '9');
}

// The variables' sizes differ between versions of the runtime, and we write to some.
#define FIND(field, name) (afl_runtime.field = find_variable(name, sizeof *afl_runtime.field))

static void *find_variable(const char *name, size_t least_size) {
    return module_symbol_size(name) >= least_size ? module_lookup(name) : NULL;
}

enum afl_harness afl_inspect(char **argv) {
    afl_runtime.persistent_loop = module_lookup("__afl_persistent_loop");
    if (afl_runtime.persistent_loop) {
        FIND(area_ptr, "__afl_area_ptr");
        FIND(fuzz_ptr, "__afl_fuzz_ptr");
        FIND(fuzz_len, "__afl_fuzz_len");
        FIND(server_started, "__afl_already_initialized_forkserver");
        FIND(connected, "__afl_connected");
        FIND(final_location, "__afl_final_loc");
        FIND(selective_coverage, "__afl_selective_coverage");
        afl_runtime.previous_locations = find_variable("__afl_prev_loc", AFL_LOCATIONS_SIZE);
    }
    is_instrumented = afl_runtime.persistent_loop ||
                      (fuzzer_has_fork_server() && is_loaded("__AFL_SHM_ID", false));
    if (!is_instrumented)
        return AFL_PLAIN;
    // Under a fork server, only this variable makes the runtime loop.
    if (fuzzer_has_fork_server() ? !environment_get("__AFL_PERSISTENT")
                                 : !is_loaded("##SIG_AFL_PERSISTENT##", true))
        return AFL_PLAIN;
    if (!is_loaded("AFL_DRIVER_DONT_DEFER", true))
        return AFL_LOOP;
    return fuzzer_has_fork_server() || driver_would_loop(argv) ? AFL_DRIVER_LOOP : AFL_DRIVER_FILES;
}

bool afl_is_instrumented(void) {
    return is_instrumented;
}

bool afl_is_deferred(void) {
    return is_loaded("##SIG_AFL_DEFER_FORKSRV##", true);
}

uintptr_t afl_futex_offset(void) {
    const char *digits = environment_get("AFL_CHILD_SYNC_SHM");
    return digits ? (uintptr_t)text_read_number(&digits, 10) : 0;
}

// A build with USEMMAP puts a name there, not a number.
unsigned char *afl_attach_map(size_t *room) {
    unsigned char *map =
        segment_attach(segment_read_id(environment_get("__AFL_SHM_ID"), 10), 1, room);
    if (map && afl_futex_offset())
        *room = (size_t)budget_min(afl_futex_offset(), *room);
    return map;
}

void afl_store_edges(void) {
    if (!supervisor_record->wants_edges || !afl_runtime.area_ptr || !afl_runtime.final_location)
        return;
    // CLASSIC instrumentation has no last location, and a map of 64 KiB. Slot 0 is no edge.
    uint32_t last = *afl_runtime.final_location;
    uint32_t count = last ? (uint32_t)budget_min(last, RECORD_EDGES_MAX - 1) + 1 : 65536;
    const unsigned char *map = *afl_runtime.area_ptr;
    for (uint32_t i = 1; i < count; i++)
        if (map[i])
            supervisor_record->edges[i / 8] |= (uint8_t)(1 << i % 8);
    supervisor_record->edge_count = count;
}
