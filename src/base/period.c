// Long durations.
#include "base/period.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SECONDS_MAX 1.8e10 // fits 64 bits of nanoseconds

bool period_parse(const char *text, uint64_t *duration_ns) {
    static const char letters[] = "WDTHMS";
    static const double lengths[] = {604800, 86400, 0, 3600, 60, 1};
    if (toupper((unsigned char)*text++) != 'P')
        return false;
    double seconds = 0;
    bool is_complete = false;
    for (size_t i = 0; letters[i]; i++) {
        size_t digits = strspn(text, "0123456789.");
        bool matches = toupper((unsigned char)text[digits]) == letters[i];
        if (letters[i] == 'T' && (!matches || digits))
            break;
        if (!matches)
            continue;
        char *end;
        seconds += strtod(text, &end) * lengths[i];
        is_complete = letters[i] != 'T';
        if (is_complete && (!digits || end != text + digits))
            return false;
        text += digits + 1;
    }
    if (*text || !is_complete || !(seconds < SECONDS_MAX))
        return false;
    *duration_ns = (uint64_t)(seconds * UNITS_SECOND);
    return true;
}

struct units_text period_format(uint64_t duration_ms) {
    uint64_t seconds = duration_ms / 1000;
    if (seconds < 60)
        return units_duration(duration_ms * UNITS_MS);
    struct units_text result;
    uint64_t large = seconds < 3600 ? 60 : seconds < 86400 ? 3600 : 86400;
    uint64_t small = large == 86400 ? 3600 : large / 60;
    const char *letters = large == 60 ? "ms" : large == 3600 ? "hm" : "dh";
    snprintf(result.text, sizeof result.text, "%" PRIu64 "%c %u%c", seconds / large, letters[0],
             (unsigned)(seconds % large / small), letters[1]);
    return result;
}
