// What a fork doesn't copy: state that all forks of a server would share, or that each would lose.
#pragma once

#include "run/server.h"

// Returns NULL if the server has none; or else what it has, to follow "because".
const char *leaks_find(const struct server *server);
