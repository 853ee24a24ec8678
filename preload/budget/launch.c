// What a guarded program tells the next one that it starts.
#include "budget/launch.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "budget/execution.h"
#include "core/text.h"
#include "process/input.h"
#include "process/supervisor.h"
#include "sys/environment.h"
#include "sys/forks.h"
#include "sys/kernel.h"
#include "sys/module.h"
#include "sys/sanitizer.h"

#define SHELL "/bin/sh"

// The variable holds the record's token, the ticket, the process id and the usage, in hexadecimal.
static uint32_t received_token;
static unsigned received_ticket;
static struct execution_usage earlier;

static bool has_library(char *const *entries) {
    const char *preload = environment_find(entries, "LD_PRELOAD");
    return preload && (strstr(preload, "libfuzzbudget") || strstr(preload, module_own()->l_name));
}

// ldd has the loader read a program without running it, and so without running us.
static bool is_inspection(const char *path, char *const *entries) {
    return strstr(path, "/ld-linux") || environment_find(entries, "LD_TRACE_LOADED_OBJECTS");
}

// Enters the program in the record as one that owes an answer. Returns its index + 1, or 0 if no
// answer is expected. The path is made absolute, because the command line may be in another folder.
// A path that doesn't exist is left out, because a search of PATH tries many of those.
static unsigned take_ticket(const char *path, char *const *entries) {
    if (!supervisor_record || !path || !state_epoch() || sanitizer_is_reporting() ||
        is_inspection(path, entries))
        return 0;
    char buffer[sizeof supervisor_record->paths->text];
    struct text absolute = TEXT_IN(buffer);
    struct stat64 status;
    if (path[0] == '/' && !kernel_stat(path, &status) && errno == ENOENT)
        return 0;
    if (strchr(path, '/') && path[0] != '/' &&
        KERNEL_CALL(SYS_getcwd, (long)buffer, sizeof buffer) > 0) {
        absolute.length = strlen(buffer);
        text_add(&absolute, "/");
    }
    text_add(&absolute, path);
    bool is_preloaded = has_library(entries) && environment_find(entries, RECORD_VARIABLE);
    unsigned index =
        record_index_of(supervisor_record, buffer,
                        is_preloaded ? RECORD_PATH_PROGRAM : RECORD_PATH_PROGRAM_NOT_PRELOADED);
    supervisor_record->paths[index].unanswered++;
    return index + 1;
}

void launch_begin(struct launch *launch, const char *path, char *const *entries, bool replaces) {
    int saved_errno = errno;
    struct execution_usage usage = {0};
    if (!path || !is_inspection(path, entries))
        input_drop_program(path);
    if (replaces && !forks_is_borrowing())
        usage = execution_hand_over();
    execution_prepare_child();
    launch->ticket = take_ticket(path, entries);
    struct text text = TEXT_IN(launch->variable);
    if ((usage.is_handed_over || launch->ticket) && has_library(entries)) {
        text_format(&text, RECORD_LAUNCH_VARIABLE "=%x:%x:%x:%" PRIx64,
                    supervisor_record ? (unsigned)supervisor_record->record.token : 0,
                    launch->ticket, usage.is_handed_over ? (unsigned)kernel_process_id() : 0,
                    usage.input_size);
        EACH_RESOURCE (kind)
            text_format(&text, ":%" PRIx64, usage.used[kind]);
    }
    errno = saved_errno;
}

char *const *launch_environment(struct launch *launch, char *const *entries, char **room) {
    if (!launch->variable[0])
        return entries;
    size_t count =
        environment_count(environment_copy_without(room, entries, RECORD_LAUNCH_VARIABLE));
    room[count] = launch->variable;
    room[count + 1] = NULL;
    return room;
}

void launch_cancel(const struct launch *launch) {
    if (launch->ticket)
        supervisor_answer_program(launch->ticket - 1);
}

void launch_begin_shell(struct launch *launch) {
    launch_begin(launch, SHELL, environ, false);
}

bool launch_receive(void) {
    const char *value = environment_get(RECORD_LAUNCH_VARIABLE);
    if (!value || !*value)
        return false;
    char *original = (char *)value;
    received_token = (uint32_t)text_read_field(&value);
    received_ticket = (unsigned)text_read_field(&value);
    // The usage counts only if it is this process's own. A program that isn't guarded leaves the
    // variable in place, so its children inherit usage that isn't theirs.
    if (text_read_field(&value) == (uint64_t)kernel_process_id()) {
        earlier.is_handed_over = true;
        earlier.input_size = text_read_field(&value);
        EACH_RESOURCE (kind)
            earlier.used[kind] = text_read_field(&value);
    }
    environment_remove(RECORD_LAUNCH_VARIABLE);
    *original = '\0'; // sanitizers pass on the kernel's own list, not `environ`
    return true;
}

void launch_answer(char **argv) {
    if (received_ticket && received_token == (uint32_t)supervisor_record->record.token)
        supervisor_answer_program(received_ticket - 1);
    else if (argv[0] && argv[1] && !strcmp(argv[0], "sh") && !strcmp(argv[1], "-c"))
        supervisor_answer_program(record_index_of(supervisor_record, SHELL, RECORD_PATH_PROGRAM));
}

const struct execution_usage *launch_earlier_usage(void) {
    return &earlier;
}
