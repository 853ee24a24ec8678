// The command line of a libFuzzer binary.
#include "run/libfuzzer.h"

#include <string.h>

#include "base/fail.h"
#include "core/text.h"

static const char *value_in(const char *word, const char *name) {
    const char *rest = word[0] == '-' ? text_after(word + 1, name) : NULL;
    return rest ? text_after(rest, "=") : NULL;
}

// How many words libFuzzer reads. Those after -ignore_remaining_args=1 are the harness's own.
static size_t count_read_words(char *const *command) {
    size_t count = 1;
    while (command[count] && strcmp(command[count], "-ignore_remaining_args=1") != 0)
        count++;
    return count;
}

const char *libfuzzer_flag(char *const *command, const char *name) {
    for (size_t i = count_read_words(command); i-- > 1;)
        if (value_in(command[i], name))
            return value_in(command[i], name);
    return NULL;
}

const char *libfuzzer_operand(char *const *command) {
    for (size_t i = 1; i < count_read_words(command); i++)
        if (command[i][0] != '-' && !strstr(command[i], "@@"))
            return command[i];
    return NULL;
}

bool libfuzzer_has_placeholder(char *const *command) {
    for (size_t i = 1; i < count_read_words(command); i++)
        if (command[i][0] != '-' && strstr(command[i], "@@"))
            return true;
    return false;
}

const char *libfuzzer_mode(char *const *command) {
    static const char *const modes[] = {
        "fork", "jobs", "merge", "set_cover_merge", "minimize_crash", "cleanse_crash", "help"};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        const char *value = libfuzzer_flag(command, modes[i]);
        if (value && strcmp(value, "0") != 0)
            return modes[i];
    }
    return NULL;
}

bool libfuzzer_check_command(char *const *command) {
    if (libfuzzer_mode(command))
        return fail("leave out -%s, because fuzzbudget decides what libFuzzer runs; -j N runs "
                    "several at once",
                    libfuzzer_mode(command));
    const char *leaks = libfuzzer_flag(command, "detect_leaks");
    if (leaks && strcmp(leaks, "0") != 0)
        return fail("leave out -detect_leaks, because a leak is no finding here; libFuzzer finds "
                    "leaks when it is run alone or with LD_PRELOAD");
    const char *operand = libfuzzer_operand(command);
    return !operand || fail("leave out '%s', which libFuzzer would take for its input; inputs and "
                            "seeds are named before --",
                            operand);
}

void libfuzzer_warn_if_cut(char *const *command, uint64_t input_size) {
    const char *flag = libfuzzer_flag(command, "max_len");
    uint64_t most = flag ? strtoull(flag, NULL, 10) : 0;
    if (most && input_size > most)
        tell_once("warning: -max_len=%s cuts longer inputs short, and only that much is judged",
                  flag);
}

void libfuzzer_add_word(string_list *words, const char *word) {
    size_t place = count_read_words(words->items);
    LIST_ADD(words, NULL);
    memmove(words->items + place + 1, words->items + place,
            (words->count - place - 1) * sizeof *words->items);
    words->items[place] = memory_string(word);
}

void libfuzzer_set_flag(string_list *words, const char *name, const char *value) {
    for (size_t i = count_read_words(words->items); i-- > 1;)
        if (value_in(words->items[i], name)) {
            free(words->items[i]);
            memmove(words->items + i, words->items + i + 1,
                    (words->count-- - i) * sizeof *words->items);
        }
    FREED char *flag = value ? memory_format("-%s=%s", name, value) : NULL;
    if (flag)
        libfuzzer_add_word(words, flag);
}

void libfuzzer_default_flag(string_list *words, const char *name, const char *value) {
    if (!libfuzzer_flag(words->items, name))
        libfuzzer_set_flag(words, name, value);
}

void libfuzzer_leave_verdicts_to_us(string_list *words) {
    // Without its search for leaks, libFuzzer doesn't watch single requests either. ASan's own
    // option keeps that search from finding any.
    if (!libfuzzer_flag(words->items, "malloc_limit_mb") &&
        !libfuzzer_flag(words->items, "rss_limit_mb"))
        libfuzzer_default_flag(words, "detect_leaks", "0");
    static const char *const off[] = {"rss_limit_mb", "timeout",    "handle_abrt", "handle_segv",
                                      "handle_bus",   "handle_ill", "handle_fpe",  "handle_trap"};
    for (size_t i = 0; i < COUNT_OF(off); i++)
        libfuzzer_default_flag(words, off[i], "0");
    libfuzzer_set_flag(words, "runs", NULL);
}
