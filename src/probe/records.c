// Cuts a file into small records, and finds the odd ones among them.
//
// Records have one size, or give their own length. Laid one below the other, they form columns. The
// right way to cut them is the one whose columns hold the fewest different values. A record is odd
// if it brings a new value to a column that has long had only a few, as a tag's has.
#include "probe/records.h"

#include "base/memory.h"
#include "core/budget.h"
#include "probe/field.h"

#define RECORD_MAX 256
#define STEP_MAX 24    // what a record may have besides the bytes that its length counts
#define HEADER_BYTES 4 // on either side of the length's start
#define TRIAL_RECORDS 48
#define TRIALS_MAX 16 // places at which a table is looked for
#define SURPRISE_MIN 16

// From one length to the next, it is `step` bytes more than that length. Records of one size have
// a length of no bytes.
struct cut {
    struct field length;
    size_t step;
};

struct column {
    uint8_t has[256 / 8];
    unsigned values;
    unsigned rows;
};

struct oddity {
    size_t offset;
    unsigned surprise;
};
typedef LIST(struct oddity) oddity_list;

// Returns how many rows there have been for each value, if this one is new; otherwise 0.
static unsigned add_to(struct column *column, uint8_t value) {
    column->rows++;
    if (column->has[value / 8] >> value % 8 & 1)
        return 0;
    column->has[value / 8] |= (uint8_t)(1U << value % 8);
    return column->rows / ++column->values;
}

// Returns false if no record follows.
static bool advance(struct cut *cut, const uint8_t *data, size_t size) {
    const uint8_t *at = data + cut->length.offset;
    size_t value = 0;
    for (size_t i = 0; i < cut->length.length; i++)
        value = value << 8 | at[cut->length.kind == FIELD_BIG ? i : cut->length.length - 1 - i];
    cut->length.offset += value + cut->step;
    return value <= RECORD_MAX && value + cut->step >= budget_max(cut->length.length, 2) &&
           cut->length.offset + HEADER_BYTES <= size;
}

static double regularity_of(struct cut cut, const uint8_t *data, size_t size) {
    struct column columns[2 * HEADER_BYTES] = {0};
    for (int record = 0; record < TRIAL_RECORDS; record++) {
        if (!advance(&cut, data, size))
            return 0;
        for (size_t i = 0; i < COUNT_OF(columns); i++)
            add_to(&columns[i], data[cut.length.offset - HEADER_BYTES + i]);
    }
    double regularity = 0;
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        regularity += 1.0 / columns[i].values;
    return regularity;
}

// Leaving out every other record can look as regular, so a larger step has to do clearly better.
static bool find_cut(const uint8_t *data, size_t size, size_t start, struct cut *best) {
    static const struct {
        enum field_kind kind;
        size_t length;
    } forms[] = {{FIELD_LITTLE, 4}, {FIELD_BIG, 4},    {FIELD_LITTLE, 2},
                 {FIELD_BIG, 2},    {FIELD_LITTLE, 1}, {FIELD_LITTLE, 0}};
    double most = 0;
    for (size_t form = 0; form < COUNT_OF(forms); form++)
        for (size_t step = 0; step <= (forms[form].length ? STEP_MAX : RECORD_MAX); step++)
            for (size_t at = start;
                 at < start + (forms[form].length ? RECORD_MAX : step) && at + HEADER_BYTES <= size;
                 at += forms[form].length ? 1 : HEADER_BYTES) {
                struct cut cut = {field_of_bytes(forms[form].kind, at, forms[form].length), step};
                double regularity = regularity_of(cut, data, size);
                if (regularity > 1.1 * most) {
                    most = regularity;
                    *best = cut;
                }
            }
    // Random bytes have about 44 values in each column of a trial.
    return most > 2 * 2.0 * HEADER_BYTES / TRIAL_RECORDS;
}

// Follows the table to its end, which it returns. What ends it is odd too.
static size_t follow(struct cut cut, const uint8_t *data, size_t size, struct records *records,
                     oddity_list *oddities) {
    FREED struct column *columns = memory_zeroed(RECORD_MAX, sizeof *columns);
    size_t start = cut.length.offset - HEADER_BYTES;
    records->start = records->count ? records->start : start;
    for (; advance(&cut, data, size); start = cut.length.offset - HEADER_BYTES, records->count++) {
        struct oddity most = {0};
        for (size_t i = 0; i < RECORD_MAX && start + i + HEADER_BYTES < cut.length.offset; i++) {
            unsigned surprise = add_to(&columns[i], data[start + i]);
            most = surprise > most.surprise ? (struct oddity){start + i, surprise} : most;
        }
        if (most.surprise >= SURPRISE_MIN)
            LIST_ADD(oddities, most);
    }
    LIST_ADD(oddities, {start + HEADER_BYTES, columns->rows});
    return records->end = start + HEADER_BYTES;
}

static int compare_surprises(const void *a, const void *b) {
    return COMPARE(((const struct oddity *)b)->surprise, ((const struct oddity *)a)->surprise);
}

// After a record of another size, the columns are out of step, and everything is a surprise.
static void add_odd(struct records *records, size_t offset) {
    for (size_t i = 0; i < records->odd_count; i++)
        if (offset - records->odd[i] + RECORD_MAX < 2 * RECORD_MAX) {
            records->odd[i] = budget_min(records->odd[i], offset);
            return;
        }
    if (records->odd_count < RECORDS_ODD_MAX)
        records->odd[records->odd_count++] = offset;
}

struct records records_find(const uint8_t *data, size_t size) {
    struct records records = {0};
    oddity_list oddities = {0};
    struct cut cut;
    for (size_t start = HEADER_BYTES, trials = 0; start < size && trials < TRIALS_MAX; trials++)
        start = find_cut(data, size, start, &cut) ? follow(cut, data, size, &records, &oddities) + 1
                                                  : start + size / TRIALS_MAX + 1;
    LIST_SORT(&oddities, compare_surprises);
    LIST_EACH (oddity, &oddities)
        add_odd(&records, oddity->offset);
    free(oddities.items);
    return records;
}
