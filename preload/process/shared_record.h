// This process's end of the record (core/record.h): making or joining it, passing it on to
// children, and reaching the top process through it.
#pragma once

#include "core/record.h"
#include "sys/attributes.h"

// Private to this process, until shared_record_create or shared_record_join succeeds.
extern HIDDEN struct record *shared_record;

bool shared_record_is_shared(void);

// Makes a record that children will join. Sets errno if it fails.
bool shared_record_create(void);

enum shared_record_role {
    ROLE_NONE,     // there is no record to join
    ROLE_TOP,      // the first process of the execution, or what it exec'd
    ROLE_CHILD,    // started during the execution that is running now
    ROLE_OUTSIDER, // started outside an execution, or in one that is over
    ROLE_LOST,     // the record is gone, or another user's
};

// Joins the record named in the environment. A child's epoch goes to `epoch`.
enum shared_record_role shared_record_join(uint64_t *epoch);

// The same for the record that this value of RECORD_VARIABLE names.
enum shared_record_role shared_record_change_to(const char *value, uint64_t *epoch);

// Goes back to a private record.
void shared_record_leave(void);

// Says that this process dies of the budget. If it has left a fuzzer's record, the execution that
// it was started in is told too, because that one's top process is all that the fuzzer sees.
void shared_record_note_death(uint64_t epoch);

// Tells programs that are exec'd from now on which execution they belong to; 0 for none.
void shared_record_stamp(uint64_t epoch);

// Has the top process look at the record, if it is still an ancestor of this one.
void shared_record_alert_top(void);
