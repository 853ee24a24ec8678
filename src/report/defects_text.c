// Defects as the terminal shows them.
#include "report/defects_text.h"

#include <inttypes.h>
#include <string.h>

#include "base/period.h"
#include "base/quote.h"
#include "base/terminal.h"
#include "defects/place.h"
#include "grow/summary.h"
#include "report/harm.h"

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

static void print_growth(FILE *out, const struct growth_summary *growth) {
    print_field(out, "pattern:", growth->pattern);
    print_field(out, "growth:", growth->text);
    print_field(out, "steps:", growth->steps);
    print_field(out, "measured:", growth->measured);
    print_field(out, "budget:", growth->budget);
    print_field(out, "hot:", growth->steps ? NULL : growth->hot);
    print_field(out, "saved:", growth->pattern_file);
}

void defects_text_print_details(FILE *out, const struct defect *defect) {
    const struct finding *shown = defect->shown;
    const struct finding *worst = defect->worst;
    const struct growth_summary *growth = shown->growth;
    FREED char *memory = harm_memory(worst);
    FREED char *place = place_in_words(&shown->blame.place);
    print_field(out, "source:", shown->source_line);
    print_field(out, "cost:", shown->nature);
    if (growth)
        print_growth(out, growth);
    if (!growth || !growth->text || strcmp(growth->text, worst->message) != 0)
        print_field(out, "message:", worst->message);
    print_field(out, "memory:", memory);
    LIST_EACH (frame, &shown->trace) {
        FREED char *text = frame_text(frame);
        print_field(out, frame == shown->trace.items ? "in:" : "", text);
    }
    print_field(out, "place:", place);
    print_field(out, "note:", shown->doubt);
    print_field(out, "note:", defect->hint);
    print_field(out, "comment:", defect->comment);
    print_field(out, "builds:", shown->builds);
    print_field(out, "input:", worst->path);
    print_field(out, "by hand:", worst->plain_command);
    print_field(out, "smallest:", worst == shown ? NULL : shown->path);
    print_field(out, "replay:", shown->replay);
}

static void print_defect(FILE *out, const struct defect *defect, size_t number) {
    static const char *const standings[] = {[DEFECT_UNJUDGED] = "",
                                            [DEFECT_NEW] = "  new",
                                            [DEFECT_KNOWN] = "  known",
                                            [DEFECT_MOVED] = "  known, has moved",
                                            [DEFECT_BY_NAMES] = "  known, by names only",
                                            [DEFECT_NO_ORDER] = "  known, at any exponent",
                                            [DEFECT_IN_BASELINE] = "  in the baseline"};
    bool is_excused = defect_is_excused(defect);
    FREED char *headline = harm_headline(defect);
    fprintf(out, "%s%zu. %s%s\n", terminal_colour(out, is_excused ? TERMINAL_BOLD : TERMINAL_RED),
            number, headline, terminal_colour(out, TERMINAL_PLAIN));
    FREED char *first = memory_format(", the first after %s", period_format(defect->first_ms).text);
    FREED char *facts = memory_format(
        "%s  %s, %zu input%s%s%s", defect->shown->id, defect->shown->type, defect->inputs.count,
        plural(defect->inputs.count), defect->first_ms ? first : "", standings[defect->standing]);
    print_field(out, "defect:", facts);
    if (!terminal_is_quiet || !is_excused)
        defects_text_print_details(out, defect);
    else
        print_field(out, "note:", defect->shown->doubt);
    fputc('\n', out);
}

void defects_text_print(FILE *out, const defect_list *defects) {
    harm_ranking ranking = harm_rank(defects);
    if (ranking.count > 1)
        fputs(HARM_RULE "\n\n", out);
    for (size_t i = 0; i < ranking.count; i++)
        print_defect(out, ranking.items[i], i + 1);
    free(ranking.items);
}
