// Keeps libFuzzer's files in the form of an AFL++ instance's folder.
#include "campaign/libfuzzer_folder.h"

#include <dirent.h>
#include <search.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/hash.h"
#include "campaign/afl_folder.h"
#include "core/budget.h"
#include "core/text.h"

#define SHA1_DIGITS 40

static uint64_t milliseconds_in(struct timespec time) {
    return (uint64_t)time.tv_sec * 1000 + (uint64_t)time.tv_nsec / 1000000;
}

static uint64_t now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return milliseconds_in(now);
}

// On the campaign's own clock.
static uint64_t time_of(const struct libfuzzer_folder *folder, uint64_t stamp_ms) {
    return folder->earlier_ms + budget_subtract(stamp_ms, folder->opened_ms);
}

static string_list list_files(const char *folder, const char *subfolder) {
    FREED char *path = memory_format("%s/%s", folder, subfolder);
    string_list files = {0};
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.')
            LIST_ADD(&files, memory_format("%s/%s", path, entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return files;
}

// `tags` go between the number and the time.
static void file_under(const struct libfuzzer_folder *folder, const char *file, const char *kind,
                       size_t number, const char *tags) {
    struct stat status;
    if (stat(file, &status) != 0)
        return;
    FREED char *path =
        memory_format("%s/%s/id:%06zu,%stime:%" PRIu64 ",orig:%s", folder->path, kind, number, tags,
                      time_of(folder, milliseconds_in(status.st_mtim)), files_base_name(file));
    if (rename(file, path) != 0)
        fail_errno("can't move %s to %s", file, path);
}

static bool has_libfuzzers_name(const char *file) {
    const char *name = files_base_name(file);
    return strspn(name, "0123456789abcdef") == SHA1_DIGITS && !name[SHA1_DIGITS];
}

static void name_queue(const struct libfuzzer_folder *folder) {
    string_list files = list_files(folder->path, "queue");
    size_t number = 0;
    LIST_EACH (file, &files)
        number += !has_libfuzzers_name(*file);
    LIST_EACH (file, &files)
        if (has_libfuzzers_name(*file))
            file_under(folder, *file, "queue", number++, "");
    strings_free(&files);
}

// Returns whether the set lacked that content.
static bool add_content(void **set, const char *file) {
    uint64_t hash = HASH_START;
    files_hash(file, &hash);
    const char *id = hash_id(hash);
    return !tfind(id, set, memory_compare_addresses) && tsearch(id, set, memory_compare_addresses);
}

static bool add_seeds(const struct libfuzzer_folder *folder, const char *seeds) {
    string_list queued = list_files(folder->path, "queue");
    string_list given = list_files(seeds, ".");
    void *contents = NULL;
    LIST_EACH (file, &queued)
        add_content(&contents, *file);
    size_t number = queued.count;
    bool is_well = true;
    LIST_EACH (file, &given) {
        if (!is_well || !add_content(&contents, *file))
            continue;
        FREED char *path = memory_format("%s/queue/id:%06zu,time:%" PRIu64 ",orig:%s", folder->path,
                                         number++, folder->earlier_ms, files_base_name(*file));
        is_well = files_write_copy(path, *file);
    }
    tdestroy(contents, memory_keep);
    strings_free(&queued);
    strings_free(&given);
    return is_well;
}

static void add_to_plot(const struct libfuzzer_folder *folder, const char *line) {
    FREED char *path = memory_format("%s/plot_data", folder->path);
    FILE *file = fopen(path, "ae");
    if (!file || (fputs(line, file), fclose(file)) != 0)
        tell_once("can't write %s, so the report will lack coverage", path);
}

bool libfuzzer_folder_open(struct libfuzzer_folder *folder, const char *campaign, const char *seeds,
                           uint64_t earlier_ms) {
    *folder = (struct libfuzzer_folder){.path = memory_format("%s/campaign/default", campaign),
                                        .earlier_ms = earlier_ms,
                                        .opened_ms = now_ms()};
    static const char *const kinds[] = {"queue", "crashes", "hangs"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        FREED char *path = memory_format("%s/%s", folder->path, kinds[i]);
        if (!files_make_folder(path))
            return false;
    }
    add_to_plot(folder, "# relative_time, edges_found\n");
    name_queue(folder); // what a run that was killed has left
    return add_seeds(folder, seeds);
}

char *libfuzzer_folder_inbox(const struct libfuzzer_folder *folder, unsigned index) {
    char *path = memory_format("%s/.found-%u/", folder->path, index);
    files_make_folder(path);
    return path;
}

// libFuzzer reads only the first `size_max` bytes of a longer file.
static bool remove_from_queue(const struct libfuzzer_folder *folder, const char *finding,
                              uint64_t size, uint64_t size_max) {
    FREED char *content = memory_zeroed(size + 1, 2);
    char *other = content + size + 1;
    files_read_start(finding, content, size);
    string_list queued = list_files(folder->path, "queue");
    bool is_removed = false;
    LIST_EACH (file, &queued) {
        uint64_t length;
        if (size && files_size(*file, &length) && (length == size || size == size_max) &&
            files_read_start(*file, other, size) == size && !memcmp(content, other, size))
            is_removed |= unlink(*file) == 0;
    }
    strings_free(&queued);
    return is_removed;
}

static bool is_worth_keeping(struct libfuzzer_folder *folder, const struct libfuzzer_log *log,
                             uint64_t size) {
    size_t i = 0;
    while (i < folder->stacks.count && folder->stacks.items[i].hash != log->stack_hash)
        i++;
    if (i == folder->stacks.count)
        LIST_ADD(&folder->stacks, {log->stack_hash, 0, BUDGET_NONE});
    struct libfuzzer_stack *stack = &folder->stacks.items[i];
    bool is_smaller = size < stack->smallest_size;
    stack->smallest_size = budget_min(size, stack->smallest_size);
    return stack->count++ <
               (log->frame_count ? LIBFUZZER_KEPT_PER_STACK : LIBFUZZER_KEPT_WITHOUT_STACK) ||
           is_smaller;
}

// The name holds the content's hash.
static bool is_filed(const struct libfuzzer_folder *folder, const char *kind, const char *name) {
    string_list files = list_files(folder->path, kind);
    bool is_there = false;
    LIST_EACH (file, &files)
        is_there |= strstr(files_base_name(*file), name) != NULL;
    strings_free(&files);
    return is_there;
}

struct libfuzzer_finding libfuzzer_folder_collect(struct libfuzzer_folder *folder, unsigned index,
                                                  const struct libfuzzer_log *log,
                                                  uint64_t size_max) {
    FREED char *inbox = libfuzzer_folder_inbox(folder, index);
    string_list files = list_files(inbox, ".");
    struct libfuzzer_finding finding = {0};
    LIST_EACH (file, &files) {
        const char *name = files_base_name(*file);
        const char *kind = text_after(name, "timeout-") ? "hangs" : "crashes";
        uint64_t size;
        if (text_after(name, "slow-unit-") || !files_size(*file, &size))
            continue;
        finding.is_found = true;
        finding.was_queued |=
            !log->has_run_corpus && remove_from_queue(folder, *file, size, size_max);
        if ((is_worth_keeping(folder, log, size) || finding.was_queued) &&
            !is_filed(folder, kind, name))
            file_under(folder, *file, kind, afl_folder_count(folder->path, kind),
                       log->has_our_report ? "sig:06," : "");
    }
    files_remove_tree(inbox);
    strings_free(&files);
    return finding;
}

void libfuzzer_folder_note_edges(struct libfuzzer_folder *folder, uint64_t edges) {
    if (edges <= folder->edges)
        return;
    folder->edges = edges;
    FREED char *line =
        memory_format("%" PRIu64 ", %" PRIu64 "\n", time_of(folder, now_ms()) / 1000, edges);
    add_to_plot(folder, line);
}

void libfuzzer_folder_close(struct libfuzzer_folder *folder, uint64_t executions) {
    name_queue(folder);
    FREED char *path = memory_format("%s/fuzzer_stats", folder->path);
    FREED char *lines =
        memory_format("run_time          : %" PRIu64 "\nexecs_done        : %" PRIu64 "\n",
                      time_of(folder, now_ms()) / 1000,
                      afl_folder_statistic(folder->path, "execs_done") + executions);
    files_write(path, lines, strlen(lines));
    free(folder->path);
    free(folder->stacks.items);
}
