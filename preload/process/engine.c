// The engine of this process.
#include "process/engine.h"

struct engine engine;
