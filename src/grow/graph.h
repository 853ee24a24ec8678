// The instructions whose counts rise steeply, and how each leads to the next.
#pragma once

#include "binary/code.h"
#include "grow/trend.h"
#include "run/tally.h"

// A row of run/tally.h, at every size.
struct graph_row {
    struct tally_address at;
    struct tally_address callee;
    double steps[TREND_POINTS];
    double calls[TREND_POINTS];
};

typedef LIST(struct graph_node *) graph_node_list;

struct graph_node {
    const struct graph_row *row; // the rows of its calls follow that
    struct symbol symbol;        // without lines
    graph_node_list next;
    graph_node_list previous;
    unsigned mark; // of the last walk that came here
};

struct graph {
    double counts[TREND_POINTS];
    LIST(struct graph_row) rows;
    LIST(struct graph_node) nodes;
    unsigned walks;
};

struct graph graph_make(const tally *const tallies[TREND_POINTS],
                        const uint64_t counts[TREND_POINTS]);
void graph_free(struct graph *graph);

// For the rows of the calls that a node made.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define GRAPH_EACH_CALL(call, node) \
    for (const struct graph_row *call = (node)->row + 1; (call)->callee.module; (call)++)
// NOLINTEND(bugprone-macro-parentheses)

struct series graph_series(const struct graph *graph, const double costs[TREND_POINTS]);
// Whether a count ends steeply, and by more than chance could give a rare branch.
bool graph_is_steep(const struct graph *graph, const double costs[TREND_POINTS]);

// NULL if that instruction is no node.
struct graph_node *graph_find(const struct graph *graph, struct tally_address address);

// One node of each cycle that no other node leads into, and each node that none leads to.
graph_node_list graph_sources(struct graph *graph);
// The node itself, and all that it leads to, or all that lead to it.
graph_node_list graph_reach(struct graph *graph, struct graph_node *node, bool is_backwards);
