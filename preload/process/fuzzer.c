// Whether AFL++ or honggfuzz is running this process.
#include "process/fuzzer.h"

#include <string.h>

#include "core/text.h"
#include "sys/environment.h"
#include "sys/kernel.h"

static bool is_running_us;
static bool has_fork_server;

bool fuzzer_control_is_open(void) {
    struct stat64 status;
    return is_running_us && kernel_fstat(FUZZER_CONTROL_FD, &status) && S_ISFIFO(status.st_mode);
}

void fuzzer_look(void) {
    // afl-fuzz -n sets only the second.
    is_running_us = environment_get("__AFL_SHM_ID") || environment_get("__AFL_SHM_FUZZ_ID");
    has_fork_server = fuzzer_control_is_open();
}

bool fuzzer_is_running_us(void) {
    return is_running_us;
}

bool fuzzer_has_fork_server(void) {
    return has_fork_server;
}

bool fuzzer_is_cmplog(void) {
    return is_running_us && environment_get("__AFL_CMPLOG_SHM_ID");
}

bool fuzzer_is_honggfuzz(void) {
    return environment_get("HFUZZ_THREAD_NO");
}

bool fuzzer_is_tool(const char *program) {
    static const char tools[][8] = {"fuzz", "showmap", "tmin", "analyze", "cmin"};
    const char *tool = text_after(program, "afl-");
    for (size_t i = 0; tool && i < sizeof tools / sizeof *tools; i++)
        if (!strcmp(tool, tools[i]))
            return true;
    return !strcmp(program, "honggfuzz");
}
