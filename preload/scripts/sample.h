// Samples of a script's stack, for the command line. None is taken until there is a finding.
#pragma once

// A build without scripts/ lacks this.
__attribute__((weak)) void script_samples_start(void);
