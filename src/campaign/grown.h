// Growths as defects: grouped as any findings are, and put through the gate.
#pragma once

#include "campaign/gate.h"
#include "grow/growth.h"

struct grown {
    struct ledger ledger;
    json_t *failures; // as in failures.json, each with its "growth"
};

// Each growth has been named, and has its path.
void grown_judge(struct grown *grown, const growth_list *growths, const struct target *target,
                 struct gate *gate);
// For --check: JUnit with a test for each pattern. `notes` are as given_check_patterns makes them.
bool grown_save_junit(const struct grown *grown, const json_t *notes, const char *path);

void grown_free(struct grown *grown);

// Gives each defect the "growth" that was saved beside one of its inputs, if there is one.
void grown_attach_saved(json_t *failures);
