// This process's end of the record.
#include "process/shared_record.h"

#include <string.h>
#include <sys/auxv.h>

#include "core/segment.h"
#include "sys/environment.h"
#include "sys/kernel.h"
#include "sys/proc.h"
#include "sys/signals.h"

#ifndef SYS_pidfd_open // the same numbers on every architecture
#define SYS_pidfd_send_signal 424
#define SYS_pidfd_open 434
#endif

#define ANCESTORS_MAX 256

static struct record private_record;
struct record *shared_record = &private_record;

// The variable's string is ours, so that it can be stamped in place.
static char variable[96];
static unsigned segment_id;
static unsigned owner_pid;
static uint64_t stamped_epoch;

static struct record *left_record;
static uint64_t left_epoch;

bool shared_record_is_shared(void) {
    return shared_record != &private_record;
}

static void write_variable(uint64_t epoch) {
    char buffer[sizeof variable];
    struct text text = TEXT_IN(buffer);
    text_format(&text, RECORD_VARIABLE "=" RECORD_VALUE_FORMAT, segment_id,
                (unsigned long long)shared_record->token, owner_pid, (unsigned long long)epoch);
    // Built in a buffer first, so that an exec in another thread never finds it cut short.
    for (size_t i = 0; i <= text.length; i++)
        variable[i] = buffer[i];
    stamped_epoch = epoch;
}

void shared_record_stamp(uint64_t epoch) {
    if (shared_record_is_shared() && epoch != stamped_epoch)
        write_variable(epoch);
}

void shared_record_note_death(uint64_t epoch) {
    shared_record->fatal_epoch = epoch;
    if (left_record && !left_record->supervised)
        left_record->fatal_epoch = left_epoch;
}

void shared_record_leave(void) {
    if (shared_record_is_shared()) {
        left_record = shared_record;
        left_epoch = stamped_epoch;
    }
    private_record.epoch = shared_record->epoch;
    shared_record = &private_record;
}

static void adopt(struct record *record, uint64_t epoch) {
    record->warned |= private_record.warned;
    shared_record = record;
    write_variable(epoch);
    environment_put(variable);
}

bool shared_record_create(void) {
    int id;
    struct record *record = segment_create(sizeof *record, &id);
    if (!record)
        return false;
    const unsigned char *random = (const unsigned char *)getauxval(AT_RANDOM);
    // The two halves are XORed, because glibc takes the stack protector's secret from these bytes,
    // and the token is visible in the environment.
    for (unsigned i = 0; i < 8; i++)
        record->token = record->token << 8 | (random[i] ^ random[i + 8]);
    record->version = RECORD_VERSION;
    record->epoch = private_record.epoch;
    segment_id = (unsigned)id;
    owner_pid = (unsigned)kernel_process_id();
    adopt(record, 0);
    return true;
}

static struct record *attach(uint64_t token) {
    size_t size;
    struct record *record = segment_attach((int)segment_id, sizeof *record, &size);
    if (!record || (record->version == RECORD_VERSION && record->token == token &&
                    (!record->supervised || size >= sizeof(struct record_supervised))))
        return record;
    segment_detach(record);
    return NULL;
}

enum shared_record_role shared_record_change_to(const char *value, uint64_t *epoch) {
    segment_id = (unsigned)text_read_field(&value);
    uint64_t token = text_read_field(&value);
    owner_pid = (unsigned)text_read_field(&value);
    *epoch = text_read_field(&value);

    uint32_t self = (uint32_t)kernel_process_id();
    struct record *record = attach(token);
    // If this process made the record and was its only user, its own exec has destroyed it. It then
    // starts afresh, and is no lost child.
    if (!record)
        return owner_pid == self ? ROLE_NONE : ROLE_LOST;
    adopt(record, *epoch);
    if (!*epoch || *epoch != record->epoch)
        return ROLE_OUTSIDER;
    uint32_t top = 0;
    atomic_compare_exchange_strong(&record->top_pid, &top, self);
    return !top || top == self ? ROLE_TOP : ROLE_CHILD;
}

enum shared_record_role shared_record_join(uint64_t *epoch) {
    const char *value = environment_get(RECORD_VARIABLE);
    return value ? shared_record_change_to(value, epoch) : ROLE_NONE;
}

// An ancestor is older than this process, so it can't have taken over the top one's pid.
static bool is_ancestor(pid_t pid) {
    pid_t ancestor = (pid_t)KERNEL_CALL(SYS_getppid, 0);
    for (unsigned depth = 0; ancestor > 1 && ancestor != pid && depth < ANCESTORS_MAX; depth++)
        ancestor = proc_status(ancestor).parent;
    return ancestor == pid;
}

// Without the alert the top process still notices, at its next tick or when the execution ends.
void shared_record_alert_top(void) {
    pid_t top = (pid_t)shared_record->top_pid;
    siginfo_t info = signals_info(RECORD_SIGNAL_TICK);
    // Opened before the check, so that it stays the process that was checked.
    int pidfd = (int)KERNEL_CALL(SYS_pidfd_open, top);
    if (top > 0 && is_ancestor(top)) {
        if (pidfd >= 0)
            KERNEL_CALL(SYS_pidfd_send_signal, pidfd, RECORD_SIGNAL, (long)&info);
        else
            KERNEL_CALL(SYS_rt_sigqueueinfo, top, RECORD_SIGNAL, (long)&info);
    }
    kernel_close(pidfd);
}
