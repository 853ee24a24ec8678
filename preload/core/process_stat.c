// What /proc/PID/stat says of a process or a thread.
#include "core/process_stat.h"

#include <string.h>

#include "core/text.h"

#define TICK_NS UINT64_C(10000000) // the kernel's USER_HZ is 100 on every architecture in use

// Counting from 1, as proc(5) does.
enum {
    STATE = 3,
    PARENT = 4,
    SESSION = 6,
    USER_TIME = 14,
    SYSTEM_TIME = 15,
    THREADS = 20,
    RESIDENT = 24
};

// "PID (NAME) STATE PARENT ...", where the name may hold any character.
struct process_stat process_stat_parse(const char *line) {
    const char *name = strchr(line, '(');
    const char *end = strrchr(line, ')');
    if (!name || !end || end < name || end[1] != ' ' || !end[2])
        return (struct process_stat){0};
    uint64_t fields[RESIDENT + 1] = {0};
    const char *at = end + 2;
    for (unsigned i = STATE + 1; i <= RESIDENT && (at = strchr(at, ' ')); i++) {
        at++;
        fields[i] = text_read_number(&at, 10);
    }
    struct process_stat process = {.pid = (pid_t)text_read_number(&line, 10),
                                   .parent = (pid_t)fields[PARENT],
                                   .session = (pid_t)fields[SESSION],
                                   .state = end[2],
                                   .threads = (unsigned)fields[THREADS],
                                   .resident_pages = fields[RESIDENT],
                                   .cpu_ns = (fields[USER_TIME] + fields[SYSTEM_TIME]) * TICK_NS};
    struct text text = TEXT_IN(process.name);
    text_add_bytes(&text, name + 1, (size_t)(end - name - 1));
    return process;
}
