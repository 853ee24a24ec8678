// One guarded execution of a target.
#include "targets/execute.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "basics/fail.h"
#include "basics/files.h"
#include "basics/hash.h"
#include "basics/process.h"
#include "core/budget.h"
#include "core/units.h"
#include "targets/channel.h"
#include "targets/guarded.h"

#define HANG_FACTOR 10
// A target that is busy, or only starved of a core, gets this much longer to reach a real verdict.
#define BUSY_GRACE_FACTOR 4
#define BUSY_GRACE_MIN_NS (5 * UNITS_SECOND)
#define STACK_WAIT_MS 300

struct running {
    const struct target *target;
    struct channel channel;
    pid_t pid;
    int pidfd;  // -1 before Linux 5.3
    int output; // -1 unless it is hashed
    uint64_t output_hash;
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
        sigaction(numbers[i], &action, NULL);
}

static bool start(struct running *running, struct target *target,
                  const struct execution *execution) {
    FREED char *input = execution->input ? files_absolute(execution->input) : NULL;
    uint64_t size = execution->input_size;
    int streams[3] = {execution->spooled_stdin ? execution->spooled_stdin : PROCESS_INHERIT,
                      PROCESS_INHERIT, PROCESS_INHERIT};
    int ends[2] = {-1, -1};
    if (input && !execution->foreground) {
        streams[0] = open(input, O_RDONLY | O_CLOEXEC | O_NOCTTY);
        if (streams[0] < 0 || (execution->hashes_output && pipe2(ends, O_CLOEXEC) != 0))
            return fail_errno("can't read %s", execution->input);
        files_size(execution->input, &size);
        if (target->takes_path) {
            close(streams[0]);
            streams[0] = PROCESS_NULL;
        }
        streams[1] = execution->hashes_output ? ends[1] : PROCESS_NULL;
        streams[2] = PROCESS_NULL;
    }
    string_list arguments = target_arguments(target, input);
    string_list environment = environment_copy(target->environment.items);
    environment_set(&environment, RECORD_VARIABLE, running->channel.variable);
    if (!execution->foreground)
        environment_set(&environment, SETTINGS_PREFIX "INPUT", input);
    target_add_asan_options(&environment, target, size, !execution->foreground);
    if (!execution->foreground) {
        environment_add_options(&environment, "UBSAN_OPTIONS",
                                "halt_on_error=1:abort_on_error=1:symbolize=0");
        environment_add_options(&environment, "MSAN_OPTIONS", "abort_on_error=1:symbolize=0");
    }

    running->started_ns = process_now_ns();
    running->pid = process_start(&(struct process_request){target->path,
                                                           arguments.items,
                                                           environment.items,
                                                           {streams[0], streams[1], streams[2]},
                                                           !execution->foreground});
    if (running->pid < 0) {
        target->error_status = errno == ENOENT ? TARGET_NOT_FOUND : TARGET_NOT_EXECUTABLE;
        fail_errno("can't run %s", target->path);
    }
    running->pidfd = running->pid < 0 ? -1 : (int)syscall(SYS_pidfd_open, running->pid, 0);
    running->output = ends[0];
    for (size_t i = 0; i < 2 && !execution->foreground; i++)
        if (streams[i] >= 0)
            close(streams[i]);
    strings_free(&arguments);
    strings_free(&environment);
    return running->pid > 0;
}

static uint64_t backstop_ns(const struct running *running) {
    if (running->target->hang_after_ns)
        return running->target->hang_after_ns;
    uint64_t size = channel_input_size(running->channel.shared);
    return budget_multiply(settings_allowed_ns(&running->target->budget.settings, size),
                           HANG_FACTOR);
}

// Sleeps until something happens or the time is up. Returns false if nothing did.
static bool sleep_and_read(struct running *running, uint64_t most_ms) {
    struct pollfd waited[] = {{running->pidfd, POLLIN, 0},
                              {running->output, POLLIN, 0},
                              {process_interruption_fd(), POLLIN, 0}};
    if (poll(waited, COUNT_OF(waited), (int)budget_min(most_ms, running->pidfd < 0 ? 1 : 1000)) <=
            0 ||
        !waited[1].revents)
        return false;
    char chunk[65536];
    ssize_t length = read(running->output, chunk, sizeof chunk);
    if (length > 0) {
        running->output_hash = hash_bytes(running->output_hash, chunk, (size_t)length);
    } else {
        close(running->output);
        running->output = -1;
    }
    return length > 0;
}

