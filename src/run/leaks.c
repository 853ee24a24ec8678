// What a fork doesn't copy.
#include "run/leaks.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "core/text.h"

// The lines of one of its files in /proc that have the first text, and not the second.
static unsigned count_lines(pid_t pid, const char *name, const char *wanted, const char *unwanted) {
    FREED char *path = memory_format("/proc/%d/%s", pid, name);
    FILE *file = fopen(path, "re");
    FREED char *line = NULL;
    unsigned count = 0;
    for (size_t size; file && getline(&line, &size, file) > 0;)
        count += strstr(line, wanted) && !(unwanted && strstr(line, unwanted));
    if (file)
        fclose(file);
    return count;
}

// The library puts offsets back and watches pipes. An event loop's own descriptors hold no data.
// The mode of the link in /proc says how the file was opened.
static bool is_harmless(const char *link) {
    struct stat file;
    struct stat opening;
    char target[64] = "";
    if (stat(link, &file) != 0 || lstat(link, &opening) != 0 ||
        readlink(link, target, sizeof target - 1) < 0)
        return false;
    if (strtoul(files_base_name(link), NULL, 10) >=
        RECORD_SERVER_DESCRIPTORS) // the library keeps its own there
        return text_after(target, "/proc/") || !(opening.st_mode & S_IRUSR);
    if (text_after(target, "anon_inode:"))
        return strstr(target, "[eventfd]") || strstr(target, "[eventpoll]");
    return S_ISREG(file.st_mode) ? !(opening.st_mode & S_IRUSR && opening.st_mode & S_IWUSR)
                                 : !S_ISSOCK(file.st_mode);
}

static bool has_harmless_descriptors(pid_t pid) {
    FREED char *folder = memory_format("/proc/%d/fd", pid);
    string_list names = files_list(folder);
    bool are_harmless = names.count;
    LIST_EACH (name, &names) {
        FREED char *link = memory_format("%s/%s", folder, *name);
        are_harmless = are_harmless && is_harmless(link);
    }
    strings_free(&names);
    return are_harmless;
}

// The one shared mapping that it may have is the record, and the library has timers of its own.
const char *leaks_find(const struct server *server) {
    FREED char *own_timer = memory_format("signal: %d/", RECORD_SIGNAL);
    return server->has_written                                     ? "it writes files as it starts"
           : count_lines(server->pid, "maps", " rw-s ", NULL) != 1 ? "its forks would share memory"
           : count_lines(server->pid, "timers", "signal: ", own_timer)
               ? "its forks would lose a timer"
           : !has_harmless_descriptors(server->pid)
               ? "its forks would share a socket, or another descriptor that can be changed"
               : NULL;
}
