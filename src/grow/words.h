// Words that the target may know though no seed has them: the strings of the program and of its own
// libraries.
#pragma once

#include "grow/stock.h"
#include "run/target.h"

void words_add_of_target(struct stock *stock, const struct target *target);
