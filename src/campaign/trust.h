// Whether a command that a folder names may be run.
//
// A folder may have been downloaded, and is then the user's own by every mark that it can carry. So
// the commands that this user has fuzzed are noted outside it, in $XDG_STATE_HOME/fuzzbudget.
#pragma once

#include "campaign/campaign_file.h"

// It says nothing if it fails.
void trust_note(const struct campaign_file *campaign);

// True if it has been noted, or if the user confirms it on a terminal. Otherwise it says why.
bool trust_check(const struct campaign_file *campaign);
