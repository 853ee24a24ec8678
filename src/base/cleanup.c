// Leaves no process and no scratch file behind.
#include "base/cleanup.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/machine.h"
#include "base/process.h"
#include "base/process_table.h"
#include "core/units.h"

#define CHILDREN_MAX 2048
#define TERM_WAIT_MS 2000

// Shared with the janitor.
struct belongings {
    _Atomic pid_t children[CHILDREN_MAX];
    char folder[PATH_MAX];
};

static struct belongings private_belongings;
static struct belongings *belongings = &private_belongings;
static pid_t janitor;
static process_list spared;

static bool is_ours(const struct process_stat *process, const void *unused) {
    (void)unused;
    for (size_t i = 0; i < CHILDREN_MAX; i++) {
        pid_t child = belongings->children[i];
        if (child && (process->pid == child || process->session == child))
            return true;
    }
    return false;
}

static bool has_gone(const struct process_stat *process) {
    process_list threads = process_table_threads(process->pid);
    bool is_gone = !threads.count || (threads.count == 1 && threads.items->state == 'Z');
    free(threads.items);
    return is_gone;
}

// SIGTERM first, on which afl-fuzz saves its state and removes its shared memory.
static void kill_children(void) {
    process_list doomed = process_table_descendants(is_ours, NULL);
    LIST_EACH (process, &doomed)
        kill(process->pid, SIGTERM);
    uint64_t deadline_ns = machine_now_ns() + TERM_WAIT_MS * UNITS_MS;
    LIST_EACH (process, &doomed) {
        while (!has_gone(process) && machine_now_ns() < deadline_ns)
            usleep(5000);
        if (!has_gone(process))
            kill(process->pid, SIGKILL);
    }
    free(doomed.items);
    doomed = process_table_descendants(is_ours, NULL); // what they have started meanwhile
    LIST_EACH (process, &doomed)
        kill(process->pid, SIGKILL);
    free(doomed.items);
}

// It has another name, so that `pkill fuzzbudget` spares it, and holds no descriptor of ours open.
__attribute__((noreturn)) static void be_janitor(int lifeline) {
    setsid();
    prctl(PR_SET_NAME, "budget-janitor");
    dup2(lifeline, STDIN_FILENO);
    closefrom(STDOUT_FILENO);
    while (read(STDIN_FILENO, &(char){0}, 1) < 0 && errno == EINTR)
        continue;
    kill_children();
    if (belongings->folder[0])
        files_remove_tree(belongings->folder);
    _exit(0);
}

static void start_janitor(void) {
    void *shared =
        mmap(NULL, sizeof *belongings, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int lifeline[2];
    if (shared == MAP_FAILED || pipe2(lifeline, O_CLOEXEC) != 0)
        return;
    belongings = shared;
    janitor = process_fork();
    if (janitor == 0)
        be_janitor(lifeline[0]);
    close(lifeline[0]);
}

static bool has_children(void) {
    siginfo_t info;
    return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

// A shell that execs us may have had children already, as for a process substitution. They aren't
// ours to kill, so they are noted as spared.
void cleanup_adopt_orphans(void) {
    static bool is_done;
    if (is_done)
        return;
    is_done = true;
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (has_children())
        spared = process_table_read();
}

void cleanup_start(void) {
    if (janitor)
        return;
    cleanup_adopt_orphans();
    start_janitor();
}

static void replace_child(pid_t old, pid_t new) {
    for (size_t i = 0; i < CHILDREN_MAX; i++)
        if (belongings->children[i] == old &&
            atomic_compare_exchange_strong(&belongings->children[i], &(pid_t){old}, new))
            return;
}

void cleanup_add_child(pid_t pid) {
    replace_child(0, pid);
}

void cleanup_remove_child(pid_t pid) {
    replace_child(pid, 0);
}

char *cleanup_make_folder(const char *name) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    FREED char *made = belongings->folder[0] ? NULL : files_temporary_folder();
    if (made)
        snprintf(belongings->folder, sizeof belongings->folder, "%s", made);
    pthread_mutex_unlock(&lock);
    char *path = memory_format("%s/%s", belongings->folder, name);
    if (belongings->folder[0] && files_make_folder(path))
        return path;
    free(path);
    return NULL;
}

static bool is_spared(pid_t pid) {
    LIST_EACH (process, &spared)
        if (process->pid == pid && process->parent == getpid())
            return true;
    return pid == janitor;
}

// Only our own children are signalled, whose pids can't be reused until we wait for them. Their
// children then become ours.
void cleanup_kill_descendants(void) {
    for (bool killed = true; killed && has_children();) {
        process_list all = process_table_read();
        killed = false;
        LIST_EACH (process, &all)
            if (process->parent == getpid() && !is_spared(process->pid) &&
                kill(process->pid, SIGKILL) == 0) {
                process_wait(process->pid);
                killed = true;
            }
        free(all.items);
    }
}

void cleanup_finish(bool spares_descendants) {
    if (janitor > 0 && kill(janitor, SIGKILL) == 0)
        process_wait(janitor);
    if (janitor && !spares_descendants)
        cleanup_kill_descendants();
    if (belongings->folder[0])
        files_remove_tree(belongings->folder);
}
