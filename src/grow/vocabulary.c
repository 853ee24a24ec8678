// The strings of the target, of its own libraries and of its scripts.
#include "grow/vocabulary.h"

#include <ctype.h>
#include <string.h>

#include "base/files.h"
#include "base/process.h"
#include "binary/elf_file.h"
#include "binary/runtime.h"
#include "core/budget.h"
#include "grow/expression.h"
#include "grow/literals.h"

#define STRING_LENGTH_MAX 24
#define STRINGS_MAX 20000 // of one file
#define SCRIPT_MAX ((size_t)8 << 20)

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

struct gathering {
    struct stock *stock;
    span_list strings;
};

static void gather(void *context, const char *text, size_t length, bool is_expression) {
    struct gathering *gathering = context;
    span_list *list = is_expression ? &gathering->stock->expressions : &gathering->strings;
    if (list->count < STRINGS_MAX &&
        (is_expression ? length && length <= EXPRESSION_LENGTH_MAX : may_be_keyword(text, length)))
        stock_add_word(gathering->stock, list, (struct span){text, length});
}

static void finish(const struct gathering *gathering) {
    if (gathering->strings.count)
        LIST_ADD(&gathering->stock->strings, gathering->strings);
}

static void add_strings(struct stock *stock, const char *path) {
    CLOSED struct elf_file file = elf_file_open(path);
    Elf_Scn *section = file.elf ? elf_file_section(file.elf, ".rodata", &(GElf_Shdr){0}) : NULL;
    const Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    const char *start = data ? data->d_buf : NULL;
    struct gathering gathering = {stock, {0}};
    for (const char *at = start; data && at < start + data->d_size;) {
        size_t length = strnlen(at, data->d_size - (size_t)(at - start));
        gather(&gathering, at, length, false);
        at += length + 1;
    }
    finish(&gathering);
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

void vocabulary_add_program(struct stock *stock, const struct target *target) {
    FREED char *program = realpath(target->path, NULL);
    if (!program || runtime_is_interpreter(program))
        return;
    add_strings(stock, program);
    add_libraries(stock, program);
}

// Python opens DIR/__pycache__/NAME.TAG.pyc for DIR/NAME.py.
static char *source_of(const char *path) {
    const char *cache = strstr(path, "__pycache__/");
    const char *name = files_base_name(path);
    return cache ? memory_format("%.*s%.*s.py", (int)(cache - path), path, (int)strcspn(name, "."),
                                 name)
                 : memory_string(path);
}

static bool ends_in_any(const char *path, const char *const *endings) {
    const char *dot = strrchr(path, '.');
    while (*endings && !(dot && !strcmp(dot, *endings)))
        endings++;
    return *endings;
}

void vocabulary_add_script(struct stock *stock, const char *path) {
    FREED char *script = source_of(path);
    bool is_javascript = ends_in_any(script, (const char *[]){".js", ".cjs", ".mjs", ".ts", NULL});
    uint64_t size;
    if (!files_size(script, &size) ||
        !(is_javascript || ends_in_any(script, (const char *[]){".py", ".pl", ".pm", ".rb", NULL})))
        return;
    size = budget_min(size, SCRIPT_MAX);
    FREED char *source = memory_zeroed(size + 1, 1);
    struct gathering gathering = {stock, {0}};
    literals_each(source, files_read_start(script, source, size), is_javascript, gather,
                  &gathering);
    finish(&gathering);
}
