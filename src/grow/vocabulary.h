// Takes words from the target's files: its modules' strings, and its scripts' literals.
#pragma once

#include "grow/stock.h"
#include "run/target.h"

// The program and its own libraries.
void vocabulary_add_program(struct stock *stock, const struct target *target);

// A file that the target has opened. It is left out unless it is a script.
void vocabulary_add_script(struct stock *stock, const char *path);
