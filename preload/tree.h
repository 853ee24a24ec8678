// The processes of one execution: the record they share, and how a child reaches the top one.
#pragma once

#include "core/record.h"
#include "next.h"

// Private to this process, until tree_create or tree_join succeeds.
extern HIDDEN struct record *tree_record;

bool tree_is_shared(void);

// Makes a record that children will join.
void tree_create(void);

enum tree_role {
    TREE_NONE,     // there is no record to join
    TREE_TOP,      // the first process of the execution, or what it exec'd
    TREE_CHILD,    // started during the execution that is running now
    TREE_OUTSIDER, // started outside an execution, or in one that is over
};

// Joins the record named in the environment. A child's epoch goes to `epoch`.
enum tree_role tree_join(uint64_t *epoch);

// Goes back to a private record.
void tree_leave(void);

// Tells programs that are exec'd from now on which execution they belong to; 0 for none.
void tree_stamp(uint64_t epoch);

// Has the top process look at the record, if it is still an ancestor of this one.
void tree_alert_top(void);
