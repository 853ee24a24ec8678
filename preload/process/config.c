// This process's settings, read from the environment.
#include "process/config.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "core/record.h"
#include "process/config_file.h"
#include "process/fuzzer.h"
#include "process/output.h"
#include "sys/environment.h"
#include "sys/kernel.h"
#include "sys/signals.h"

#define ENTRY_MAX (PATH_MAX + SETTINGS_TEXT_MAX + 32)

static struct settings settings;
const struct settings *const config = &settings;
static uint32_t given; // a bit for each setting
static bool is_linked;

// Copies, because a target may write its title over its arguments and environment.
static char what[128];
LARGE static char log_entry[ENTRY_MAX];
LARGE static char input_entry[ENTRY_MAX];

static void keep_what(const char *name) {
    struct text text = TEXT_IN(what);
    text_add(&text, name);
    settings.what = what;
}

void config_add_absolute(struct text *text, const char *path) {
    LARGE static char directory[PATH_MAX];
    if (path[0] != '/' && (directory[0] || getcwd(directory, sizeof directory))) {
        text_add(text, directory);
        text_add(text, "/");
    }
    text_add(text, path);
}

// The absolute path goes back into the environment, for children that start elsewhere.
static const char *keep_path(char *entry, const char *prefix, const char *path) {
    if (!path)
        return NULL;
    struct text text = text_in(entry, ENTRY_MAX);
    text_add(&text, prefix);
    size_t start = text.length;
    config_add_absolute(&text, path);
    environment_put(entry);
    return entry + start;
}

// Ends the process over a bad setting. Under a fuzzer it aborts: a fuzzer hides stderr and ignores
// exit statuses, but tells the user if its target crashes at once.
__attribute__((noreturn)) static void refuse(const struct text *reason) {
    output_error(reason->data);
    if (fuzzer_is_running_us() || fuzzer_is_honggfuzz())
        signals_abort();
    kernel_exit(SETTINGS_EXIT_STATUS);
}

void config_read(const char *program) {
    LARGE static char buffer[512];
    settings_set_defaults(&settings);
    // A service runs one input under the same rules as its fuzzer, and reads only libFuzzer's
    // lines.
    is_linked = environment_get(SETTINGS_LINKED_VARIABLE);
    if (is_linked) {
        settings.format = SETTINGS_LIBFUZZER;
        settings.loop_only = true;
    }
    struct text reason = {0};
    const char *file = environment_get(SETTINGS_FILE_VARIABLE);
    if (file) {
        reason = TEXT_IN(buffer);
        given = config_file_read(file, &settings, &reason);
    }
    for (char **entry = environ; entry && *entry; entry++) {
        const char *name = text_after(*entry, SETTINGS_PREFIX);
        const char *equals = name ? strchr(name, '=') : NULL;
        const struct setting *setting =
            equals ? settings_find(name, (size_t)(equals - name)) : NULL;
        given |= setting ? 1U << (setting - settings_table) : 0;
        // Reading goes on after an error, so that it can be written to the log.
        if (setting && !settings_set(&settings, setting, equals + 1) && !reason.length) {
            reason = TEXT_IN(buffer);
            text_format(&reason, SETTINGS_PREFIX "%s ", setting->name);
            settings_explain(&reason, setting, equals + 1);
        }
    }
    settings.log = keep_path(log_entry, SETTINGS_PREFIX "LOG=", config->log);
    settings.input = keep_path(input_entry, SETTINGS_PREFIX "INPUT=", config->input);
    keep_what(settings.what ? settings.what : program);

    if (config->log && !output_open_log(config->log) && !reason.length) {
        reason = TEXT_IN(buffer);
        text_format(&reason, SETTINGS_PREFIX "LOG takes a file that can be written, not '%s': %s",
                    config->log, strerror(errno));
    }
    // INPUT must exist, with two exceptions: AFL++ makes the input file later, and a child may
    // start after its parent has removed the file.
    struct stat64 status;
    if (!reason.length && config->input && !fuzzer_is_running_us() &&
        !environment_get(RECORD_VARIABLE) &&
        (!kernel_stat(config->input, &status) || !S_ISREG(status.st_mode))) {
        reason = TEXT_IN(buffer);
        text_format(&reason, SETTINGS_PREFIX "INPUT takes the path of a regular file, not '%s'",
                    config->input);
    }
    if (reason.length)
        refuse(&reason);
}

bool config_is_linked(void) {
    return is_linked;
}

bool config_is_given(enum setting_index index) {
    return given >> index & 1;
}

void config_change(uint64_t time_ns, uint64_t input_size) {
    settings.time_ns = time_ns;
    settings.input_size = input_size;
}

void config_warn_of_unknown(void) {
    LARGE static char buffer[512];
    struct text text = {0};
    for (char **entry = environ; entry && *entry; entry++) {
        const char *name = text_after(*entry, SETTINGS_PREFIX);
        size_t length = name ? strcspn(name, "=") : 0;
        if (!name || settings_find(name, length))
            continue;
        if (text.length)
            text_add(&text, " ");
        else
            text = TEXT_IN(buffer);
        text_add(&text, SETTINGS_PREFIX);
        text_add_bytes(&text, name, length);
        text_format(&text, " is not a setting and is ignored; did you mean " SETTINGS_PREFIX "%s?",
                    settings_nearest(name, length)->name);
    }
    if (text.length)
        output_warn(OUTPUT_UNKNOWN_SETTING, "%s", text.data);
}
