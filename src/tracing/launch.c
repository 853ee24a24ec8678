// Starts a target and its tracer.
#include "tracing/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <unistd.h>

#include "basics/fail.h"
#include "symbols/program.h"
#include "tracing/cpu.h"
#include "tracing/filter.h"
#include "tracing/job.h"
#include "tracing/tracer.h"

#define OPTIONS                                                                                \
    (PTRACE_O_EXITKILL | PTRACE_O_TRACESECCOMP | PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | \
     PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT)

enum step { STEP_NONE, STEP_RECORD, STEP_PTRACE, STEP_SECCOMP, STEP_EXEC };

// What a child writes to the pipe if it fails. An exec closes the pipe with nothing written.
struct failure {
    enum step step;
    int error;
};

struct plan {
    const struct process_request *request;
    int segment;
    pid_t parent;
    int failures[2];
    int handshake[2]; // the target sends its pid, and gets it back once it is traced
};

const char *launch_obstacle(const char *path) {
    return CPU_IS_SUPPORTED ? program_obstacle_to_tracing(path) : "--trace works only on x86-64";
}

__attribute__((noreturn)) static void give_up(const struct plan *plan, enum step step) {
    (void)!write(plan->failures[1], &(struct failure){step, errno}, sizeof(struct failure));
    _exit(SETTINGS_EXIT_STATUS);
}

// It has a session of its own, so that the terminal's signals neither stop nor end it.
__attribute__((noreturn)) static void be_tracer(const struct plan *plan) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, "budget-tracer");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close(plan->handshake[1]);
    pid_t top;
    if (!job_open(plan->request, plan->segment))
        give_up(plan, STEP_RECORD);
    if (getppid() != plan->parent || read(plan->handshake[0], &top, sizeof top) != sizeof top)
        _exit(SETTINGS_EXIT_STATUS);
    if (ptrace(PTRACE_SEIZE, top, 0, OPTIONS) != 0)
        give_up(plan, STEP_PTRACE);
    (void)!write(plan->handshake[0], &top, sizeof top);
    closefrom(0);
    tracer_run(top);
    _exit(0);
}

static void connect_streams(const int *streams) {
    for (int fd = 0; fd < 3; fd++)
        if (streams[fd] != PROCESS_INHERIT)
            dup2(streams[fd] == PROCESS_NULL ? open("/dev/null", O_RDWR | O_CLOEXEC) : streams[fd],
                 fd);
}

// The filter comes last, because the calls that it stops would fail with no tracer.
__attribute__((noreturn)) static void be_target(const struct plan *plan, pid_t tracer) {
    const struct process_request *request = plan->request;
    pid_t self = getpid();
    close(plan->handshake[0]);
    prctl(PR_SET_PTRACER, tracer); // for Yama, which otherwise lets only an ancestor attach
    if (request->own_session)
        setsid();
    connect_streams(request->streams);
    send(plan->handshake[1], &self, sizeof self, MSG_NOSIGNAL);
    struct settings settings = job_settings(request->environment);
    if (TEMP_FAILURE_RETRY(read(plan->handshake[1], &self, sizeof self)) != sizeof self)
        _exit(SETTINGS_EXIT_STATUS);
    if (!filter_install(resource_is_on(&settings, RESOURCE_STACK)))
        give_up(plan, STEP_SECCOMP);
    execvpe(request->path, request->argv, request->environment);
    give_up(plan, STEP_EXEC);
}

static void explain(const char *path, struct failure failure) {
    const char *error = strerror(failure.error);
    if (failure.step == STEP_PTRACE)
        tell_once(
            "can't trace %s: ptrace is forbidden here (%s); the cause may be a debugger or "
            "strace that follows children, kernel.yama.ptrace_scope above 1, or a container's "
            "seccomp profile",
            path, error);
    else if (failure.step == STEP_SECCOMP)
        tell_once("can't trace %s: no seccomp filter can be installed here (%s)", path, error);
    else
        tell_once("can't trace %s: the tracer can't be started (%s)", path, error);
}

static struct failure start_children(struct plan *plan, struct launch *launch) {
    struct failure failure = {STEP_NONE, 0};
    if (pipe2(plan->failures, O_CLOEXEC) == 0 &&
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, plan->handshake) == 0 &&
        (launch->tracer = fork()) == 0)
        be_tracer(plan);
    if (launch->tracer > 0 && (launch->target = fork()) == 0)
        be_target(plan, launch->tracer);
    if (launch->target < 0)
        failure = (struct failure){STEP_RECORD, errno};
    close(plan->handshake[0]);
    close(plan->handshake[1]);
    close(plan->failures[1]);
    if (launch->target > 0)
        (void)!TEMP_FAILURE_RETRY(read(plan->failures[0], &failure, sizeof failure));
    close(plan->failures[0]);
    return failure;
}

struct launch launch_traced(const struct process_request *request, int segment) {
    struct plan plan = {request, segment, getpid(), {-1, -1}, {-1, -1}};
    struct launch launch = {-1, -1, false};
    struct failure failure = start_children(&plan, &launch);
    if (failure.step == STEP_NONE)
        return launch;
    if (launch.tracer > 0)
        launch_stop(launch.tracer);
    if (launch.target > 0 && kill(launch.target, SIGKILL) == 0)
        process_wait(launch.target);
    if (failure.step != STEP_EXEC)
        explain(request->path, failure);
    errno = failure.error;
    return (struct launch){-1, -1, failure.step != STEP_EXEC};
}

bool launch_stop(pid_t tracer) {
    bool has_ended = process_has_ended(tracer);
    kill(tracer, SIGKILL);
    return process_wait(tracer) == 0 || !has_ended;
}
