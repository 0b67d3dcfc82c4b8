// The host's part in device print and the PMU: it makes the buffers, drains the rings, and collects the
// records.
#pragma once

#include "Debug/Monitor.h"
#include "pto/Debug/PrintBuffer.h"

namespace llvm {
class Instruction;
}

namespace pto::sim {

/// Whether `instruction` accesses memory through a pointer that the compiler made for a print or PMU op.
bool isDebugAccess(const llvm::Instruction &instruction);

llvm::Error checkDebugOptions(const RunOptions &options);

class DebugHost {
public:
  /// Adds to the launch's buffers. Null if the program uses neither print, nor the PMU, nor the system
  /// counter. Otherwise every core needs a timer.
  static std::unique_ptr<DebugHost> create(Launch &launch);

  /// Reports a write to the buffers that is not the core's own print or PMU code.
  void checkWrite(const Call &call, Address address) const;

  /// For `ld_dev` and `st_dev`. False if `address` is not among the PMU's registers.
  bool accessRegister(const Call &call, Address address, unsigned bytes, bool writes);

  void noteControl(const Call &call, uint64_t ctrl);
  void noteCacheMiss(const Call &call);
  void noteCacheFlush(const Call &call);
  /// The system counter: a tick a cycle, and more while the core does nothing but watch it.
  uint64_t readClock(const Call &call);
  void finish(RunResult &result);

private:
  /// One of the launch's buffers.
  struct Region {
    Storage storage;
    uint64_t address = 0;

    debug::Bytes bytes() const { return {storage.data(), storage.size()}; }
    bool holds(Address at) const {
      return at.space == Space::GM && address && nearestBuffer(at.offset) == nearestBuffer(address);
    }
  };
  struct ClockRead {
    const Site *site = nullptr;
    uint64_t cycle = 0, changes = 0;
  };
  struct Slot {
    std::unique_ptr<Monitor> monitor;
    ClockRead lastClockRead;
    uint64_t idleReads = 0, skippedTicks = 0;
  };

  explicit DebugHost(Launch &launch);
  Region addRegion(llvm::StringRef name, size_t bytes);
  void setUpPrint(const Buffer &pointer);
  void setUpPmu(const Buffer &pointer);
  uint64_t slotOf(const Core &core) const;
  uint64_t printSlotOf(const Core &core) const;
  Monitor &monitorOf(const Core &core);
  void drain(uint64_t slot);
  void reportCorrupt(llvm::StringRef buffer, llvm::Error errors);

  Launch &launch;
  const DebugOptions &options;
  const debug::Grid grid, printGrid;
  /// One for each slot of `grid`.
  std::vector<Slot> slots;
  /// One for each print ring.
  std::vector<uint8_t> isCorrupt;
  Region printRegion, pmuRegion, registerRegion;
  std::optional<debug::PrintBuffer> rings;
  std::optional<debug::Blocks> pmuBlocks;

  DebugOutput output;
  std::vector<Finding> findings;
};

} // namespace pto::sim
