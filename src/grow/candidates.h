// Guesses at patterns, made from pieces of the seeds. They rest on no format's grammar.
#pragma once

#include "grow/dice.h"
#include "grow/pattern.h"
#include "grow/stock.h"

// The stock has a seed at least. The pattern repeats something.
struct pattern candidates_make(const struct stock *stock, struct dice *dice, bool is_for_scouting);

// The part of that for a count in front of its records. It may leave the pattern empty.
void candidates_of_records(struct pattern *pattern, const struct seed *seed, struct dice *dice);
