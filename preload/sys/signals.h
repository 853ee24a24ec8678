// The signals that the library handles, and how the target is kept from noticing.
#pragma once

#include "core/record.h"
#include "sys/next.h"

// Installs the handler of RECORD_SIGNAL and unblocks it in this thread. From then on the hooks keep
// it so.
void signals_start(void);

// Whether that still holds in this thread. A target can get past the hooks.
bool signals_can_arrive(void);

// The signals that the target mustn't block or wait for, as KERNEL_SIGNAL_BITs. The second returns
// `set`, or a copy without them.
uint64_t signals_kept_unblocked(void);
const sigset_t *signals_without_ours(const sigset_t *set, sigset_t *copy);

// Says who handles RECORD_SIGNAL when it comes with this value. errno is kept for it.
typedef void signals_handler(const siginfo_t *info);
void signals_on(enum record_signal value, signals_handler *handler);

// Has this handler stand in for the default action of the signals of a crash, once each.
void signals_catch_crashes(sighandler_t handler);

// Shows this handler each access to protected or unmapped memory, before the target's own can see
// it. If it returns true, the instruction runs again.
typedef bool signals_fault_handler(uintptr_t address, uintptr_t stack_pointer, bool is_protected);
void signals_watch_faults(signals_fault_handler *handler);

// Whether the target's disposition of this signal may differ from the real one.
bool signals_is_disguised(int number);
// sigaction as the target sees it.
int signals_set_action(int number, const struct sigaction *action, struct sigaction *old);

siginfo_t signals_info(enum record_signal value);
// Sends RECORD_SIGNAL to a thread of this process. Returns whether it exists.
bool signals_send(pid_t thread, enum record_signal value);

// Whether a handler of the target's is installed for it.
bool signals_target_handles(int number);

// Sets the real handler and unblocks the signal, whatever the target has set.
void signals_seize(int number, sighandler_t handler);
// Dies by SIGABRT in the same way.
__attribute__((noreturn)) void signals_abort(void);
