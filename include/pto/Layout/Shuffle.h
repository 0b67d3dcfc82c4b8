// Plans the instructions that take a vector from any layout to any other.
#pragma once

#include "pto/Layout/Layout.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"

namespace pto::layout {

/// One `vintlv` or `vdintlv` on each pair of registers that differ in the index bit `pushed`.
///
/// An interleave puts `pushed` in the slot `width`, moves the slots above it up, and turns the top one into a
/// register bit. A deinterleave does the reverse. Pushing `pad` pairs a register with itself.
struct ShuffleStep {
  bool interleave;
  Width width;
  int pushed;

  /// The index bit, or `pad`, that tells the instruction's two results apart.
  int popped(Layout before) const { return before[interleave ? numSlots - 1 : width]; }
  Layout apply(Layout before) const;
  unsigned numInstructions(Layout before, unsigned length) const;
  Cost cost(Layout before, unsigned length) const;

  /// The registers of one instruction. `high` is absent where nothing lives in the second result.
  struct Operands {
    unsigned lhs, rhs, low;
    std::optional<unsigned> high;
  };
  void forEachInstruction(Layout before, unsigned length, llvm::function_ref<void(Operands)> emit) const;
};

struct ShufflePlan {
  /// Whether, in place of `steps`, each register is built by `vselr` and `vsel`, which can do anything.
  bool selects = false;
  llvm::SmallVector<ShuffleStep, 3> steps;
  Cost cost;
};

/// `element` is absent for a mask.
ShufflePlan planShuffle(Layout from, Layout to, unsigned length, std::optional<Width> element);

/// The cost of building, with `vselr` and `vsel`, a vector of `length` in the layout `to` whose element i is
/// element `i >> shift` of one in the layout `from`.
Cost selectCost(Layout from, Layout to, unsigned length, unsigned shift = 0);

} // namespace pto::layout
