// What one instruction outside a vector scope does, and how long its pipe takes for that.
#pragma once

#include "Machine.h"

namespace pto::sim {

struct Duration {
  /// Until the pipe can start its next instruction, and from then until this one is done.
  uint64_t occupancy = 0, latency = 0;
};

/// Of a `mad` of m x k by k x n.
Duration durationOfMad(uint64_t m, uint64_t k, uint64_t n, unsigned elementBits, bool isScaled, bool isTf32);

/// The bytes that a copy has read and written. They tell its path too, so no instruction is decoded twice.
class Traffic {
public:
  void add(Address address, size_t bytes, bool isWrite);
  /// `sharers` cores, this one among them, have equal shares of GM's bandwidth.
  Duration durationOfCopy(unsigned sharers) const;

private:
  /// By `Cluster::memoryIndex`. For GM they count whole lines.
  using Bytes = std::array<uint64_t, spaceCount + 1>;
  Bytes read{}, written{};
  /// Where the last access to GM ended.
  uint64_t globalEnd = 0;
};

} // namespace pto::sim
