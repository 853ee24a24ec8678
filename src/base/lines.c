// The lines of a text file that people edit.
#include "base/lines.h"

#include <string.h>

#include "base/fail.h"
#include "base/memory.h"
#include "core/text.h"

bool lines_read(const char *path, char *text, size_t length, lines_handler *handle, void *context) {
    if (strlen(text) != length)
        return fail("%s is not plain text; if it is UTF-16, save it as UTF-8", path);
    text = text_first_line(text);
    for (unsigned number = 1; *text; number++) {
        char *line = text;
        text = text_cut_line(line);
        FREED char *where = memory_format("%s:%u", path, number);
        if (!handle(context, where, line))
            return false;
    }
    return true;
}
