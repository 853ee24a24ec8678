// The library's constructor and destructor: decides what this process is, and wires the parts up.
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "api/api.h"
#include "budget/execution.h"
#include "budget/launch.h"
#include "budget/meter.h"
#include "core/budget.h"
#include "core/version.h"
#include "engines/afl/test_case.h"
#include "engines/afl_server.h"
#include "engines/honggfuzz.h"
#include "engines/libfuzzer.h"
#include "engines/loop_only.h"
#include "engines/plain.h"
#include "engines/unknown.h"
#include "hooks/counting.h"
#include "hunt/hunt.h"
#include "process/config.h"
#include "process/fuzzer.h"
#include "process/input.h"
#include "process/limits.h"
#include "process/output.h"
#include "process/supervisor.h"
#include "report/evidence.h"
#include "report/sampler.h"
#include "scripts/sample.h"
#include "sys/environment.h"
#include "sys/forks.h"
#include "sys/module.h"
#include "sys/sanitizer.h"

// Every build has this one, because it is also how a copy of the library finds another.
const char *fuzzbudget_version(void) {
    return FUZZBUDGET_RELEASE;
}

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool is_linked(void) {
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next) {
        struct module module = {.base = map->l_addr, .dynamic = map->l_ld};
        const char *names = module_table(&module, DT_STRTAB);
        for (const ElfW(Dyn) *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++)
            if (entry->d_tag == DT_NEEDED &&
                text_after(base_name(names + entry->d_un.d_val), "libfuzzbudget.so"))
                return true;
    }
    return false;
}

// The library enforces a budget only if it was preloaded, and not if it is merely linked or
// dlopened. /etc/ld.so.preload and ld.so --preload leave no variable to go by. They show in that
// the library is in the global scope though no object needs it.
static bool is_preloaded(void) {
    const char *preload = environment_get("LD_PRELOAD");
    if (preload && strstr(preload, base_name(module_own()->l_name)))
        return true;
    if (is_linked())
        return false;
    void *found = dlsym(dlopen(NULL, RTLD_LAZY), "fuzzbudget_version");
    while (dlerror()) // the target must not find our error there
        continue;
    return module_is_ours((uintptr_t)found);
}

static bool start_counting(void) {
    meter_start();
    if (!counting_start() || (is_linked() && !counting_passes_test()))
        return false;
    if (api_start)
        api_start();
    return true;
}

static void limit_only_time(void) {
    if (limits_floor(RESOURCE_BYTES) == BUDGET_NONE)
        return;
    limits_lift(RESOURCE_BYTES);
    output_warn(OUTPUT_NOT_COUNTING,
                "bytes are NOT counted in %s: another malloc comes before this library's, in the "
                "executable or earlier in LD_PRELOAD; only time is limited. For a sanitizer's, "
                "link with -rdynamic, which is -Clink-arg=-rdynamic for rustc",
                config->what);
}

// Starts an engine whose fuzzer calls a harness in this process.
typedef void harness_starter(bool is_top);

// A program that honggfuzz's harness runs has inherited its socket.
static harness_starter *find_harness(char **argv, enum shared_record_role role) {
    if (!fuzzer_has_fork_server() && libfuzzer_is_linked())
        return libfuzzer_start;
    return role != ROLE_CHILD && honggfuzz_is_persistent(argv) ? honggfuzz_start : NULL;
}

// For a process that is no such harness: makes a record if one is needed. Returns false if the
// process belongs to no execution.
static bool settle_record(enum shared_record_role role) {
    if (role == ROLE_LOST)
        output_warn(OUTPUT_NO_RECORD, "a child process can't reach its execution, which is over or "
                                      "another user's, so it is not guarded");
    if (role == ROLE_OUTSIDER && shared_record->supervised)
        ((struct record_supervised *)shared_record)->is_partial = true;
    if (role == ROLE_NONE && fuzzer_is_running_us() && !shared_record_create())
        output_warn(OUTPUT_NO_RECORD,
                    "no shared memory (%s), so child processes are each guarded alone",
                    strerror(errno));
    return role != ROLE_OUTSIDER && role != ROLE_LOST;
}

