// What one instruction outside a vector scope does, and how long its pipe takes for that.
#pragma once

#include "Machine.h"

namespace pto::sim {

struct Duration {
  /// Until the pipe can start its next instruction, and from then until this one is done.
  uint64_t occupancy = 0, latency = 0;
};

/// A cycle, and the work that a pipe ends in it.
struct Moment {
  uint64_t cycle = 0;
  const Site *work = nullptr;
  Pipe pipe = Pipe::S;

  bool operator<(const Moment &other) const { return cycle < other.cycle; }
};

/// Of a `mad` of m x k by k x n.
Duration durationOfMad(uint64_t m, uint64_t k, uint64_t n, unsigned elementBits, bool isScaled, bool isTf32);

/// The bytes that a copy has read and written. They tell its path too, so no instruction is decoded twice.
class Traffic {
public:
  void add(Address address, size_t bytes, bool isWrite);
  /// `sharers` cores, this one among them, have equal shares of GM's bandwidth.
  Duration durationOfCopy(unsigned sharers) const;
  /// Where it reads and writes, and how many bytes arrive. A fill reads the stack, which stands for
  /// registers.
  std::pair<Space, Space> ends() const { return {source, destination}; }
  uint64_t bytesMoved() const { return moved; }

private:
  /// By `Cluster::memoryIndex`. For GM they count whole lines.
  using Bytes = std::array<uint64_t, spaceCount + 1>;
  Bytes read{}, written{};
  /// Where the last access to GM ended.
  uint64_t globalEnd = 0, moved = 0;
  Space source = Space::Stack, destination = Space::Stack;
};

} // namespace pto::sim
