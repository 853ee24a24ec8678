// Coverage for each source file.
#include "run/source_coverage.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/process.h"
#include "binary/binary.h"
#include "run/batch.h"

static bool run_tool(char **words, const char *output) {
    FREED char *path = process_find(words[0]);
    if (!path)
        return fail("%s isn't on the PATH; Debian's package is llvm", words[0]);
    int fd = open(output, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    pid_t pid =
        fd < 0 ? -1
               : process_start(&(struct process_request){
                     path, words, NULL, {PROCESS_NULL, fd, PROCESS_INHERIT}, .own_session = false});
    close(fd);
    return (pid > 0 && process_wait(pid) == 0) || fail("%s failed", words[0]);
}

// The profile is written at exit, so the harness must be left to run to its end.
static bool run_inputs(const char *program, char **command, result_list *inputs, unsigned jobs,
                       const char *profiles) {
    LIST(char *) words = {0};
    LIST_ADD(&words, (char *)program);
    for (char **word = command + 1; *word; word++)
        LIST_ADD(&words, *word);
    // Such a harness's own main, which may not be libFuzzer's, wants a file.
    if (words.count == 1 && binary_contains(program, "LLVMFuzzerTestOneInput"))
        LIST_ADD(&words, "@@");
    struct target target = {.command = words.items, .allows_unguarded = true};
    settings_set_defaults(&target.budget.settings);
    budget_force(&target.budget, SETTING_INDEX_loop_only, "0");
    budget_force(&target.budget, SETTING_INDEX_bytes, "none");
    budget_force(&target.budget, SETTING_INDEX_time_ns, "10s");
    FREED char *folder = files_make_folder(profiles) ? realpath(profiles, NULL) : NULL;
    if (folder)
        LIST_ADD(&target.writable, folder);
    budget_force(&target.budget, SETTING_INDEX_written, "none");
    bool has_run = folder && batch_prepare(&target);
    FREED char *pattern = memory_format("%s/%%4m.profraw", profiles);
    environment_set(&target.environment, "LLVM_PROFILE_FILE", pattern);
    has_run = has_run && batch_run(&(struct batch){.target = &target, .jobs = jobs}, inputs);
    target_free(&target);
    free(target.writable.items);
    free(words.items);
    return has_run;
}

bool source_coverage_measure(const char *program, char **command, result_list *inputs,
                             unsigned jobs, const char *scratch, const char *summary) {
    FREED char *profiles = memory_format("%s/profiles", scratch);
    FREED char *merged = memory_format("%s/merged", scratch);
    return run_inputs(program, command, inputs, jobs, profiles) &&
           (rmdir(profiles) != 0 ||
            fail("%s wrote no profile; build it with -fprofile-instr-generate -fcoverage-mapping",
                 program)) &&
           run_tool((char *[]){"llvm-profdata", "merge", "-o", merged, profiles, NULL}, summary) &&
           run_tool((char *[]){"llvm-cov", "export", "-summary-only", "-instr-profile", merged,
                               (char *)program, NULL},
                    summary);
}
