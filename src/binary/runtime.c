// Which frames of a stack are the target's own.
#include "binary/runtime.h"

#include <string.h>

#include "base/files.h"
#include "binary/names.h"
#include "core/text.h"

static const char *const runtime_modules[] = {
    "libc.so",     "libc-2.",     "libm.so",     "ld-linux",   "libpthread", "libdl",
    "libstdc++",   "libc++",      "libgcc_s",    "libasan",    "libubsan",   "libclang_rt",
    "libjemalloc", "libmimalloc", "libtcmalloc", "linux-vdso", "linux-gate",
};

// Linked into the executable. Mangled, as the symbol table has them.
static const char *const runtime_functions[] = {
    "__interceptor_", "___interceptor_",
    "__asan",         "__ubsan",
    "__msan",         "__sanitizer",
    "__afl_",         "__cmplog_",
    "_ZN6__asan",     "_ZN7__ubsan",
    "_ZN6__msan",     "_ZN11__sanitizer",
    "_Znw",           "_Zna",
    "_Zdl",           "_Zda",
    "_ZNSt",          "_ZNKSt",
    "_ZSt",           "_ZN9__gnu_cxx",
    "__rust_",        "__rdl_",
    "_ZN5alloc",      "_ZN3std",
    "_ZN4core",       "_ZN6fuzzer",
    "x_cgo_",         "_ZN9hashbrown",
};

static const char *const runtime_names[] = {
    "_start",
    "rust_begin_unwind",
    "rust_panic",
    "malloc",
    "calloc",
    "realloc",
    "reallocarray",
    "free",
    "posix_memalign",
    "aligned_alloc",
    "memalign",
    "strdup",
    "mmap",
    "LLVMFuzzerRunDriver",
    "ExecuteFilesOnyByOne",
};

// In Rust's _R mangling, the first crate in a name is the one that defines the function. A crate is
// written as C, an optional s…_, and then its name with the length in front.
static bool is_of_rusts_own_crate(const char *name) {
    static const char *const crates[] = {"5alloc", "4core", "3std", "7___rustc", "9hashbrown"};
    const char *at = text_after(name, "_R");
    while (at && *at && *at != 'C')
        at += *at == 'N' && at[1] ? 2 : *at == 's' ? strcspn(at, "_") : 1;
    if (!at || !*at++)
        return false;
    at = *at == 's' && strchr(at, '_') ? strchr(at, '_') + 1 : at;
    return text_starts_with_any(at, crates, COUNT_OF(crates));
}

// In Rust's older names, a trait's method on a type of those crates.
static bool is_of_rusts_own_type(const char *name) {
    static const char *const types[] = {"_$LT$alloc..", "_$LT$core..", "_$LT$std.."};
    const char *at = text_after(name, "_ZN");
    return at && text_starts_with_any(at + strspn(at, "0123456789"), types, COUNT_OF(types));
}

bool runtime_has_module(const char *module) {
    return !*module || text_starts_with_any(files_base_name(module), runtime_modules,
                                            COUNT_OF(runtime_modules));
}

bool runtime_has(const struct symbol *symbol) {
    if (symbol->script_name)
        return false;
    if (symbol->is_libcs || symbol->is_stub || runtime_has_module(symbol->module))
        return true;
    if (symbol->is_go)
        return names_is_go_runtime(symbol->linker_name);
    for (size_t i = 0; symbol->linker_name && i < COUNT_OF(runtime_names); i++)
        if (!strcmp(symbol->linker_name, runtime_names[i]))
            return true;
    return symbol->linker_name && (text_starts_with_any(symbol->linker_name, runtime_functions,
                                                        COUNT_OF(runtime_functions)) ||
                                   is_of_rusts_own_crate(symbol->linker_name) ||
                                   is_of_rusts_own_type(symbol->linker_name));
}

bool runtime_has_line(const struct source_line *line) {
    return line->file &&
           (strstr(line->file, "/include/c++/") || strstr(line->file, "/bits/") ||
            text_after(line->file, "/rustc/") || text_after(line->file, "/rust/deps/"));
}

// "python3.11", "libruby-3.1.so.3.1" and "perl" have such a name, but "perlin" hasn't.
static bool is_named(const char *module, const char *const *names, size_t count) {
    module = files_base_name(module);
    const char *name = text_after(module, "lib") ? module + strlen("lib") : module;
    size_t length = strcspn(name, "0123456789.-");
    for (size_t i = 0; i < count; i++)
        if (strlen(names[i]) == length && text_after(name, names[i]))
            return true;
    return false;
}

bool runtime_compiles_at_run_time(const char *module) {
    static const char *const names[] = {"node", "nodejs", "java", "jvm", "pypy", "luajit"};
    return is_named(module, names, COUNT_OF(names));
}

bool runtime_is_interpreter(const char *module) {
    static const char *const names[] = {"python", "ruby", "perl", "php", "lua",   "tcl", "bash",
                                        "dash",   "gawk", "mawk", "qjs", "guile", "R"};
    // Which of Python's own modules are built into it differs from build to build.
    const char *folder = strstr(module, "/lib-dynload/");
    return (folder && !strchr(folder + strlen("/lib-dynload/"), '/')) ||
           is_named(module, names, COUNT_OF(names)) || runtime_compiles_at_run_time(module);
}

const struct source_line *runtime_own_line(const struct symbol *symbol) {
    LIST_EACH (line, &symbol->lines)
        if (!runtime_has_line(line))
            return line;
    return symbol->lines.items;
}

size_t runtime_count_reporting(const struct trace *trace) {
    for (size_t i = 0; i < trace->frames.count; i++) {
        const char *name = trace->frames.items[i]->linker_name;
        if (name && (strstr(name, "panic_with_hook") || text_after(name, "__ubsan_handle_")))
            return i;
    }
    return 0;
}

const struct symbol *runtime_first_own(const struct trace *trace) {
    for (size_t i = runtime_count_reporting(trace); i < trace->frames.count; i++)
        if (!runtime_has(trace->frames.items[i]))
            return trace->frames.items[i];
    return trace->frames.count ? trace->frames.items[0] : NULL;
}
