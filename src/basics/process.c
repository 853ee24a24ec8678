// Child processes.
#include "basics/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "basics/files.h"
#include "basics/memory.h"
#include "core/units.h"

pid_t process_start(const struct process_request *request) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    for (int fd = 0; fd < 3; fd++)
        if (request->streams[fd] == PROCESS_NULL)
            posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
        else if (request->streams[fd] != PROCESS_INHERIT)
            posix_spawn_file_actions_adddup2(&actions, request->streams[fd], fd);
    posix_spawnattr_setflags(&attributes, request->own_group ? POSIX_SPAWN_SETPGROUP : 0);
    char *const *environment = request->environment ? request->environment : environ;
    pid_t pid;
    int error = posix_spawn(&pid, request->path, &actions, &attributes, request->argv, environment);
    if (error == ENOEXEC) {
        string_list words = {0};
        LIST_ADD(&words, "sh");
        LIST_ADD(&words, (char *)request->path);
        for (char *const *word = request->argv + 1; *word; word++)
            LIST_ADD(&words, *word);
        error = posix_spawn(&pid, "/bin/sh", &actions, &attributes, words.items, environment);
        free(words.items);
    }
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    errno = error;
    return error ? -1 : pid;
}

int process_wait(pid_t pid) {
    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}

int process_shell_status(int status) {
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

bool process_has_ended(pid_t pid) {
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

static int execution_error(const char *path) {
    uint64_t size;
    return !files_exists("%s", path)                        ? ENOENT
           : files_size(path, &size) && !access(path, X_OK) ? 0
                                                            : EACCES;
}

char *process_find(const char *name) {
    if (strchr(name, '/') || !*name) {
        errno = execution_error(name);
        return errno ? NULL : memory_string(name);
    }
    FREED char *folders = memory_string(getenv("PATH") ? getenv("PATH") : "/bin:/usr/bin");
    int worst = ENOENT;
    char *rest = folders;
    for (const char *folder; (folder = strsep(&rest, ":"));) {
        char *path = memory_format("%s/%s", *folder ? folder : ".", name);
        int error = execution_error(path);
        if (!error)
            return path;
        free(path);
        worst = error == EACCES ? error : worst;
    }
    errno = worst;
    return NULL;
}

struct listed_process {
    pid_t pid;
    pid_t parent;
    char state;
};
typedef LIST(struct listed_process) process_list;

// Of the processes in /proc, or the threads in /proc/PID/task.
static process_list list_folder(const char *path) {
    process_list list = {0};
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        FREED char *status = memory_format("%s/%d/stat", path, pid);
        FILE *file = pid > 0 ? fopen(status, "re") : NULL;
        if (!file)
            continue;
        char line[128] = "";
        // "PID (NAME) STATE PARENT ...", where the name may hold any character.
        const char *end = fread(line, 1, sizeof line - 1, file) ? strrchr(line, ')') : NULL;
        if (end && strlen(end) > 4)
            LIST_ADD(&list, {pid, (pid_t)strtol(end + 4, NULL, 10), end[2]});
        fclose(file);
    }
    if (folder)
        closedir(folder);
    return list;
}

static bool is_busy(const process_list *all, pid_t pid) {
    FREED char *path = memory_format("/proc/%d/task", pid);
    process_list threads = list_folder(path);
    bool busy = false;
    LIST_EACH (thread, &threads)
        busy |= thread->state == 'R' || thread->state == 'D';
    free(threads.items);
    LIST_EACH (process, all)
        busy = busy || (process->parent == pid && is_busy(all, process->pid));
    return busy;
}

bool process_tree_is_busy(pid_t pid) {
    process_list all = list_folder("/proc");
    bool busy = is_busy(&all, pid);
    free(all.items);
    return busy;
}

static process_list inherited;

// A shell that execs us may have had children already, as for a process substitution.
void process_adopt_orphans(void) {
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    siginfo_t info;
    if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0)
        inherited = list_folder("/proc");
}

static bool is_inherited(pid_t pid) {
    LIST_EACH (process, &inherited)
        if (process->pid == pid && process->parent == getpid())
            return true;
    return false;
}

// Only our own children are signalled, whose pids can't be reused until we wait for them. Their
// children then become ours.
void process_kill_descendants(void) {
    siginfo_t info;
    for (bool killed = true; killed && waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;) {
        process_list all = list_folder("/proc");
        killed = false;
        LIST_EACH (process, &all)
            if (process->parent == getpid() && !is_inherited(process->pid) &&
                kill(process->pid, SIGKILL) == 0) {
                process_wait(process->pid);
                killed = true;
            }
        free(all.items);
    }
}

static _Atomic int interruption;
static int interruption_fd = -1;

static void note_interruption(int number) {
    int saved_errno = errno;
    interruption = number;
    eventfd_write(interruption_fd, 1);
    errno = saved_errno;
}

void process_catch_interrupts(void) {
    if (interruption_fd >= 0)
        return;
    interruption_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction old;
        struct sigaction action = {.sa_handler = note_interruption, .sa_flags = SA_RESTART};
        sigaction(numbers[i], &action, &old);
        if (numbers[i] == SIGHUP && old.sa_handler == SIG_IGN) // nohup
            sigaction(SIGHUP, &old, NULL);
    }
}

int process_interruption(void) {
    return interruption;
}

int process_interruption_fd(void) {
    return interruption_fd;
}

void process_forget_interruption(void) {
    eventfd_t count;
    eventfd_read(interruption_fd, &count);
    interruption = 0;
}

uint64_t process_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * UNITS_SECOND + (uint64_t)now.tv_nsec;
}

unsigned process_core_count(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (unsigned)CPU_COUNT(&cores) : 1;
}
