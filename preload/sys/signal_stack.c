// The calling thread's alternate stack for signals.
#include "sys/signal_stack.h"

#include "sys/attributes.h"
#include "sys/kernel.h"

static THREAD_LOCAL void *offered;

static stack_t present(void) {
    stack_t stack = {0};
    KERNEL_CALL(SYS_sigaltstack, 0, (long)&stack);
    return stack;
}

void signal_stack_offer(void *memory) {
    offered = offered ? offered : memory;
    signal_stack_restore();
}

void signal_stack_restore(void) {
    stack_t ours = {.ss_sp = offered, .ss_size = SIGNAL_STACK_BYTES};
    if (offered && (present().ss_flags & SS_DISABLE))
        KERNEL_CALL(SYS_sigaltstack, (long)&ours);
}

bool signal_stack_withdraw(void) {
    bool is_set = present().ss_sp == offered;
    offered = NULL;
    return !is_set || KERNEL_CALL(SYS_sigaltstack, (long)&(stack_t){.ss_flags = SS_DISABLE}) == 0;
}
