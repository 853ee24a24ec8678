// An experiment is all the work on one input: change some fields, run it, and see what each call
// site requests.
// How it is run is the caller's business, so `probe` and the mutator share all of this folder.
#pragma once

#include "core/profile.h"
#include "probe/edits.h"

struct site_bytes {
    uint32_t key;
    double bytes;
};

struct observation {
    LIST(struct site_bytes) sites; // by key
    double total;
    bool is_over_budget;
    int status;
};

struct range {
    size_t start;
    size_t end;
};

struct experiment {
    // Returns the run's profile, or NULL to end the work. It sets `status` to the target's exit
    // status.
    const struct profile *(*run)(void *context, const uint8_t *data, size_t size, int *status);
    // May be NULL. Is given an input that broke the budget, and returns whether it was confirmed.
    bool (*note_finding)(void *context, const uint8_t *data, size_t size,
                         const struct change *changes, size_t count);
    void *context;
    size_t runs;
    size_t runs_max;
    size_t runs_kept; // of those, how many the present step must leave for a later one

    uint8_t *base; // what is changed: the input, or a tamed copy of one that is over budget
    size_t size;
    size_t head; // the bytes at either end that the runs are enough to try one by one
    size_t tail;
    struct structure structure;
    struct observation baseline;
    LIST(uint32_t) noisy;    // sites that differ between two runs of one input
    LIST(struct range) idle; // blocks that can be changed with no effect
    LIST(struct field) fields;
    LIST(struct field) unexplained; // bytes that raise a request, but not as any kind of field does

    uint8_t *last; // what was last run
    size_t last_size;
    struct observation seen;
    struct change stray; // the first change that broke the budget, if its field has a length
};

// Takes a copy, and runs it. The members above `base` must be set, and the rest zero.
bool experiment_start(struct experiment *experiment, const uint8_t *data, size_t size);
// This takes longer than many runs, so it is a step of its own.
void experiment_find_checksums(struct experiment *experiment);
// Takes what was last run as the base.
void experiment_adopt(struct experiment *experiment);
// Runs the base again, to see which sites vary by themselves.
void experiment_find_noise(struct experiment *experiment);
void experiment_free(struct experiment *experiment);

// The bits of this byte that belong to a field or a checksum.
unsigned experiment_bits_taken(const struct experiment *experiment, size_t offset);
bool experiment_is_idle(const struct experiment *experiment, size_t offset);
bool experiment_is_text(const struct experiment *experiment, struct range span);
bool experiment_is_unexplained(const struct experiment *experiment, size_t offset);

// Makes `last` the base with these changes, and with its structure mended.
void experiment_build(struct experiment *experiment, const struct change *changes, size_t count);
// Runs `last`. The result is valid until the next run. Once the runs are used up it is empty.
const struct observation *experiment_run(struct experiment *experiment);
// Both of those.
const struct observation *experiment_try(struct experiment *experiment,
                                         const struct change *changes, size_t count);
const struct observation *experiment_try_byte(struct experiment *experiment, size_t offset,
                                              unsigned value);
bool experiment_is_spent(const struct experiment *experiment);

double observation_bytes(const struct observation *observation, uint32_t site);
// How many more bytes than in the baseline.
double experiment_growth(const struct experiment *experiment, const struct observation *observation,
                         uint32_t site);
// The site that grew most, or 0 if none did.
uint32_t experiment_lead_site(const struct experiment *experiment,
                              const struct observation *observation);
uint32_t experiment_lead_site_from(const struct experiment *experiment,
                                   const struct observation *before,
                                   const struct observation *after);
// What the changed field's site requests. A parser may handle each length of a varint in a branch
// of its own, which makes it another site. So one that grew as the field should counts as the same.
double experiment_bytes_of(const struct experiment *experiment,
                           const struct observation *observation, const struct change *change);
bool experiment_is_as_baseline(const struct experiment *experiment,
                               const struct observation *observation);
// A hash of which sites were reached and how the run ended, but not of the bytes.
uint64_t experiment_effect(const struct experiment *experiment,
                           const struct observation *observation);

void observation_copy(struct observation *to, const struct observation *from);
