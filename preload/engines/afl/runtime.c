// AFL++'s runtime in the target.
#include "engines/afl/runtime.h"

#include <string.h>

#include "core/budget.h"
#include "core/segment.h"
#include "core/text.h"
#include "process/config.h"
#include "process/fuzzer.h"
#include "process/supervisor.h"
#include "sys/environment.h"
#include "sys/executable.h"
#include "sys/signature.h"

struct afl_runtime afl_runtime;

static bool is_instrumented;

// Outside afl-fuzz the driver takes a lone "-N" or "N" for its number of iterations, and anything
// else for files.
static bool driver_would_loop(char **argv) {
    if (!argv[0] || !argv[1])
        return true;
    const char *word = argv[1] + strspn(argv[1], "0");
    return !argv[2] && (argv[1][0] == '-' ? argv[1][1] != '\0' : *word >= '1' && *word <= '9');
}

// clang-format off
#define SYMBOLS(X)                                                                        \
    X(persistent_loop) X(manual_init) X(auto_init) X(area_ptr) X(fuzz_ptr) X(fuzz_len)    \
    X(already_initialized_forkserver) X(connected) X(final_loc) X(selective_coverage)     \
    X(prev_loc)
// clang-format on

struct symbols {
#define DECLARE(name) struct executable_symbol name;
    SYMBOLS(DECLARE)
};

// The variables' sizes differ between versions of the runtime, and we write to some.
static void *variable_of(struct executable_symbol symbol, size_t least_size) {
    return symbol.size >= least_size ? symbol.address : NULL;
}
#define VARIABLE(field, name) .field = variable_of(symbols.name, sizeof *afl_runtime.field)

static struct module_span code_of(struct executable_symbol symbol) {
    return (struct module_span){(uintptr_t)symbol.address, symbol.size};
}

// afl-cc exports them. cargo-afl doesn't, so there they are read from the executable's file.
static void find_runtime(bool is_exported) {
    struct symbols symbols;
#define NAME(field) symbols.field = (struct executable_symbol){.name = "__afl_" #field};
    SYMBOLS(NAME)
    struct executable_symbol *each = (struct executable_symbol *)&symbols;
    size_t count = sizeof symbols / sizeof *each;
    if (!is_exported)
        executable_find_symbols(each, count);
    for (size_t i = 0; is_exported && i < count; i++) {
        each[i].address = module_lookup(each[i].name);
        each[i].size = module_symbol_size(each[i].name);
    }
    afl_runtime = (struct afl_runtime){.persistent_loop = code_of(symbols.persistent_loop),
                                       .manual_init = code_of(symbols.manual_init),
                                       .auto_init = code_of(symbols.auto_init),
                                       VARIABLE(area_ptr, area_ptr),
                                       VARIABLE(fuzz_ptr, fuzz_ptr),
                                       VARIABLE(fuzz_len, fuzz_len),
                                       VARIABLE(server_started, already_initialized_forkserver),
                                       VARIABLE(connected, connected),
                                       VARIABLE(final_location, final_loc),
                                       VARIABLE(selective_coverage, selective_coverage),
                                       .previous_locations =
                                           variable_of(symbols.prev_loc, AFL_LOCATIONS_SIZE)};
}

static bool has_driver(void) {
    return signature_is_in_executable("AFL_DRIVER_DONT_DEFER");
}

// The driver of AFL++ 5 reads this variable too.
bool afl_is_rust(void) {
    return signature_is_in_executable("AFL_FUZZER_LOOPCOUNT") && !has_driver();
}

// The runtime attaches its map with shmat. Asking that first spares most programs a look at their
// file.
static bool may_hide_runtime(void) {
    return module_executable_imports("shmat") && executable_has_coverage();
}

enum afl_harness afl_inspect(char **argv) {
    bool is_exported = module_lookup("__afl_persistent_loop");
    if (is_exported || (fuzzer_has_fork_server() ? signature_is_in_executable("__AFL_SHM_ID")
                                                 : config->loop_only && may_hide_runtime()))
        find_runtime(is_exported);
    is_instrumented = afl_runtime.persistent_loop.size || afl_runtime.area_ptr ||
                      (fuzzer_has_fork_server() && signature_is_loaded("__AFL_SHM_ID"));
    if (!is_instrumented)
        return AFL_PLAIN;
    // Under a fork server, only this variable makes the runtime loop.
    if (fuzzer_has_fork_server() ? !environment_get("__AFL_PERSISTENT")
                                 : !signature_is_in_executable("##SIG_AFL_PERSISTENT##"))
        return AFL_PLAIN;
    if (!has_driver())
        return afl_runtime.fuzz_ptr && afl_is_rust() ? AFL_RUST : AFL_LOOP;
    return fuzzer_has_fork_server() || driver_would_loop(argv) ? AFL_DRIVER_LOOP : AFL_DRIVER_FILES;
}

bool afl_is_instrumented(void) {
    return is_instrumented;
}

bool afl_is_deferred(void) {
    return signature_is_in_executable("##SIG_AFL_DEFER_FORKSRV##");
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
