// Reads and changes the parts of the record that take more than one step.
#include "core/record.h"

#include <string.h>

#include "core/budget.h"
#include "core/message.h"

void record_raise(_Atomic uint64_t *most, uint64_t amount) {
    uint64_t seen = *most;
    while (seen < amount && !atomic_compare_exchange_weak(most, &seen, amount))
        continue;
}

uint64_t record_input_size(const struct record *record) {
    return budget_add(budget_subtract(record_value(record->input_size), 1),
                      record->input.source == RECORD_SOURCE_FILES ? record->piped_size : 0);
}

// Two processes may add the same path at once; that only costs an entry.
unsigned record_index_of(struct record_supervised *record, const char *path,
                         enum record_path_use use) {
    for (unsigned i = 0; i < RECORD_PATHS_MAX; i++) {
        struct record_path *entry = &record->paths[i];
        if (record_claim(&entry->state)) {
            struct text text = TEXT_IN(entry->text);
            text_add(&text, path);
            entry->use = use;
            entry->state = RECORD_READY;
            return i;
        }
        if (entry->state == RECORD_READY && entry->use == use &&
            !strncmp(entry->text, path, sizeof entry->text - 1))
            return i;
        // Programs may fill only three quarters of the table, so that there is room for the modules
        // of stacks. All further programs are counted in the first entry of the last quarter.
        if (use != RECORD_PATH_MODULE && i == RECORD_PATHS_MAX / 4 * 3)
            return i;
    }
    return RECORD_NO_MODULE;
}

bool record_excuses_gap(struct record_supervised *record, enum resource kind) {
    record->unmeasured_kinds |= record->optional_kinds & 1U << kind;
    return record->optional_kinds >> kind & 1;
}

void record_add_warning(struct record_supervised *record, const char *line) {
    record->not_guarding |= message_tells_of_gap(line);
    uint32_t length = (uint32_t)strlen(line);
    uint32_t start = atomic_fetch_add(&record->warnings_length, length);
    if (start + length < sizeof record->warnings)
        memcpy(record->warnings + start, line, length);
}
