// What an upstream maintainer needs to see a finding for themselves.
#include "campaign/evidence.h"

#include <ctype.h>
#include <elfutils/libdwelf.h>
#include <inttypes.h>
#include <string.h>

#include "base/files.h"
#include "base/quote.h"
#include "binary/elf_file.h"
#include "report/harm.h"
#include "run/corpus.h"
#include "run/replay_line.h"

#define SOURCE_LINE_MAX 160

// A relative path is one on the machine that built the program.
static const char *read_source_line(const struct frame *frame) {
    FILE *file =
        frame->line && frame->file && *frame->file == '/' && files_size(frame->file, &(uint64_t){0})
            ? fopen(frame->file, "re")
            : NULL;
    FREED char *line = NULL;
    unsigned number = 0;
    for (size_t size; file && number < frame->line && getline(&line, &size, file) > 0;)
        number++;
    if (file)
        fclose(file);
    if (!line || number != frame->line)
        return NULL;
    line[strcspn(line, "\r\n")] = '\0';
    FREED char *spaced = quote_replace(line + strspn(line, " \t"), "\t", " ");
    FREED char *cut = memory_format("%.*s%s", SOURCE_LINE_MAX, spaced,
                                    strlen(spaced) > SOURCE_LINE_MAX ? "…" : "");
    return memory_intern(cut);
}

// A library's real name usually has its version.
static void print_build(FILE *out, const char *module, const char *separator) {
    FREED char *path = realpath(module, NULL);
    CLOSED struct elf_file file = elf_file_open(module);
    const void *id = NULL;
    ssize_t length = file.elf ? dwelf_elf_gnu_build_id(file.elf, &id) : 0;
    FREED char *digits = quote_hex(id, length > 0 ? (size_t)length : 0);
    fprintf(out, "%s%s%s%s", separator, files_base_name(path ? path : module),
            *digits ? " with build id " : "", digits);
}

static const char *list_builds(const struct target *target, const struct finding *finding) {
    struct memory_stream stream;
    LIST(const char *) listed = {0};
    LIST_ADD(&listed, target->path);
    print_build(memory_open(&stream), target->path, "");
    LIST_EACH (frame, &finding->blame.place) {
        bool is_listed = !frame->module || !*frame->module || frame_is_of_script(frame);
        LIST_EACH (module, &listed)
            is_listed = is_listed || files_are_same(*module, frame->module);
        if (is_listed)
            continue;
        LIST_ADD(&listed, frame->module);
        print_build(stream.file, frame->module, "; ");
    }
    free(listed.items);
    FREED char *text = memory_close(&stream);
    return memory_intern(text);
}

// Memory that isn't touched shows only in the calls that ask for it.
static const char *make_plain_command(const struct target *target, const struct finding *finding) {
    enum resource kind = finding_resource(finding);
    FREED char *limit =
        memory_format("prlimit --stack=%" PRIu64 " ", finding->allowed[RESOURCE_STACK]);
    const char *before = kind == RESOURCE_TIME      ? "time "
                         : kind == RESOURCE_STACK   ? limit
                         : kind != RESOURCE_BYTES   ? ""
                         : harm_is_touched(finding) ? "/usr/bin/time -v "
                         : finding->is_one_request  ? "strace -f -e trace=mmap,mremap "
                                                    : "valgrind --trace-children=yes ";
    FREED char *command = replay_line_plain(target, finding->path, before);
    FREED char *whole =
        memory_format("%s%s%s", command, kind == RESOURCE_WRITTEN ? " 2>&1 | wc -c" : "",
                      target->changes_input ? "  # this changes the input, so copy it first" : "");
    return memory_intern(whole);
}

void evidence_gather(const struct target *target, struct finding *finding) {
    finding->source_line = read_source_line(&finding->culprit);
    finding->builds = list_builds(target, finding);
    if (!corpus_ends_with(finding->path, CORPUS_PATTERN_ENDING))
        finding->plain_command = make_plain_command(target, finding);
}
