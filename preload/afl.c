// What can be seen of AFL++ from outside its runtime.
#include "afl.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include "config.h"
#include "core/budget.h"
#include "core/text.h"
#include "environment.h"
#include "hunt/handshake.h"
#include "module.h"
#include "next.h"

struct afl_runtime afl_runtime;

static bool is_running_us;
static bool has_fork_server;
static bool is_instrumented;

static bool control_pipe_is_open(void) {
    struct stat64 status;
    return fstat64(HANDSHAKE_CONTROL_FD, &status) == 0 && S_ISFIFO(status.st_mode);
}

void afl_start(void) {
    // afl-fuzz -n sets only the second.
    is_running_us = environment_get("__AFL_SHM_ID") || environment_get("__AFL_SHM_FUZZ_ID");
    has_fork_server = is_running_us && control_pipe_is_open();
}

bool afl_is_running_us(void) {
    return is_running_us;
}

bool afl_has_fork_server(void) {
    return has_fork_server;
}

bool afl_is_cmplog(void) {
    return is_running_us && environment_get("__AFL_CMPLOG_SHM_ID");
}

bool afl_is_tool(const char *program) {
    static const char tools[][8] = {"fuzz", "showmap", "tmin", "analyze", "cmin"};
    const char *tool = text_after(program, "afl-");
    for (size_t i = 0; tool && i < sizeof tools / sizeof *tools; i++)
        if (!strcmp(tool, tools[i]))
            return true;
    return false;
}

static const char *find_input_name(const char *string) {
    static const char names[][20] = {".cur_input", ".afl-tmin-temp-", ".afl-showmap-temp-",
                                     ".afl-analyze-temp-"};
    const char *found = NULL;
    for (size_t i = 0; !found && i < sizeof names / sizeof *names; i++)
        found = strstr(string, names[i]);
    return found;
}

// @@ may stand inside an argument, as in --in=@@ or sh -c 'xz -t @@ >/dev/null'. The path starts
// at the first place from which the way to the file's name is a directory.
bool afl_find_input_path(const char *argument, char *path) {
    const char *name = find_input_name(argument);
    for (const char *start = argument; name && start <= name; start++) {
        if (start != argument && *start != '/' && !strchr("= ", start[-1]))
            continue;
        struct text text = text_in(path, PATH_MAX);
        text_add_bytes(&text, start, (size_t)(name - start));
        struct stat64 status;
        if (start < name && stat64(path, &status) != 0)
            continue;
        text_add_bytes(&text, name, strcspn(name, " \t\n\"'`;&|<>()[],:"));
        return true;
    }
    return false;
}

bool afl_input_is_on_stdin(void) {
    LARGE static char path[PATH_MAX];
    return readlink("/proc/self/fd/0", path, sizeof path - 1) > 0 && find_input_name(path);
}

struct search {
    const char *string;
    bool executable_only;
    void *(*memmem)(const void *, size_t, const void *, size_t);
    bool found;
};

static int search_object(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    struct search *search = context;
    if (module_span_holds(module_span_of((uintptr_t)search_object), (uintptr_t)info->dlpi_phdr))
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
    struct search search = {string, executable_only, next_lookup(glibc, "memmem"), false};
    dl_iterate_phdr(search_object, &search);
    return search.found;
}

// The driver takes a lone "-N" or "N" for its number of iterations, and anything else for files.
static bool driver_would_loop(char **argv) {
    if (!argv[0] || !argv[1])
        return true;
    const char *word = argv[1] + strspn(argv[1], "0");
    return !argv[2] && (argv[1][0] == '-' ? argv[1][1] != '\0' : *word >= '1' && *word <= '9');
}

enum afl_harness afl_inspect(char **argv) {
    afl_runtime.persistent_loop = next_lookup(RTLD_DEFAULT, "__afl_persistent_loop");
    if (afl_runtime.persistent_loop) {
        afl_runtime.area_ptr = next_lookup(RTLD_DEFAULT, "__afl_area_ptr");
        afl_runtime.fuzz_ptr = next_lookup(RTLD_DEFAULT, "__afl_fuzz_ptr");
        afl_runtime.fuzz_len = next_lookup(RTLD_DEFAULT, "__afl_fuzz_len");
        afl_runtime.server_started =
            next_lookup(RTLD_DEFAULT, "__afl_already_initialized_forkserver");
        afl_runtime.connected = next_lookup(RTLD_DEFAULT, "__afl_connected");
        afl_runtime.final_location = next_lookup(RTLD_DEFAULT, "__afl_final_loc");
        afl_runtime.selective_coverage = next_lookup(RTLD_DEFAULT, "__afl_selective_coverage");
        afl_runtime.previous_locations = next_lookup(RTLD_DEFAULT, "__afl_prev_loc");
    }
    is_instrumented =
        afl_runtime.persistent_loop || (has_fork_server && is_loaded("__AFL_SHM_ID", false));
    if (!is_instrumented)
        return AFL_PLAIN;
    // Under a fork server, only this variable makes the runtime loop.
    if (has_fork_server ? !environment_get("__AFL_PERSISTENT")
                        : !is_loaded("##SIG_AFL_PERSISTENT##", true))
        return AFL_PLAIN;
    if (!is_loaded("AFL_DRIVER_DONT_DEFER", true))
        return AFL_LOOP;
    return driver_would_loop(argv) ? AFL_DRIVER_LOOP : AFL_DRIVER_FILES;
}

bool afl_is_instrumented(void) {
    return is_instrumented;
}

// A deferred target may fork before __AFL_INIT. Its later forks are made with the pipe closed.
bool afl_is_server_forking(void) {
    if (!is_instrumented)
        return config.fork_server;
    return afl_runtime.server_started ? *afl_runtime.server_started != 0 : control_pipe_is_open();
}

bool afl_shared_input_size(uint64_t *size) {
    if (!afl_runtime.fuzz_ptr || !afl_runtime.fuzz_len || !*afl_runtime.fuzz_ptr)
        return false;
    *size = **afl_runtime.fuzz_len;
    return true;
}

bool afl_is_deferred(void) {
    return is_loaded("##SIG_AFL_DEFER_FORKSRV##", true);
}

static uint64_t decimal_in(const char *variable, uint64_t fallback) {
    const char *digits = environment_get(variable);
    uint64_t value = digits ? 0 : fallback;
    for (; digits && *digits >= '0' && *digits <= '9'; digits++)
        value = value * 10 + (uint64_t)(*digits - '0');
    return value;
}

uintptr_t afl_futex_offset(void) {
    return (uintptr_t)decimal_in("AFL_CHILD_SYNC_SHM", 0);
}

unsigned char *afl_attach_map(size_t *room) {
    int id = (int)decimal_in("__AFL_SHM_ID", BUDGET_NONE);
    struct shmid_ds status;
    void *map = shmctl(id, IPC_STAT, &status) == 0 ? shmat(id, NULL, 0) : MAP_FAILED;
    if (map == MAP_FAILED)
        return NULL;
    *room = afl_futex_offset() ? (size_t)budget_min(afl_futex_offset(), status.shm_segsz)
                               : status.shm_segsz;
    return map;
}
