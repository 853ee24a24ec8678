// Runs the real afl-fuzz.
#include "targets/fuzzer.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "basics/fail.h"
#include "basics/files.h"
#include "basics/period.h"
#include "basics/process.h"
#include "basics/terminal.h"
#include "core/budget.h"
#include "targets/afl_folder.h"

#define INPUT_MAX BUDGET_MIB // what AFL++ makes
#define LOG_KEPT_MAX (16 * BUDGET_MIB)
#define STOP_WAIT_NS (20 * UNITS_SECOND)
#define QUIET_PROGRESS_NS (60 * UNITS_SECOND)

struct instance {
    pid_t pid; // 0 once it has been waited for
    char *folder;
    char *log;
};

struct fleet {
    const struct fuzzer *fuzzer;
    LIST(struct instance) instances;
    string_list warnings;
    char *target_log;
    long log_read;
    bool has_begun;
};

static void set_default(string_list *environment, const char *name, const char *value) {
    if (!environment_value(environment, name))
        environment_set(environment, name, value);
}

// A timeout is run again under AFL_HANG_TMOUT, and the budget must fire in that run.
static void set_hang_timeout(string_list *environment, const struct settings *settings) {
    uint64_t allowed_ms = settings_allowed_ns(settings, INPUT_MAX) / UNITS_MS;
    const char *own = environment_value(environment, "AFL_HANG_TMOUT");
    if (allowed_ms > INT32_MAX / 4 || (own && strtoull(own, NULL, 10) > allowed_ms))
        return;
    FREED char *value = memory_format("%" PRIu64, 2 * allowed_ms + 1000);
    if (own)
        tell("AFL_HANG_TMOUT is raised to %s, above the time allowance", value);
    environment_set(environment, "AFL_HANG_TMOUT", value);
}

static bool add_aids(string_list *environment, const struct fuzzer *fuzzer) {
    if (fuzzer->mode == FUZZER_STOCK) {
        environment_set(environment, SETTINGS_PREFIX "FORK_SERVER", "1");
        environment_set(environment, "AFL_SKIP_BIN_CHECK", "1");
    }
    // With AFL_CUSTOM_MUTATOR_ONLY, the user wants nothing but their own.
    if (!fuzzer->has_hints || environment_value(environment, "AFL_CUSTOM_MUTATOR_ONLY"))
        return true;
    FREED char *ours = target_find_installed("fuzzbudget-mutator.so");
    if (!ours)
        return false;
    if (strpbrk(ours, ";,"))
        return fail("afl-fuzz can't load %s, because of the ; or , in its path; move it, or give "
                    "--no-hints",
                    ours);
    const char *theirs = environment_value(environment, "AFL_CUSTOM_MUTATOR_LIBRARY");
    FREED char *both =
        memory_format("%s%s%s", ours, theirs && *theirs ? ";" : "", theirs ? theirs : "");
    environment_set(environment, "AFL_CUSTOM_MUTATOR_LIBRARY", both);
    return true;
}

static string_list make_environment(const struct fleet *fleet) {
    const struct target *target = fleet->fuzzer->target;
    string_list environment = environment_copy(target->environment.items);
    environment_set(&environment, "AFL_PRELOAD", environment_value(&environment, "LD_PRELOAD"));
    environment_set(&environment, "LD_PRELOAD", NULL);
    environment_set(&environment, SETTINGS_PREFIX "LOOP_ONLY", NULL);
    environment_set(&environment, SETTINGS_PREFIX "LOG", fleet->target_log);
    // Without AFL_AUTORESUME, afl-fuzz deletes a short campaign's findings.
    environment_set(&environment, "AFL_AUTORESUME", "1");
    environment_set(&environment, "AFL_NO_UI", "1");
    set_default(&environment, "AFL_SKIP_CPUFREQ", "1");
    set_default(&environment, "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES", "1");
    if (!environment_value(&environment, "AFL_NO_AFFINITY"))
        set_default(&environment, "AFL_TRY_AFFINITY", "1");
    set_hang_timeout(&environment, &target->budget.settings);
    target_add_asan_options(&environment, target, INPUT_MAX, true);
    return environment;
}

static void add_option(string_list *words, const char *flag, const char *value) {
    LIST_ADD(words, memory_string(flag));
    if (value)
        LIST_ADD(words, memory_string(value));
}

