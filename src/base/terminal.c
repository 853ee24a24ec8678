// Colour and progress, which appear only on a terminal.
#include "base/terminal.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/machine.h"
#include "core/budget.h"
#include "core/units.h"

#define BAR "########################"

static _Atomic uint64_t drawn_ns;
bool terminal_is_quiet;

static bool is_terminal(FILE *stream) {
    const char *term = getenv("TERM");
    return isatty(fileno(stream)) && !(term && !strcmp(term, "dumb"));
}

const char *terminal_colour(FILE *stream, const char *code) {
    const char *no_colour = getenv("NO_COLOR");
    return (!no_colour || !*no_colour) && is_terminal(stream) ? code : "";
}

void progress_show(const char *label, uint64_t done, uint64_t total) {
    uint64_t now_ns = machine_now_ns();
    if (terminal_is_quiet || now_ns - drawn_ns < 100 * UNITS_MS || !total || !is_terminal(stderr))
        return;
    drawn_ns = now_ns;
    double share = (double)budget_min(done, total) / (double)total;
    fprintf(stderr, "\r[%-*.*s] %3.0f%% %s\033[K", (int)strlen(BAR),
            (int)(share * (double)strlen(BAR)), BAR, share * 100, label);
}

void progress_clear(void) {
    if (atomic_exchange(&drawn_ns, 0))
        fputs("\r\033[K", stderr);
}
