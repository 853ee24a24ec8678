// From counted steps to the places whose work grows faster than the input.
#include "grow/steps.h"

#include "binary/binary.h"
#include "binary/runtime.h"
#include "grow/graph.h"

#define CALLERS_MAX 32
#define LAST (TREND_POINTS - 1)

typedef LIST(const struct graph_row *) row_list;

struct analysis {
    struct graph graph;
    struct steps steps;
    row_list climbed; // the calls that have been followed out of a runtime
};

// It has all but its lines.
static struct symbol symbol_at(struct tally_address address) {
    struct symbol symbol = {.module = address.module, .offset = address.offset};
    binary_find_functions((struct symbol *[]){&symbol}, 1);
    return symbol;
}

static bool is_in_function(struct tally_address address, const struct symbol *function) {
    return address.module == function->module &&
           (address.offset == function->offset ||
            address.offset - function->function_start <
                code_of(function->module, function->function_start)->size);
}

// A stack has a call by its last byte.
static uint64_t last_byte_of(const struct symbol *symbol) {
    const struct code *code = code_of(symbol->module, symbol->function_start);
    size_t next = code_index_of(code, symbol->offset) + 1;
    return next < code->instructions.count ? code->start + code->instructions.items[next].offset - 1
                                           : symbol->offset;
}

// The call of this function that took most steps, from one that isn't on the path yet; or NULL.
static const struct graph_row *heaviest_call(const struct graph *graph, const struct symbol *path,
                                             size_t length) {
    const struct graph_row *heaviest = NULL;
    LIST_EACH (row, &graph->rows) {
        bool is_better = row->callee.module && is_in_function(row->callee, &path[length - 1]) &&
                         (!heaviest || row->steps[LAST] > heaviest->steps[LAST]);
        for (size_t i = 0; is_better && i < length; i++)
            is_better = !is_in_function(row->at, &path[i]);
        heaviest = is_better ? row : heaviest;
    }
    return heaviest;
}

static void add_place(struct analysis *analysis, const struct symbol *symbol,
                      struct code_range range, struct series series, struct order order) {
    struct steps_place place = {.range = range, .series = series, .order = order};
    struct symbol path[CALLERS_MAX + 1] = {*symbol};
    size_t length = 1;
    for (const struct graph_row *call;
         length <= CALLERS_MAX && (call = heaviest_call(&analysis->graph, path, length));)
        path[length++] = symbol_at(call->at);
    while (length > 1 && runtime_has(&path[length - 1]))
        length--;
    for (size_t i = 0; i < length; i++)
        LIST_ADD(&place.trace.frames, symbols_get(path[i].module, last_byte_of(&path[i])));
    LIST_ADD(&analysis->steps.places, place);
}

static bool has_row(const row_list *rows, const struct graph_row *row) {
    LIST_EACH (each, rows)
        if (*each == row)
            return true;
    return false;
}

// Follows the calls that a runtime's growing function was reached by, out to the target's own code.
// A call's steps depend on the data, and the runtime's own loop may have only just got going, so
// the lower of their two orders is the truer.
static void charge_callers(struct analysis *analysis, const struct symbol *function,
                           struct order inner) {
    const struct graph *graph = &analysis->graph;
    LIST_EACH (row, &graph->rows) {
        if (!row->callee.module || !is_in_function(row->callee, function) ||
            !graph_is_steep(graph, row->steps) || has_row(&analysis->climbed, row))
            continue;
        LIST_ADD(&analysis->climbed, row);
        struct symbol caller = symbol_at(row->at);
        struct series series = graph_series(graph, row->steps);
        uint32_t offset = (uint32_t)(last_byte_of(&caller) - caller.function_start);
        struct order order = trend_order(&series);
        if (order.exponent > inner.exponent && inner.exponent >= TREND_EXPONENT)
            order = inner;
        if (runtime_has(&caller))
            charge_callers(analysis, &caller, inner);
        else if (trend_grows(&series) && !graph_find(graph, row->at))
            add_place(analysis, &caller, (struct code_range){offset, offset}, series, order);
    }
}

// The cycle is the nodes that the graph's last walk has marked.
static bool is_in_cycle(const struct graph *graph, struct tally_address address) {
    const struct graph_node *node = graph_find(graph, address);
    return node && node->mark == graph->walks;
}

static void add_steps(struct series *series, const struct graph_row *row) {
    for (int i = 0; i < TREND_POINTS; i++)
        series->costs[i] += row->steps[i];
}

static bool is_entered_from_outside(const struct graph *graph, const struct symbol *function) {
    LIST_EACH (row, &graph->rows)
        if (row->callee.module && is_in_function(row->callee, function) &&
            !is_in_function(row->at, function) && !is_in_cycle(graph, row->at))
            return true;
    return false;
}

// The busiest call that goes round, in the function through which the recursion is entered if that
// is the target's own. NULL if the cycle is a loop.
static const struct graph_node *find_recursion(const struct graph *graph,
                                               const graph_node_list *cycle) {
    const struct graph_node *best = NULL;
    bool is_best_entered = false;
    LIST_EACH (each, cycle) {
        const struct graph_node *node = *each;
        bool goes_round = false;
        GRAPH_EACH_CALL (call, node)
            goes_round |= is_in_cycle(graph, call->callee);
        if (!goes_round || !code_instruction_at(&node->symbol).is_call ||
            runtime_has(&node->symbol))
            continue;
        bool is_entered = is_entered_from_outside(graph, &node->symbol);
        if (!best ||
            (is_entered != is_best_entered ? is_entered
                                           : node->row->steps[LAST] > best->row->steps[LAST])) {
            best = node;
            is_best_entered = is_entered;
        }
    }
    return best;
}

