// Confirms a growth in new processes, with an input that breaks the budget where there is one.
#pragma once

#include "grow/growth.h"

// False if it turns out to be no defect, as when a limit on depth ends the growth.
bool confirm_growth(struct runner *runner, struct growth *growth);
