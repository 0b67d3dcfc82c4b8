// What one pipe knows of how far the others have come.
#pragma once

#include "pto/Dialect/Core/MemoryAccess.h"

#include <bit>

namespace pto::sync {

constexpr unsigned pipeCount = chip::pipes.size();

/// An array with an element for each pipe.
template <typename T> struct ByPipe : std::array<T, pipeCount> {
  static unsigned indexOf(Pipe pipe) { return std::min(static_cast<unsigned>(pipe), pipeCount - 1); }
  T &operator[](Pipe pipe) { return this->data()[indexOf(pipe)]; }
  const T &operator[](Pipe pipe) const { return this->data()[indexOf(pipe)]; }
};

inline constexpr std::array<Pipe, pipeCount> allPipes{Pipe::S,    Pipe::V,    Pipe::M,  Pipe::MTE1,
                                                      Pipe::MTE2, Pipe::MTE3, Pipe::FIX};

/// A set of one pipe's pieces of work, which are numbered in the order of issue. It is mostly all those below
/// some number. But work in a branch may be known to be over while earlier work is not, so a few later
/// numbers can be held too. Those that do not fit are dropped, which costs at most a needless flag.
class Finished {
public:
  /// The first number that is missing.
  uint32_t frontier() const { return below; }
  bool contains(uint32_t number) const { return bitsFrom(number) & 1; }

  void add(uint32_t begin, uint32_t end) {
    if (begin <= below)
      assign(std::max(below, end), bitsFrom(std::max(below, end)));
    else
      assign(below, beyond | (lowBits(end - below) & ~lowBits(begin - below)));
  }
  void unite(const Finished &other) {
    uint32_t start = std::max(below, other.below);
    assign(start, bitsFrom(start) | other.bitsFrom(start));
  }
  void intersect(const Finished &other) {
    uint32_t start = std::min(below, other.below);
    assign(start, bitsFrom(start) & other.bitsFrom(start));
  }

private:
  static constexpr uint32_t window = 64;
  static uint64_t lowBits(uint32_t count) {
    return llvm::maskTrailingOnes<uint64_t>(std::min(count, window));
  }
  static uint64_t dropLow(uint64_t bits, uint32_t count) { return count < window ? bits >> count : 0; }

  /// Bit i says whether `start + i` is in the set.
  uint64_t bitsFrom(uint32_t start) const {
    if (start >= below)
      return dropLow(beyond, start - below);
    return lowBits(below - start) | (below - start < window ? beyond << (below - start) : 0);
  }
  void assign(uint32_t start, uint64_t bits) {
    unsigned run = std::countr_one(bits);
    below = start + run;
    beyond = dropLow(bits, run);
  }

  uint32_t below = 0;
  uint64_t beyond = 0;
};

/// The work of each pipe that is surely over.
using Clock = ByPipe<Finished>;

inline void unite(Clock &clock, const Clock &other) {
  for (Pipe pipe : allPipes)
    clock[pipe].unite(other[pipe]);
}

} // namespace pto::sync
