// The last word on every execution: a finding, a pass, or "can't tell".
//
// A finding stands, whatever else went wrong. A pass needs evidence: every process was guarded, the
// target read its input, and nothing of ours cut it short.
#pragma once

#include "run/channel.h"
#include "run/room.h"
#include "run/target.h"

// Sets `unjudged` in an outcome that is no finding and lacks that evidence. It also passes on the
// library's warnings, each once. If the target can't be guarded at all, there is no use in going
// on, so it says why and returns false.
bool verdict_decide(const struct target *target, const struct record_supervised *shared,
                    const struct ending *ending, const struct room_use *use,
                    struct outcome *outcome);
