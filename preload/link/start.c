// fuzzbudget-link.o: turns the guard on in a program that nothing can be preloaded into.
//
// It carries the whole library. Before any of the program's constructors, it puts that into a file
// in memory and starts the program again with the file preloaded. So the guard is the same as
// anywhere else, also beside a sanitizer, whose functions would clash with ours in one link.
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/settings.h"

// The image is stored with the top bit of each byte flipped, which hides its strings. Fuzzers tell
// what kind of program they have by searching it for strings. The library searches for the same
// ones and so contains them, and a plain copy would make this program pass for what it isn't.
__asm__(".pushsection .rodata\n"
        "fuzzbudget_image: .incbin \"" LIBRARY_IMAGE "\"\n"
        "fuzzbudget_image_end:\n"
        ".popsection");
__attribute__((visibility("hidden"))) extern const unsigned char fuzzbudget_image[],
    fuzzbudget_image_end[];

__attribute__((noreturn)) static void give_up(const char *what) {
    dprintf(STDERR_FILENO, "fuzzbudget: can't turn the guard on, because %s: %s\n", what,
            strerror(errno));
    _exit(SETTINGS_EXIT_STATUS);
}

// We run before libc has set up its environment, so getenv can't be used.
static const char *value_of(const char *entry, const char *name) {
    size_t length = strlen(name);
    return !strncmp(entry, name, length) && entry[length] == '=' ? entry + length + 1 : NULL;
}

static const char *find_value(char **environment, const char *name) {
    for (char **entry = environment; *entry; entry++)
        if (value_of(*entry, name))
            return value_of(*entry, name);
    return NULL;
}

static bool is_loaded(const char *path) {
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next)
        if (!strcmp(map->l_name, path))
            return true;
    return false;
}

// The path goes by this process's id, so that it also serves a child that closes the descriptor.
static void unpack_library(char *path, size_t capacity) {
    size_t size = (size_t)(fuzzbudget_image_end - fuzzbudget_image);
    int fd = memfd_create("libfuzzbudget.so", 0);
    unsigned char *bytes = fd < 0 || ftruncate(fd, (off_t)size) != 0
                               ? MAP_FAILED
                               : mmap(NULL, size, PROT_WRITE, MAP_SHARED, fd, 0);
    if (bytes == MAP_FAILED)
        give_up("no file can be made in memory");
    for (size_t i = 0; i < size; i++)
        bytes[i] = fuzzbudget_image[i] ^ 0x80;
    static char self[16];
    if (readlink("/proc/self", self, sizeof self - 1) < 0)
        give_up("/proc isn't mounted");
    snprintf(path, capacity, "/proc/%s/fd/%d", self, fd);
}

// Finds the budget file: PROGRAM.budget, or else fuzzbudget.budget, which is for all programs in
// that folder. Returns false if there is neither.
static bool find_budget(const char *program, char *path, size_t capacity) {
    snprintf(path, capacity, "%s.budget", program);
    if (access(path, F_OK) == 0)
        return true;
    snprintf(path, capacity, "%.*s/fuzzbudget.budget", (int)(strrchr(program, '/') - program),
             program);
    if (access(path, F_OK) == 0)
        return true;
    dprintf(STDERR_FILENO, "INFO: fuzzbudget: there is no %s.budget, so the default budget holds\n",
            program);
    return false;
}

static void start_again(char **argv, char **environment, const char *others) {
    static char library[64] = SETTINGS_LINKED_VARIABLE "=";
    static char budget[PATH_MAX + 64] = SETTINGS_FILE_VARIABLE "=";
    char *path = library + strlen(library);
    unpack_library(path, sizeof library - strlen(library));
    static char program[PATH_MAX];
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        give_up("/proc/self/exe can't be read");
    char preload[sizeof library + strlen(others)];
    snprintf(preload, sizeof preload, "LD_PRELOAD=%s%s%s", path, *others ? ":" : "", others);

    size_t count = 0;
    while (environment[count])
        count++;
    char *entries[count + 4];
    char **end = entries;
    for (char **entry = environment; *entry; entry++)
        if (!value_of(*entry, "LD_PRELOAD") && !value_of(*entry, SETTINGS_LINKED_VARIABLE) &&
            !value_of(*entry, SETTINGS_FILE_VARIABLE))
            *end++ = *entry;
    *end++ = preload;
    *end++ = library;
    if (find_budget(program, budget + strlen(budget), sizeof budget - strlen(budget)))
        *end++ = budget;
    *end = NULL;
    // honggfuzz starts a program by a descriptor, which is closed by now.
    const char *name = (const char *)getauxval(AT_EXECFN);
    execve(strstr(name, "/fd/") ? program : name, argv, entries);
    give_up("the program can't be started again");
}

extern void __msan_init(void) __attribute__((weak));

// OSS-Fuzz links the object into every build, also into those that the library can't follow.
static const char *find_obstacle(char **environment) {
    if (find_value(environment, "CENTIPEDE_RUNNER_FLAGS"))
        return "Centipede";
    return __msan_init ? "MemorySanitizer" : NULL;
}

// If the user or the command line has preloaded a copy of the library, that copy and its budget
// hold, and the program isn't started again.
static void start(int argc, char **argv, char **environment) {
    (void)argc;
    const char *preload = find_value(environment, "LD_PRELOAD");
    const char *library = find_value(environment, SETTINGS_LINKED_VARIABLE);
    if (preload && library && strstr(preload, library)) {
        errno = ELIBACC;
        if (!is_loaded(library))
            give_up("the loader refused the library");
    } else if (!preload || !strstr(preload, "libfuzzbudget")) {
        if (!find_obstacle(environment))
            start_again(argv, environment, preload ? preload : "");
        dprintf(STDERR_FILENO, "INFO: fuzzbudget: there is no guard under %s\n",
                find_obstacle(environment));
    }
}

__attribute__((section(".preinit_array"), used)) static __typeof__(start) *const starter = start;
