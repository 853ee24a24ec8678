// From addresses to functions, files and lines.
#include "binary/symbols.h"

#include <inttypes.h>
#include <pthread.h>
#include <search.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/fail.h"
#include "base/files.h"
#include "base/process.h"
#include "binary/binary.h"
#include "binary/names.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *known;
static LIST(struct symbol *) unresolved;

static int compare(const void *a, const void *b) {
    const struct symbol *first = a;
    const struct symbol *second = b;
    int order = COMPARE((uintptr_t)first->module, (uintptr_t)second->module);
    order = order ? order : COMPARE(first->offset, second->offset);
    order = order ? order : COMPARE((uintptr_t)first->script_name, (uintptr_t)second->script_name);
    return order || !first->script_name ? order : strcmp(first->linker_name, second->linker_name);
}

static int compare_pointed(const void *a, const void *b) {
    return compare(*(struct symbol *const *)a, *(struct symbol *const *)b);
}

// A script's symbol comes with its line.
static struct symbol *find_or_add(const struct symbol *key, const struct source_line *line) {
    pthread_mutex_lock(&lock);
    struct symbol **found = tfind(key, &known, compare);
    struct symbol *symbol = found ? *found : memory_copy(key, sizeof *key);
    if (!found)
        tsearch(symbol, &known, compare);
    if (!found && line)
        LIST_ADD(&symbol->lines, *line);
    else if (!found)
        LIST_ADD(&unresolved, symbol);
    pthread_mutex_unlock(&lock);
    return symbol;
}

struct symbol *symbols_get(const char *module, uint64_t offset) {
    return find_or_add(&(struct symbol){.module = memory_intern(module), .offset = offset}, NULL);
}

struct symbol *symbols_of_script(struct source_line line, const char *source, const char *name) {
    return find_or_add(&(struct symbol){.module = line.file,
                                        .offset = line.line,
                                        .has_own_lines = true,
                                        .linker_name = line.function,
                                        .script_name = name,
                                        .script_source = source},
                       &line);
}

// LLVM's first: binutils' finds fewer lines in what clang compiles.
static const char *find_tool(void) {
    static const char *tool;
    static bool has_looked;
    if (!has_looked && !(tool = process_find("llvm-addr2line")) &&
        !(tool = process_find("addr2line")))
        tell("stacks have no lines, because addr2line isn't installed; it is in llvm or binutils");
    has_looked = true;
    return tool;
}

// `place` is "FILE:LINE", perhaps followed by " (discriminator N)", with ? for what is unknown.
static void add_line(struct symbol *symbol, const char *function, char *place) {
    char *colon = strrchr(place, ':');
    struct source_line line = {.line = colon ? (unsigned)strtoul(colon + 1, NULL, 10) : 0};
    if (colon)
        *colon = '\0';
    if (strcmp(place, "??") != 0 && (line.line || strchr(place, '/')))
        line.file = memory_intern(place);
    // Without debug information the tools name the nearest symbol, however far away it is.
    FREED char *name = names_of_rust(function);
    if (strcmp(name, "??") != 0 && (line.file || symbol->linker_name))
        line.function = memory_intern(name);
    if (line.function || line.file)
        LIST_ADD(&symbol->lines, line);
}

// For each address: the address, and then a function and a place for each inlined frame.
static void read_answers(FILE *answers, struct symbol **symbols, size_t count) {
    FREED char *function = NULL;
    FREED char *place = NULL;
    size_t capacities[2] = {0};
    size_t seen = 0;
    while (getline(&function, &capacities[0], answers) > 0) {
        if (!strncmp(function, "0x", 2)) {
            seen++;
        } else if (getline(&place, &capacities[1], answers) > 0 && seen && seen <= count) {
            function[strcspn(function, "\n")] = place[strcspn(place, "\n")] = '\0';
            add_line(symbols[seen - 1], function, place);
        }
    }
}

static void ask_addr2line(struct symbol **symbols, size_t count) {
    const char *tool = find_tool();
    int questions = memfd_create("addresses", MFD_CLOEXEC);
    FILE *answers = fdopen(memfd_create("lines", MFD_CLOEXEC), "r");
    if (tool && questions >= 0 && answers) {
        for (size_t i = 0; i < count; i++)
            dprintf(questions, "0x%" PRIx64 "\n", symbols[i]->offset);
        lseek(questions, 0, SEEK_SET);
        char *argv[] = {(char *)tool, "-aCfi", "-e", (char *)symbols[0]->module, NULL};
        // A debuginfod server would make it wait for the network, and names differ by machine.
        string_list environment = environment_copy(environ);
        environment_set(&environment, "DEBUGINFOD_URLS", NULL);
        pid_t pid =
            process_start(&(struct process_request){tool,
                                                    argv,
                                                    environment.items,
                                                    {questions, fileno(answers), PROCESS_NULL},
                                                    .own_session = true});
        strings_free(&environment);
        if (pid > 0)
            process_wait(pid);
        rewind(answers);
        read_answers(answers, symbols, count);
    }
    if (answers)
        fclose(answers);
    close(questions);
}

void symbols_resolve(void) {
    pthread_mutex_lock(&lock);
    LIST_SORT(&unresolved, compare_pointed);
    for (size_t first = 0, end = 0; first < unresolved.count; first = end) {
        struct symbol **symbols = unresolved.items + first;
        while (end < unresolved.count && unresolved.items[end]->module == symbols[0]->module)
            end++;
        binary_find_functions(symbols, end - first);
        if (files_exists("%s", symbols[0]->module))
            ask_addr2line(symbols, end - first);
    }
    LIST_EACH (symbol, &unresolved)
        if (!(*symbol)->lines.count)
            LIST_ADD(&(*symbol)->lines, {.function = (*symbol)->linker_name});
    unresolved.count = 0;
    pthread_mutex_unlock(&lock);
}
