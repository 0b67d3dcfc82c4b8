// The hardware reduces only lanes of 16 and 32 bits, and no bf16. Other lanes are widened first.
#include "Expansions.h"
#include "pto/Dialect/Physical/ArithmeticOps.h"
#include "pto/Dialect/Physical/PredicateOps.h"
#include "pto/Dialect/Physical/ReductionOps.h"
#include "pto/Dialect/Physical/ShuffleOps.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace pto;

namespace {

Type widerThan(VectorBuilder &builder, Type lane) {
  return lane.isBF16() ? Type(builder.getF32Type())
                       : builder.getIntegerType(2 * elementBits(lane), !lane.isUnsignedInteger());
}

/// Combines each even lane with the odd one after it, in a lane of twice the width. Inactive lanes count as
/// 0.
template <typename CombineOp> Value combinePairs(VectorBuilder &builder, Value input, Value mask = {}) {
  Type wide = widerThan(builder, VectorBuilder::laneOf(input));
  return builder.lanewise<CombineOp>(
      {builder.convert(input, wide, 0, mask), builder.convert(input, wide, 1, mask)});
}

Value packLow(VectorBuilder &builder, Value wide, Type lane) {
  return builder.create<VpackOp>(VRegType::get(lane), wide, Half::Lower);
}

Value keepFirst(VectorBuilder &builder, Value vector, MaskPattern lanes) {
  return builder.keepActive(vector, builder.pattern(VectorBuilder::typeOf(vector).getMaskType(), lanes));
}

Value sumBytes(VectorBuilder &builder, VcaddOp op) {
  Value pairs = combinePairs<VaddOp>(builder, op.getInput(), op.getMask());
  Value sum = builder.create<VcaddOp>(VRegType::get(widerThan(builder, VectorBuilder::laneOf(pairs))), pairs,
                                      builder.allLanesOf(pairs));
  return keepFirst(builder, builder.bitcast(sum, op.getType().getElementType()), MaskPattern::VL1);
}

/// The instruction sums 16-bit integers into 32 bits, so sums that keep their lanes' width are cut back.
Value sumBlocks(VectorBuilder &builder, VcgaddOp op) {
  Type lane = op.getType().getElementType();
  Value wide =
      lane.isInteger(8)
          ? builder.lanewise<VcgaddOp>(combinePairs<VaddOp>(builder, op.getInput(), op.getMask()))
          : builder.create<VcgaddOp>(VRegType::get(widerThan(builder, lane)), op.getInput(), op.getMask());
  return packLow(builder, wide, lane);
}

/// Builds the maxima or the minima, according to the lane-by-lane op `PickOp`.
template <typename PickOp> class Extrema {
public:
  Extrema(VectorBuilder &builder, Value input, Value mask)
      : builder(builder), lane(VectorBuilder::laneOf(input)), mask(mask),
        candidates(
            builder.masked<VselOp>({input, builder.splat(lane, builder.scalar(lane, loser()))}, mask)) {}

  /// Only lane 0 means anything.
  Value overall() {
    using WholeOp = std::conditional_t<isMaximum, VcmaxOp, VcminOp>;
    Value wide = builder.lanewise<WholeOp>(combinePairs<PickOp>(builder, candidates));
    return lane.isBF16() ? builder.convert(wide, lane) : builder.bitcast(wide, lane);
  }

  Replacement ofBlocks() {
    using BlocksOp = std::conditional_t<isMaximum, VcgmaxOp, VcgminOp>;
    return {packLow(builder, builder.lanewise<BlocksOp>(combinePairs<PickOp>(builder, candidates)), lane)};
  }

  Replacement withHolders() {
    Value best = overall();
    return {keepFirst(builder, best, MaskPattern::VL1), holdersOf(best, mask)};
  }

  Replacement withFirstPosition() {
    Value best = overall();
    Value positions = builder.laneNumbers(lane.isBF16() ? 1 : 0);
    Value holders = holdersOf(best, builder.allLanesOf(best));
    Value first = lane.isBF16() ? builder.masked<VcminOp>(positions, holders)
                                : Extrema<VminOp>(builder, positions, holders).overall();
    Value both =
        builder.create<VintlvOp>(best.getType(), best.getType(), best, builder.bitcast(first, lane)).getLow();
    return {keepFirst(builder, both, MaskPattern::VL2)};
  }

private:
  static constexpr bool isMaximum = std::is_same_v<PickOp, VmaxOp>;

  /// The value that inactive lanes get, since it beats no other.
  double loser() const {
    if (lane.isBF16())
      return isMaximum ? -INFINITY : INFINITY;
    if (lane.isUnsignedInteger())
      return isMaximum ? 0 : UINT8_MAX;
    return isMaximum ? INT8_MIN : INT8_MAX;
  }

  /// A NaN always wins, though it equals nothing.
  Value holdersOf(Value best, Value among) {
    Value equal = builder.compare(Comparison::Eq, candidates, builder.lanewise<VdupOp>(best), among);
    if (!lane.isBF16())
      return equal;
    return builder.masked<PorOp>({equal, builder.compare(Comparison::Ne, candidates, candidates, among)},
                                 among);
  }

  VectorBuilder &builder;
  Type lane;
  Value mask, candidates;
};

} // namespace

std::optional<Replacement> pto::expandReduction(VectorBuilder &builder, Operation *op) {
  Type lane = getDataType(op).getElementType();
  if (auto sums = dyn_cast<VcgaddOp>(op);
      sums && lane.isInteger() && elementBits(sums.getType().getElementType()) < 32)
    return Replacement{sumBlocks(builder, sums)};
  if (!lane.isInteger(8) && !lane.isBF16())
    return std::nullopt;
  auto maxima = [&] { return Extrema<VmaxOp>(builder, op->getOperand(0), op->getOperand(1)); };
  auto minima = [&] { return Extrema<VminOp>(builder, op->getOperand(0), op->getOperand(1)); };
  return TypeSwitch<Operation *, std::optional<Replacement>>(op)
      .Case([&](VcaddOp sum) { return Replacement{sumBytes(builder, sum)}; })
      .Case([&](VcmaxOp) { return maxima().withFirstPosition(); })
      .Case([&](VcminOp) { return minima().withFirstPosition(); })
      .Case([&](VcbmaxOp) { return maxima().withHolders(); })
      .Case([&](VcbminOp) { return minima().withHolders(); })
      .Case([&](VcgmaxOp) { return maxima().ofBlocks(); })
      .Case([&](VcgminOp) { return minima().ofBlocks(); })
      .Default([](Operation *) { return std::nullopt; });
}
