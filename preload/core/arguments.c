// Which of a command's arguments may name its input.
#include "core/arguments.h"

#include <string.h>

#include "core/text.h"

const char *arguments_path(const char *word) {
    const char *equals = word[0] == '-' ? strchr(word, '=') : NULL;
    return equals ? equals + 1 : word;
}

const char *arguments_input_path(char *const *argv, unsigned index) {
    bool is_output = !strcmp(argv[index - 1], "-o") || !strcmp(argv[index - 1], "--output") ||
                     text_after(argv[index], "--output=");
    return is_output ? NULL : arguments_path(argv[index]);
}
