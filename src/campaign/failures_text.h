// Defects as the terminal shows them.
#pragma once

#include "base/json.h"

// "read_rows (image.c:88)", as a new string.
char *failures_text_of_frame(const json_t *frame);

// The lines under a defect's heading.
char *failures_text_of_details(const json_t *failure);

void failures_text_print(FILE *out, const json_t *failures);
