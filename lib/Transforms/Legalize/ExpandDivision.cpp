#include "Expansions.h"
#include "pto/Dialect/Physical/ArithmeticOps.h"
#include "pto/Dialect/Physical/ShuffleOps.h"

using namespace mlir;
using namespace pto;

static Value toFloat(VectorBuilder &builder, Value words) {
  return builder.convert(builder.bitcast(words, builder.signedLane(32)), builder.getF32Type());
}

static Value truncateToWords(VectorBuilder &builder, Value floats) {
  Value words =
      builder.convert(floats, builder.signedLane(32), 0, {}, Rounding::TowardZero, /*saturate=*/true);
  return builder.bitcast(words, builder.unsignedLane(32));
}

/// 8- and 16-bit lanes are exact in f32. Raising the dividend by 2^-20 outweighs the division's error, and is
/// too little to reach the next whole quotient, which is at least 2^-16 away.
static Value divideNarrow(VectorBuilder &builder, Value dividend, Value divisor) {
  Type lane = VectorBuilder::laneOf(dividend), f32 = builder.getF32Type();
  unsigned bits = elementBits(lane);
  Type word = builder.getIntegerType(32, !lane.isUnsignedInteger());
  SmallVector<Value> parts;
  for (unsigned part = 0; part < 32 / bits; ++part) {
    Value raised = builder.lanewise<VmulsOp>(
        {toFloat(builder, builder.convert(dividend, word, part)), builder.scalar(f32, 1 + 0x1p-20)});
    Value quotient =
        builder.lanewise<VdivOp>({raised, toFloat(builder, builder.convert(divisor, word, part))});
    parts.push_back(builder.convert(truncateToWords(builder, quotient), builder.unsignedLane(bits), part));
  }
  return builder.bitcast(builder.merge(parts), lane);
}

/// Divides half the dividend, which fits the signed conversions, and doubles the result. The reciprocal is a
/// little too small, so each estimate falls short: the first by at most 2^12, the second by at most 1.
static Value divideUnsignedWords(VectorBuilder &builder, Value dividend, Value divisor) {
  Type f32 = builder.getF32Type(), word = VectorBuilder::laneOf(dividend);
  Value reciprocal = builder.lanewise<VdivOp>(
      {builder.splat(f32, builder.scalar(f32, 1 - 0x1p-21)), toFloat(builder, divisor)});
  // A divisor from 2^31 up converts to a negative number, and goes into half a dividend zero times.
  reciprocal = builder.lanewise<VmaxsOp>({reciprocal, builder.scalar(f32, 0)});

  auto remainderOf = [&](Value number, Value quotient) {
    return builder.lanewise<VsubOp>({number, builder.lanewise<VmulOp>({quotient, divisor})});
  };
  auto estimate = [&](Value number) {
    return truncateToWords(builder, builder.lanewise<VmulOp>({toFloat(builder, number), reciprocal}));
  };
  auto correct = [&](Value number, Value quotient) {
    Value isRight = builder.compare(Comparison::Lt, remainderOf(number, quotient), divisor);
    return builder.masked<VselOp>({quotient, builder.lanewise<VaddsOp>({quotient, builder.scalar(word, 1)})},
                                  isRight);
  };

  Value half = builder.lanewise<VshrsOp>({dividend, builder.shiftCount(1)});
  Value quotient = estimate(half);
  quotient = correct(half, builder.lanewise<VaddOp>({quotient, estimate(remainderOf(half, quotient))}));
  return correct(dividend, builder.lanewise<VaddOp>({quotient, quotient}));
}

static Value divideSignedWords(VectorBuilder &builder, Value dividend, Value divisor) {
  Type lane = VectorBuilder::laneOf(dividend);
  auto magnitude = [&](Value number) {
    return builder.bitcast(builder.lanewise<VabsOp>(number), builder.unsignedLane(32));
  };
  Value left = magnitude(dividend), right = magnitude(divisor);
  Value quotient = builder.bitcast(divideUnsignedWords(builder, left, right), lane);
  Value signs = builder.lanewise<VxorOp>({dividend, divisor});
  Value signsDiffer = builder.compare(Comparison::Lt, signs, builder.scalar(lane, 0));
  return builder.masked<VselOp>({builder.lanewise<VnegOp>(quotient), quotient}, signsDiffer);
}

Value pto::expandIntegerDivision(VectorBuilder &builder, Value dividend, Value divisor, Value mask) {
  Type lane = VectorBuilder::laneOf(dividend);
  auto *divide = !lane.isInteger(32)        ? divideNarrow
                 : lane.isUnsignedInteger() ? divideUnsignedWords
                                            : divideSignedWords;
  return builder.keepActive(divide(builder, dividend, divisor), mask);
}
