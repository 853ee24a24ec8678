// Writes a script's frames into the record.
#include "scripts/frames.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "core/text.h"
#include "sys/attributes.h"
#include "sys/kernel.h"

static struct record_script_stack *stored;

void frames_start(struct record_script_stack *stack) {
    stored = stack;
    stored->length = 0;
}

// The length is set last, so that a copy that dies here leaves whole lines.
bool frames_add(const char *function, const char *file, const char *shared, int line) {
    struct text text =
        text_in(stored->frames + stored->length, sizeof stored->frames - stored->length);
    text_format(&text, "%u\t%s\t%s\t%s\n", line > 0 ? (unsigned)line : 0, function, shared, file);
    stored->length += text.truncated ? 0 : (uint32_t)text.length;
    return !text.truncated;
}

bool frames_folder_has(const char *file, size_t length, const char *name) {
    LARGE static char path[PATH_MAX];
    struct text text = TEXT_IN(path);
    text_add_bytes(&text, file, length);
    text_add(&text, name);
    return !text.truncated && KERNEL_CALL(SYS_faccessat, AT_FDCWD, (long)path, F_OK) == 0;
}

size_t frames_parent(const char *file, size_t length) {
    length -= length > 0;
    while (length && file[length - 1] != '/')
        length--;
    return length;
}
