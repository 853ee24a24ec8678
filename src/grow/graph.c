// The instructions whose counts rise steeply, and how each leads to the next.
#include "grow/graph.h"

#include <string.h>

#include "binary/binary.h"

// The tallies are sorted, so they are merged side by side.
static void join_rows(struct graph *graph, const tally *const tallies[TREND_POINTS]) {
    size_t done[TREND_POINTS] = {0};
    for (;;) {
        const struct tally_row *least = NULL;
        for (int i = 0; i < TREND_POINTS; i++)
            if (done[i] < tallies[i]->count &&
                (!least || tally_compare_rows(&tallies[i]->items[done[i]], least) < 0))
                least = &tallies[i]->items[done[i]];
        if (!least)
            return;
        struct graph_row row = {least->at, least->callee, {0}, {0}};
        for (int i = 0; i < TREND_POINTS; i++) {
            if (done[i] == tallies[i]->count ||
                tally_compare_rows(&tallies[i]->items[done[i]], least))
                continue;
            row.steps[i] = (double)tallies[i]->items[done[i]].steps;
            row.calls[i] = (double)tallies[i]->items[done[i]++].calls;
        }
        LIST_ADD(&graph->rows, row);
    }
}

struct series graph_series(const struct graph *graph, const double costs[TREND_POINTS]) {
    struct series series;
    memcpy(series.counts, graph->counts, sizeof series.counts);
    memcpy(series.costs, costs, sizeof series.costs);
    return series;
}

// It must gain at least a step for each further repetition.
bool graph_is_steep(const struct graph *graph, const double costs[TREND_POINTS]) {
    struct series series = graph_series(graph, costs);
    return costs[3] - costs[2] >= graph->counts[3] - graph->counts[2] &&
           trend_ends_steeply(&series);
}

static int compare_with_node(const void *address, const void *node) {
    return tally_compare_addresses(address, &((const struct graph_node *)node)->row->at);
}

struct graph_node *graph_find(const struct graph *graph, struct tally_address address) {
    return graph->nodes.count ? bsearch(&address, graph->nodes.items, graph->nodes.count,
                                        sizeof *graph->nodes.items, compare_with_node)
                              : NULL;
}

static void find_functions(struct graph *graph) {
    LIST(struct symbol *) symbols = {0};
    LIST_EACH (node, &graph->nodes) {
        LIST_ADD(&symbols, &node->symbol);
        if (node[1].symbol.module == node->symbol.module)
            continue;
        binary_find_functions(symbols.items, symbols.count);
        symbols.count = 0;
    }
    free(symbols.items);
}

static void connect(const struct graph *graph, struct graph_node *from, struct tally_address to) {
    struct graph_node *node = graph_find(graph, to);
    if (!node)
        return;
    LIST_ADD(&from->next, node);
    LIST_ADD(&node->previous, from);
}

static void connect_node(const struct graph *graph, struct graph_node *node) {
    const char *module = node->symbol.module;
    GRAPH_EACH_CALL (call, node)
        if (graph_is_steep(graph, call->calls))
            connect(graph, node, call->callee);
    const struct code *code = code_of(module, node->symbol.function_start);
    size_t index = code_index_of(code, node->symbol.offset);
    if (index == code->instructions.count)
        return;
    // In a stripped program, callgrind doesn't notice a jump to another function.
    if (code->instructions.items[index].target)
        connect(graph, node,
                (struct tally_address){module, code->instructions.items[index].target});
    FREED size_t *next = malloc((code->instructions.count + 2) * sizeof *next);
    for (size_t i = next ? code_successors(code, index, next) : 0; i--;)
        connect(
            graph, node,
            (struct tally_address){module, code->start + code->instructions.items[next[i]].offset});
}

struct graph graph_make(const tally *const tallies[TREND_POINTS],
                        const uint64_t counts[TREND_POINTS]) {
    struct graph graph = {0};
    for (int i = 0; i < TREND_POINTS; i++)
        graph.counts[i] = (double)counts[i];
    join_rows(&graph, tallies);
    LIST_EACH (row, &graph.rows)
        if (!row->callee.module && graph_is_steep(&graph, row->steps))
            LIST_ADD(&graph.nodes,
                     {row, .symbol = {.module = row->at.module, .offset = row->at.offset}});
    find_functions(&graph);
    LIST_EACH (node, &graph.nodes)
        connect_node(&graph, node);
    return graph;
}

void graph_free(struct graph *graph) {
    LIST_EACH (node, &graph->nodes) {
        free(node->next.items);
        free(node->previous.items);
    }
    free(graph->nodes.items);
    free(graph->rows.items);
}

// Adds the nodes that this walk hasn't come to yet.
static void walk(const struct graph *graph, struct graph_node *start, bool is_backwards,
                 graph_node_list *reached) {
    start->mark = graph->walks;
    size_t done = reached->count;
    LIST_ADD(reached, start);
    for (; done < reached->count; done++) {
        const struct graph_node *node = reached->items[done];
        LIST_EACH (other, is_backwards ? &node->previous : &node->next)
            if ((*other)->mark != graph->walks) {
                (*other)->mark = graph->walks;
                LIST_ADD(reached, *other);
            }
    }
}

graph_node_list graph_reach(struct graph *graph, struct graph_node *node, bool is_backwards) {
    graph_node_list reached = {0};
    graph->walks++;
    walk(graph, node, is_backwards, &reached);
    return reached;
}

// A walk is started from every node that no earlier walk has reached. No start leads to a later
// one, so from the last to the first, each is a source unless a later one has led to it.
graph_node_list graph_sources(struct graph *graph) {
    graph_node_list starts = {0};
    graph_node_list sources = {0};
    graph_node_list reached = {0};
    graph->walks++;
    LIST_EACH (node, &graph->nodes)
        if (node->mark != graph->walks) {
            LIST_ADD(&starts, node);
            walk(graph, node, false, &reached);
        }
    graph->walks++;
    for (size_t i = starts.count; i--;)
        if (starts.items[i]->mark != graph->walks) {
            LIST_ADD(&sources, starts.items[i]);
            walk(graph, starts.items[i], false, &reached);
        }
    free(starts.items);
    free(reached.items);
    return sources;
}
