// One guarded execution of a target.
#include "run/execute.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/fail.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/interrupt.h"
#include "base/machine.h"
#include "base/process.h"
#include "core/budget.h"
#include "run/audit.h"
#include "run/family.h"
#include "run/relay.h"
#include "run/script.h"
#include "run/verdict.h"
#include "run/watch.h"
#include "trace/launch.h"

#define STACK_WAIT_MS 300
#define SCRIPT_WAIT_MS 3000

struct running {
    struct target *target;
    const struct execution *execution;
    struct channel channel;
    struct watch watch;
    struct room *room; // NULL in the foreground
    int streams[3];
    char *input; // what @@ stands for
    uint64_t started_ns;
};

static volatile sig_atomic_t foreground_pid;

// What the terminal sends has reached the target already.
static void forward_signal(int number, siginfo_t *info, void *context) {
    (void)context;
    int saved_errno = errno;
    if (foreground_pid > 0 && info->si_code != SI_KERNEL)
        kill(foreground_pid, number);
    errno = saved_errno;
}

static void forward_signals(void) {
    const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
    struct sigaction action = {.sa_sigaction = forward_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        process_catch(numbers[i], &action);
}

static bool connect_foreground(struct running *running) {
    const struct execution *execution = running->execution;
    running->input = execution->input ? files_absolute(execution->input) : NULL;
    running->streams[0] = running->streams[1] = running->streams[2] = PROCESS_INHERIT;
    if (execution->relays_stdin)
        running->streams[0] =
            relay_start(&running->channel.shared->record, execution->names_a_file);
    return !execution->relays_stdin || running->streams[0] >= 0;
}

static bool connect_background(struct running *running) {
    const struct execution *execution = running->execution;
    running->streams[0] = running->streams[1] = running->streams[2] = PROCESS_NULL;
    bool takes_path = running->target->takes_path;
    // A server's child opens its standard input by the path.
    if (!(running->room = stage_room(running->target)) ||
        ((takes_path || execution->server) &&
         !(running->input = room_put(running->room, execution->input, execution->content))))
        return false;
    int ends[2];
    if (!execution->hashes_output)
        return true;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail_errno("can't make a pipe for the target's output");
    running->watch.output = ends[0];
    running->streams[1] = ends[1];
    return true;
}

// Returns the input's size.
static uint64_t describe_input(string_list *environment, const struct execution *execution) {
    uint64_t size = execution->content.size;
    FREED char *path = files_absolute(execution->input);
    FREED char *digits = memory_format("%" PRIu64, size);
    environment_set(environment, SETTINGS_PREFIX "INPUT", execution->content.data ? NULL : path);
    if (!execution->content.data)
        files_size(path, &size);
    else if (!environment_value(environment, SETTINGS_PREFIX "INPUT_SIZE"))
        environment_set(environment, SETTINGS_PREFIX "INPUT_SIZE", digits);
    return size;
}

// Returns -1 if it fails, and has then said why.
static pid_t spawn(struct running *running) {
    struct target *target = running->target;
    const struct execution *execution = running->execution;
    const int *streams = running->streams;
    string_list environment = environment_copy(target->environment.items);
    if (execution->is_untimed)
        environment_set(&environment, SETTINGS_PREFIX "TIME", "none");
    uint64_t size =
        execution->foreground ? execution->input_size : describe_input(&environment, execution);
    target_add_sanitizer_options(&environment, target, size, !execution->foreground);
    string_list arguments = target_arguments(target, running->input, size);
    struct process_request request = {target->path,
                                      arguments.items,
                                      NULL,
                                      {streams[0], streams[1], streams[2]},
                                      .own_session = !execution->foreground};
    if (running->room)
        room_confine(running->room, &request, &arguments, &environment);
    struct launch launch = target->guard->start(request, &environment, &running->channel);
    running->channel.tracer = launch.tracer;
    if (launch.target < 0 && !launch.is_refused) {
        target->error_status = errno == ENOENT ? TARGET_NOT_FOUND : TARGET_NOT_EXECUTABLE;
        fail_errno("can't run %s", target->path);
    }
    strings_free(&arguments);
    strings_free(&environment);
    return launch.target;
}

static bool start(struct running *running) {
    struct target *target = running->target;
    const struct execution *execution = running->execution;
    bool foreground = execution->foreground;
    const int *streams = running->streams;
    running->started_ns = machine_now_ns();
    pid_t pid = execution->server && execution->server->pid
                    ? server_fork(execution->server, target, &running->channel, running->input,
                                  execution->content.size)
                    : -1;
    if (pid < 0 && (foreground || target->takes_path ||
                    (running->streams[0] = stage_open(execution->input, execution->content)) >= 0))
        pid = spawn(running);
    if (pid > 0) {
        cleanup_add_child(pid);
        running->watch.pid = pid;
        running->watch.pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    }
    if (pid > 0 && foreground) {
        foreground_pid = pid;
        forward_signals();
    }
    close(streams[foreground ? STDIN_FILENO : STDOUT_FILENO]); // the target's end of a pipe, if any
    return pid > 0;
}

static void wait_for_entry(const _Atomic uint32_t *state, bool is_expected) {
    for (int waited_ms = 0; waited_ms < STACK_WAIT_MS && *state != RECORD_READY &&
                            (is_expected || *state != RECORD_FREE);
         waited_ms++)
        usleep(1000);
}

// A script's frames are taken before the native ones, and may take longer.
static void wait_for_script(const struct record_supervised *shared) {
    for (int waited_ms = 0; shared->scripts.under_way && waited_ms < SCRIPT_WAIT_MS; waited_ms++)
        usleep(1000);
}

static void collect_stacks(const struct watch *watch) {
    struct record_supervised *shared = watch->channel->shared;
    if (watch->hung_ns &&
        sigqueue(watch->pid, RECORD_SIGNAL, (union sigval){RECORD_SIGNAL_HANG}) == 0) {
        wait_for_entry(&shared->crash.state, true);
        wait_for_script(shared);
        wait_for_entry(&shared->crash.state, false);
    }
    // The top process may have died of a child's verdict while the child is still writing it.
    for (size_t kind = 0; kind < RESOURCES; kind++)
        wait_for_entry(&shared->trips[kind].state, shared->record.reported_epoch[kind] != 0);
}

// Ends the execution and kills its processes. What `run` leaves in the background is the user's and
// is spared; it sees the new epoch, and stops counting. This comes before the top process is waited
// for, while its pid and its group's id can't be anyone else's.
static void stop_family(const struct watch *watch) {
    watch->channel->shared->record.epoch++;
    if (!watch->foreground && channel_is_attached(watch->channel)) {
        process_list family = family_list(watch->pid, watch->channel);
        LIST_EACH (process, &family)
            kill(process->pid, SIGKILL);
        free(family.items);
    }
    kill(watch->foreground ? watch->pid : -watch->pid, SIGKILL);
}

static struct ending wait_for_end(struct running *running) {
    struct watch *watch = &running->watch;
    if (!watch->foreground)
        channel_work_ahead();
    watch_top(watch);
    uint64_t wall_ns = machine_now_ns() - running->started_ns;
    if (process_has_ended(watch->pid) && !running->channel.shared->record.fatal_epoch)
        watch_the_rest(watch);
    collect_stacks(watch);
    bool has_lost_tracer = running->channel.tracer && !launch_stop(running->channel.tracer);
    stop_family(watch);
    foreground_pid = 0;
    if (!watch->hung_ns)
        watch_drain(watch);
    const struct target *target = running->target;
    const char *what = target->budget.settings.what;
    struct ending ending = {.what = what ? what : files_base_name(target->command[0]),
                            .foreground = watch->foreground,
                            .crash_status = target->crash_status,
                            .has_lost_tracer = has_lost_tracer,
                            .was_too_large = watch->is_too_large,
                            .wall_ns = wall_ns,
                            .hung_ns = watch->runaway_ns ? 0 : watch->hung_ns,
                            .runaway_ns = watch->runaway_ns,
                            .is_untimed = watch->is_untimed,
                            .left_running = watch->left_running[0] ? watch->left_running : NULL};
    cleanup_remove_child(watch->pid);
    while (wait4(watch->pid, &ending.status, 0, &ending.usage) < 0 && errno == EINTR)
        continue;
    while (!watch->foreground && waitpid(-watch->pid, NULL, 0) > 0)
        continue;
    return ending;
}

// Returns whether the input turns out smaller than the library was told.
static bool stop_relay(struct record *record) {
    struct relay_end end = relay_stop();
    struct record_input *input = &record->input;
    if (input->source != RECORD_SOURCE_FILES)
        return false;
    input->stdin_is_file = end.counts && end.is_whole;
    input->stdin_is_pipe = end.counts ? !end.is_whole : !input->named_files;
    if (!end.counts && !input->named_files)
        input->source = RECORD_SOURCE_UNKNOWN;
    return !end.counts || end.was_overstated;
}

// In the foreground the user sees for themselves what the target does with its input.
static bool restore(struct running *running, struct room_use *use) {
    *use = (struct room_use){.was_opened = true, .space = BUDGET_NONE};
    bool is_restored = !running->room || room_restore(running->room, use);
    if (running->room && running->streams[0] >= 0)
        use->was_opened = stage_close(running->streams[0]);
    running->target->changes_input |= use->was_changed;
    running->room = NULL;
    return is_restored;
}

static bool conclude(struct running *running, struct outcome *outcome) {
    const struct execution *execution = running->execution;
    struct record_supervised *shared = running->channel.shared;
    struct ending ending = wait_for_end(running);
    ending.has_shrunk = execution->relays_stdin && stop_relay(&shared->record);
    channel_read(shared, &running->target->budget.settings, &ending, outcome);
    if (execution->profile)
        memcpy(execution->profile, &shared->profile, sizeof *execution->profile);
    if (execution->words)
        memcpy(execution->words, &shared->words, sizeof *execution->words);
    if (execution->watched) {
        *execution->watched = channel_stack(shared, &shared->watched_stack);
        script_replace_trace(&shared->scripts, RECORD_SCRIPT_WATCHED, execution->watched);
    }
    outcome->was_traced = running->target->guard == &tracer_guard;
    outcome->output_hash = running->watch.output_hash;
    outcome->output_size = running->watch.output_size;
    struct room_use use;
    return restore(running, &use) && !watch_is_abandoned(&running->watch) &&
           verdict_decide(running->target, shared, &ending, &use, outcome);
}

bool execute(struct target *target, const struct execution *execution, struct outcome *outcome) {
    *outcome = (struct outcome){0};
    struct running running = {.target = target, .execution = execution};
    running.watch = (struct watch){.target = target,
                                   .channel = &running.channel,
                                   .foreground = execution->foreground,
                                   .is_untimed = execution->is_untimed,
                                   .pidfd = -1,
                                   .output = -1,
                                   .is_called_off = execution->is_called_off,
                                   .output_hash = HASH_START};
    if (!channel_open(&running.channel))
        return false;
    running.channel.shared->overshoot = execution->overshoot;
    running.channel.shared->optional_kinds = target->optional_kinds;
    running.channel.shared->wants_edges = execution->wants_edges;
    running.channel.shared->watched_key = execution->watched_key;
    if (execution->profile)
        running.channel.shared->profile.is_wanted = true;
    if (execution->words)
        running.channel.shared->words.wish = execution->words->wish;
    bool is_connected =
        execution->foreground ? connect_foreground(&running) : connect_background(&running);
    bool has_run = is_connected && start(&running) && conclude(&running, outcome);
    restore(&running, &(struct room_use){0});
    free(running.input);
    close(running.watch.pidfd);
    close(running.watch.output);
    if (!execution->foreground)
        channel_set_aside(&running.channel);
    else if (has_run || !execution->relays_stdin) // the relay's thread may still be running
        channel_close(&running.channel);
    return has_run;
}

void execute_finish_thread(void) {
    channel_finish_thread();
    stage_remove();
}
