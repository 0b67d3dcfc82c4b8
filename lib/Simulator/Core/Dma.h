// What the copies between GM and local memory share.
#pragma once

#include "Intrinsics.h"

namespace pto::sim {

/// A `MOV.OUT.TO.*.ALIGN.V2` of `elementBytes`-wide data: (destination, source, bursts, strides).
void copyInFromGm(const Call &call, Space destination, const DmaLoops &loops, unsigned elementBytes,
                  uint64_t padValue);

/// A copy between local memories in 32-byte blocks: (destination, source, bursts and gaps).
void copyBlocks(const Call &call, Address to, Address from, uint64_t count, uint64_t blocks,
                uint64_t sourceGap, uint64_t destinationGap);

} // namespace pto::sim
