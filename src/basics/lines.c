// The lines of a text file that people edit.
#include "basics/lines.h"

#include <string.h>

#include "basics/fail.h"
#include "basics/memory.h"
#include "core/text.h"

bool lines_read(const char *path, char *text, size_t length, lines_handler *handle, void *context) {
    if (strlen(text) != length)
        return fail("%s is not plain text; if it is UTF-16, save it as UTF-8", path);
    text += text_after(text, "\xef\xbb\xbf") ? 3 : 0;
    for (unsigned number = 1; *text; number++) {
        char *line = text;
        char *end = line + strcspn(line, "\r\n");
        text = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
        *end = '\0';
        FREED char *where = memory_format("%s:%u", path, number);
        if (!handle(context, where, line))
            return false;
    }
    return true;
}
