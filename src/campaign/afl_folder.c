// What AFL++ leaves in its output folder.
#include "campaign/afl_folder.h"

#include <dirent.h>
#include <string.h>

#include "base/fail.h"
#include "base/files.h"
#include "core/budget.h"
#include "core/text.h"
#include "run/corpus.h"

#define TIME_MAX_MS (UINT64_C(1) << 48)

void afl_folder_find_instances(const char *path, string_list *instances) {
    if (corpus_is_instance(path)) {
        LIST_ADD(instances, memory_string(path));
        return;
    }
    FREED char *folder =
        memory_format(files_is_folder("%s/campaign", path) ? "%s/campaign" : "%s", path);
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        FREED char *child = memory_format("%s/%s", folder, entries[i]->d_name);
        if (entries[i]->d_name[0] != '.' && entries[i]->d_type != DT_REG &&
            corpus_is_instance(child))
            LIST_ADD(instances, memory_string(child));
        free(entries[i]);
    }
    free(entries);
}

// The last `count` parts of a path.
static const char *tail_of(const char *path, unsigned count) {
    const char *at = path + strlen(path);
    while (at > path && (at[-1] != '/' || --count))
        at--;
    return at;
}

static uint64_t time_at(const char *digits) {
    return budget_min(strtoull(digits, NULL, 10), TIME_MAX_MS);
}

// The part of an input's name that describes this campaign. What follows "orig:" is usually a
// seed's own name, and is cut off. But when AFL++ 4.2 resumes, it takes its own queue for seeds,
// and the earlier name follows "orig:". That case shows by "id:", with which the seeds that `fuzz`
// gives it never start.
static char *name_of(const char *input) {
    const char *name = files_base_name(input);
    const char *resumed =
        text_after(tail_of(input, 4), "campaign/") ? strstr(name, ",orig:id:") : NULL;
    name = resumed ? resumed + strlen(",orig:") : name;
    const char *original = strstr(name, ",orig:");
    return memory_copy(name, original ? (size_t)(original - name) : strlen(name));
}

uint64_t afl_folder_time_of(const char *input) {
    FREED char *name = name_of(input);
    const char *time = strstr(name, ",time:");
    if (!time)
        return strstr(name, ",sync:") ? BUDGET_NONE : 0;
    const char *blind = text_after(tail_of(input, 3), "blind-");
    const char *start = blind ? text_after(blind + strspn(blind, "0123456789"), "-from-") : NULL;
    return time_at(time + strlen(",time:")) + (start ? time_at(start) : 0);
}

bool afl_folder_is_finding(const char *input) {
    FREED char *name = name_of(input);
    const char *folder = tail_of(input, 2);
    return text_after(folder, "crashes") || text_after(folder, "hangs/") ||
           text_after(folder, "hangs.") || text_after(folder, "failing-seeds/") ||
           text_after(folder, CORPUS_GROWN_FOLDER "/") ||
           text_after(folder, CORPUS_PROBED_FOLDER "/") || strstr(name, ",sig:");
}

bool afl_folder_is_latest_crash(const char *input) {
    return text_after(tail_of(input, 2), "crashes/");
}

// A new string: the rest of that line of fuzzer_stats, or "".
static char *read_statistic(const char *instance, const char *name) {
    char text[8192] = "\n";
    FREED char *path = memory_format("%s/fuzzer_stats", instance);
    FREED char *key = memory_format("\n%s ", name);
    files_read_start(path, text + 1, sizeof text - 2);
    const char *line = strstr(text, key);
    line = line ? line + strlen(key) + strspn(line + strlen(key), " :") : "";
    return memory_copy(line, strcspn(line, "\n"));
}

uint64_t afl_folder_statistic(const char *instance, const char *name) {
    FREED char *value = read_statistic(instance, name);
    return strtoull(value, NULL, 10);
}

// The file that afl-fuzz -f wrote each input to, as a new string; or "".
static char *fixed_input_of(const char *instance) {
    FREED char *line = read_statistic(instance, "command_line");
    const char *flag = strstr(line, " -f");
    const char *end = strstr(line, " -- ");
    const char *file = flag && end && flag < end ? flag + 3 + (flag[3] == ' ') : "";
    return memory_copy(file, strcspn(file, " "));
}

// One word a line.
bool afl_folder_command(const char *instance, string_list *command) {
    FREED char *fixed = fixed_input_of(instance);
    FREED char *path = memory_format("%s/cmdline", instance);
    size_t length;
    FREED char *text = files_read(path, BUDGET_MIB, &length);
    if (!text || length < 2 || strlen(text) != length || text[length - 1] != '\n')
        return fail("%s doesn't hold a whole command line; give the command after --", path);
    text[length - 1] = '\0';
    char *rest = text;
    for (const char *word; (word = strsep(&rest, "\n"));)
        LIST_ADD(command, memory_string(*fixed && !strcmp(word, fixed) ? "@@" : word));
    return true;
}

// The columns are relative_time, in seconds, and further on edges_found.
void afl_folder_add_plot(const char *instance, coverage_list *points) {
    FREED char *path = memory_format("%s/plot_data", instance);
    FILE *file = files_size(path, &(uint64_t){0}) ? fopen(path, "re") : NULL;
    char line[1024];
    size_t column = 0;
    while (file && fgets(line, sizeof line, file)) {
        bool is_whole = strchr(line, '\n');
        char *rest = line;
        const char *cell;
        for (size_t i = 0; is_whole && (cell = strsep(&rest, ",")); i++)
            if (line[0] == '#' && strstr(cell, "edges_found"))
                column = i;
            else if (line[0] != '#' && column && i == column)
                LIST_ADD(points, {time_at(line) * 1000, strtoull(cell, NULL, 10)});
    }
    if (file)
        fclose(file);
}

size_t afl_folder_count(const char *instance, const char *kind) {
    FREED char *path = memory_format("%s/%s", instance, kind);
    DIR *folder = opendir(path);
    size_t count = 0;
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        count += entry->d_name[0] != '.' && strcmp(entry->d_name, "README.txt") != 0;
    if (folder)
        closedir(folder);
    return count;
}
