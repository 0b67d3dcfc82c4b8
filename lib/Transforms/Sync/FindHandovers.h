#pragma once

#include "History.h"
#include "Replay.h"

namespace pto::sync {

/// Adds hand-overs to the gaps of `kernel` until each hazard of `duty` is ordered on every path. All calls
/// for one kernel must share `replay`, which numbers its work.
void findHandovers(Kernel &kernel, Replay &replay, const Duty &duty);

} // namespace pto::sync
