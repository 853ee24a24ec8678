// The command that a report gives for running one input again.
#include "run/replay_line.h"

#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process.h"
#include "base/quote.h"
#include "core/arguments.h"

static void add_word(FILE *out, const char *prefix, const char *word) {
    FREED char *quoted = quote_shell(word);
    fprintf(out, "%s%s", prefix, quoted);
}

// A static or 32-bit program is refused without these.
static void add_guard(FILE *out, const struct target *target) {
    fputs(target->guard->flag, out);
    if (target->library)
        add_word(out, " --library ", target->library);
}

char *replay_line_for_pattern(const struct target *target, const char *pattern) {
    struct memory_stream stream;
    FREED char *command = quote_command(target->command);
    fputs("fuzzbudget grow --check", memory_open(&stream));
    add_guard(stream.file, target);
    add_word(stream.file, " ", pattern);
    fprintf(stream.file, " -- %s", command);
    return memory_close(&stream);
}

// Writes "cd FOLDER && " if the command needs that. Returns whether it names any file.
static bool add_folder(FILE *out, const struct target *target) {
    bool is_relative = false;
    bool names_files = target->takes_path;
    for (char **word = target->command + 1; *word; word++) {
        const char *path = arguments_path(*word);
        names_files |= files_exists("%s", path);
        is_relative |= *path != '/' && files_exists("%s", path);
    }
    FREED char *here = is_relative ? getcwd(NULL, 0) : NULL;
    if (here) {
        add_word(out, "cd ", here);
        fputs(" && ", out);
    }
    return names_files;
}

static void add_program(FILE *out, const struct target *target) {
    FREED char *program = strchr(target->command[0], '/') ? files_absolute(target->command[0])
                                                          : memory_string(target->command[0]);
    add_word(out, "", program);
}

char *replay_line_plain(const struct target *target, const char *input, const char *before) {
    struct memory_stream stream;
    FILE *out = memory_open(&stream);
    add_folder(out, target);
    fputs(before, out);
    add_program(out, target);
    bool has_input = false;
    for (char **word = target->command + 1; *word; word++) {
        FREED char *filled = quote_replace(*word, "@@", input);
        has_input |= strstr(*word, "@@") != NULL;
        add_word(out, " ", filled);
    }
    if (!has_input)
        add_word(out, target->takes_path ? " " : " <", input);
    return memory_close(&stream);
}

char *replay_line_for(const struct target *target, const char *input) {
    static const char *const flags[] = {
#define SETTING(field, name, flag, kind, argument, fallback, help) " --" flag "=",
#include "core/settings.def"
#undef SETTING
    };
    struct memory_stream stream;
    FILE *out = memory_open(&stream);
    bool names_files = add_folder(out, target);
    FREED char *installed = process_find("fuzzbudget");
    FREED char *self = realpath("/proc/self/exe", NULL);
    add_word(out, "",
             !self || (installed && files_are_same(installed, self)) ? "fuzzbudget" : self);
    fputs(target->changes_input ? " replay" : " run", out);
    for (size_t i = 0; i < SETTINGS_COUNT; i++)
        if (target->budget.given[i] && i != SETTING_INDEX_input &&
            (i != SETTING_INDEX_loop_only || target_is_instrumented(target)))
            add_word(out, flags[i], target->budget.given[i]);
    if (target->hang_after_given)
        add_word(out, " --hang-after=", target->hang_after_given);
    if (target->is_unguarded_given)
        fputs(" --allow-unguarded", out);
    add_guard(out, target);
    if (target->changes_input)
        add_word(out, " ", input);
    else if (names_files)
        add_word(out, " --input ", input);
    fputs(" -- ", out);
    add_program(out, target);
    for (char **word = target->command + 1; *word; word++)
        add_word(out, " ", *word);
    if (!target->takes_path)
        add_word(out, " <", input);
    return memory_close(&stream);
}
