// The last word on every execution.
#include "run/verdict.h"

#include <pthread.h>
#include <string.h>
#include <sys/wait.h>

#include "base/fail.h"
#include "base/process.h"
#include "binary/program.h"
#include "core/units.h"
#include "run/audit.h"

struct program {
    const char *name;
    const char *obstacle;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST(struct program) programs;

static const char *obstacle_in_file(const char *name) {
    LIST_EACH (program, &programs)
        if (program->name == name)
            return program->obstacle;
    FREED char *path = process_find(name);
    const char *obstacle = path ? program_obstacle(path) : NULL;
    LIST_ADD(&programs, {name, obstacle});
    return obstacle;
}

// A program that didn't answer may also have been killed before the library started in it.
static const char *obstacle_of(const struct target *target, const struct record_path *entry,
                               const char *name, bool may_be_killed) {
    if (entry->use == RECORD_PATH_PROGRAM_NOT_PRELOADED && entry->unanswered)
        return "its environment has lost LD_PRELOAD or " RECORD_VARIABLE "; pass both on to it";
    const char *obstacle =
        entry->use == RECORD_PATH_PROGRAM && !target->library ? obstacle_in_file(name) : NULL;
    if (obstacle || !entry->unanswered || may_be_killed)
        return obstacle;
    return "the library never answered from it; it failed to load, or runs as another user, in "
           "another root or IPC namespace, or under a seccomp filter that forbids shmat";
}

static bool died_of_seccomp(const struct ending *ending) {
    return process_shell_status(ending->status) == 128 + SIGSYS;
}

static char *find_unguarded_program(const struct target *target,
                                    const struct record_supervised *shared,
                                    const struct ending *ending) {
    bool may_be_killed = shared->has_signalled || ending->left_running ||
                         (WIFSIGNALED(ending->status) && !died_of_seccomp(ending));
    for (size_t i = 0; i < RECORD_PATHS_MAX && shared->paths[i].state != RECORD_FREE; i++) {
        const char *name = channel_path(shared, i);
        const char *obstacle =
            name ? obstacle_of(target, &shared->paths[i], name, may_be_killed) : NULL;
        if (obstacle)
            return memory_format("can't guard %s, which %s runs: %s", name, target->path, obstacle);
    }
    return NULL;
}

static char *find_gap(const struct target *target, const struct record_supervised *shared,
                      const struct ending *ending, const struct outcome *outcome) {
    if (shared->not_guarding)
        return memory_format("can't guard %s, as the warning above says", target->path);
    char *program = find_unguarded_program(target, shared, ending);
    uint64_t peak = program ? 0 : audit_unseen_peak(shared, &ending->usage, outcome);
    return !peak ? program
                 : memory_format("can't guard %s: %s of it was resident, but it requested only %s "
                                 "in ways that are counted; it may make its own system calls",
                                 target->path, units_size(peak).text,
                                 units_size(outcome->used[RESOURCE_BYTES]).text);
}

// A filter that was installed past our hooks, or by an earlier program, is unknown to the library.
static char *find_own_death(const struct target *target, const struct record_supervised *shared,
                            const struct ending *ending) {
    if (!died_of_seccomp(ending) || (!shared->own_call && !channel_is_owed_answer(shared)))
        return NULL;
    FREED char *call = shared->own_call ? memory_format("in system call %u", shared->own_call - 1)
                                        : memory_string("as it started");
    return memory_format("can't guard %s: its seccomp filter killed fuzzbudget's own library, %s; "
                         "that is no fault of the target's, so turn the filter off for this run",
                         target->path, call);
}

static void pass_warnings_on(const struct record_supervised *shared) {
    FREED char *warnings =
        memory_copy(shared->warnings, strnlen(shared->warnings, sizeof shared->warnings));
    char *rest = warnings;
    for (const char *line; (line = strsep(&rest, "\n")) && *line;)
        tell_once("%s", line);
}

// A shell that can't find or run the parser may still have opened the input for it.
static char *find_lack(const struct target *target, const struct record_supervised *shared,
                       const struct room_use *use, const struct outcome *outcome) {
    int status = process_shell_status(outcome->status);
    bool has_run = status != TARGET_NOT_FOUND && status != TARGET_NOT_EXECUTABLE;
    if (!has_run || (outcome->size && !use->was_opened))
        return memory_format(
            "the command never read its input, and exited with status %d; %s", status,
            target->takes_path || !has_run
                ? "check that it runs the parser"
                : "the input was on its standard input, and @@ gives it as a path");
    if (WIFEXITED(outcome->status) && status == 128 + SIGKILL)
        return memory_string("the command exited with status 137, as a shell does when its child "
                             "has been killed, perhaps for want of memory");
    if (status && (shared->last_errors & use->refusals))
        return memory_string(
            "the target gave up after a write that may have been refused to keep your "
            "files safe; have it write to the working folder by a relative path, or "
            "name the place with --writable");
    return outcome->used[RESOURCE_WRITTEN] < use->space / 2
               ? NULL
               : memory_string("the target's files may have run out of space, which is that of "
                               "TMPDIR, or half of the memory");
}

static bool decide(const struct target *target, const struct record_supervised *shared,
                   const struct ending *ending, const struct room_use *use,
                   struct outcome *outcome) {
    pass_warnings_on(shared);
    outcome->has_read_input = use->was_opened;
    if (ending->has_lost_tracer) {
        tell_once("can't guard %s: its tracer died, which is no fault of the target's",
                  target->path);
        return false;
    }
    if (!shared->loaded) {
        tell_once("can't guard %s: the library never loaded, or is of another release, and it "
                  "ended with status %d; run it with LD_PRELOAD=%s to see the loader's reason",
                  target->path, process_shell_status(outcome->status),
                  environment_value(&target->environment, "LD_PRELOAD"));
        return false;
    }
    FREED char *gap =
        outcome_breaks_budget(outcome) ? NULL : find_own_death(target, shared, ending);
    if (gap) {
        outcome_free(outcome);
        outcome->verdict = VERDICT_OK;
    }
    // A finding stands, whatever else went unseen.
    if (outcome->verdict != VERDICT_OK)
        return true;
    if (!gap)
        gap = find_gap(target, shared, ending, outcome);
    if (gap)
        tell_once(
            "%s%s", gap,
            target->allows_unguarded ? "" : "; --allow-unguarded goes on with what can be guarded");
    if (ending->left_running)
        tell_once("%s left %s running, which %s", target->path, ending->left_running,
                  ending->foreground && !target->guard->is_outside
                      ? "goes on unguarded"
                      : "was killed; what it would have done is not judged");
    FREED char *lack = find_lack(target, shared, use, outcome);
    if (!lack && !target->is_unguarded_given && (gap || ending->left_running))
        lack =
            memory_string("a part of the execution was not guarded; --allow-unguarded passes it");
    outcome->unjudged = lack && !ending->foreground ? memory_intern(lack) : NULL;
    outcome->is_incomplete = gap || ending->left_running || WIFSIGNALED(ending->status);
    return !gap || target->allows_unguarded;
}

bool verdict_decide(const struct target *target, const struct record_supervised *shared,
                    const struct ending *ending, const struct room_use *use,
                    struct outcome *outcome) {
    pthread_mutex_lock(&lock);
    bool is_guarded = decide(target, shared, ending, use, outcome);
    pthread_mutex_unlock(&lock);
    return is_guarded;
}
