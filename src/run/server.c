// Our end of the fork server that starts where a target first waits for its input.
#include "run/server.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/interrupt.h"
#include "base/machine.h"
#include "base/process.h"
#include "core/budget.h"
#include "run/family.h"
#include "run/stage.h"

#define START_WAIT_NS (10 * UNITS_SECOND)
#define ANSWER_WAIT_NS (5 * UNITS_SECOND)
#define LOOKS_ASLEEP 3 // in a row, before it is taken to wait for its input
#define LEASE_TRIES 100
// A target that takes its input's size before it opens it would keep that size in every fork. With
// this one it can't go on as if all were well, as it might with 0.
#define STAND_IN_SIZE ((INT64_C(1) << 40) - 1)

static bool is_worth_waiting_for(const struct server *server, uint64_t deadline_ns) {
    return !process_has_ended(server->pid) && !interrupt_signal() && machine_now_ns() < deadline_ns;
}

// The file is sparse. Going past our own limit for files would kill us.
static bool enlarge(const char *path) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < STAND_IN_SIZE ||
        fchmodat(AT_FDCWD, path, 0600, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    int fd = open(path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
    bool is_enlarged = fd >= 0 && ftruncate(fd, STAND_IN_SIZE) == 0;
    close(fd);
    return is_enlarged;
}

// Whoever opens a file that has a lease sleeps until the lease ends. None is given while a child of
// another thread's still has the file open, before its exec. Returns -1 if it fails.
static int lease_file(const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool is_ready = fd >= 0 && fcntl(fd, F_SETSIG, SIGURG) == 0; // that one is ignored
    for (int tries = 0; is_ready && fcntl(fd, F_SETLEASE, F_WRLCK) != 0; usleep(1000))
        is_ready = errno == EAGAIN && ++tries < LEASE_TRIES;
    if (!is_ready)
        close(fd);
    return is_ready ? fd : -1;
}

// Returns whether it falls asleep alone, and at the lease if there is one.
static bool await_sleep(const struct server *server, int lease) {
    uint64_t deadline_ns = machine_now_ns() + START_WAIT_NS;
    bool is_alone = false;
    for (unsigned looks = 0; looks < LOOKS_ASLEEP; usleep(1000)) {
        if (!is_worth_waiting_for(server, deadline_ns))
            return false;
        process_list family = family_list(server->pid, &server->channel);
        looks = family_is_busy(&family) || fcntl(lease, F_GETLEASE) == F_WRLCK ? 0 : looks + 1;
        is_alone = family.count == 1;
        free(family.items);
    }
    return is_alone;
}

static bool await_answer(const struct server *server, enum record_server_state asked) {
    _Atomic uint32_t *state = &server->channel.shared->server.state;
    uint64_t deadline_ns = machine_now_ns() + ANSWER_WAIT_NS;
    while (*state == asked && is_worth_waiting_for(server, deadline_ns))
        syscall(SYS_futex, state, FUTEX_WAIT, asked, &(struct timespec){0, 20 * UNITS_MS});
    return *state == RECORD_SERVER_WAITS;
}

// `path` is what @@ stands for, or NULL.
static void launch(struct server *server, const struct target *target, const char *path) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    string_list arguments = target_arguments(target, path, 0);
    string_list environment = environment_copy(target->environment.items);
    environment_set(&environment, SETTINGS_PREFIX "INPUT_SIZE", "0");
    target_add_sanitizer_options(&environment, target, 0, true);
    struct process_request request = {target->path,
                                      arguments.items,
                                      NULL,
                                      {path ? PROCESS_NULL : ends[0], PROCESS_NULL, PROCESS_NULL},
                                      .own_session = true};
    room_confine(server->room, &request, &arguments, &environment);
    server->rebuilds = server->room->rebuilds;
    pid_t pid = target->guard->start(request, &environment, &server->channel).target;
    server->pid = pid > 0 ? pid : 0;
    server->writer = ends[1];
    cleanup_add_child(server->pid);
    close(ends[0]);
    strings_free(&arguments);
    strings_free(&environment);
}

const char *server_start(struct server *server, const struct target *target, const char *input) {
    struct room *room = stage_room(target);
    *server = (struct server){.writer = -1, .room = room};
    if (!target->guard->can_serve || !room || !channel_open(&server->channel))
        return "its guard has no fork server";
    server->channel.shared->server.state = RECORD_SERVER_WANTED;
    server->channel.shared->optional_kinds = target->optional_kinds;
    FREED char *path = target->takes_path ? room_put(room, input, (struct content){"", 0}) : NULL;
    int lease = path && enlarge(path) ? lease_file(path) : -1;
    room_keep_changes(room);
    if (!target->takes_path || lease >= 0)
        launch(server, target, path);
    const char *obstacle =
        target->takes_path && lease < 0 ? "a large sparse file with a lease can't be made in TMPDIR"
        : !server->pid || !await_sleep(server, lease)
            ? "it doesn't wait for its input as a single process"
        : sigqueue(server->pid, RECORD_SIGNAL, (union sigval){RECORD_SIGNAL_SERVE}) != 0 ||
                !await_answer(server, RECORD_SERVER_WANTED)
            ? "it can't be forked where it waits for its input"
            : NULL;
    close(lease);
    struct room_use use;
    if (!room_restore(room, &use))
        obstacle = "its room can't be restored";
    server->has_written = use.space != BUDGET_NONE;
    if (obstacle)
        server_stop(server);
    return obstacle;
}

uint64_t server_startup(const struct server *server, enum resource kind) {
    return server->channel.shared->used[kind];
}

pid_t server_fork(struct server *server, const struct target *target, const struct channel *channel,
                  const char *input, uint64_t input_size) {
    if (server->rebuilds != server->room->rebuilds || server->room->here.is_spoilt) {
        server_stop(server);
        return -1;
    }
    const struct settings *settings = &target->budget.settings;
    struct record_server *shared = &server->channel.shared->server;
    struct record_request *request = &shared->request;
    *request = (struct record_request){
        .input_size = settings->input_size == BUDGET_NONE ? input_size : settings->input_size,
        .time_ns = settings->time_ns};
    snprintf(request->record, sizeof request->record, "%s", channel->variable);
    if (!target->takes_path)
        snprintf(request->standard_input, sizeof request->standard_input, "%s", input);
    shared->state = RECORD_SERVER_ASKED;
    syscall(SYS_futex, &shared->state, FUTEX_WAKE, 1);
    // The target can write any number there, and what is returned gets killed in the end.
    pid_t child = await_answer(server, RECORD_SERVER_ASKED) ? shared->child : -1;
    if (child > 0 && child != server->pid && process_is_child(child))
        return child;
    server_stop(server);
    return -1;
}

void server_stop(struct server *server) {
    if (server->pid) {
        kill(-server->pid, SIGKILL);
        cleanup_remove_child(server->pid);
        process_wait(server->pid);
    }
    if (server->channel.shared) {
        close(server->writer);
        channel_close(&server->channel);
    }
    *server = (struct server){0};
}
