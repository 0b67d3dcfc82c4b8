// What tile ops compute in each lane.
#pragma once

#include "Nest.h"

namespace pto::tiles {

//===--- Formulas.cpp ---===//

/// Any formula whose sources and result have one type.
Vec evaluate(Formula formula, llvm::ArrayRef<Vec> sources, bool isPrecise);

//===--- PreciseMath.cpp. The lanes are f32, and subnormal numbers keep their values ---===//

/// Rounded as IEEE 754 asks.
Vec preciseQuotient(Vec dividend, Vec divisor);
Vec preciseExp(Vec x);
Vec preciseLog(Vec x);
Vec preciseSqrt(Vec x);
/// With the sign of the dividend. It is exact; if not `isPrecise`, only for quotients below 2^46.
Vec floatRemainder(Vec dividend, Vec divisor, bool isPrecise);
Vec floatPower(Vec base, Vec exponent, bool isPrecise);

//===--- Conversions.cpp ---===//

struct ConversionMode {
  Rounding rounding = Rounding::NearestEven;
  /// Nothing for the default of the pair of types.
  std::optional<bool> saturates;
};

/// An i64 is two vectors, of its low and of its high words. Pairs of fp4 have half as many lanes.
Vecs convert(llvm::ArrayRef<Vec> source, Type to, ConversionMode mode);
/// `scalar`, converted to `lane`, in each of `length` lanes.
Vecs spread(VectorBuilder &builder, Value scalar, Type lane, int64_t length);

} // namespace pto::tiles
