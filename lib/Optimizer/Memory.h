// What the optimiser must keep in order, and the forms of loads and stores that it rewrites.
#pragma once

#include "pto/Analysis/Aliasing.h"
#include "pto/Dialect/Physical/LoadStoreOps.h"

namespace pto::opt {

struct Footprint {
  bool reads = false, writes = false;
  /// Without it, any byte may be touched.
  std::optional<Access> access;
  /// Such ops keep their order, since the unit has few registers for the state of streams.
  bool usesStream = false;

  /// A barrier, or an op on a special register, counts as reading and writing anywhere.
  static Footprint of(mlir::Operation *op, AccessAnalysis &analysis);

  bool isAccess() const { return reads || writes; }
  /// How many bytes past this one `other` starts, if that is a constant.
  std::optional<int32_t> distanceTo(const Footprint &other) const;
};

/// With `loop`, the two may run in different iterations of it or of loops inside it.
bool mayOverlap(const Footprint &a, const Footprint &b, mlir::Operation *loop = nullptr);

/// Whether the two must keep their order.
inline bool conflict(const Footprint &a, const Footprint &b) {
  return (a.usesStream && b.usesStream) ||
         (a.isAccess() && b.isAccess() && (a.writes || b.writes) && mayOverlap(a, b));
}

/// The one of three keywords that is for lanes of 1, 2 or 4 bytes.
template <typename Keyword> Keyword forLanes(unsigned laneBytes, std::array<Keyword, 3> keywords) {
  return keywords[llvm::Log2_32(laneBytes)];
}

inline LoadDist broadcastOf(unsigned laneBytes) {
  return forLanes<LoadDist>(laneBytes, {LoadDist::BRC_B8, LoadDist::BRC_B16, LoadDist::BRC_B32});
}

inline PairLoadDist deinterleaveOf(unsigned laneBytes) {
  using enum PairLoadDist;
  return forLanes<PairLoadDist>(laneBytes, {DINTLV_B8, DINTLV_B16, DINTLV_B32});
}

inline PairStoreDist interleaveOf(unsigned laneBytes) {
  using enum PairStoreDist;
  return forLanes<PairStoreDist>(laneBytes, {INTLV_B8, INTLV_B16, INTLV_B32});
}

/// The operands of a load or store that is written `%pointer[%offset]` and counts its offset in elements.
struct OffsetOperands {
  mlir::OpOperand &pointer, &offset;

  static std::optional<OffsetOperands> of(mlir::Operation *op);
  unsigned elementBytes() const;
};

/// The optimiser gives a load's register to new users, so all of its lanes count.
struct MemoryAnalysis : AccessAnalysis {
  MemoryAnalysis() : AccessAnalysis(Loads::Whole) {}
  Footprint footprintOf(mlir::Operation *op) { return Footprint::of(op, *this); }
};

} // namespace pto::opt
