// From the paths that the user names to the input files in them.
#include "run/corpus.h"

#include <errno.h>
#include <fts.h>
#include <string.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/outputs.h"
#include "core/text.h"

bool corpus_is_instance(const char *folder) {
    return files_is_folder("%s/queue", folder) &&
           (files_is_folder("%s/crashes", folder) || files_exists("%s/fuzzer_stats", folder) ||
            files_exists("%s/plot_data", folder));
}

// A resumed campaign keeps its earlier findings in crashes.DATE and hangs.DATE.
static bool holds_saved_inputs(const char *name) {
    return !strcmp(name, "queue") || !strcmp(name, "_resume") || text_after(name, "crashes") ||
           text_after(name, "hangs");
}

// What AFL++ keeps beside those folders.
static bool is_state_of_afl(const char *name) {
    static const char *const names[] = {
        "cmdline",    "fuzzer_",     "fuzz_bitmap", "plot_data",  "plot_det_data", "is_main_node",
        "queue_data", "target_hash", "fastresume",  "introspect", "fuzzing_",      "ijon_"};
    return text_starts_with_any(name, names, COUNT_OF(names));
}

// What a folder is, kept in its fts_number.
enum folder { FOLDER_PLAIN, FOLDER_CAMPAIGN, FOLDER_INSTANCE, FOLDER_SAVED, FOLDER_GROWN };

static enum folder kind_of(const FTSENT *entry) {
    if (entry->fts_level > 0 && entry->fts_parent->fts_number == FOLDER_INSTANCE)
        return holds_saved_inputs(entry->fts_name) ? FOLDER_SAVED : FOLDER_PLAIN;
    if (entry->fts_level > 0 && entry->fts_parent->fts_number == FOLDER_CAMPAIGN &&
        !strcmp(entry->fts_name, CORPUS_GROWN_FOLDER))
        return FOLDER_GROWN;
    if (corpus_is_instance(entry->fts_path))
        return FOLDER_INSTANCE;
    FREED char *parent = memory_format("%s/..", entry->fts_path);
    if (corpus_is_instance(parent))
        return FOLDER_SAVED;
    return files_exists("%s/campaign.budget", entry->fts_path) &&
                   files_exists("%s/campaign.json", entry->fts_path)
               ? FOLDER_CAMPAIGN
               : FOLDER_PLAIN;
}

bool corpus_ends_with(const char *path, const char *ending) {
    return strlen(path) >= strlen(ending) &&
           !strcasecmp(strchr(path, '\0') - strlen(ending), ending);
}

char *corpus_sibling(const char *path, const char *ending, const char *other) {
    if (!corpus_ends_with(path, ending))
        return NULL;
    FREED char *sibling =
        memory_format("%.*s%s", (int)(strlen(path) - strlen(ending)), path, other);
    return files_exists("%s", sibling) ? memory_string(sibling) : NULL;
}

bool corpus_is_page(const char *path) {
    char start[sizeof CORPUS_PAGE_START] = "";
    return !strcmp(files_base_name(path), CORPUS_PAGE_NAME) &&
           files_read_start(path, start, sizeof start - 1) && !strcmp(start, CORPUS_PAGE_START);
}

static bool is_note_of_grow(const FTSENT *entry) {
    const char *path = entry->fts_path;
    FREED char *growth = corpus_sibling(path, CORPUS_PATTERN_ENDING, CORPUS_GROWTH_ENDING);
    FREED char *input = corpus_sibling(path, CORPUS_GROWTH_ENDING, CORPUS_INPUT_ENDING);
    return entry->fts_level > 0 && (growth || input || corpus_is_page(path) ||
                                    (entry->fts_parent->fts_number == FOLDER_GROWN &&
                                     !corpus_ends_with(path, CORPUS_INPUT_ENDING)));
}

static bool is_wanted(const FTSENT *entry) {
    bool is_folder = entry->fts_info == FTS_D;
    if (entry->fts_level == 0)
        return true;
    if (entry->fts_name[0] == '.')
        return false;
    switch (entry->fts_parent->fts_number) {
    case FOLDER_CAMPAIGN:
        return is_folder &&
               (!strcmp(entry->fts_name, "campaign") || !strcmp(entry->fts_name, "failing-seeds") ||
                !strcmp(entry->fts_name, CORPUS_GROWN_FOLDER) ||
                !strcmp(entry->fts_name, CORPUS_PROBED_FOLDER));
    case FOLDER_INSTANCE:
        return !is_state_of_afl(entry->fts_name);
    case FOLDER_SAVED:
        return strcmp(entry->fts_name, "README.txt") != 0;
    default:
        return true;
    }
}

static bool visit(FTS *walk, FTSENT *entry, result_list *results, result_list *patterns) {
    if (entry->fts_info == FTS_DP || entry->fts_info == FTS_DC)
        return true;
    if (!is_wanted(entry))
        return fts_set(walk, entry, FTS_SKIP) == 0;
    switch (entry->fts_info) {
    case FTS_F:
        if (!outputs_spare(entry->fts_path))
            return false;
        if (patterns && corpus_ends_with(entry->fts_path, CORPUS_PATTERN_ENDING))
            LIST_ADD(patterns, {.path = memory_string(entry->fts_path)});
        else if (!is_note_of_grow(entry))
            LIST_ADD(results, {.path = memory_string(entry->fts_path)});
        return true;
    case FTS_D:
        entry->fts_number = kind_of(entry);
        return entry->fts_level < CORPUS_DEPTH_MAX ||
               fail("%s is more than %d folders deep", entry->fts_path, CORPUS_DEPTH_MAX);
    case FTS_DEFAULT:
        return entry->fts_level > 0 ||
               fail("%s is neither a regular file nor a folder", entry->fts_path);
    default:
        if (entry->fts_level > 0 && (entry->fts_info == FTS_SLNONE || entry->fts_errno == ELOOP)) {
            tell_once("%s is left out: it is a link that leads nowhere", entry->fts_path);
            return true;
        }
        errno = entry->fts_errno ? entry->fts_errno : ENOENT;
        return fail_errno("can't read %s", entry->fts_path);
    }
}

static void sort_from(result_list *results, size_t first) {
    if (results && results->count > first)
        qsort(results->items + first, results->count - first, sizeof *results->items,
              outcome_compare_paths);
}

bool corpus_add_apart(result_list *results, result_list *patterns, const char *path) {
    FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return fail_errno("can't read '%s'", path);
    size_t before = results->count;
    size_t patterns_before = patterns ? patterns->count : 0;
    bool is_read = true;
    for (FTSENT *entry; is_read && (entry = fts_read(walk));)
        is_read = visit(walk, entry, results, patterns);
    fts_close(walk);
    sort_from(results, before);
    sort_from(patterns, patterns_before);
    return is_read && (results->count > before || (patterns && patterns->count > patterns_before) ||
                       fail("%s holds no input", path));
}

bool corpus_add(result_list *results, const char *path) {
    return corpus_add_apart(results, NULL, path);
}

bool corpus_add_all(result_list *results, const string_list *paths) {
    LIST_EACH (path, paths)
        if (!corpus_add(results, *path))
            return false;
    return true;
}
