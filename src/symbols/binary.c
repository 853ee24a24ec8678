// What an ELF file says of itself.
#include "symbols/binary.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <gelf.h>
#include <gnu/lib-names.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "basics/files.h"
#include "core/budget.h"
#include "core/text.h"
#include "symbols/go.h"

#define INTERPRETERS_MAX 4 // as in the kernel
#define FDE_SIZE_OFFSET 12 // after its length, its CIE and the function's start
#define FUNCTION_MAX BUDGET_MIB

struct binary {
    int fd;
    Elf *elf; // NULL if it isn't an ELF file
    GElf_Ehdr header;
};

static void start_libelf(void) {
    elf_version(EV_CURRENT);
}

static struct binary open_binary(const char *path) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_libelf);
    struct binary binary = {.fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    binary.elf = binary.fd < 0 ? NULL : elf_begin(binary.fd, ELF_C_READ_MMAP, NULL);
    if (binary.elf && !gelf_getehdr(binary.elf, &binary.header)) {
        elf_end(binary.elf);
        binary.elf = NULL;
    }
    return binary;
}

static void close_binary(struct binary *binary) {
    elf_end(binary->elf);
    if (binary->fd >= 0)
        close(binary->fd);
}
#define CLOSED __attribute__((cleanup(close_binary)))

static Elf_Scn *find_section(Elf *elf, const char *name, GElf_Shdr *header) {
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *found =
            gelf_getshdr(section, header) ? elf_strptr(elf, names, header->sh_name) : NULL;
        if (found && !strcmp(found, name) && header->sh_type != SHT_NOBITS)
            return section;
    }
    return NULL;
}

static bool read_loader(const struct binary *binary, char *path, size_t capacity) {
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP)
            return pread(binary->fd, path, capacity - 1, (off_t)segment.p_offset) > 0;
    return false;
}

bool binary_gains_privileges(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 &&
           (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
            ((status.st_mode & S_ISGID) && status.st_gid != getgid()) ||
            (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0));
}

static bool is_go(const struct binary *binary) {
    return binary->elf && find_section(binary->elf, ".go.buildinfo", &(GElf_Shdr){0});
}

bool binary_is_go(const char *path) {
    CLOSED struct binary binary = open_binary(path);
    return is_go(&binary);
}

static bool is_for_another_machine(const struct binary *binary) {
    CLOSED struct binary self = open_binary("/proc/self/exe");
    return self.elf && (binary->header.e_ident[EI_CLASS] != self.header.e_ident[EI_CLASS] ||
                        binary->header.e_machine != self.header.e_machine);
}

// Whether any name that it imports or exports has this in it.
static bool links_to(const struct binary *binary, const char *name) {
    GElf_Shdr header;
    Elf_Scn *section = find_section(binary->elf, ".dynstr", &header);
    Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    return data && memmem(data->d_buf, data->d_size, name, strlen(name));
}

// With cgo, as when it is linked externally, Go maps its heap through libc.
static const char *obstacle_to_preload(const struct binary *binary, const char *path) {
    char loader[256] = "";
    if (is_go(binary) && !links_to(binary, "mmap"))
        return "it is a Go program, whose heap bypasses libc; guard it with --trace";
    if (!read_loader(binary, loader, sizeof loader))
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
    if (binary_gains_privileges(path))
        return "it is setuid, setgid or has file capabilities, so the loader ignores LD_PRELOAD; "
               "run a plain copy of it";
    return NULL;
}

// Only these sanitizers have shadow memory.
static bool has_sanitizer(const struct binary *binary) {
    return links_to(binary, "__asan_init") || links_to(binary, "__msan_init") ||
           links_to(binary, "__tsan_init");
}

bool binary_has_sanitizer(const char *path) {
    CLOSED struct binary binary = open_binary(path);
    return binary.elf && has_sanitizer(&binary);
}

static const char *obstacle_to_tracing(const struct binary *binary, const char *path) {
    if (is_for_another_machine(binary))
        return "it is a 32-bit program, or for another machine";
    if (binary_gains_privileges(path))
        return "it is setuid, setgid or has file capabilities, and would run without them; run a "
               "plain copy of it";
    return has_sanitizer(binary)
               ? "its sanitizer's memory can't be told from its own; leave --trace out"
               : NULL;
}

static const char *obstacle(const char *path, __typeof__(obstacle_to_preload) *judge,
                            unsigned depth) {
    CLOSED struct binary binary = open_binary(path);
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

const char *binary_obstacle(const char *path) {
    return obstacle(path, obstacle_to_preload, 0);
}

const char *binary_obstacle_to_tracing(const char *path) {
    return obstacle(path, obstacle_to_tracing, 0);
}

bool binary_contains(const char *path, const char *string) {
    CLOSED struct binary binary = open_binary(path);
    size_t size;
    const char *data = binary.elf ? elf_rawfile(binary.elf, &size) : NULL;
    return data && memmem(data, size, string, strlen(string));
}

static void name_from(Elf *elf, const char *table, struct symbol **symbols, size_t count) {
    GElf_Shdr header;
    Elf_Scn *section = find_section(elf, table, &header);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    GElf_Sym entry;
    for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
        if (GELF_ST_TYPE(entry.st_info) != STT_FUNC || entry.st_shndx == SHN_UNDEF)
            continue;
        for (size_t j = 0; j < count; j++) {
            struct symbol *symbol = symbols[j];
            const char *name =
                symbol->offset - entry.st_value < entry.st_size && !symbol->linker_name
                    ? elf_strptr(elf, header.sh_link, entry.st_name)
                    : NULL;
            if (name) {
                symbol->linker_name = memory_intern(name);
                symbol->function_start = entry.st_value;
            }
        }
    }
}