// Instances that were given one seed would all do the same.
static void add_own_arguments(string_list *words, const struct fuzzer *fuzzer, unsigned index) {
    bool has_timeout = false;
    bool has_end = false;
    LIST_EACH (word, fuzzer->arguments) {
        has_timeout |= text_after(*word, "-t") != NULL;
        has_end |= text_after(*word, "-V") != NULL;
        const char *seed =
            !strcmp(words->items[words->count - 1], "-s") ? *word : text_after(*word, "-s");
        LIST_ADD(words, index && seed && *seed
                            ? memory_format("%.*s%llu", (int)(seed - *word), *word,
                                            strtoull(seed, NULL, 10) + index)
                            : memory_string(*word));
    }
    // In case we are killed. Some versions count the earlier runs too.
    if (!has_end && fuzzer->duration_ns != BUDGET_NONE) {
        FREED char *seconds = memory_format(
            "%" PRIu64, fuzzer->earlier_ms / 1000 + fuzzer->duration_ns / UNITS_SECOND + 10);
        add_option(words, "-V", seconds);
    }
    // afl-fuzz refuses a seed that takes a second.
    if (!has_timeout && fuzzer->slowest_seed_ns > UNITS_SECOND / 5) {
        FREED char *timeout = memory_format("%" PRIu64, 5 * fuzzer->slowest_seed_ns / UNITS_MS);
        add_option(words, "-t", timeout);
    }
}

