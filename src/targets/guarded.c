// Whether an execution that has ended was really guarded.
#include "targets/guarded.h"

#include <pthread.h>
#include <string.h>

#include "basics/fail.h"
#include "basics/process.h"
#include "targets/binary.h"
#include "targets/channel.h"

struct program {
    const char *name;
    bool is_preloaded;
    const char *obstacle;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST(const char *) told;
static LIST(struct program) programs;

static void tell_once(const char *message) {
    message = memory_intern(message);
    LIST_EACH (earlier, &told)
        if (*earlier == message)
            return;
    LIST_ADD(&told, message);
    tell("%s", message);
}

// An exec that failed, as in a search of PATH, ran nothing.
static const char *obstacle_of(const char *name, bool is_preloaded, bool has_own_library) {
    LIST_EACH (program, &programs)
        if (program->name == name && program->is_preloaded == is_preloaded)
            return program->obstacle;
    FREED char *path = process_find(name);
    const char *obstacle = !path || strstr(path, "symbolizer") ? NULL
                           : !is_preloaded
                               ? "its environment has lost LD_PRELOAD or " RECORD_VARIABLE
                                 "; pass both on to it"
                           : has_own_library ? NULL
                                             : binary_obstacle(path);
    LIST_ADD(&programs, {name, is_preloaded, obstacle});
    return obstacle;
}

static char *find_gap(const struct target *target, const struct record_supervised *shared) {
    if (shared->not_guarding)
        return memory_format("can't guard %s, as the warning above says", target->path);
    const char *name;
    for (size_t i = 0; i < RECORD_PATHS_MAX && shared->paths[i].state != RECORD_FREE; i++) {
        uint32_t use = shared->paths[i].use;
        const char *obstacle = use != RECORD_PATH_MODULE && (name = channel_path(shared, i))
                                   ? obstacle_of(name, use == RECORD_PATH_PROGRAM, target->library)
                                   : NULL;
        if (obstacle)
            return memory_format("can't guard %s, which %s runs: %s", name, target->path, obstacle);
    }
    return NULL;
}

static bool check(const struct target *target, const struct record_supervised *shared,
                  const struct outcome *outcome) {
    FREED char *warnings =
        memory_copy(shared->warnings, strnlen(shared->warnings, sizeof shared->warnings));
    char *rest = warnings;
    for (const char *line; (line = strsep(&rest, "\n")) && *line;)
        tell_once(line);
    if (!shared->loaded) {
        FREED char *message =
            memory_format("can't guard %s: the library never loaded, and it ended with status %d; "
                          "run it with LD_PRELOAD=%s to see the loader's reason",
                          target->path, process_shell_status(outcome->status),
                          environment_value(&target->environment, "LD_PRELOAD"));
        tell_once(message);
        return false;
    }
    // A finding stands, whatever else went unseen.
    FREED char *gap = outcome->verdict == VERDICT_OK ? find_gap(target, shared) : NULL;
    if (gap)
        tell_once(gap);
    if (gap && !target->allows_unguarded)
        tell_once("--allow-unguarded goes on with what can be guarded");
    return !gap || target->allows_unguarded;
}

bool guarded_check(const struct target *target, const struct record_supervised *shared,
                   const struct outcome *outcome) {
    pthread_mutex_lock(&lock);
    bool is_guarded = check(target, shared, outcome);
    pthread_mutex_unlock(&lock);
    return is_guarded;
}