// Returns how long it waited for a target that hangs, or 0.
static uint64_t wait_for_end(struct running *running) {
    while (!process_has_ended(running->pid) && !process_interruption()) {
        uint64_t waited_ns = process_now_ns() - running->started_ns;
        uint64_t limit_ns = backstop_ns(running);
        uint64_t grace_ns =
            running->target->hang_after_ns
                ? 0
                : budget_max(budget_multiply(limit_ns, BUSY_GRACE_FACTOR), BUSY_GRACE_MIN_NS);
        // The second look is for a pipeline caught between two of its steps.
        if (waited_ns > limit_ns && (waited_ns > grace_ns || (!process_tree_is_busy(running->pid) &&
                                                              !sleep_and_read(running, 20) &&
                                                              !process_tree_is_busy(running->pid))))
            return process_has_ended(running->pid) ? 0 : waited_ns;
        sleep_and_read(running, waited_ns > limit_ns ? 100 : (limit_ns - waited_ns) / UNITS_MS + 1);
    }
    return 0;
}

static void wait_for_entry(const _Atomic uint32_t *state, bool is_expected) {
    for (int waited_ms = 0; waited_ms < STACK_WAIT_MS && *state != RECORD_READY &&
                            (is_expected || *state != RECORD_FREE);
         waited_ms++)
        usleep(1000);
}

// Until the top process is waited for, its pid and its group's can't be anyone else's.
static void end(struct running *running, bool foreground, bool hangs, struct outcome *outcome) {
    struct record_supervised *shared = running->channel.shared;
    if (hangs && sigqueue(running->pid, RECORD_SIGNAL, (union sigval){RECORD_SIGNAL_HANG}) == 0)
        wait_for_entry(&shared->crash.state, true);
    // The top process may have died of a child's verdict while the child is still writing it.
    for (size_t kind = 0; kind < RECORD_KINDS; kind++)
        wait_for_entry(&shared->trips[kind].state, shared->record.reported_epoch[kind] != 0);
    kill(foreground ? running->pid : -running->pid, SIGKILL);
    foreground_pid = 0;
    while (running->output >= 0 && !hangs && sleep_and_read(running, 0))
        continue;
    struct rusage usage = {0};
    while (wait4(running->pid, &outcome->status, 0, &usage) < 0 && errno == EINTR)
        continue;
    outcome->used[RECORD_TIME] =
        running->target->budget.settings.clock == SETTINGS_WALL
            ? process_now_ns() - running->started_ns
            : (uint64_t)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * UNITS_SECOND +
                  (uint64_t)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * UNITS_US;
    while (!foreground && waitpid(-running->pid, NULL, 0) > 0)
        continue;
}

bool execute(struct target *target, const struct execution *execution, struct outcome *outcome) {
    *outcome = (struct outcome){0};
    struct running running = {
        .target = target, .pidfd = -1, .output = -1, .output_hash = HASH_START};
    if (!channel_open(&running.channel))
        return false;
    running.channel.shared->overshoot = execution->overshoot;
    running.channel.shared->wants_crash = !execution->foreground;
    running.channel.shared->wants_edges = execution->wants_edges;
    running.channel.shared->watched_key = execution->watched_key;
    if (execution->profile)
        running.channel.shared->profile.is_wanted = true;
    bool has_run = start(&running, target, execution);
    if (has_run) {
        if (execution->foreground) {
            foreground_pid = running.pid;
            forward_signals();
        }
        uint64_t waited_ns = wait_for_end(&running);
        end(&running, execution->foreground, waited_ns, outcome);
        channel_read(running.channel.shared, &target->budget.settings, waited_ns, outcome);
        if (execution->profile)
            memcpy(execution->profile, &running.channel.shared->profile,
                   sizeof *execution->profile);
        if (execution->watched)
            *execution->watched =
                channel_stack(running.channel.shared, &running.channel.shared->watched_stack);
        outcome->output_hash = running.output_hash;
        has_run = !process_interruption() && guarded_check(target, running.channel.shared, outcome);
    }
    close(running.pidfd);
    close(running.output);
    channel_close(&running.channel);
    return has_run;
}
