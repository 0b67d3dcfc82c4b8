// Moves elements between lanes and registers.
#pragma once

#include "LanePatterns.h"

#include "pto/Layout/Shuffle.h"

namespace pto::vmi {

Registers runStep(VectorBuilder &emit, const Registers &source, layout::ShuffleStep step);
Registers runShuffle(VectorBuilder &emit, const Registers &source, Layout target,
                     const layout::ShufflePlan &plan);

/// A vector whose element i is `source[i >> shift]`, between any two layouts.
Registers spreadElements(VectorBuilder &emit, const Registers &source, Layout target, unsigned length,
                         unsigned shift);

/// A vector whose element i is `source[map(i)]`, or junk where that is out of range. `source` must be in
/// order. The result is in order in 32-bit lanes, which the arithmetic on indices needs.
Registers pickElements(VectorBuilder &emit, const Registers &source, unsigned length, IndexMap map);

/// Looks up each lane of `indices` in `source`, which is in order. Only its registers `[begin, end)` are
/// read.
mlir::Value lookUp(VectorBuilder &emit, const Registers &source, mlir::Value indices, unsigned begin,
                   unsigned end);

/// The vector `even[0], odd[0], even[1], ...`. This and `unzip` only renumber, and emit nothing.
Registers zip(const Registers &even, const Registers &odd);
/// The elements whose index has `bit` clear, and those that have it set. It must be a register bit.
std::pair<Registers, Registers> unzip(const Registers &both, unsigned bit);

} // namespace pto::vmi
