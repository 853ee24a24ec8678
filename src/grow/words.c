// The strings of the target and of its own libraries.
#include "grow/words.h"

#include <ctype.h>
#include <string.h>

#include "base/files.h"
#include "base/process.h"
#include "binary/elf_file.h"
#include "binary/runtime.h"

#define STRING_LENGTH_MAX 24
#define STRINGS_MAX 20000

// A message has more blanks than a keyword.
static bool may_be_keyword(const char *text, size_t length) {
    size_t blanks = 0;
    for (size_t i = 0; i < length; i++) {
        if (!isprint((unsigned char)text[i]) && !isspace((unsigned char)text[i]))
            return false;
        blanks += text[i] == ' ';
    }
    return length >= 2 && length <= STRING_LENGTH_MAX && blanks <= 1;
}

static void add_strings(struct stock *stock, const char *path) {
    CLOSED struct elf_file file = elf_file_open(path);
    Elf_Scn *section = file.elf ? elf_file_section(file.elf, ".rodata", &(GElf_Shdr){0}) : NULL;
    const Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    const char *start = data ? data->d_buf : NULL;
    for (const char *at = start; data && at < start + data->d_size;) {
        size_t length = strnlen(at, data->d_size - (size_t)(at - start));
        if (may_be_keyword(at, length) && stock->strings.count < STRINGS_MAX) {
            LIST_ADD(&stock->dictionaries, memory_copy(at, length));
            LIST_ADD(&stock->strings,
                     {stock->dictionaries.items[stock->dictionaries.count - 1], length});
        }
        at += length + 1;
    }
}

// The loader lists the libraries without running the program. Each line is "NAME => PATH
// (ADDRESS)".
static void add_libraries(struct stock *stock, const char *program) {
    CLOSED struct elf_file file = elf_file_open(program);
    char loader[256] = "";
    FILE *list = fdopen(files_temporary(), "r");
    pid_t pid = list && file.elf && elf_file_loader(&file, loader, sizeof loader)
                    ? process_start(&(struct process_request){
                          loader,
                          (char *[]){loader, "--list", (char *)program, NULL},
                          NULL,
                          {PROCESS_NULL, fileno(list), PROCESS_NULL},
                          .own_session = true})
                    : -1;
    FREED char *line = NULL;
    if (pid > 0 && process_wait(pid) == 0 && fseek(list, 0, SEEK_SET) == 0)
        for (size_t capacity = 0; getline(&line, &capacity, list) > 0;) {
            char *path = strstr(line, " => /");
            char *end = path ? strrchr(path, '(') : NULL;
            if (!end)
                continue;
            end[-1] = '\0';
            path += strlen(" => ");
            if (!runtime_has_module(path))
                add_strings(stock, path);
        }
    if (list)
        fclose(list);
}

void words_add_of_target(struct stock *stock, const struct target *target) {
    FREED char *program = realpath(target->path, NULL);
    if (!program || runtime_is_interpreter(program))
        return;
    add_strings(stock, program);
    add_libraries(stock, program);
}
