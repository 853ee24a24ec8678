// Starts a target and its tracer.
#include "trace/launch.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/memory.h"
#include "binary/program.h"
#include "trace/cpu.h"
#include "trace/filter.h"
#include "trace/forker.h"
#include "trace/job.h"
#include "trace/tracer.h"

#define OPTIONS                                                                                \
    (PTRACE_O_EXITKILL | PTRACE_O_TRACESECCOMP | PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | \
     PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT)

enum step { STEP_NONE, STEP_TRACER, STEP_PTRACE, STEP_SECCOMP };

struct failure {
    enum step step;
    int error;
};

struct plan {
    const struct process_request *request;
    const struct sock_fprog *filter;
    int segment;
    pid_t tracer;
    int handshake[2]; // the target sends its pid, and the tracer answers with a failure or none
    struct failure failure;
};

const char *launch_obstacle(const char *path) {
    return CPU_IS_SUPPORTED ? program_obstacle_to_tracing(path) : "--trace works only on x86-64";
}

// The message is the record's segment in decimal and then the settings' variables, each ended by a
// NUL. The target's pid comes over the socket, and the answer is a failure or none.
static void be_tracer(int handshake, const char *message, size_t length) {
    prctl(PR_SET_NAME, "budget-tracer");
    static string_list words;
    for (const char *word = message; word < message + length; word += strlen(word) + 1)
        LIST_ADD(&words, (char *)word);
    struct failure failure = {STEP_NONE, 0};
    pid_t top;
    if (!job_open(words.items, (int)strtol(message, NULL, 10)))
        failure = (struct failure){STEP_TRACER, errno};
    if (read(handshake, &top, sizeof top) != sizeof top)
        _exit(SETTINGS_EXIT_STATUS);
    // In a chroot, the paths of a target in another mount namespace make sense only from its root.
    FREED char *root = memory_format("/proc/%d/root", top);
    (void)!chroot(root);
    if (!failure.step && ptrace(PTRACE_SEIZE, top, 0, OPTIONS) != 0)
        failure = (struct failure){STEP_PTRACE, errno};
    (void)!write(handshake, &failure, sizeof failure);
    close(handshake);
    if (!failure.step)
        tracer_run(top);
}

bool launch_prepare(void) {
    return forker_start(be_tracer);
}

static pid_t start_tracer(const struct plan *plan) {
    struct memory_stream stream;
    fprintf(memory_open(&stream), "%d%c", plan->segment, '\0');
    for (char *const *entry = plan->request->environment; *entry; entry++)
        if (text_after(*entry, SETTINGS_PREFIX) &&
            settings_find(*entry + strlen(SETTINGS_PREFIX),
                          strcspn(*entry, "=") - strlen(SETTINGS_PREFIX)))
            fwrite(*entry, 1, strlen(*entry) + 1, stream.file);
    FREED char *message = memory_close(&stream);
    return forker_fork(plan->handshake, message, stream.length);
}

// The filter comes last, because the calls that it stops would fail with no tracer.
static bool await_tracer(void *argument) {
    struct plan *plan = argument;
    pid_t self = getpid();
    prctl(PR_SET_PTRACER, plan->tracer); // for Yama, which otherwise lets only an ancestor attach
    send(plan->handshake[1], &self, sizeof self, MSG_NOSIGNAL);
    plan->failure = (struct failure){STEP_TRACER, EPIPE}; // unless it answers
    (void)!TEMP_FAILURE_RETRY(read(plan->handshake[1], &plan->failure, sizeof plan->failure));
    if (!plan->failure.step && !filter_install(plan->filter))
        plan->failure = (struct failure){STEP_SECCOMP, errno};
    errno = plan->failure.error;
    return !plan->failure.step;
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

struct launch launch_traced(const struct process_request *request, struct record *record,
                            int segment) {
    struct settings settings = job_settings(request->environment);
    job_size_input(record, &settings, request);
    struct plan plan = {request, filter_get(resource_is_on(&settings, RESOURCE_STACK)), segment,
                        .handshake = {-1, -1}};
    if (plan.filter && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, plan.handshake) == 0)
        plan.tracer = start_tracer(&plan);
    struct process_request traced = *request;
    traced.before_exec = await_tracer;
    traced.context = &plan;
    pid_t target = plan.tracer > 0 ? process_start(&traced) : -1;
    int error = errno;
    if (plan.tracer <= 0)
        plan.failure = (struct failure){plan.filter ? STEP_TRACER : STEP_SECCOMP, error};
    close(plan.handshake[1]);
    if (target > 0)
        return (struct launch){target, plan.tracer, false};
    if (plan.tracer > 0)
        launch_stop(plan.tracer);
    if (plan.failure.step)
        explain(request->path, plan.failure);
    errno = error;
    return (struct launch){-1, -1, plan.failure.step};
}

bool launch_stop(pid_t tracer) {
    bool has_ended = process_has_ended(tracer);
    kill(tracer, SIGKILL);
    return process_wait(tracer) == 0 || !has_ended;
}
