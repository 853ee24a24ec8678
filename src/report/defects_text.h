// Defects as the terminal shows them.
#pragma once

#include "defects/defect.h"

void defects_text_print(FILE *out, const defect_list *defects);

// The lines under a defect's heading.
void defects_text_print_details(FILE *out, const struct defect *defect);

// The type and the key, as a new string that is safe to print.
char *defects_text_title(const struct finding *finding);
