// What an upstream maintainer needs to see a finding for themselves.
#pragma once

#include "defects/finding.h"
#include "run/target.h"

// Sets its source line, its builds and its plain command, from the files on this machine.
void evidence_gather(const struct target *target, struct finding *finding);
