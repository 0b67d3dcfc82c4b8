// Plans a reduction of every run of 2^groupBits elements to one.
#pragma once

#include "pto/Layout/Shuffle.h"

namespace pto::layout {

/// The instruction that reduces the lanes within a register.
enum class LaneReduction : uint8_t {
  /// `vcadd` and its kin, once for each group in the register. Every result gets a register.
  Whole,
  /// `vcgadd` and its kin, after halving until each 32-byte block holds one group.
  Blocks,
  /// None: halving goes on until no group has two lanes.
  None,
};

/// A vector part of the way through a reduction. The index bits already reduced have been squeezed out.
struct ReductionState {
  Layout layout;
  unsigned length;
  unsigned groupBits;

  unsigned pendingBits() const { return (1U << groupBits) - 1; }
  /// The pending bits that number registers, which elementwise ops can reduce.
  unsigned foldableBits() const { return pendingBits() & ~layout.laneBits(); }
  ReductionState without(unsigned bits) const;
};

/// First, and after each of the `halvings`, registers that hold parts of the same groups are combined
/// elementwise. The lane reduction comes last.
struct ReductionPlan {
  llvm::SmallVector<ShuffleStep, 4> halvings;
  LaneReduction last;
  Layout result;
  Cost cost;
};

/// Nothing if `last` cannot finish the job from this layout. `None` always can from a dense one.
std::optional<ReductionPlan> planReduction(ReductionState source, Width element, LaneReduction last);

} // namespace pto::layout
