// Starts the instances of a fuzzer, watches them and stops them.
#include "campaign/fuzzer.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/fail.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/machine.h"
#include "base/period.h"
#include "base/process.h"
#include "base/terminal.h"
#include "campaign/afl_folder.h"
#include "core/budget.h"
#include "run/room.h"

#define LOOK_MS 20 // libFuzzer waits up to this long to be started again
#define LITTER_BYTES_MAX (256 * BUDGET_MIB)
#define STOP_WAIT_NS (5 * UNITS_SECOND)
#define QUIET_PROGRESS_NS (60 * UNITS_SECOND)

struct fleet {
    const struct fuzzer *fuzzer;
    char *program;
    string_list environment;
    LIST(struct fuzzer_instance) instances;
    struct room *rooms; // one for each instance
    struct fuzzer_log *log;
    bool has_begun;
};

// Counting the bytes written would slow the fuzzer down, so unless the user asks for that, the
// kernel stops a target at one file that is larger than any input may write. The triage then judges
// it.
static uint64_t file_size_most(const struct fuzzer *fuzzer) {
    const struct budget *budget = &fuzzer->target->budget;
    return budget->given[SETTING_INDEX_written]
               ? 0
               : resource_allowed(&budget->settings, RESOURCE_WRITTEN, FUZZER_INPUT_MAX);
}

