// Which bytes of UB an op may touch.
#pragma once

#include "KnownLanes.h"
#include "pto/Dialect/Physical/LoadStoreOps.h"

namespace pto::opt {

/// A constant plus multiples of values, modulo 2^32. UB is far smaller, so two valid addresses that are equal
/// in that sense are the same, even if the program's 32-bit arithmetic wrapped on the way.
struct Address {
  struct Term {
    mlir::Value value;
    uint32_t factor;
    /// The least and the greatest that `value` can be, if they are known and small.
    std::optional<std::pair<int32_t, int32_t>> bounds;

    bool operator==(const Term &other) const { return value == other.value && factor == other.factor; }
  };
  /// In an order that depends only on the values.
  llvm::SmallVector<Term, 2> terms;
  uint32_t constant = 0;
  /// Whether it was computed in 64 bits throughout.
  bool isWide = true;

  void add(const Address &other, uint32_t factor);
  /// How many bytes `other` is past this, if that is a constant.
  std::optional<int32_t> distanceTo(const Address &other) const;
};

struct Footprint {
  bool reads = false, writes = false;
  /// Without a start, any byte may be touched.
  std::optional<Address> start;
  uint32_t bytes = 0;
  /// Such ops keep their order, since the unit has few registers for the state of streams.
  bool usesStream = false;

  bool isAccess() const { return reads || writes; }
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

class MemoryAnalysis {
public:
  /// A barrier, or an op on a special register, counts as reading and writing anywhere.
  Footprint footprintOf(mlir::Operation *op);

  KnownLanes known;

private:
  Address addressOf(mlir::Value value, unsigned depth = 0);
  std::optional<Address> expand(mlir::Operation *op, unsigned depth);
  uint32_t bytesStored(VstsOp op);
  std::optional<Footprint> streamFootprint(mlir::Operation *op);
  Footprint blockFootprint(mlir::Value pointer, mlir::Value blockStride, mlir::Value repeatStride,
                           bool writes);

  llvm::DenseMap<mlir::Value, Address> addresses;
};

} // namespace pto::opt
