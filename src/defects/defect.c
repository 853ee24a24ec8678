// Groups findings into defects.
#include "defects/defect.h"

#include <string.h>

#include "core/budget.h"

static int compare_by_defect(const void *a, const void *b) {
    const struct finding *first = *(struct finding *const *)a;
    const struct finding *second = *(struct finding *const *)b;
    int order = strcmp(first->id, second->id);
    order = order ? order : COMPARE(first->size, second->size);
    return order ? order : strcmp(first->path, second->path);
}

static int compare_by_time(const void *a, const void *b) {
    const struct finding *first = *(struct finding *const *)a;
    const struct finding *second = *(struct finding *const *)b;
    int order = COMPARE(first->found_ms, second->found_ms);
    return order ? order : strcmp(first->path, second->path);
}

static int compare_by_appearance(const void *a, const void *b) {
    const struct defect *first = a;
    const struct defect *second = b;
    int order = COMPARE(first->first_ms, second->first_ms);
    return order ? order : strcmp(first->shown->id, second->shown->id);
}

// It reorders the findings.
static struct defect defect_of(struct finding **findings, size_t count) {
    struct defect defect = {.shown = *findings};
    for (size_t i = 0; i < count; i++) {
        LIST_ADD(&defect.findings, findings[i]);
        if (order_is_set(defect.shown->order)
                ? order_is_higher(findings[i]->order, defect.shown->order)
                : order_is_set(findings[i]->order))
            defect.shown = findings[i];
    }
    defect.worst = defect.shown;
    qsort(findings, count, sizeof(void *), compare_by_time);
    for (size_t i = 0; i < count; i++)
        LIST_ADD(&defect.inputs, memory_string(findings[i]->path));
    defect.first_ms = findings[0]->found_ms == BUDGET_NONE ? 0 : findings[0]->found_ms;
    defect.first_message = memory_intern(findings[0]->message);
    return defect;
}

defect_list defects_group(finding_list *findings) {
    defect_list defects = {0};
    LIST_SORT(findings, compare_by_defect);
    for (size_t first = 0, end = 0; first < findings->count; first = end) {
        while (++end < findings->count && findings->items[end]->id == findings->items[first]->id)
            continue;
        LIST_ADD(&defects, defect_of(findings->items + first, end - first));
    }
    LIST_SORT(&defects, compare_by_appearance);
    LIST_EACH (defect, &defects)
        LIST_EACH (finding, &defect->findings)
            (*finding)->defect = defect;
    free(findings->items);
    *findings = (finding_list){0};
    return defects;
}

void defects_free(defect_list *defects) {
    LIST_EACH (defect, defects) {
        LIST_EACH (finding, &defect->findings)
            finding_free(*finding);
        free(defect->findings.items);
        strings_free(&defect->inputs);
    }
    free(defects->items);
    *defects = (defect_list){0};
}
