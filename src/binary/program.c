// What kind of program a file is.
#include "binary/program.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/files.h"
#include "base/memory.h"
#include "binary/binary.h"
#include "binary/elf_file.h"

#define INTERPRETERS_MAX 4 // as in the kernel
#define LIBFUZZER_IMPORT "__msan_scoped_enable_interceptor_checks"

bool program_gains_privileges(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 &&
           (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
            ((status.st_mode & S_ISGID) && status.st_gid != getgid()) ||
            (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0));
}

static bool is_go(const struct elf_file *binary) {
    return binary->elf && elf_file_section(binary->elf, ".go.buildinfo", &(GElf_Shdr){0});
}

bool program_is_go(const char *path) {
    CLOSED struct elf_file binary = elf_file_open(path);
    return is_go(&binary);
}

// The signature is put together at run time. If it stood whole in this program, the program would
// pass for a libFuzzer binary itself.
bool program_is_libfuzzer(const char *path) {
    FREED char *signature = memory_format("ERROR: %s: deadly signal", "libFuzzer");
    return binary_contains(path, signature);
}

static bool is_for_another_machine(const struct elf_file *binary) {
    CLOSED struct elf_file self = elf_file_open("/proc/self/exe");
    return self.elf && (binary->header.e_ident[EI_CLASS] != self.header.e_ident[EI_CLASS] ||
                        binary->header.e_machine != self.header.e_machine);
}

// Whether any name that it imports or exports has this in it.
static bool links_to(const struct elf_file *binary, const char *name) {
    GElf_Shdr header;
    Elf_Scn *section = elf_file_section(binary->elf, ".dynstr", &header);
    Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    return data && memmem(data->d_buf, data->d_size, name, strlen(name));
}

// A Go program that imports mmap has cgo, as when it is linked externally. It then maps its heap
// through libc, so the library can guard it.
static const char *obstacle_to_preload(const struct elf_file *binary, const char *path) {
    char loader[256] = "";
    if (is_go(binary) && !links_to(binary, "mmap"))
        return "it is a Go program, whose heap bypasses libc; guard it with --trace";
    if (!elf_file_loader(binary, loader, sizeof loader))
        // The loader itself has none, and honours LD_PRELOAD.
        return strncmp(files_base_name(path), "ld-linux", 8)
                   ? "it is statically linked, so nothing can be preloaded; guard it with --trace"
                   : NULL;
    if (strstr(loader, "musl"))
        return "it is linked against musl; guard it with --trace";
    if (is_for_another_machine(binary))
        return binary->header.e_ident[EI_CLASS] == ELFCLASS32
                   ? "it is a 32-bit program; build the library with 'make preload "
                     "PRELOAD_ARCH=-m32' and name it with --library"
                   : "it is for another machine; build the library for that and name it with "
                     "--library";
    if (program_gains_privileges(path))
        return "it is setuid, setgid or has file capabilities, so the loader ignores LD_PRELOAD; "
               "run a plain copy of it";
    if (links_to(binary, "setitimer") && !links_to(binary, LIBFUZZER_IMPORT) &&
        program_is_libfuzzer(path))
        return "its libFuzzer has lost the weak imports by which the library sees each call of the "
               "harness; mold drops them, so link it with -fuse-ld=lld or -fuse-ld=bfd";
    return NULL;
}

// Only these sanitizers have shadow memory.
static bool has_sanitizer(const struct elf_file *binary) {
    return links_to(binary, "__asan_init") || links_to(binary, "__msan_init") ||
           links_to(binary, "__tsan_init");
}

bool program_has_sanitizer(const char *path) {
    CLOSED struct elf_file binary = elf_file_open(path);
    return binary.elf && has_sanitizer(&binary);
}

static const char *obstacle_to_tracing(const struct elf_file *binary, const char *path) {
    if (is_for_another_machine(binary))
        return "it is a 32-bit program, or for another machine";
    if (program_gains_privileges(path))
        return "it is setuid, setgid or has file capabilities, and would run without them; run a "
               "plain copy of it";
    if (links_to(binary, LIBFUZZER_IMPORT))
        return "only the library can see where libFuzzer calls its harness; leave --trace out";
    return has_sanitizer(binary)
               ? "its sanitizer's memory can't be told from its own; leave --trace out"
               : NULL;
}

static const char *obstacle(const char *path, __typeof__(obstacle_to_preload) *judge,
                            unsigned depth) {
    CLOSED struct elf_file binary = elf_file_open(path);
    char text[256] = "";
    if (binary.elf)
        return judge(&binary, path);
    if (depth >= INTERPRETERS_MAX || pread(binary.fd, text, sizeof text - 1, 0) < 3 ||
        strncmp(text, "#!", 2) != 0)
        return NULL;
    char *interpreter = text + 2 + strspn(text + 2, " \t");
    interpreter[strcspn(interpreter, " \t\n")] = '\0';
    return obstacle(interpreter, judge, depth + 1);
}

const char *program_obstacle(const char *path) {
    return obstacle(path, obstacle_to_preload, 0);
}

const char *program_obstacle_to_tracing(const char *path) {
    return obstacle(path, obstacle_to_tracing, 0);
}
