// Device print and the PMU, as the host of a launch sees them. docs/reference/debug-ops.md describes both.
#pragma once

#include "pto/Debug/Pmu.h"

#include <functional>
#include <optional>

namespace pto::sim {

/// When the host empties a core's print ring, other than at the end of the launch.
enum class Drain : uint8_t { EachRecord, WhenFull, AtEnd };

struct DebugOptions {
  /// For each core. 0 leaves the kernel a null pointer. The defaults shrink for very many blocks.
  std::optional<unsigned> printBlockBytes, pmuRecords;
  Drain drain = Drain::EachRecord;
  /// Gets the text of each record as the host reads it, in place of `DebugOutput::printed`.
  std::function<void(llvm::StringRef)> onPrint;
  /// Copy the buffers into the output, as they are when the kernel ends.
  bool keepBuffers = false;
};

/// Also of a run that failed.
struct DebugOutput {
  /// Bytes, which are UTF-8 only if the kernel's are.
  std::string printed;
  uint64_t droppedPrints = 0;
  std::vector<debug::PmuRecord> pmu;
  uint64_t droppedPmuRecords = 0;
  std::vector<std::byte> printBuffer, pmuBuffer;
};

/// Adds what a saved print or PMU buffer holds to `output`, as far as it is intact. `address` is where the
/// cores saw the buffer.
llvm::Error decodeDebugBuffer(debug::Bytes bytes, std::optional<uint64_t> address, DebugOutput &output);

} // namespace pto::sim
