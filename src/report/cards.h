// A card for each defect: what it is, how bad, and how to replay it.
#pragma once

#include "defects/defect.h"

struct card {
    const struct defect *defect;
    const char *key; // as in struct campaign
};
typedef LIST(struct card) card_list;

// Worst first.
void cards_sort(card_list *cards);

// "allocation-budget-exceeded in read_rows, image.c:88", as a new string.
char *cards_title(const struct defect *defect);

// The first `most`, and a word on the rest. The first `open_count` show their stacks. `budget` may
// be NULL.
void cards_write(FILE *out, card_list cards, const struct settings *budget, size_t most,
                 size_t open_count);
// A table of their inputs, each with a link to its card.
void cards_write_findings(FILE *out, card_list cards, size_t most);