static bool start(struct fleet *fleet, const char *program, char **environment, unsigned index) {
    const struct fuzzer *fuzzer = fleet->fuzzer;
    FREED char *name = fuzzer->mode == FUZZER_BLIND
                           ? memory_format(AFL_BLIND_FOLDER, index, fuzzer->earlier_ms)
                       : index ? memory_format("secondary-%u", index)
                               : memory_string("default");
    FREED char *output = memory_format("%s/campaign", fuzzer->folder);
    struct instance instance = {0, memory_format("%s/%s", output, name),
                                memory_format("%s/logs/%s.log", fuzzer->folder, name)};
    string_list words = {0};
    add_option(&words, program, NULL);
    add_option(&words, "-i", fuzzer->seeds);
    add_option(&words, "-o", fuzzer->mode == FUZZER_BLIND ? instance.folder : output);
    if (fuzzer->mode == FUZZER_BLIND)
        add_option(&words, "-n", NULL);
    else if (fuzzer->jobs > 1)
        add_option(&words, index ? "-S" : "-M", name);
    add_own_arguments(&words, fuzzer, index);
    add_option(&words, "--", fuzzer->target->path);
    for (char **word = fuzzer->target->command + 1; *word; word++)
        add_option(&words, *word, NULL);
    int log = open(instance.log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    pid_t pid = log < 0 ? -1
                        : process_start(&(struct process_request){
                              program, words.items, environment, {PROCESS_NULL, log, log}, true});
    if (pid < 0)
        fail_errno("can't run %s with the log %s", program, instance.log);
    instance.pid = pid < 0 ? 0 : pid;
    close(log);
    strings_free(&words);
    LIST_ADD(&fleet->instances, instance);
    return pid > 0;
}

// Without the colours, from the line that says why.
static void show_last_words(const char *log) {
    FILE *file = fopen(log, "re");
    char text[1500] = "";
    if (file && fseek(file, 1 - (long)sizeof text, SEEK_END) != 0)
        rewind(file);
    if (file && (fread(text, 1, sizeof text - 1, file), fclose(file)))
        return;
    const char *reason = strstr(text, "[-]");
    for (const char *at = reason ? reason : text; *at; at++)
        if (*at == '\033')
            at += strspn(at + 1, "[()?;0123456789") +
                  (at[1 + strspn(at + 1, "[()?;0123456789")] != '\0');
        else if (*at == '\n' || (unsigned char)*at >= ' ')
            fputc(*at, stderr);
}

static bool has_begun_fuzzing(const char *log) {
    FILE *file = fopen(log, "re");
    char line[512];
    bool has_begun = false;
    while (file && !has_begun && fgets(line, sizeof line, file))
        has_begun = strstr(line, "All set and ready to roll");
    if (file)
        fclose(file);
    return has_begun;
}

// Returns false if one has failed.
static bool reap(struct fleet *fleet, bool is_stopping, unsigned *running) {
    bool is_well = true;
    *running = 0;
    LIST_EACH (instance, &fleet->instances) {
        if (instance->pid && process_has_ended(instance->pid)) {
            int status = process_wait(instance->pid);
            if (status && !is_stopping) {
                progress_clear();
                if (WIFEXITED(status))
                    show_last_words(instance->log);
                is_well = fail("afl-fuzz failed with status %d; all that it said is in %s",
                               process_shell_status(status), instance->log);
            }
            fleet->has_begun |= !status || has_begun_fuzzing(instance->log);
            instance->pid = 0;
        }
        *running += instance->pid != 0;
    }
    return is_well;
}

// AFL++ hides the library's warnings. Our own log is emptied when large: every crash adds to it.
static void pass_warnings_on(struct fleet *fleet) {
    FILE *file =
        files_size(fleet->target_log, &(uint64_t){0}) ? fopen(fleet->target_log, "re") : NULL;
    if (!file)
        return;
    fseek(file, fleet->log_read, SEEK_SET);
    char line[2048];
    while (fgets(line, sizeof line, file)) {
        static const char mark[] = "==WARNING: fuzzbudget: ";
        line[strcspn(line, "\n")] = '\0';
        const char *warning = strstr(line, mark);
        LIST_EACH (earlier, &fleet->warnings)
            warning = warning && strcmp(*earlier, warning) != 0 ? warning : NULL;
        if (warning) {
            LIST_ADD(&fleet->warnings, memory_string(warning));
            progress_clear();
            tell("%s", warning + strlen(mark));
        }
    }
    fleet->log_read = ftell(file);
    fclose(file);
    if (!fleet->fuzzer->target->budget.settings.log && fleet->log_read > (long)LOG_KEPT_MAX &&
        truncate(fleet->target_log, 0) == 0)
        fleet->log_read = 0;
}

static void show_progress(const struct fleet *fleet, uint64_t elapsed_ns, bool as_line) {
    size_t queued = 0;
    size_t crashes = 0;
    size_t hangs = 0;
    LIST_EACH (instance, &fleet->instances) {
        queued += afl_folder_count(instance->folder, "queue");
        crashes += afl_folder_count(instance->folder, "crashes");
        hangs += afl_folder_count(instance->folder, "hangs");
    }
    FREED char *label =
        memory_format("%s: %zu in the queue, %zu in crashes, %zu in hangs",
                      period_format(elapsed_ns / UNITS_SECOND * 1000).text, queued, crashes, hangs);
    if (as_line)
        tell("%s", label);
    else
        progress_show(label, elapsed_ns, fleet->fuzzer->duration_ns);
}

static bool watch(struct fleet *fleet) {
    uint64_t started_ns = process_now_ns();
    uint64_t shown_ns = 0;
    uint64_t elapsed_ns = 0;
    bool on_terminal = isatty(STDERR_FILENO);
    bool is_well = true;
    for (unsigned running = 1;
         running && !process_interruption() && elapsed_ns < fleet->fuzzer->duration_ns;) {
        poll(&(struct pollfd){process_interruption_fd(), POLLIN, 0}, 1, 50);
        elapsed_ns = process_now_ns() - started_ns;
        is_well &= reap(fleet, false, &running);
        pass_warnings_on(fleet);
        if (elapsed_ns - shown_ns >= (on_terminal ? UNITS_SECOND : QUIET_PROGRESS_NS))
            show_progress(fleet, shown_ns = elapsed_ns, !on_terminal);
    }
    progress_clear();
    if (is_well)
        show_progress(fleet, elapsed_ns, true);
    return is_well;
}

static void stop(struct fleet *fleet) {
    LIST_EACH (instance, &fleet->instances)
        if (instance->pid)
            kill(instance->pid, SIGINT);
    uint64_t deadline_ns = process_now_ns() + STOP_WAIT_NS;
    unsigned running;
    while (reap(fleet, true, &running) && running && process_now_ns() < deadline_ns)
        usleep(10000);
    process_kill_descendants();
}

bool fuzzer_run(const struct fuzzer *fuzzer, bool *has_begun) {
    FREED char *program = process_find("afl-fuzz");
    if (!program)
        return fail("afl-fuzz isn't on the PATH; Debian's package is afl++");
    const char *own_log = fuzzer->target->budget.settings.log;
    FREED char *logs = memory_format("%s/logs", fuzzer->folder);
    FREED char *output = memory_format("%s/campaign", fuzzer->folder);
    FREED char *target_log =
        own_log ? memory_string(own_log) : memory_format("%s/target.log", logs);
    uint64_t log_size = 0;
    files_size(target_log, &log_size);
    struct fleet fleet = {.fuzzer = fuzzer, .target_log = target_log, .log_read = (long)log_size};
    string_list environment = make_environment(&fleet);
    bool is_well =
        add_aids(&environment, fuzzer) && files_make_folder(logs) && files_make_folder(output);
    for (unsigned i = 0; is_well && i < fuzzer->jobs; i++)
        is_well = start(&fleet, program, environment.items, i);
    is_well = is_well && watch(&fleet);
    stop(&fleet);
    *has_begun = is_well || fleet.has_begun;
    LIST_EACH (instance, &fleet.instances) {
        free(instance->folder);
        free(instance->log);
    }
    free(fleet.instances.items);
    strings_free(&fleet.warnings);
    strings_free(&environment);
    return is_well;
}