static bool start(const struct fleet *fleet, struct fuzzer_instance *instance) {
    string_list words = fleet->fuzzer->engine->words(fleet->fuzzer, instance);
    int log = open(instance->log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    struct process_request request = {fleet->program,
                                      words.items,
                                      NULL,
                                      {PROCESS_NULL, log, log},
                                      .own_session = true,
                                      .file_size_most = file_size_most(fleet->fuzzer)};
    struct room *room = &fleet->rooms[instance->index];
    string_list environment = environment_copy(fleet->environment.items);
    room_confine(room, &request, &words, &environment);
    environment_set(&environment, "AFL_TMPDIR", room->temporary); // where it puts the input
    request.environment = environment.items;
    pid_t pid = log < 0 ? -1 : process_start(&request);
    if (pid < 0)
        fail_errno("can't run %s with the log %s", fleet->program, instance->log);
    instance->pid = pid < 0 ? 0 : pid;
    cleanup_add_child(instance->pid);
    close(log);
    strings_free(&environment);
    strings_free(&words);
    return pid > 0;
}

static bool add_instance(struct fleet *fleet, unsigned index) {
    const struct fuzzer *fuzzer = fleet->fuzzer;
    char *name = fuzzer->mode == FUZZER_BLIND
                     ? memory_format(AFL_BLIND_FOLDER, index, fuzzer->earlier_ms)
                 : index ? memory_format("secondary-%u", index)
                         : memory_string("default");
    LIST_ADD(&fleet->instances,
             {index, name, memory_format("%s/logs/%s.log", fuzzer->folder, name), 0});
    return start(fleet, &fleet->instances.items[index]);
}

// Shows the end of a failed fuzzer's log, without its colours. afl-fuzz gives its reason after
// "[-]", so it starts there if it can.
static void show_last_words(const char *log) {
    FILE *file = fopen(log, "re");
    char text[1500] = "";
    if (file && fseek(file, 1 - (long)sizeof text, SEEK_END) != 0)
        rewind(file);
    if (file && ((void)!fread(text, 1, sizeof text - 1, file), fclose(file)))
        return;
    const char *reason = strstr(text, "[-]");
    for (const char *at = reason ? reason : text; *at; at++)
        if (*at == '\033')
            at += strspn(at + 1, "[()?;0123456789") +
                  (at[1 + strspn(at + 1, "[()?;0123456789")] != '\0');
        else if (*at == '\n' || (unsigned char)*at >= ' ')
            fputc(*at, stderr);
}

// Returns false if it has failed.
static bool conclude(struct fleet *fleet, struct fuzzer_instance *instance, bool is_stopping) {
    const struct fuzzer_engine *engine = fleet->fuzzer->engine;
    cleanup_remove_child(instance->pid);
    int status = process_wait(instance->pid);
    instance->pid = 0;
    enum fuzzer_ending ending = engine->conclude(instance, status, &fleet->has_begun);
    if (is_stopping || ending == FUZZER_DONE)
        return true;
    if (ending == FUZZER_AGAIN)
        return start(fleet, instance);
    progress_clear();
    if (WIFEXITED(status))
        show_last_words(instance->log);
    return fail("%s failed with status %d; all that it said is in %s", engine->name,
                process_shell_status(status), instance->log);
}

// Returns false if one has failed.
static bool reap(struct fleet *fleet, bool is_stopping, unsigned *running) {
    const struct fuzzer *fuzzer = fleet->fuzzer;
    if (!fuzzer->engine) {
        *running = !is_stopping && fuzzer->is_searching(fuzzer->context);
        return true;
    }
    bool is_well = true;
    *running = 0;
    LIST_EACH (instance, &fleet->instances) {
        if (instance->pid && process_has_ended(instance->pid))
            is_well &= conclude(fleet, instance, is_stopping);
        else if (instance->pid && fleet->fuzzer->engine->look)
            fleet->fuzzer->engine->look(instance);
        *running += instance->pid != 0;
    }
    return is_well;
}

static void show_progress(const struct fleet *fleet, uint64_t elapsed_ns, bool as_line) {
    size_t queued = 0;
    size_t crashes = 0;
    size_t hangs = 0;
    LIST_EACH (instance, &fleet->instances) {
        FREED char *folder = memory_format("%s/campaign/%s", fleet->fuzzer->folder, instance->name);
        queued += afl_folder_count(folder, "queue");
        crashes += afl_folder_count(folder, "crashes");
        hangs += afl_folder_count(folder, "hangs");
    }
    struct units_text time = period_format(elapsed_ns / UNITS_SECOND * 1000);
    FREED char *label = fleet->fuzzer->engine
                            ? memory_format("%s: %zu in the queue, %zu in crashes, %zu in hangs",
                                            time.text, queued, crashes, hangs)
                            : memory_format("%s of searching", time.text);
    if (as_line)
        inform("%s", label);
    else
        progress_show(label, elapsed_ns, fleet->fuzzer->duration_ns);
}

// Fuzzing on with a target that isn't guarded would only waste the time.
static bool must_stop(const struct fleet *fleet) {
    return interrupt_signal() || interrupt_has_broken_pipe() ||
           (fleet->log->gaps.count && !fleet->fuzzer->target->allows_unguarded);
}

static bool watch(struct fleet *fleet) {
    uint64_t started_ns = machine_now_ns();
    uint64_t shown_ns = 0;
    uint64_t elapsed_ns = 0;
    bool on_terminal = isatty(STDERR_FILENO);
    bool is_well = true;
    for (unsigned running = 1;
         running && !must_stop(fleet) && elapsed_ns < fleet->fuzzer->duration_ns;) {
        poll(&(struct pollfd){interrupt_fd(), POLLIN, 0}, 1, LOOK_MS);
        elapsed_ns = machine_now_ns() - started_ns;
        is_well &= reap(fleet, false, &running);
        fuzzer_log_read(fleet->log);
        LIST_EACH (instance, &fleet->instances)
            room_tidy(&fleet->rooms[instance->index], LITTER_BYTES_MAX, ".cur_input");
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
    uint64_t deadline_ns = machine_now_ns() + STOP_WAIT_NS;
    unsigned running;
    while (reap(fleet, true, &running) && running && machine_now_ns() < deadline_ns)
        usleep(10000);
}

bool fuzzer_run(const struct fuzzer *fuzzer, struct fuzzer_log *log, bool *has_begun) {
    const char *own_log = fuzzer->target->budget.settings.log;
    FREED char *logs = memory_format("%s/logs", fuzzer->folder);
    FREED char *output = memory_format("%s/campaign", fuzzer->folder);
    fuzzer_log_start(log, own_log ? files_absolute(own_log) : memory_format("%s/target.log", logs),
                     !own_log);
    struct fleet fleet = {.fuzzer = fuzzer,
                          .environment = environment_copy(fuzzer->target->environment.items),
                          .log = log};
    environment_set(&fleet.environment, SETTINGS_PREFIX "LOOP_ONLY", NULL);
    environment_set(&fleet.environment, SETTINGS_PREFIX "LOG", log->path);
    environment_set(&fleet.environment, SETTINGS_PREFIX "WRITTEN",
                    fuzzer->target->budget.given[SETTING_INDEX_written]);
    fleet.rooms = memory_zeroed(fuzzer->jobs, sizeof *fleet.rooms);
    fleet.program = fuzzer->engine ? fuzzer->engine->open(fuzzer, &fleet.environment) : NULL;
    bool is_well =
        (fleet.program || !fuzzer->engine) && files_make_folder(logs) && files_make_folder(output);
    string_list writable = environment_copy(fuzzer->target->writable.items);
    LIST_ADD(&writable, memory_string(output));
    if (is_well && !own_log) {
        close(open(log->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
        LIST_ADD(&writable, memory_string(log->path));
    }
    room_share_among(fuzzer->jobs);
    unsigned opened = 0;
    for (; is_well && fuzzer->engine && opened < fuzzer->jobs; opened++)
        is_well = room_open(&fleet.rooms[opened], &writable) && add_instance(&fleet, opened);
    strings_free(&writable);
    is_well = is_well && watch(&fleet);
    fuzzer->at_end(fuzzer->context);
    stop(&fleet);
    if (fleet.program && fuzzer->engine && fuzzer->engine->close)
        fuzzer->engine->close();
    fuzzer_log_read(log);
    *has_begun = is_well || fleet.has_begun;
    LIST_EACH (instance, &fleet.instances) {
        free(instance->name);
        free(instance->log);
    }
    while (opened)
        room_close(&fleet.rooms[--opened]);
    free(fleet.rooms);
    free(fleet.instances.items);
    free(fleet.program);
    strings_free(&fleet.environment);
    return is_well;
}
