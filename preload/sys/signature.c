// Looks for a string in the loaded code and data.
#include "sys/signature.h"

#include <string.h>

#include "sys/module.h"

struct string_query {
    const char *string;
    bool executable_only;
    void *(*memmem)(const void *, size_t, const void *, size_t);
    bool found;
};

static int search_object(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    struct string_query *query = context;
    if (module_is_ours((uintptr_t)info->dlpi_phdr))
        return 0;
    // Backwards, because strings follow the code.
    for (unsigned i = info->dlpi_phnum; i-- > 0 && !query->found;) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_R))
            query->found = query->memmem((void *)(info->dlpi_addr + segment->p_vaddr),
                                         segment->p_filesz, query->string, strlen(query->string));
    }
    return query->found || query->executable_only;
}

// It uses glibc's own memmem, because ASan's would report the red zones between globals.
static bool is_present(const char *string, bool executable_only) {
    struct string_query query = {string, executable_only, module_lookup_in_glibc("memmem"), false};
    dl_iterate_phdr(search_object, &query);
    return query.found;
}

bool signature_is_in_executable(const char *string) {
    return is_present(string, true);
}

bool signature_is_loaded(const char *string) {
    return is_present(string, false);
}
