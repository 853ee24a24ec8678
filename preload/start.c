// The library's constructor and destructor: decides what this process is, and starts the parts.
#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/auxv.h>

#include "afl.h"
#include "allocator.h"
#include "api.h"
#include "config.h"
#include "core/budget.h"
#include "core/message.h"
#include "environment.h"
#include "execution.h"
#include "hunt/feedback.h"
#include "hunt/fork_server.h"
#include "hunt/sites.h"
#include "input.h"
#include "meter.h"
#include "output.h"
#include "replay.h"
#include "sanitizer.h"
#include "supervisor.h"
#include "tree.h"

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

// A second copy, from another path, would count everything again.
static bool is_first_copy(void *scope) {
    return module_span_holds(module_span_of((uintptr_t)is_first_copy),
                             (uintptr_t)next_lookup(scope, "fuzzbudget_version"));
}

static bool is_needed_by_any(const char *prefix) {
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next) {
        struct module module = {.base = map->l_addr, .dynamic = map->l_ld};
        const char *names = module_table(&module, DT_STRTAB);
        for (const ElfW(Dyn) *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++)
            if (entry->d_tag == DT_NEEDED &&
                text_after(base_name(names + entry->d_un.d_val), prefix))
                return true;
    }
    return false;
}

static bool is_linked(void) {
    return is_needed_by_any("libfuzzbudget.so");
}

// Merely linked or dlopened, the library enforces nothing. /etc/ld.so.preload and ld.so --preload
// leave no variable, but then it is in the global scope though nothing needs it.
static bool is_preloaded(void) {
    struct module self;
    const char *preload = environment_get("LD_PRELOAD");
    if (preload && module_find((uintptr_t)is_preloaded, &self) &&
        strstr(preload, base_name(self.path)))
        return true;
    return !is_linked() && is_first_copy(dlopen(NULL, RTLD_LAZY));
}

static void note_budget(void) {
    char buffer[256];
    struct text text = TEXT_IN(buffer);
    message_add_budget(&text, &config);
    output_note("guarding %s; %s", config.what, buffer);
}

static bool start_counting(void) {
    meter_start();
    if (!allocator_start() || (is_linked() && !allocator_passes_test()))
        return false;
    api_start();
    return true;
}

static void limit_only_time(void) {
    if (config.bytes == BUDGET_NONE && config.bytes_max == BUDGET_NONE)
        return;
    config.bytes = config.bytes_max = BUDGET_NONE;
    if (supervisor_record)
        supervisor_record->not_guarding = true;
    output_warn(OUTPUT_NOT_COUNTING,
                "bytes are NOT counted in %s: another malloc comes before this library's, in the "
                "executable or earlier in LD_PRELOAD; only time is limited",
                config.what);
}

static void start_hunting(void) {
    bool is_stock = config.fork_server && afl_is_running_us() && !afl_is_instrumented();
    size_t room = 0;
    unsigned char *map = is_stock ? afl_attach_map(&room) : NULL;
    sites_start(room >= FORK_SERVER_MAP_SIZE ? map : NULL);
    if (is_stock && afl_has_fork_server())
        fork_server_run();
    else if (config.feedback && afl_has_fork_server())
        feedback_hook_handshake();
    else if (afl_is_running_us() && execution_is_top())
        feedback_check();
    // afl-fuzz refuses a seed that leaves the map empty.
    if (map)
        map[0] = 1;
}

// Returns false if this process belongs to no execution.
static bool guard(char **argv) {
    uint64_t epoch = 0;
    enum tree_role role = afl_has_fork_server() ? TREE_NONE : tree_join(&epoch);
    enum afl_harness harness = afl_inspect(argv);

    if (role == TREE_OUTSIDER)
        return false;
    if (role == TREE_NONE && afl_is_running_us())
        tree_create();
    if (tree_record->supervised)
        supervisor_start();
    else if (!afl_is_running_us())
        output_keep_stderr();
    config_warn_of_unknown();
    if (!start_counting())
        limit_only_time();
    // Logging comparisons is many times slower, and says nothing about the target.
    if (afl_is_cmplog())
        config.time_ns = BUDGET_NONE;
    if (config.verbose && role != TREE_CHILD)
        note_budget();
    input_start(argv);

    if (afl_has_fork_server())
        execution_start_server(harness);
    else if (config.loop_only && (role != TREE_CHILD || !afl_is_running_us()) &&
             replay_prepare(harness))
        execution_start_replay(harness);
    else if (role == TREE_CHILD)
        execution_start_child(epoch);
    else
        execution_start_top(role == TREE_TOP ? epoch : 0, harness);
    start_hunting();
    return true;
}

// Settings are read here and not in the first malloc: under gcc's ASan that comes before libc has
// the environment. glibc passes a constructor the program's arguments.
__attribute__((constructor)) static void start(int argc, char **argv) {
    int saved_errno = errno;
    next_resolve();
    const char *executable = base_name((const char *)getauxval(AT_EXECFN));
    config_start(argc > 0 ? base_name(argv[0]) : executable);
    output_start();
    if (is_first_copy(RTLD_DEFAULT) && !sanitizer_is_symbolizer(executable, argv)) {
        afl_start();
        config_read();
        if (!(is_preloaded() && !afl_is_tool(executable) && guard(argv)) && is_linked())
            start_counting();
    }
    errno = saved_errno;
}

__attribute__((destructor)) static void finish(void) {
    execution_finish();
}
