// How long the A5's copies and products take. docs/reference/cycle-model.md says where each figure comes
// from.
#pragma once

#include "pto/Target/Chip.h"

namespace pto::chip {

/// Each has one cube core and `vectorCoresPerBlock` vector cores.
constexpr unsigned clusters = 36;
constexpr unsigned cyclesPerMicrosecond = 1650;

/// A copy moves whole lines of GM, so a row costs as much as the lines that it touches.
constexpr unsigned globalLineBytes = 128;
/// What all cores together can read from GM, and write to it, in a cycle.
constexpr unsigned globalReadBytesPerCycle = 2950, globalWriteBytesPerCycle = 2600;

/// A way from one memory to another. A copy occupies its pipe for `setUpCycles` and the time of its bytes,
/// but for no less than `leastCycles`. It is done `latency` cycles later; the next copy need not wait for
/// that.
struct CopyPath {
  Memory from, to;
  unsigned bytesPerCycle, latency, leastCycles = 1, setUpCycles = 0;
};

inline constexpr CopyPath copyPaths[] = {
    {Memory::GM, Memory::UB, 128, 90, 13},         {Memory::UB, Memory::GM, 128, 180, 10},
    {Memory::GM, Memory::L1, 128, 190, 64},        {Memory::UB, Memory::L1, 256, 43},
    {Memory::L1, Memory::L0A, 256, 5, 1, 15},      {Memory::L1, Memory::L0B, 256, 5, 1, 15},
    {Memory::L1, Memory::L0AScale, 32, 28, 1, 15}, {Memory::L1, Memory::L0BScale, 32, 28, 1, 15},
    {Memory::L1, Memory::Bias, 32, 5, 1, 15},      {Memory::L1, Memory::Fixpipe, 32, 58, 1, 2},
    {Memory::L0C, Memory::GM, 128, 200, 1, 2},     {Memory::L0C, Memory::L1, 128, 58, 1, 2},
    {Memory::L0C, Memory::UB, 128, 58, 1, 2},
};
/// For a way with no published figures, and for a fill.
inline constexpr CopyPath assumedCopyPath{Memory::L1, Memory::UB, 128, 43};

/// The fixpipe converts no more than 64 results a cycle, however narrow they become.
constexpr unsigned resultBytesPerCycle = 256;

/// In a cycle the cube adds `depthPerCycle` products along k to each of 16 x 16 results.
struct MadRate {
  unsigned depthPerCycle, latency;
};

constexpr MadRate madRateOf(unsigned elementBits, bool isScaled, bool isTf32) {
  // The vendor's manual gives 64 for fp4, but in the only published times a device does half of that.
  if (isScaled)
    return {32, 25};
  if (elementBits == 32)
    return {isTf32 ? 8U : 1U, 67};
  return {8 * blockBytes / elementBits, 8};
}

} // namespace pto::chip
