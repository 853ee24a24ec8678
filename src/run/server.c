// Our end of the fork server that starts where a target first waits for its input.
#include "run/server.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/interrupt.h"
#include "base/machine.h"
#include "base/process.h"
#include "run/family.h"
#include "run/libfuzzer.h"
#include "run/stage.h"

#define START_WAIT_NS (10 * UNITS_SECOND)
#define ANSWER_WAIT_NS (5 * UNITS_SECOND)
#define LOOKS_ASLEEP 3 // in a row, before it is taken to wait for its input

static bool is_worth_waiting_for(const struct server *server, uint64_t deadline_ns) {
    return !process_has_ended(server->pid) && !interrupt_signal() && machine_now_ns() < deadline_ns;
}

// Returns whether it falls asleep alone.
static bool await_sleep(const struct server *server) {
    uint64_t deadline_ns = machine_now_ns() + START_WAIT_NS;
    bool is_alone = false;
    for (unsigned looks = 0; looks < LOOKS_ASLEEP; usleep(1000)) {
        if (!is_worth_waiting_for(server, deadline_ns))
            return false;
        process_list family = family_list(server->pid, &server->channel);
        looks = family_is_busy(&family) ? 0 : looks + 1;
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
    if (target->guard->server == GUARD_SERVES_AT_HARNESS) // see hunt/input_server.c
        libfuzzer_set_flag(&arguments, "runs", "2");
    string_list environment = environment_copy(target->environment.items);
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
    if (target->guard->server == GUARD_HAS_NO_SERVER || !room || !channel_open(&server->channel))
        return "its guard has no fork server";
    server->channel.shared->server.state = RECORD_SERVER_WANTED;
    server->channel.shared->optional_kinds = target->optional_kinds;
    FREED char *path = target->takes_path ? room_put(room, input, (struct content){"", 0}) : NULL;
    if (!target->takes_path || (path && (target->guard->server == GUARD_SERVES_AT_HARNESS ||
                                         (unlink(path) == 0 && mkfifo(path, 0600) == 0))))
        launch(server, target, path);
    const char *obstacle =
        !server->pid || !await_sleep(server) ? "it doesn't wait for its input as a single process"
        : sigqueue(server->pid, RECORD_SIGNAL, (union sigval){RECORD_SIGNAL_SERVE}) != 0 ||
                !await_answer(server, RECORD_SERVER_WANTED)
            ? "it can't be forked where it waits for its input"
            : NULL;
    if (!room_restore(room, &(struct room_use){0}))
        obstacle = "its room can't be restored";
    if (obstacle)
        server_stop(server);
    return obstacle;
}

pid_t server_fork(struct server *server, const struct target *target, const struct channel *channel,
                  const char *input, uint64_t input_size) {
    if (server->rebuilds != server->room->rebuilds || server->room->here.is_spoilt) {
        server_stop(server);
        return -1;
    }
    struct record_server *shared = &server->channel.shared->server;
    struct record_request *request = &shared->request;
    *request = (struct record_request){.input_size = input_size,
                                       .time_ns = target->budget.settings.time_ns};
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