static double steps_at(const struct graph *graph, const struct code *code, uint32_t offset) {
    size_t index = code_index_of(code, code->start + offset);
    struct tally_address address = {code->module,
                                    code->start + code->instructions.items[index].offset};
    return is_in_cycle(graph, address) ? graph_find(graph, address)->row->steps[LAST] : 0;
}

// The shortest loop that starts at the cycle's first instruction, and whose jump back is in it too.
static struct code_range find_loop(const struct graph *graph, const struct graph_node *first) {
    const struct code *code = code_of(first->symbol.module, first->symbol.function_start);
    LIST_EACH (loop, &code->loops)
        if (code->start + loop->low == first->symbol.offset &&
            steps_at(graph, code, loop->high) > 0)
            return *loop;
    return code_loop_around(&first->symbol);
}

// A loop in a callee may be of a higher order than the cycle's busiest instruction.
static struct order highest_order(struct graph *graph, struct graph_node *source,
                                  const struct series *busiest) {
    struct order own = trend_order(busiest);
    struct order highest = own;
    double most = busiest->costs[LAST];
    graph_node_list reached = graph_reach(graph, source, false);
    LIST_EACH (node, &reached) {
        struct series series = graph_series(graph, (*node)->row->steps);
        struct code_instruction instruction = code_instruction_at(&(*node)->symbol);
        bool jumps_back = !instruction.is_call && instruction.target &&
                          instruction.target <= (*node)->symbol.offset;
        // A branch that the data decides has an erratic count, but less than the loop's own.
        if (jumps_back && series.costs[LAST] > most && order_is_higher(trend_order(&series), own)) {
            highest = trend_order(&series);
            most = series.costs[LAST];
        }
    }
    free(reached.items);
    return highest;
}

static int compare_nodes(const void *a, const void *b) {
    return COMPARE(*(struct graph_node *const *)a, *(struct graph_node *const *)b);
}

// All that leads to a source is in its cycle.
static void examine(struct analysis *analysis, struct graph_node *source) {
    struct graph *graph = &analysis->graph;
    graph_node_list cycle = graph_reach(graph, source, true);
    LIST_SORT(&cycle, compare_nodes);
    // How long a turn takes depends on the data, so the order is that of the busiest instruction.
    struct series own = graph_series(graph, (double[TREND_POINTS]){0});
    struct series whole = own;
    LIST_EACH (node, &cycle) {
        if ((*node)->row->steps[LAST] > own.costs[LAST])
            own = graph_series(graph, (*node)->row->steps);
        add_steps(&whole, (*node)->row);
        GRAPH_EACH_CALL (call, *node)
            if (!is_in_cycle(graph, call->callee))
                add_steps(&whole, call);
    }
    const struct graph_node *recursion = find_recursion(graph, &cycle);
    struct symbol symbol = recursion ? recursion->symbol : cycle.items[0]->symbol;
    struct code_range range = recursion ? CODE_WHOLE : find_loop(graph, cycle.items[0]);
    symbol.offset = range.high == UINT32_MAX ? symbol.offset : symbol.function_start + range.high;
    // What a loop calls may be no more than linear, and costly enough to hide it.
    const struct series *series = trend_grows(&whole) ? &whole : &own;
    if (runtime_has(&symbol))
        charge_callers(analysis, &symbol, trend_order(&own));
    else if (trend_grows(&own))
        add_place(analysis, &symbol, range, *series, highest_order(graph, source, &own));
    free(cycle.items);
}

static int compare_places(const void *a, const void *b) {
    return COMPARE(((const struct steps_place *)b)->series.costs[LAST],
                   ((const struct steps_place *)a)->series.costs[LAST]);
}

struct steps steps_analyse(const tally *const tallies[TREND_POINTS],
                           const uint64_t counts[TREND_POINTS]) {
    struct analysis analysis = {.graph = graph_make(tallies, counts)};
    struct graph *graph = &analysis.graph;
    graph_node_list sources = graph_sources(graph);
    LIST_EACH (source, &sources)
        examine(&analysis, *source);
    analysis.steps.others = graph_series(graph, (double[TREND_POINTS]){0});
    LIST_EACH (row, &graph->rows)
        if (!row->callee.module && !graph_find(graph, row->at))
            add_steps(&analysis.steps.others, row);
    LIST_SORT(&analysis.steps.places, compare_places);
    free(sources.items);
    free(analysis.climbed.items);
    graph_free(graph);
    return analysis.steps;
}

void steps_free(struct steps *steps) {
    LIST_EACH (place, &steps->places)
        free(place->trace.frames.items);
    free(steps->places.items);
    *steps = (struct steps){0};
}

double steps_of_place(const struct steps_place *place, uint64_t count) {
    return trend_predict(&place->series, place->order, (double)count);
}

double steps_of_others(const struct steps *steps, uint64_t count) {
    return trend_predict(&steps->others, (struct order){.exponent = 1}, (double)count);
}

// Each instruction goes on in a straight line, or by its power so far if that gives more.
double steps_forecast(const tally *const tallies[2], const uint64_t counts[2], uint64_t count) {
    double spans =
        log((double)count / (double)counts[1]) / log((double)counts[1] / (double)counts[0]);
    double total = 0;
    LIST_EACH (row, tallies[1]) {
        const struct tally_row *earlier =
            bsearch(row, tallies[0]->items, tallies[0]->count, sizeof *row, tally_compare_rows);
        double now = (double)row->steps;
        double before = earlier ? (double)earlier->steps : 0;
        double straight =
            now + (now - before) * (double)(count - counts[1]) / (double)(counts[1] - counts[0]);
        if (!row->callee.module)
            total += fmax(straight, before > 0 ? now * pow(now / before, spans) : 0);
    }
    return total;
}
