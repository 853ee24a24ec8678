// From addresses to functions, files and lines. Each address is looked up once.
#pragma once

#include "run/outcome.h"

// The one symbol for this address, not yet resolved if it is new. Any thread may call this.
struct symbol *symbols_get(const char *module, uint64_t offset);

// Resolves all new symbols, with one run of addr2line for each module. Any thread may call it.
void symbols_resolve(void);
