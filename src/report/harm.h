// How bad a defect is, and what it does in one sentence.
#pragma once

#include "defects/defect.h"

#define HARM_RULE                                                                                  \
    "Worst first: crashes and hangs, then costs that grow faster than the input, and then by how " \
    "far the worst input is over its budget."

// How many times its budget it used; 0 if it has no such figure.
double harm_share(const struct finding *finding);

// Sets `worst`, from those of its findings that are as new as the one that is shown.
void harm_find_worst(struct defect *defect);

// Negative if the first is worse.
int harm_compare(const struct defect *first, const struct defect *second);
typedef LIST(const struct defect *) harm_ranking;
harm_ranking harm_rank(const defect_list *defects);

// These return new strings that are safe to print.
// "a 17-byte file requests 1.9 GiB, in read_rows, image.c:88"
char *harm_headline(const struct defect *defect);
// "read_rows, image.c:88"; empty if there is no culprit.
char *harm_where(const struct finding *finding);
// What became of the memory that was requested; NULL for other findings.
char *harm_memory(const struct finding *finding);

// Whether it was stopped for the memory that it really used.
bool harm_is_touched(const struct finding *finding);
