// Which frames of a stack are the target's own.
#include "analysis/frames.h"

#include <string.h>

#include "basics/files.h"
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
    "_ZN4core",
};

static const char *const runtime_names[] = {
    "_start",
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

static bool starts_with_any(const char *string, const char *const *prefixes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (text_after(string, prefixes[i]))
            return true;
    return false;
}

bool frames_is_runtime(const struct symbol *symbol) {
    if (!symbol->module[0] || starts_with_any(files_base_name(symbol->module), runtime_modules,
                                              COUNT_OF(runtime_modules)))
        return true;
    for (size_t i = 0; symbol->linker_name && i < COUNT_OF(runtime_names); i++)
        if (!strcmp(symbol->linker_name, runtime_names[i]))
            return true;
    return symbol->linker_name &&
           starts_with_any(symbol->linker_name, runtime_functions, COUNT_OF(runtime_functions));
}

bool frames_is_runtime_line(const struct source_line *line) {
    return line->file && (strstr(line->file, "/include/c++/") || strstr(line->file, "/bits/") ||
                          text_after(line->file, "/rustc/"));
}

const struct symbol *frames_first_own(const struct trace *trace) {
    LIST_EACH (frame, &trace->frames)
        if (!frames_is_runtime(*frame))
            return *frame;
    return trace->frames.count ? trace->frames.items[0] : NULL;
}
