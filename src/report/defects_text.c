// Defects as the terminal shows them.
#include "report/defects_text.h"

#include <inttypes.h>
#include <string.h>

#include "base/period.h"
#include "base/quote.h"
#include "base/terminal.h"
#include "defects/place.h"
#include "grow/summary.h"

char *defects_text_title(const struct finding *finding) {
    const char *key = place_key(&finding->blame.place);
    FREED char *title = memory_format("%s%s%s", finding->type, *key ? " " : "", key);
    return quote_printable(title);
}

// `text` may be NULL.
static void print_field(FILE *out, const char *title, const char *text) {
    FREED char *printable = quote_printable(text ? text : "");
    if (*printable)
        fprintf(out, "    %-9s %s\n", title, printable);
}

void defects_text_print_details(FILE *out, const struct defect *defect) {
    const struct finding *shown = defect->shown;
    const struct growth_summary *growth = shown->growth;
    const char *message =
        shown == defect->findings.items[0] ? defect->first_message : shown->message;
    print_field(out, "cost:", shown->nature);
    if (growth) {
        print_field(out, "pattern:", growth->pattern);
        print_field(out, "growth:", growth->text);
        print_field(out, "steps:", growth->steps);
        print_field(out, "measured:", growth->measured);
        print_field(out, "budget:", growth->budget);
        print_field(out, "hot:", growth->steps ? NULL : growth->hot);
        print_field(out, "saved:", growth->pattern_file);
    }
    if (!growth || !growth->text || strcmp(growth->text, message) != 0)
        print_field(out, "message:", message);
    LIST_EACH (frame, &shown->trace) {
        FREED char *text = frame_text(frame);
        print_field(out, frame == shown->trace.items ? "in:" : "", text);
    }
    print_field(out, "place:", place_key(&shown->blame.place));
    print_field(out, "note:", shown->doubt);
    print_field(out, "note:", defect->hint);
    print_field(out, "comment:", defect->comment);
    print_field(out, "replay:", shown->replay);
}

void defects_text_print(FILE *out, const defect_list *defects) {
    static const char *const standings[] = {[DEFECT_UNJUDGED] = "",
                                            [DEFECT_NEW] = "  new",
                                            [DEFECT_KNOWN] = "  known",
                                            [DEFECT_MOVED] = "  known, has moved",
                                            [DEFECT_BY_NAMES] = "  known, by names only",
                                            [DEFECT_NO_ORDER] = "  known, at any exponent",
                                            [DEFECT_IN_BASELINE] = "  in the baseline"};
    if (defects->count)
        fprintf(out, "%-12s  %-26s %6s %9s %8s\n", "DEFECT", "TYPE", "INPUTS", "SMALLEST", "FIRST");
    LIST_EACH (defect, defects) {
        bool is_excused = defect_is_excused(defect);
        FREED char *id = quote_printable(defect->shown->id);
        FREED char *type = quote_printable(defect->shown->type);
        fprintf(out, "%s%-12s  %-26s%s %6zu %9" PRIu64 " %8s%s\n",
                terminal_colour(out, is_excused ? TERMINAL_BOLD : TERMINAL_RED), id, type,
                terminal_colour(out, TERMINAL_PLAIN), defect->inputs.count, defect->shown->size,
                period_format(defect->first_ms).text, standings[defect->standing]);
        if (!terminal_is_quiet || !is_excused)
            defects_text_print_details(out, defect);
        else
            print_field(out, "note:", defect->shown->doubt);
        fputc('\n', out);
    }
}
