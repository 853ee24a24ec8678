// The machine's processes, as /proc lists them.
#include "base/process_table.h"

#include <dirent.h>
#include <string.h>

#include "base/files.h"
#include "core/budget.h"

#define ENVIRONMENT_MAX (2 * BUDGET_MIB) // what the kernel usually allows

static process_list list_folder(const char *path) {
    process_list list = {0};
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (entry->d_name[0] < '1' || entry->d_name[0] > '9')
            continue;
        FREED char *file = memory_format("%s/%s/stat", path, entry->d_name);
        char line[PROCESS_STAT_MAX] = "";
        files_read_start(file, line, sizeof line - 1);
        struct process_stat process = process_stat_parse(line);
        if (process.pid)
            LIST_ADD(&list, process);
    }
    if (folder)
        closedir(folder);
    return list;
}

process_list process_table_read(void) {
    return list_folder("/proc");
}

process_list process_table_threads(pid_t pid) {
    FREED char *path = memory_format("/proc/%d/task", pid);
    return list_folder(path);
}

// A process whose main thread has exited is a zombie too, though its other threads go on.
static void move(process_list *found, struct process_stat *process) {
    if (process->state != 'Z' || process->threads > 1)
        LIST_ADD(found, *process);
    process->pid = 0;
}

process_list process_table_descendants(bool (*is_root)(const struct process_stat *, const void *),
                                       const void *context) {
    process_list all = process_table_read();
    process_list found = {0};
    LIST_EACH (process, &all)
        if (is_root(process, context))
            move(&found, process);
    for (size_t i = 0; i < found.count; i++)
        LIST_EACH (process, &all)
            if (process->pid && process->parent == found.items[i].pid)
                move(&found, process);
    free(all.items);
    return found;
}

bool process_table_environment_has(pid_t pid, const char *string) {
    FREED char *path = memory_format("/proc/%d/environ", pid);
    FREED char *text = memory_zeroed(ENVIRONMENT_MAX, 1);
    return memmem(text, files_read_start(path, text, ENVIRONMENT_MAX), string, strlen(string));
}

bool process_table_number(pid_t pid, const char *file, const char *key, uint64_t *number) {
    FREED char *path = memory_format("/proc/%d/%s", pid, file);
    FREED char *start = memory_format("\n%s:", key);
    char text[4096] = "\n";
    files_read_start(path, text + 1, sizeof text - 2);
    const char *line = strstr(text, start);
    if (line)
        *number = strtoull(line + strlen(start), NULL, 10);
    return line;
}
