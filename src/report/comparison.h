// The tables that compare the campaigns of one subject, label against label.
#pragma once

#include "report/campaigns.h"

// `failures` are the subject's distinct ones. The tables about them get about `most` cells.
void comparison_write(FILE *out, const struct campaign *campaigns, size_t count,
                      const json_t *failures, size_t most);
