// The machine's clock and cores.
#pragma once

#include <stdint.h>

uint64_t machine_now_ns(void);

// Those that this process may use.
unsigned machine_core_count(void);
