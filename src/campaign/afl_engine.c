// Runs afl-fuzz as a campaign's fuzzer.
#include <inttypes.h>
#include <string.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/installed.h"
#include "base/process.h"
#include "campaign/engine.h"
#include "core/budget.h"

static void set_default(string_list *environment, const char *name, const char *value) {
    if (!environment_value(environment, name))
        environment_set(environment, name, value);
}

// afl-fuzz runs an input that timed out once more, with AFL_HANG_TMOUT as its limit. That must be
// above the time allowance, so that the budget trips in the second run and the input is saved as a
// crash.
static void set_hang_timeout(string_list *environment, const struct settings *settings) {
    uint64_t allowed_ms = resource_allowed(settings, RESOURCE_TIME, FUZZER_INPUT_MAX) / UNITS_MS;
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
        // Trimming can turn a seed into a finding with the same sites, and afl-fuzz wouldn't
        // notice.
        set_default(environment, "AFL_DISABLE_TRIM", "1");
    }
    // With AFL_CUSTOM_MUTATOR_ONLY, the user wants nothing but their own.
    if (!fuzzer->has_hints || environment_value(environment, "AFL_CUSTOM_MUTATOR_ONLY"))
        return true;
    FREED char *ours = installed_find("fuzzbudget-mutator.so");
    if (!ours)
        return false;
    if (strpbrk(ours, ";,:"))
        return fail("afl-fuzz can't load %s, because of the ; , or : in its path; move it, or give "
                    "--no-hints",
                    ours);
    const char *theirs = environment_value(environment, "AFL_CUSTOM_MUTATOR_LIBRARY");
    FREED char *both =
        memory_format("%s%s%s", ours, theirs && *theirs ? ";" : "", theirs ? theirs : "");
    environment_set(environment, "AFL_CUSTOM_MUTATOR_LIBRARY", both);
    return true;
}

static void add_variables(string_list *environment, const struct fuzzer *fuzzer) {
    const struct target *target = fuzzer->target;
    environment_set(environment, "AFL_PRELOAD", environment_value(environment, "LD_PRELOAD"));
    environment_set(environment, "LD_PRELOAD", NULL);
    // Without AFL_AUTORESUME, afl-fuzz deletes a short campaign's findings.
    environment_set(environment, "AFL_AUTORESUME", "1");
    environment_set(environment, "AFL_NO_UI", "1");
    // That file holds the map's size, and afl-fuzz dies if --feedback or a rebuild has changed it.
    if (files_exists("%s/campaign/default/fastresume.bin", fuzzer->folder))
        environment_set(environment, "AFL_NO_FASTRESUME", "1");
    if (environment_value(environment, "AFL_SHA1_FILENAMES"))
        tell("AFL_SHA1_FILENAMES is ignored, because the report takes its times from the names");
    environment_set(environment, "AFL_SHA1_FILENAMES", NULL);
    environment_set(environment, "AFL_INPUT_PLACEHOLDER", NULL); // the command has @@ by now
    set_default(environment, "AFL_SKIP_CPUFREQ", "1");
    set_default(environment, "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES", "1");
    if (!environment_value(environment, "AFL_NO_AFFINITY"))
        set_default(environment, "AFL_TRY_AFFINITY", "1");
    set_hang_timeout(environment, &target->budget.settings);
    target_add_asan_options(environment, target, FUZZER_INPUT_MAX, true);
}

static void add_option(string_list *words, const char *flag, const char *value) {
    LIST_ADD(words, memory_string(flag));
    if (value)
        LIST_ADD(words, memory_string(value));
}

// Adds the user's arguments. The instance's index is added to a random seed (-s), because instances
// with one seed would all do the same.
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
    // -V ends afl-fuzz even if we are killed and can't stop it. It includes the campaign's earlier
    // runs, because some versions of AFL++ count those.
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

static char *open_campaign(const struct fuzzer *fuzzer, string_list *environment) {
    add_variables(environment, fuzzer);
    if (!add_aids(environment, fuzzer))
        return NULL;
    return process_find("afl-fuzz");
}

static string_list make_words(const struct fuzzer *fuzzer, const struct fuzzer_instance *instance) {
    const char *name = instance->name;
    unsigned index = instance->index;
    FREED char *program = process_find("afl-fuzz");
    FREED char *output = fuzzer->mode == FUZZER_BLIND
                             ? memory_format("%s/campaign/%s", fuzzer->folder, name)
                             : memory_format("%s/campaign", fuzzer->folder);
    string_list words = {0};
    add_option(&words, program, NULL);
    add_option(&words, "-i", fuzzer->seeds);
    add_option(&words, "-o", output);
    if (fuzzer->mode == FUZZER_BLIND)
        add_option(&words, "-n", NULL);
    else if (fuzzer->jobs > 1)
        add_option(&words, index ? "-S" : "-M", name);
    add_own_arguments(&words, fuzzer, index);
    add_option(&words, "--", fuzzer->target->path);
    for (char **word = fuzzer->target->command + 1; *word; word++)
        add_option(&words, *word, NULL);
    return words;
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

static enum fuzzer_ending conclude(const struct fuzzer_instance *instance, int status,
                                   bool *has_begun) {
    *has_begun |= !status || has_begun_fuzzing(instance->log);
    return status ? FUZZER_FAILED : FUZZER_DONE;
}

const struct fuzzer_engine afl_engine = {.name = "afl-fuzz",
                                         .project = "AFL++",
                                         .crash_advice = "AFL_USE_ASAN=1",
                                         .open = open_campaign,
                                         .words = make_words,
                                         .conclude = conclude};
