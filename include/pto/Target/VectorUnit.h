// The figures of the A5's vector unit, for the scheduler and for the simulator's cycle estimate.
// docs/reference/cycle-model.md says how the unit works and where the figures come from.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <algorithm>
#include <cstdint>
#include <numeric>

namespace pto::vector_unit {

constexpr unsigned vectorRegisters = 32;
/// An eighth exists, but Bisheng does not hand it out.
constexpr unsigned predicateRegisters = 7;
constexpr unsigned spillStackBytes = 6144;
/// Unaligned loads have this many registers for the state of their streams, and so do unaligned stores.
constexpr unsigned streamRegisters = 4;
/// What the vector registers are renamed to.
constexpr unsigned physicalRegisters = 68;

constexpr unsigned decodeWidth = 5;
/// How many computations and stores may wait for their operands, and then for each port.
constexpr unsigned issueQueueEntries = 58, portQueueEntries = 26;
constexpr unsigned computePorts = 2, inFlightPerPort = 7;
/// Shared by loads and stores, but only one of them can store.
constexpr unsigned memoryPorts = 2;
constexpr unsigned scopeStartCycles = 23, scopeDrainCycles = 12;
/// The decoder stands still for this long to set up a hardware loop, and to leave it. Going round is free,
/// but no cycle decodes parts of two iterations.
constexpr unsigned loopEntryCycles = 2, loopExitCycles = 3;
/// Assumed: the vendor says only that a branch is far slower than a loop that runs once or never.
constexpr unsigned branchCycles = 10;

/// Consecutive blocks of UB lie in consecutive banks. Banks `bankGroups` apart share one write port, and
/// a gather or scatter reaches each sub-bank of a bank by itself.
constexpr unsigned banks = 16, bankGroups = 8, subBankBytes = 8;

/// The cycles for eight blocks that lie `stride` blocks apart.
constexpr unsigned bankTurns(int64_t stride, bool isWrite) {
  int64_t ports = isWrite ? bankGroups : banks;
  return stride ? std::max<int64_t>(8 * std::gcd(stride, ports) / ports, 1) : 1;
}

/// Each compute port has an Alu and an Sfu, which are busy independently.
enum class Unit : uint8_t { Alu, Sfu, Load, Store };

struct Timing {
  Unit unit = Unit::Alu;
  /// Cycles from its start until it is done.
  uint8_t latency = 0;
  /// Cycles from its start until a dependent instruction of the usual kind can start. See `forwardingCycles`.
  uint8_t forwarding = 0;
  /// Cycles until its unit, on that port, can start the next instruction.
  uint8_t interval = 1;
  /// How many ports can run it, counting from port 0.
  uint8_t ports = computePorts;
  /// It cannot take an operand over the Alu's bypass, which saves other instructions a cycle.
  bool readsEarly = false;
  /// False if no latency is published, and these are the figures of a similar instruction.
  bool isPublished = true;

  bool isCompute() const { return unit == Unit::Alu || unit == Unit::Sfu; }
};

/// `mnemonic` is an op's name without "pto." or the first word of an intrinsic's name: "vlds" or "vldsx1".
/// Only the width of the element type matters. An unknown name counts as a simple Alu instruction.
Timing timingOf(llvm::StringRef mnemonic, unsigned elementBits);

/// Cycles from the start of `producer` until `consumer` can start with its result.
constexpr unsigned forwardingCycles(const Timing &producer, const Timing &consumer) {
  if (consumer.unit == Unit::Store)
    return producer.latency - 2;
  return consumer.readsEarly ? producer.latency - 3 : producer.forwarding;
}

} // namespace pto::vector_unit
