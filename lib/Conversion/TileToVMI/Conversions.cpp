// What tcvt does in each lane, and how a scalar takes the type of the tile beside it.
#include "Formulas.h"

#include "pto/Dialect/Physical/CubeBase.h"

using namespace mlir;

namespace pto::tiles {

/// Unless told otherwise, floats that have an infinity overflow to it, so that they also keep their NaNs. A
/// few pairs wrap, as in the vendor's tile library. All others clamp.
static bool clampsByDefault(Type from, Type to) {
  if (isa<Float16Type, BFloat16Type, HiF8Type>(to))
    return false;
  bool toShort = to.isSignedInteger(16);
  return !(from.isF16() && (to.isInteger(8) || toShort)) &&
         !((from.isF32() || from.isSignedInteger(32)) && toShort);
}

static Vecs floatToLong(Vec x, ConversionMode mode) {
  VectorBuilder &builder = *x.builder;
  Type word = builder.unsignedLane(32);
  Vec whole = x.rounded(mode.rounding), size = whole.abs(),
      upper = (size * 0x1p-32).rounded(Rounding::TowardZero);
  Vec low = (size - (upper * 0x1p32)).to(word, Rounding::TowardZero, true);
  Vec high = upper.to(word, Rounding::TowardZero, true), isNegative = whole < 0, isHuge = size >= 0x1p63;
  Vec negatedHigh = low.equals(0).select(-high, ~high);
  return {isNegative.select(isHuge.select(0, -low), isHuge.select(UINT32_MAX, low)),
          isNegative.select(isHuge.select(0x1p31, negatedHigh), isHuge.select(INT32_MAX, high))};
}

/// Shifts the number into one word, and marks lost bits in the lowest one, which is all that rounding needs.
static Vec longToFloat(Vec low, Vec high, ConversionMode mode) {
  Type f32 = low.builder->getF32Type();
  Vec top = high.asWords();
  Vec extraBits = (((top ^ (top >> 31)).to(f32, Rounding::TowardZero).asWords() >> 23) - 126).max(0);
  Vec down = extraBits.asUnsigned(), up = down.filled(31) - down;
  Vec kept = (high << up) | (low >> 1 >> down) | (low << up).min(1);
  Vec shifted = kept.asWords().to(f32, mode.rounding) * ((extraBits + 128) << 23).asF32();
  return top.compare("eq", low.asWords() >> 31).select(low.asWords().to(f32, mode.rounding), shifted);
}

static Vec longToWord(Vec low, Vec high, ConversionMode mode) {
  Vec word = low.asWords(), top = high.asWords();
  if (!mode.saturates.value_or(false))
    return word;
  return top.compare("eq", word >> 31).select(word, (top >> 31) ^ INT32_MAX);
}

Vecs convert(ArrayRef<Vec> source, Type to, ConversionMode mode) {
  Vec x = source[0];
  Type from = x.lane(), pair = BF16x2Type::get(to.getContext());
  if (source.size() == 2)
    return {to.isF32() ? longToFloat(x, source[1], mode) : longToWord(x, source[1], mode)};
  if (to.isInteger(64))
    return from.isF32() ? floatToLong(x, mode) : Vecs{x.asUnsigned(), (x >> 31).asUnsigned()};
  if (isFp4Pair(from))
    return {x.to(pair).as(to)};
  if (isFp4Pair(to))
    return {x.as(pair).to(to, mode.rounding)};
  if (from == to)
    return {from.isInteger() || isByteFloat(from) ? x : x.rounded(mode.rounding)};
  // Nothing overflows on the way to f32, and a plain conversion is the shorter.
  bool saturates = !to.isF32() && mode.saturates.value_or(clampsByDefault(from, to));
  return {x.to(to, isa<HiF8Type>(to) ? Rounding::NearestAway : mode.rounding, saturates)};
}

Vecs spread(VectorBuilder &builder, Value scalar, Type lane, int64_t length) {
  Type type = scalar.getType();
  auto resized = [&](unsigned bits) {
    Type integer = builder.getIntegerType(bits);
    return type.isUnsignedInteger() ? builder.castUnsigned(scalar, integer)
                                    : builder.castSigned(scalar, integer);
  };
  if (lane.isInteger(64)) {
    Type word = builder.unsignedLane(32);
    return {Vec::splat(builder, word, length, builder.i32(resized(64))),
            Vec::splat(builder, word, length, builder.i32(builder.shr(resized(64), 32)))};
  }
  if (type.isIntOrIndex() && (lane.isInteger() || !isa<FloatType>(lane)))
    return {Vec::splat(builder, lane.isInteger() ? lane : builder.unsignedLane(elementBits(lane)), length,
                       resized(elementBits(lane)))
                .as(lane)};
  if (type.isIntOrIndex())
    return {Vec::splat(builder, builder.getIntegerType(32, !type.isUnsignedInteger()), length, resized(32))
                .to(lane)};
  Vec own = Vec::splat(builder, type, length, scalar);
  if (!lane.isIntOrFloat() && elementBits(type) == elementBits(lane))
    return {own.as(lane)};
  return {lane.isInteger() ? own.to(lane, Rounding::TowardZero, true) : own.to(lane)};
}

} // namespace pto::tiles
