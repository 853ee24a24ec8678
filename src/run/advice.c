// What to install or to build with, so that a stack has source lines.
#include "run/advice.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/process.h"
#include "binary/runtime.h"
#include "core/text.h"

// NULL if no Debian package holds it. dpkg may know /usr/bin/xz as /bin/xz, or the other way round.
static char *package_of(const char *module) {
    FREED char *tool = process_find("dpkg-query");
    FREED char *path = realpath(module, NULL);
    int answer = tool && path ? memfd_create("package", MFD_CLOEXEC) : -1;
    if (answer < 0)
        return NULL;
    char *without_usr = text_after(path, "/usr/") ? path + strlen("/usr") : path;
    pid_t pid =
        process_start(&(struct process_request){tool,
                                                (char *[]){tool, "-S", path, without_usr, NULL},
                                                NULL,
                                                {PROCESS_NULL, answer, PROCESS_NULL},
                                                .own_session = true});
    if (pid > 0)
        process_wait(pid);
    char line[128] = "";
    ssize_t length = pread(answer, line, sizeof line - 1, 0);
    close(answer);
    size_t name = strcspn(line, ":, ");
    return length > 0 && line[name] == ':' ? memory_copy(line, name) : NULL;
}

// Even with -g, some code has no line: an instruction that the compiler gave none, and the helpers
// that it links in, such as __udivti3.
static bool lacks_lines(const struct symbol *frame) {
    if (frame->lines.items->line)
        return false;
    bool is_helper = frame->linker_name && text_after(frame->linker_name, "__");
    return !frame->has_own_lines || !(frame->lines.items->file || is_helper);
}

void advice_on_lines(const struct outcome *outcome) {
    static LIST(const char *) advised;
    const struct symbol *frame =
        outcome_has_place(outcome) ? runtime_first_own(&outcome->evidence->trace) : NULL;
    if (!frame || runtime_has(frame) || !lacks_lines(frame))
        return;
    LIST_EACH (module, &advised)
        if (*module == frame->module)
            return;
    LIST_ADD(&advised, frame->module);
    FREED char *tool = process_find("addr2line");
    FREED char *other_tool = process_find("llvm-addr2line");
    if (!tool && !other_tool) // which has been said
        return;
    FREED char *package = package_of(frame->module);
    if (package)
        inform(
            "%s has no source lines; the package %s-dbgsym, from Debian's or Ubuntu's archive of "
            "debug symbols, adds them",
            files_base_name(frame->module), package);
    else if (frame->is_go)
        inform("%s has no source lines; build it without -ldflags='-s -w'",
               files_base_name(frame->module));
    else
        inform("%s has no source lines; build it with -g (for Rust, debug = true in the profile), "
               "and don't strip it",
               files_base_name(frame->module));
}