static bool read_at(Elf *elf, uint64_t address, void *buffer, uint64_t length) {
    size_t size;
    const char *file = elf_rawfile(elf, &size);
    GElf_Phdr segment;
    for (int i = 0; file && gelf_getphdr(elf, i, &segment); i++) {
        uint64_t within = address - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && budget_add(within, length) <= segment.p_filesz &&
            budget_add(segment.p_offset, within + length) <= size)
            return memcpy(buffer, file + segment.p_offset + within, length);
    }
    return false;
}

struct unwind_entry {
    uint64_t start;       // of the function
    uint64_t description; // the address of its FDE; 0 if there is no entry
};

// Even a stripped file lists where each function starts, sorted, for the unwinder. Every linker
// writes that table in the one encoding that is read here.
static struct unwind_entry find_unwind_entry(Elf *elf, uint64_t offset) {
    static const unsigned char encoding[] = {1, 0x1b, 0x03, 0x3b};
    struct unwind_entry found = {offset, 0};
    GElf_Shdr header;
    Elf_Scn *section = find_section(elf, ".eh_frame_hdr", &header);
    Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    if (!data || data->d_size < 12 || memcmp(data->d_buf, encoding, sizeof encoding) != 0)
        return found;
    for (size_t low = 0, high = (data->d_size - 12) / 8; low < high;) {
        size_t middle = (low + high) / 2;
        int32_t distances[2];
        memcpy(distances, (const char *)data->d_buf + 12 + 8 * middle, sizeof distances);
        uint64_t start = header.sh_addr + (uint64_t)(int64_t)distances[0];
        if (start <= offset) {
            found = (struct unwind_entry){start, header.sh_addr + (uint64_t)(int64_t)distances[1]};
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found;
}

static struct go_function find_go_function(Elf *elf, uint64_t offset) {
    GElf_Shdr header;
    Elf_Scn *section = find_section(elf, ".gopclntab", &header);
    section = section ? section : find_section(elf, ".data.rel.ro.gopclntab", &header);
    Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    return data && find_section(elf, ".text", &header)
               ? go_find_function(data->d_buf, data->d_size, header.sh_addr, offset)
               : (struct go_function){0};
}

// A static program may have no sorted table for the unwinder, and Go's has none. 0 if it isn't
// known.
static uint64_t size_of_function(Elf *elf, uint64_t start) {
    struct unwind_entry entry = find_unwind_entry(elf, start);
    uint32_t size;
    if (entry.description && entry.start == start &&
        read_at(elf, entry.description + FDE_SIZE_OFFSET, &size, sizeof size))
        return size;
    Elf_Scn *section = find_section(elf, ".symtab", &(GElf_Shdr){0});
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++)
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_value == start && symbol.st_size)
            return symbol.st_size;
    return find_go_function(elf, start).size;
}

struct binary_function binary_read_function(const char *module, uint64_t start) {
    CLOSED struct binary binary = open_binary(module);
    uint64_t size = binary.elf ? size_of_function(binary.elf, start) : 0;
    if (!size || size > FUNCTION_MAX)
        return (struct binary_function){0};
    struct binary_function function = {memory_zeroed(size + 1, 1), (uint32_t)size,
                                       binary.header.e_machine == EM_X86_64,
                                       binary.header.e_type == ET_EXEC};
    function.is_x86_64 &= read_at(binary.elf, start, function.bytes, size);
    return function;
}

// Our own libc knows the public names, which glibc and musl share.
static bool is_name_of_libc(const char *name) {
    static const char *const prefixes[] = {
        "__",      "_IO_",   "_int_",   "_dl_",         "libc_start_", "start_thread",   "clone3",
        "malloc_", "msort_", "tcache_", "unlink_chunk", "alloc_slot",  "nontrivial_free"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_after(name, prefixes[i]))
            return true;
    return dlsym(dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD), name);
}

static void mark_static_libc(const struct binary *binary, struct symbol **symbols, size_t count) {
    char loader[256];
    GElf_Shdr header;
    // A shared library has no loader either, but it has needs.
    if (read_loader(binary, loader, sizeof loader) ||
        find_section(binary->elf, ".gnu.version_r", &header))
        return;
    for (size_t i = 0; i < count; i++)
        symbols[i]->is_libcs = symbols[i]->linker_name && is_name_of_libc(symbols[i]->linker_name);
}

void binary_find_functions(struct symbol **symbols, size_t count) {
    CLOSED struct binary binary = open_binary(symbols[0]->module);
    GElf_Shdr header;
    bool has_lines = binary.elf && find_section(binary.elf, ".debug_line", &header);
    for (size_t i = 0; i < count; i++) {
        symbols[i]->function_start = binary.elf
                                         ? find_unwind_entry(binary.elf, symbols[i]->offset).start
                                         : symbols[i]->offset;
        symbols[i]->has_own_lines = has_lines;
    }
    if (!binary.elf)
        return;
    name_from(binary.elf, ".symtab", symbols, count);
    name_from(binary.elf, ".dynsym", symbols, count);
    mark_static_libc(&binary, symbols, count);
    for (size_t i = 0; i < count; i++) {
        struct go_function function = find_go_function(binary.elf, symbols[i]->offset);
        symbols[i]->is_go = function.name;
        if (function.name && !symbols[i]->linker_name) {
            symbols[i]->linker_name = memory_intern(function.name);
            symbols[i]->function_start = function.start;
        }
    }
}
