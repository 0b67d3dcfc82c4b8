// The host's side of the PMU buffer.
#pragma once

#include "pto/Debug/Blocks.h"

#include <array>
#include <vector>

namespace pto::debug {

/// What one run of a pto.pmu region counted.
struct PmuRecord {
  /// The core's slot.
  uint32_t core = 0;
  uint64_t taskId = 0;
  uint32_t functionId = 0;
  /// 0 for a cube core, 1 for a vector core.
  uint32_t coreType = 0;
  uint64_t totalCycles = 0;
  /// In the order of `pmu::defaultEvents`.
  std::array<uint32_t, pmu::counterCount> counters{};
};

struct PmuRecords {
  /// In the order in which they ended.
  std::vector<PmuRecord> records;
  /// How many more there was no room for.
  uint64_t dropped = 0;
};

/// Also if its first head is damaged, or it is cut short.
bool isPmuBuffer(Bytes bytes);
llvm::Expected<Blocks> openPmuBuffer(Bytes bytes);
/// An error names the core and the field.
llvm::Expected<PmuRecords> readPmuRecords(const Blocks &blocks, uint64_t slot);
void writePmuCsv(llvm::raw_ostream &out, llvm::ArrayRef<PmuRecord> records);

} // namespace pto::debug