static uint64_t sample_request(const struct meter_request *request) {
    return request->epoch && request->call && !supervisor_record->profile.is_wanted
               ? sampler_note_request(request->call, request->spent, request->size,
                                      request->allowed)
               : BUDGET_NONE;
}

static void report_to_command_line(char **argv) {
    supervisor_start();
    evidence_start(execution_note_usage);
    if (script_samples_start)
        script_samples_start();
    launch_answer(argv);
    meter_add_observer(sample_request);
    execution_observer = afl_store_edges;
}

static void start_engine(char **argv, enum shared_record_role role, uint64_t epoch) {
    enum afl_harness harness = afl_inspect(argv);
    struct engine sizer = {.input_size = fuzzer_is_running_us() ? test_case_size : input_found_size,
                           .confirm = unknown_confirm,
                           .notes = afl_harness_loops(harness) ? RECORD_NOTE_WHOLE_HARNESS : 0};
    if (fuzzer_is_running_us())
        test_case_find(argv);
    else
        input_find(argv, launch_earlier_usage()->input_size, NULL);
    if (fuzzer_has_fork_server())
        afl_server_start(harness, argv);
    else if (!config->loop_only || (role == ROLE_CHILD && fuzzer_is_running_us()) ||
             !loop_only_start(harness, argv, sizer.input_size))
        plain_start(role, epoch, sizer);
}

// Returns false if this process belongs to no execution.
static bool guard(char **argv) {
    uint64_t epoch = 0;
    enum shared_record_role role =
        fuzzer_has_fork_server() ? ROLE_NONE : shared_record_join(&epoch);
    harness_starter *start_harness = find_harness(argv, role);
    if (!start_harness && !settle_record(role))
        return false;
    if (shared_record->supervised)
        report_to_command_line(argv);
    else if (!fuzzer_is_running_us())
        output_keep_stderr();
    config_warn_of_unknown();
    if (unknown_is_running())
        return false;
    if (!start_counting())
        limit_only_time();
    // Logging comparisons is many times slower, and says nothing about the target.
    if (fuzzer_is_cmplog())
        limits_lift(RESOURCE_TIME);
    if (config->verbose && role != ROLE_CHILD)
        limits_note_budget();
    if (fuzzer_is_honggfuzz())
        honggfuzz_share_reports();
    if (start_harness)
        start_harness(role == ROLE_TOP);
    else
        start_engine(argv, role, epoch);
    if (hunt_start)
        hunt_start();
    else if (config->feedback || config->fork_server)
        output_warn(OUTPUT_NO_FEEDBACK, "this build of the library has no FEEDBACK or FORK_SERVER");
    return true;
}

static bool finishes_last;

// The last bytes are written by other libraries' destructors, and then by libc as it flushes stdio.
// A handler that a constructor registers runs between the two, and fcloseall is that same flush.
static void finish_last(int status, void *unused) {
    (void)status, (void)unused;
    fcloseall();
    execution_finish();
}

// Settings are read here and not in the first malloc: under gcc's ASan that comes before libc has
// the environment. glibc passes a constructor the program's arguments.
__attribute__((constructor)) static void start(int argc, char **argv) {
    int saved_errno = errno;
    const char *executable = base_name((const char *)getauxval(AT_EXECFN));
    const char *program = argc > 0 ? base_name(argv[0]) : executable;
    output_start();
    // Two kinds of start are skipped. A second copy of the library, from another path, would count
    // everything again. And a sanitizer's symbolizer is no part of the target; it is started past
    // our hooks, so a process that has received a launch can't be one.
    if (module_is_ours((uintptr_t)module_lookup("fuzzbudget_version")) &&
        (launch_receive() || !sanitizer_is_symbolizer(executable, argv))) {
        forks_start();
        fuzzer_look();
        config_read(program);
        limits_start();
        finishes_last = resource_is_on(config, RESOURCE_WRITTEN) && on_exit(finish_last, NULL) == 0;
        if (!(is_preloaded() && !fuzzer_is_tool(executable) && guard(argv)) && is_linked())
            start_counting();
    }
    errno = saved_errno;
}

__attribute__((destructor)) static void finish(void) {
    if (!finishes_last)
        execution_finish();
}
