// Whether AFL++ or honggfuzz is running this process, as its environment and descriptors show.
#pragma once

#include <stdbool.h>

#define FUZZER_CONTROL_FD 198
#define FUZZER_STATUS_FD 199

void fuzzer_look(void);

// Whether an AFL++ tool started this process, or one of its ancestors.
bool fuzzer_is_running_us(void);
// Whether the fork server's pipes were open when this program started.
bool fuzzer_has_fork_server(void);
// Whether they still are. The fork server closes them in each child.
bool fuzzer_control_is_open(void);
bool fuzzer_is_cmplog(void);

bool fuzzer_is_honggfuzz(void);

// Whether this program is itself a tool of either.
bool fuzzer_is_tool(const char *program);
