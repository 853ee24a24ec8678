// A fork server that starts where the target first waits for its input.
//
// The command line gives the target an empty pipe, or a file whose opening blocks, and signals it
// once it sleeps. The handler then never returns. Each child that it forks does return, and the
// read or open that was interrupted starts again, this time on a real input. So even an interpreter
// starts up only once.
#include "hunt/input_server.h"

#include <linux/futex.h>
#include <sched.h>
#include <unistd.h>

#include "budget/execution.h"
#include "budget/meter.h"
#include "hunt/heritage.h"
#include "hunt/revival.h"
#include "hunt/scouting.h"
#include "hunt/sites.h"
#include "process/config.h"
#include "process/engine.h"
#include "process/limits.h"
#include "process/shared_record.h"
#include "process/state.h"
#include "process/supervisor.h"
#include "process/threads.h"
#include "sys/forks.h"
#include "sys/kernel.h"
#include "sys/proc.h"
#include "sys/signals.h"

LARGE static struct record_request request;
static bool is_in_setup;

static uint64_t give_size(void) {
    return request.input_size;
}

static bool is_serving_fork(void) {
    return true;
}

static void enter_served_child(void) {
    engine.is_serving_fork = NULL;
    KERNEL_CALL(SYS_setsid, 0);
    heritage_restore(request.standard_input);
    uint64_t epoch;
    if (shared_record_change_to(request.record, &epoch) != ROLE_TOP)
        kernel_exit(SETTINGS_EXIT_STATUS);
    supervisor_start();
    sites_start(NULL);
    scouting_start();
    config_change(request.time_ns, request.input_size);
    limits_start();
    execution_become_top();
    if (is_in_setup)
        execution_await_loop();
    else
        execution_run_process(epoch, &(struct execution_usage){0});
}

static void answer(struct record_server *server, enum record_server_state state) {
    server->state = state;
    KERNEL_CALL(SYS_futex, (long)&server->state, FUTEX_WAKE, 1);
}

// With CLONE_PARENT the child is the command line's own, which waits for it as for any execution.
static void serve(const siginfo_t *info) {
    (void)info;
    struct record_server *server = &supervisor_record->server;
    engine_catch_up();
    is_in_setup = state_phase() == PHASE_SETUP;
    if ((!state_epoch() && !is_in_setup) || !state_is_top() || engine.is_marked_by_calls ||
        !revival_park()) {
        answer(server, RECORD_SERVER_REFUSES);
        return;
    }
    meter_settle();
    execution_note_usage();
    state_step(EVENT_STOP);
    proc_fork_all_memory();
    heritage_save();
    engine.input_size = give_size;
    engine.is_serving_fork = is_serving_fork;
    engine.enter_served_child = enter_served_child;
    for (long child = -1; child;) {
        server->child = (int32_t)child;
        answer(server, RECORD_SERVER_WAITS);
        while (server->state != RECORD_SERVER_ASKED)
            KERNEL_CALL(SYS_futex, (long)&server->state, FUTEX_WAIT, RECORD_SERVER_WAITS);
        request = server->request;
        server->has_residue = heritage_has_residue();
        forks_prepare();
        child = KERNEL_CALL(SYS_clone, CLONE_PARENT | SIGCHLD);
    }
    threads_survive_fork = true;
    forks_enter_child();
    threads_survive_fork = false;
    if (!revival_wake())
        kernel_exit(SETTINGS_EXIT_STATUS);
}

void input_server_offer(void) {
    if (!supervisor_record || supervisor_record->server.state != RECORD_SERVER_WANTED ||
        !heritage_start())
        return;
    signals_on(RECORD_SIGNAL_SERVE, serve);
    revival_offer();
}
