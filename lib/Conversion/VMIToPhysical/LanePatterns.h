// Builds constant predicates and index vectors from a few instructions, without touching memory.
#pragma once

#include "Types.h"

#include "pto/Dialect/Physical/VectorBuilder.h"

namespace pto::vmi {

/// Whether the lane with this logical index is active, or nothing if it does not matter.
using LaneTest = llvm::function_ref<std::optional<bool>(unsigned index)>;

/// A predicate for the register `reg` of `layout`, with junk in the padding.
mlir::Value looseLanes(VectorBuilder &emit, Layout layout, unsigned reg, LaneTest isActive);
/// The same, but each lane of `width` that is padding is inactive.
mlir::Value exactLanes(VectorBuilder &emit, Layout layout, unsigned reg, Width width, LaneTest isActive);
/// The `exactLanes` whose index is below `limit`.
mlir::Value lanesBelow(VectorBuilder &emit, Layout layout, unsigned reg, Width width, unsigned limit);

/// About how many instructions `lanesBelow` takes for a register that is not full.
unsigned prefixCost(Layout layout);

/// The function `base + (i / period) * outer + (i % period) * inner` of a logical index i.
struct IndexMap {
  static constexpr unsigned endless = 1U << 30;
  unsigned period = endless;
  int64_t outer = 0;
  int64_t inner = 1;
  int64_t base = 0;

  int64_t operator()(unsigned i) const { return base + ((i / period) * outer) + ((i % period) * inner); }
  /// Whether each lane bit adds a fixed amount within this register.
  bool isLinearIn(Layout layout, unsigned reg, unsigned length) const;
};

/// A vector of unsigned lanes of `width` that holds `base` plus the weights of the slots set in each lane's
/// position. Slots without a weight may add anything.
using SlotWeights = std::array<std::optional<int64_t>, layout::numSlots>;
mlir::Value weighSlots(VectorBuilder &emit, const SlotWeights &weights, int64_t base, Width width);

/// `map` of each index in the register `reg`, in unsigned lanes of `width`.
/// Unless the map is linear in that register, this takes 32-bit lanes.
mlir::Value mapIndices(VectorBuilder &emit, IndexMap map, Layout layout, unsigned reg, unsigned length,
                       Width width);

} // namespace pto::vmi
