// Annotations and a step summary, when the command runs under GitHub Actions. Elsewhere these do
// nothing.
#pragma once

#include "defects/defect.h"

// The runner takes some lines of output for commands, and a file's name can look like one. So it is
// told to obey none between these two.
void github_stop_commands(FILE *out);
void github_resume_commands(FILE *out);

// `verdict` is one sentence. It resumes commands first.
void github_report(FILE *out, const defect_list *defects, const char *verdict);
