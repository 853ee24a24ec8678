// The work that `triage` and `fuzz` share: from saved inputs to a campaign's files.
#pragma once

#include "campaign/campaign_file.h"
#include "campaign/engine.h"
#include "campaign/fuzzer_log.h"
#include "campaign/lookout.h"
#include "campaign/shards.h"

// What the user has asked for. Each may be NULL or 0.
struct triage_request {
    struct pipeline_request pipeline;
    const char *coverage_build;
    const char *subject;
    const char *label;
    unsigned jobs;
};

struct triage {
    struct target *target;
    struct triage_request request;
    struct campaign_file campaign; // what is known of it
    string_list paths;             // absolute
    char *folder;                  // for the output; absolute
    struct pipeline pipeline;
    struct folder_facts facts;
    char *coverage_build;
    struct shard shard; // its index is 0 for all inputs
    // After `fuzz`: what the library said meanwhile, and when it began, if crashes/ has older ones.
    const struct fuzzer_engine *engine;
    const struct fuzzer_log *log;
    uint64_t crashes_since_ms;
    struct lookout *lookout;
    const char *failure; // why the fuzzer did not do its work; or NULL
};

// Reads the files that the request names and makes the folder, so that a mistake shows before any
// work is done.
bool triage_start(struct triage *triage, const char *folder);

// Refuses to write to a campaign's folder unless all of that campaign is among the paths.
bool triage_spares_campaign(const struct triage *triage);

// The first needs the target prepared.
enum status triage_run(struct triage *triage);
enum status triage_merge(struct triage *triage);

void triage_free(struct triage *triage);
