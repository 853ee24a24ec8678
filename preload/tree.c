// The processes of one execution.
#include "tree.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/shm.h>
#include <sys/syscall.h>

#include "environment.h"
#include "output.h"
#include "proc.h"
#include "signals.h"

#ifndef SYS_pidfd_open // the same numbers on every architecture
#define SYS_pidfd_send_signal 424
#define SYS_pidfd_open 434
#endif

#define ANCESTORS_MAX 256

static struct record private_record;
struct record *tree_record = &private_record;

// The variable's string is ours, so that it can be stamped in place.
static char variable[96];
static unsigned segment_id;
static unsigned owner_pid;
static uint64_t stamped_epoch;

bool tree_is_shared(void) {
    return tree_record != &private_record;
}

static void write_variable(uint64_t epoch) {
    char buffer[sizeof variable];
    struct text text = TEXT_IN(buffer);
    text_format(&text, RECORD_VARIABLE "=" RECORD_VALUE_FORMAT, segment_id,
                (unsigned long long)tree_record->token, owner_pid, (unsigned long long)epoch);
    // Built aside, so that an exec in another thread never finds it cut short.
    for (size_t i = 0; i <= text.length; i++)
        variable[i] = buffer[i];
    stamped_epoch = epoch;
}

void tree_stamp(uint64_t epoch) {
    if (tree_is_shared() && epoch != stamped_epoch)
        write_variable(epoch);
}

void tree_leave(void) {
    private_record.epoch = tree_record->epoch;
    tree_record = &private_record;
}

static void adopt(struct record *record, uint64_t epoch) {
    record->warned |= private_record.warned;
    tree_record = record;
    write_variable(epoch);
    environment_put(variable);
}

void tree_create(void) {
    int id = shmget(IPC_PRIVATE, sizeof(struct record), IPC_CREAT | 0600);
    struct record *record = id < 0 ? MAP_FAILED : shmat(id, NULL, 0);
    int error = errno;
    if (id >= 0)
        shmctl(id, IPC_RMID, NULL);
    if (record == MAP_FAILED) {
        output_warn(OUTPUT_NO_RECORD,
                    "no shared memory (%s), so child processes are each guarded alone",
                    strerror(error));
        return;
    }
    const unsigned char *random = (const unsigned char *)getauxval(AT_RANDOM);
    // Folded, because those bytes are also the stack protector's secret.
    for (unsigned i = 0; i < 8; i++)
        record->token = record->token << 8 | (random[i] ^ random[i + 8]);
    record->version = RECORD_VERSION;
    segment_id = (unsigned)id;
    owner_pid = (unsigned)getpid();
    adopt(record, 0);
}

static uint64_t read_field(const char **string) {
    uint64_t value = text_read_hex(string);
    *string += **string == ':';
    return value;
}

static struct record *attach(uint64_t token) {
    struct record *record = shmat((int)segment_id, NULL, 0);
    if (record == MAP_FAILED)
        return NULL;
    if (record->version == RECORD_VERSION && record->token == token)
        return record;
    shmdt(record);
    return NULL;
}

enum tree_role tree_join(uint64_t *epoch) {
    const char *value = environment_get(RECORD_VARIABLE);
    if (!value)
        return TREE_NONE;
    segment_id = (unsigned)read_field(&value);
    uint64_t token = read_field(&value);
    owner_pid = (unsigned)read_field(&value);
    *epoch = read_field(&value);

    uint32_t self = (uint32_t)getpid();
    struct record *record = attach(token);
    // An exec by the segment's only user has destroyed it.
    if (!record && owner_pid == self)
        return TREE_NONE;
    if (!record) {
        output_warn(OUTPUT_NO_RECORD, "a child process can't reach its execution, which is over or "
                                      "another user's, so it is not guarded");
        return TREE_OUTSIDER;
    }
    adopt(record, *epoch);
    if (!*epoch || *epoch != record->epoch)
        return TREE_OUTSIDER;
    uint32_t top = 0;
    atomic_compare_exchange_strong(&record->top_pid, &top, self);
    return !top || top == self ? TREE_TOP : TREE_CHILD;
}

// An ancestor is older than this process, so it can't have taken over the top one's pid.
static bool is_ancestor(pid_t pid) {
    pid_t ancestor = getppid();
    for (unsigned depth = 0; ancestor > 1 && ancestor != pid && depth < ANCESTORS_MAX; depth++)
        ancestor = proc_status(ancestor).parent;
    return ancestor == pid;
}

// Without the alert the top process still notices, at its next tick or when the execution ends.
void tree_alert_top(void) {
    pid_t top = (pid_t)tree_record->top_pid;
    siginfo_t info = signals_info(RECORD_SIGNAL_TICK);
    // Opened before the check, so that it stays the process that was checked.
    int pidfd = (int)NEXT(syscall)(SYS_pidfd_open, top, 0);
    if (top > 0 && is_ancestor(top)) {
        if (pidfd >= 0)
            NEXT(syscall)(SYS_pidfd_send_signal, pidfd, RECORD_SIGNAL, &info, 0);
        else
            NEXT(syscall)(SYS_rt_sigqueueinfo, top, RECORD_SIGNAL, &info);
    }
    if (pidfd >= 0)
        close(pidfd);
}
