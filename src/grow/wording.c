// A pattern's verdict in words.
#include "grow/wording.h"

#include <inttypes.h>

#include "base/files.h"
#include "base/process.h"
#include "binary/names.h"

static const char *close_and_keep(struct memory_stream *stream) {
    FREED char *text = memory_close(stream);
    return memory_intern(text);
}

const char *wording_of_order(enum resource kind, struct order order) {
    struct memory_stream stream;
    fprintf(memory_open(&stream), "%s grows %s %s", growth_rules[kind].noun,
            order.factor > 0 ? "exponentially, as" : "as", order_format(order));
    return close_and_keep(&stream);
}

const char *wording_of_place(const struct finding *finding, struct order order, double share,
                             uint64_t size) {
    const struct frame *frame = finding->blame.place.items;
    struct memory_stream stream;
    FILE *out = memory_open(&stream);
    if (frame && frame->name)
        fprintf(out, "%s  ", frame->name);
    if (frame && frame->line && frame->file)
        fprintf(out, "%s:%u   ", files_base_name(frame->file), frame->line);
    else if (frame)
        fprintf(out, "%s+0x%" PRIx64 "   ", files_base_name(frame->module), frame->offset);
    fprintf(out, "steps grow as %s, %.0f%% of the cost at %s", order_format(order),
            isnan(share) ? 100 : 100 * share, units_size(size).text);
    return close_and_keep(&stream);
}

static void write_cutoff(FILE *out, const struct curve *curve) {
    const struct reading *cutoff = &curve->cutoff;
    enum resource kind = outcome_resource_of(cutoff->verdict);
    fprintf(out, "at n = %" PRIu64 " ", cutoff->count);
    if (kind < RESOURCES)
        fprintf(out, "%s leaps past %s", growth_rules[kind].noun,
                resource_format_used(kind, cutoff->used[kind]).text);
    else
        fputs(cutoff->verdict == VERDICT_HANG ? "it hangs, idle" : "it crashes", out);
}

static void write_method(FILE *out, const struct ladder *ladder) {
    const struct counting *counting = &ladder->counting;
    if (counting->obstacle)
        fprintf(out, "; the clock was used, because %s", counting->obstacle);
    else if (ladder->time == LADDER_CLOCKED)
        fprintf(out,
                "; the clock was used, because no steps grow up to %s, so the exponent is rough",
                units_size(pattern_size(counting->pattern, counting->top)).text);
}

static void write_reach(FILE *out, const struct curve *curve) {
    const struct reading *top = curve_top(curve);
    fprintf(out, "up to %s, which takes %s", units_size(top->size).text,
            units_duration(top->used[RESOURCE_TIME]).text);
}

static void write_absence(FILE *out, const struct growth *growth) {
    const struct curve *curve = &growth->curve;
    const struct reading *top = curve_top(curve);
    enum resource kind = outcome_resource_of(curve->cutoff.verdict);
    fputs("no super-linear growth ", out);
    write_reach(out, curve);
    if (top->status)
        fprintf(out, " and ends with status %d", process_shell_status(top->status));
    if (kind < RESOURCES)
        fprintf(out, "; a larger input reached the limit for %s", growth_rules[kind].noun);
    else if (top->count == pattern_count_max(&growth->pattern, PATTERN_INPUT_MAX) &&
             !growth->pattern.is_cut)
        fprintf(out, "; n can't pass %" PRIu64 ", because a count in the pattern would overflow",
                top->count);
}

const char *wording_of_verdict(const struct growth *growth, const struct ladder *ladder) {
    if (!growth->finding && growth->unjudged)
        return growth->unjudged;
    struct memory_stream stream;
    FILE *out = memory_open(&stream);
    if (!growth->finding) {
        write_absence(out, growth);
    } else if (growth->kind < RESOURCES && order_is_set(growth->orders[growth->kind])) {
        fputs(wording_of_order(growth->kind, growth->orders[growth->kind]), out);
    } else {
        fputs("no curve: ", out);
        write_cutoff(out, &growth->curve);
    }
    EACH_RESOURCE (kind)
        if (growth->finding && kind != growth->kind && order_is_set(growth->orders[kind]))
            fprintf(out, "; %s", wording_of_order(kind, growth->orders[kind]));
    if (!growth->finding || order_is_set(growth->orders[RESOURCE_TIME]))
        write_method(out, ladder);
    return close_and_keep(&stream);
}

const char *wording_of_doubt(const struct ladder *ladder) {
    const struct counting *counting = &ladder->counting;
    struct memory_stream stream;
    FILE *out = memory_open(&stream);
    if (counting->steps.places.count)
        fprintf(out, "some steps grow as %s, but the time neither confirms that nor rules it out ",
                order_format(counting->steps.places.items->order));
    else
        fputs("the time rises too fast to be called linear, but not steadily enough to be called "
              "growth, ",
              out);
    write_reach(out, counting->curve);
    write_method(out, ladder);
    return close_and_keep(&stream);
}

const char *wording_of_unrepeated(const struct curve *curve) {
    struct memory_stream stream;
    FILE *out = memory_open(&stream);
    if (curve->cutoff.count)
        write_cutoff(out, curve);
    else
        fputs("it seems to grow", out);
    fputs(", but a further run didn't bear that out", out);
    return close_and_keep(&stream);
}
