// The conversions that take more than one instruction.
#include "Expansions.h"
#include "pto/Dialect/Physical/ArithmeticOps.h"
#include "pto/Dialect/Physical/ShuffleOps.h"

#include <cmath>

using namespace mlir;
using namespace pto;

/// From 16-bit lanes to f16 or fp8. The even and the odd lanes each pass through f32, which holds them
/// exactly.
static Value convertThroughFloat(VectorBuilder &builder, VcvtOp op) {
  Type to = op.getType().getElementType();
  SmallVector<Value, 2> halves;
  for (unsigned half = 0; half < 2; ++half) {
    Value wide = builder.convert(op.getInput(), builder.getF32Type(), half, op.getMask());
    unsigned part = to.isF16() ? half : 2 * half + op.getPartIndex();
    halves.push_back(builder.convert(wide, to, part, {}, op.getRounding(), op.saturates()));
  }
  return builder.merge(halves);
}

/// Rounds f32 lanes to the precision of `format`: it counts the format's steps in each, and rounds the count.
/// A step is a power of two, so scaling by it is exact.
static Value roundToSteps(VectorBuilder &builder, Value input, const llvm::fltSemantics &format,
                          Rounding rounding) {
  constexpr int fractionBits = 23, bias = 127, exponentField = 0xFF << fractionBits;
  Type word = builder.signedLane(32), f32 = builder.getF32Type();
  auto exponent = [&](int value) { return builder.scalar(word, value * (1 << fractionBits)); };
  Value leadingPower = builder.lanewise<VandOp>(
      {builder.bitcast(input, word), builder.splat(word, builder.scalar(word, exponentField))});
  // The subnormals are as far apart as the smallest normal numbers.
  leadingPower =
      builder.lanewise<VmaxsOp>({leadingPower, exponent(bias + APFloat::semanticsMinExponent(format))});
  Value step = builder.lanewise<VaddsOp>(
      {leadingPower, exponent(1 - static_cast<int>(APFloat::semanticsPrecision(format)))});
  Value inverse = builder.lanewise<VsubOp>({builder.splat(word, exponent(2 * bias)), step});
  Value count = builder.lanewise<VmulOp>({input, builder.bitcast(inverse, f32)});
  count = builder.create<VtrcOp>(count.getType(), count, builder.allLanesOf(count), rounding);
  return builder.lanewise<VmulOp>({count, builder.bitcast(step, f32)});
}

/// The instruction rounds only to nearest even, so it is given values that it converts exactly.
static Value roundToFp8(VectorBuilder &builder, VcvtOp op) {
  using enum Rounding;
  auto to = cast<FloatType>(op.getType().getElementType());
  Type f32 = builder.getF32Type();
  Rounding rounding = op.getRounding();
  Value rounded = roundToSteps(builder, op.getInput(), to.getFloatSemantics(), rounding);
  if (!op.saturates() && rounding != NearestAway) {
    // A finite number that is rounded toward zero stops at the largest value, and does not overflow.
    double largest = APFloat::getLargest(to.getFloatSemantics()).convertToDouble();
    Value limited = rounded;
    if (rounding != Ceil)
      limited = builder.lanewise<VminsOp>({limited, builder.scalar(f32, largest)});
    if (rounding != Floor)
      limited = builder.lanewise<VmaxsOp>({limited, builder.scalar(f32, -largest)});
    Value isFinite = builder.compare(Comparison::Lt, builder.lanewise<VabsOp>(op.getInput()),
                                     builder.scalar(f32, INFINITY));
    rounded = builder.masked<VselOp>({limited, rounded}, isFinite);
  }
  return builder.convert(rounded, to, op.getPartIndex(), op.getMask(), NearestEven, op.saturates());
}

Value pto::composeConversion(VectorBuilder &builder, VcvtOp op) {
  return VectorBuilder::laneOf(op.getInput()).isF32() ? roundToFp8(builder, op)
                                                      : convertThroughFloat(builder, op);
}
