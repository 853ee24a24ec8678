// What only a scouting run of `grow` records: the target's words, and a libFuzzer binary's
// coverage.
#pragma once

// For a new process, and for a fork server's child. It does nothing unless the record asks for it.
void scouting_start(void);
