// What the compiler can tell of the contents of masks and vectors.
#pragma once

#include "pto/Analysis/Scalars.h"
#include "pto/Analysis/VectorOps.h"
#include "pto/Dialect/Physical/VectorBuilder.h"
#include "llvm/Support/Allocator.h"

#include <array>
#include <bitset>

namespace pto {

/// One bit for each byte of a register, as in a predicate. A lane is active if its first byte's bit is set.
using ByteSet = std::bitset<registerBytes>;

ByteSet firstBytes(uint64_t count);
const ByteSet &laneStarts(unsigned laneBytes);
/// Every byte of each lane that has a byte in `bytes`.
ByteSet wholeLanes(ByteSet bytes, unsigned laneBytes);
inline bool isSubset(const ByteSet &part, const ByteSet &whole) { return (part & ~whole).none(); }

struct KnownMask {
  ByteSet surely, maybe = ~ByteSet();

  bool isConstant() const { return surely == maybe; }
  ByteSet surelyActive(unsigned laneBytes) const {
    return wholeLanes(surely & laneStarts(laneBytes), laneBytes);
  }
  ByteSet maybeActive(unsigned laneBytes) const {
    return wholeLanes(maybe & laneStarts(laneBytes), laneBytes);
  }
};

struct ConstantVector {
  std::array<uint8_t, registerBytes> bytes{};

  /// The lane that starts at byte `at`.
  int64_t lane(unsigned at, unsigned laneBytes, bool isSigned = false) const;
  void setLane(unsigned at, unsigned laneBytes, uint64_t bits);
  bool isSplat(unsigned laneBytes) const;
};

/// Answers are remembered, so a pass that asks in program order sees through chains of any length.
class KnownLanes {
public:
  KnownMask mask(mlir::Value value, unsigned depth = 0);
  /// Null unless `value` is made of constants by integer arithmetic.
  const ConstantVector *vector(mlir::Value value, unsigned depth = 0);

  /// Whether every lane is active, at the granularity of the mask's type.
  bool isAllTrue(mlir::Value value) { return isSubset(laneStarts(laneBytesOf(value)), mask(value).surely); }
  /// The scalar in every lane of `value`, if the program has one.
  mlir::Value splatOf(mlir::Value value);
  /// The bits of every lane of `value`, a vector or a scalar, if they are one constant.
  std::optional<llvm::APInt> uniformBits(mlir::Value value);

  ScalarAnalysis scalars;

private:
  KnownMask computeMask(mlir::Operation *op, unsigned depth);
  KnownMask compare(mlir::Operation *op, Comparison comparison, unsigned depth);
  std::optional<ConstantVector> computeVector(mlir::Operation *op, unsigned depth);
  std::optional<ConstantVector> computeBinary(mlir::Operation *op, unsigned depth);
  /// A vector, or a scalar in every lane.
  std::optional<ConstantVector> operandLanes(mlir::Value value, unsigned laneBytes, unsigned depth);

  llvm::DenseMap<mlir::Value, KnownMask> masks;
  llvm::DenseMap<mlir::Value, const ConstantVector *> vectors;
  llvm::BumpPtrAllocator storage;
};

/// Whether one instruction makes a mask of just these bits.
bool isSimpleMask(const ByteSet &bits);
/// That instruction.
mlir::Value buildSimpleMask(VectorBuilder &builder, const ByteSet &bits);

} // namespace pto
