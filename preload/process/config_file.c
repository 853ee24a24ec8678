// Reads the budget file of a program that has fuzzbudget-link.o.
#include "process/config_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "core/budget_line.h"
#include "sys/kernel.h"
#include "sys/next.h"

// The text is never freed, because settings point into it. Returns NULL after adding to `error`.
static char *read_text(const char *path, struct text *error) {
    char *text = NEXT(mmap)(NULL, BUDGET_FILE_MAX + 1, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int fd = kernel_open(path, O_RDONLY | O_NONBLOCK);
    ssize_t length = fd < 0 ? -1 : kernel_read(fd, text, BUDGET_FILE_MAX + 1);
    if (length < 0)
        text_format(error, "can't read %s: %s", path, strerror(errno));
    else if ((size_t)length > BUDGET_FILE_MAX)
        text_format(error, "%s is larger than %u bytes", path, (unsigned)BUDGET_FILE_MAX);
    else if (strlen(text) != (size_t)length)
        text_format(error, "%s is not plain text; if it is UTF-16, save it as UTF-8", path);
    kernel_close(fd);
    return error->length ? NULL : text;
}

uint32_t config_file_read(const char *path, struct settings *settings, struct text *error) {
    char *text = read_text(path, error);
    uint32_t given = 0;
    char *next = text ? text_first_line(text) : NULL;
    for (unsigned number = 1; next && *next && !error->length; number++) {
        char *line = next;
        next = text_cut_line(line);
        char buffer[512];
        struct text reason = TEXT_IN(buffer);
        struct budget_line read = budget_line_read(line, &reason);
        if (read.setting && settings_set(settings, read.setting, read.value)) {
            given |= 1U << (read.setting - settings_table);
        } else if (read.setting) {
            text_format(&reason, SETTINGS_PREFIX "%s ", read.setting->name);
            settings_explain(&reason, read.setting, read.value);
        }
        if (reason.length)
            text_format(error, "%s:%u: %s", path, number, buffer);
    }
    return given;
}
