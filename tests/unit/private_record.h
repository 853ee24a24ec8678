// Stands in for what the state machine calls: a record that no other process shares.
#pragma once

#include "process/shared_record.h"
#include "sys/kernel.h"

static struct record record;
struct record *shared_record = &record;

bool shared_record_is_shared(void) {
    return false;
}

pid_t kernel_process_id(void) {
    return 1;
}
