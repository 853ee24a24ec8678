// Signatures for tests: recorded ones, and ones made up from a few words.
#pragma once

#include "base/memory.h"
#include "defects/place.h"
#include "defects/signature_json.h"
#include "unit.h"

// The files in recorded/ hold signatures from `triage --shard`, of Debian 12's builds of those
// libraries. Each is labelled with the defect that its input was built to show.
struct finding {
    const char *defect;
    struct signature *signature;
};
typedef LIST(struct finding) finding_list;

static const char *const recordings[] = {"libcbor", "stb_image", "rapidjson",
                                         "md4c",    "libyaml",   "python_markdown"};

static inline void read_recording(const char *name, finding_list *findings) {
    FREED char *path = memory_format("tests/unit/recorded/%s.json", name);
    json_t *all = json_read(path);
    assert_true(json_array_size(all) >= 3);
    size_t i;
    json_t *item;
    json_array_foreach (all, i, item) {
        FREED char *defect = memory_format("%s %s", name, json_get_text(item, "defect"));
        struct signature *signature = signature_from_json(json_object_get(item, "signature"));
        assert_non_null(signature);
        LIST_ADD(findings, {memory_intern(defect), signature});
    }
    json_decref(all);
}

static inline void free_findings(finding_list *findings) {
    LIST_EACH (finding, findings)
        signature_free(finding->signature);
    free(findings->items);
}

// "f1:60 g2:40" is 60 bytes or samples from offset 1 of the function f, and 40 from offset 2 of g.
// The first names it. `build` is part of every fingerprint.
static inline struct signature *made_up(enum resource kind, const char *routes, uint32_t build) {
    struct signature *signature = memory_zeroed(1, sizeof *signature);
    signature->type = memory_intern(resources[kind].type);
    signature->own_steps = memory_zeroed(strlen(routes), sizeof(struct step));
    for (char *at = (char *)routes; *at; at += *at == ' ') {
        struct step *step = &signature->own_steps[signature->routes.count];
        uint32_t offset = (uint32_t)(at[1] - '0');
        *step = (struct step){.module = memory_intern("parser"),
                              .function = memory_intern((char[]){*at, '\0'}),
                              .start = (uint64_t)*at,
                              .fingerprint = build + (uint32_t)*at,
                              .offset = offset,
                              .range = {offset, offset}};
        struct route route = {.inside = 1, .weight = strtoull(at + 3, &at, 10)};
        LIST_ADD(&route.steps, step);
        LIST_ADD(&signature->routes, route);
    }
    struct place place = place_of_route(signature->routes.items, 0);
    signature->place = place_format(&place);
    signature->id = place_id(signature->type, &place);
    free(place.steps.items);
    return signature;
}
