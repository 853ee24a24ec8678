// The tables that compare the campaigns of one subject, label against label.
#pragma once

#include "report/campaigns.h"
#include "report/cards.h"

// `cards` are for the subject's distinct defects. The tables about them get about `most` cells.
void comparison_write(FILE *out, const struct campaign *campaigns, size_t count,
                      const card_list *cards, size_t most);
