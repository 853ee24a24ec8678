// Finds the files that are installed with this program.
#pragma once

// Beside it in the build folder, or in its lib folder. NULL if it is missing, which has been said.
char *installed_find(const char *name);
