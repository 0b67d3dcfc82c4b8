// Functions of f32 lanes for the high-precision modes. The instructions for division, roots, logarithms and
// exponentials take subnormal numbers as zero, so these scale such numbers first. Sums and products keep
// them.
#include "Formulas.h"

using namespace mlir;

namespace pto::tiles {

constexpr int fractionBits = 23, exponentBias = 127;
constexpr double smallestNormal = 0x1p-126, signBit = 0x1p31;

/// For whole numbers from -126 to 127.
static Vec twoToThe(Vec power) { return ((power + exponentBias) << fractionBits).asF32(); }

static Vec withSignOf(Vec magnitude, Vec sign) {
  return (magnitude.abs().asUnsigned() | (sign.asUnsigned() & signBit)).asF32();
}

/// Neither zero, infinite nor NaN.
static Vec isOrdinary(Vec x) { return (x.abs() > 0) & (x.abs() < INFINITY); }

namespace {

/// An ordinary number is `fraction * 2^power`, where the fraction's magnitude is in [1, 2).
struct Decomposed {
  Vec fraction, power;

  static Decomposed of(Vec x) {
    constexpr int lift = 32;
    Vec isSubnormal = x.abs() < smallestNormal;
    Vec bits = isSubnormal.select(x * 0x1p32, x).asWords();
    Vec power = ((bits >> fractionBits) & 0xFF) - exponentBias;
    return {((bits & 0x807FFFFF) | 0x3F800000).asF32(), isSubnormal.select(power - lift, power)};
  }
};

} // namespace

Vec preciseQuotient(Vec dividend, Vec divisor) {
  auto [top, topPower] = Decomposed::of(dividend);
  auto [bottom, bottomPower] = Decomposed::of(divisor);
  Vec topIsOrdinary = isOrdinary(dividend), bottomIsOrdinary = isOrdinary(divisor);
  Vec estimate = topIsOrdinary.select(top, dividend) / bottomIsOrdinary.select(bottom, divisor);
  // The instruction may be one unit off, and the exact residual says which way.
  Vec fraction = estimate + (top.plusProduct(-estimate, bottom) / bottom);
  Vec shortfall = top.plusProduct(-fraction, bottom) * bottom;

  // Two factors, because the power of two may itself be out of range.
  Vec power = (topPower - bottomPower).max(-200).min(200), half = power >> 1;
  auto scaled = [&](Vec x) { return x * twoToThe(half) * twoToThe(power - half); };
  auto unscaled = [&](Vec x) { return x * twoToThe(-half) * twoToThe(half - power); };
  Vec result = scaled(fraction);
  // A subnormal result is rounded a second time. That goes wrong only from a tie that the true quotient is
  // not.
  Vec lost = fraction - unscaled(result), other = fraction + lost;
  Vec wentWrong = (power < 0) & (lost * shortfall > 0) & unscaled(scaled(other)).compare("eq", other);
  return (topIsOrdinary & bottomIsOrdinary).select(wentWrong.select(scaled(other), result), estimate);
}

Vec preciseExp(Vec x) {
  Vec isTiny = x < -87;
  Vec result = isTiny.select(x * 0.5, x).apply("vexp");
  return isTiny.select(result * result, result);
}

Vec preciseLog(Vec x) {
  Vec isSubnormal = x.abs() < smallestNormal;
  Vec result = isSubnormal.select(x * 0x1p24, x).apply("vln");
  return isSubnormal.select(result - (24 * llvm::numbers::ln2), result);
}

Vec preciseSqrt(Vec x) {
  Vec isSubnormal = x.abs() < smallestNormal;
  Vec result = isSubnormal.select(x * 0x1p24, x).apply("vsqrt");
  return isSubnormal.select(result * 0x1p-12, result);
}

Vec floatRemainder(Vec dividend, Vec divisor, bool isPrecise) {
  VectorBuilder &builder = *dividend.builder;
  Vec size = divisor.abs(), rest = dividend.abs();
  // Each step is exact, and takes some 23 bits off the quotient. It may overshoot by one, to below zero.
  auto reduce = [&](Vec number, Vec by) {
    Vec whole = (isPrecise ? preciseQuotient(number, by) : number / by).rounded(Rounding::TowardZero);
    return (number.abs() < by).select(number, number.plusProduct(-whole, by));
  };
  if (isPrecise) {
    constexpr int steps = 12;
    rest = rest.with(builder.forEach(0, steps, 1, Value(rest), [&](Value step, ValueRange carried) {
      Value shift = builder.i32(builder.mul(builder.sub(steps - 1, step), fractionBits));
      Vec power = Vec::splat(builder, builder.signedLane(32), rest.length(), shift), half = power >> 1;
      return valuesOf(reduce(rest.with(carried[0]), size * twoToThe(half) * twoToThe(power - half)));
    })[0]);
  } else {
    rest = reduce(reduce(rest, size), size);
  }
  return withSignOf((rest < 0).select(rest + size, rest), dividend);
}

/// `x^y` for an ordinary, positive x. The logarithm is carried as a sum of two floats, because its error is
/// multiplied by y.
static Vec precisePowerOfMagnitude(Vec x, Vec y) {
  constexpr double ln2High = 0x1.62e4p-1, ln2Low = llvm::numbers::ln2 - ln2High;
  auto [fraction, power] = Decomposed::of(x);
  Vec isLarge = fraction > llvm::numbers::sqrt2;
  Vec m = isLarge.select(fraction * 0.5, fraction), twos = isLarge.select(power + 1, power).toF32();
  // ln m = 2 (s + s^3 / 3 + s^5 / 5 ...), where s = (m - 1) / (m + 1).
  Vec above = m - 1, s = above / (m + 1), square = s * s;
  Vec sLow = (above - (s * 2)).plusProduct(-s, above) / (m + 1);
  Vec series = square.filled(2.0 / 11);
  for (double coefficient : {2.0 / 9, 2.0 / 7, 2.0 / 5, 2.0 / 3})
    series = square.filled(coefficient).plusProduct(series, square);
  Vec small = (twos * ln2Low).plusProduct(sLow, (square * 2) + 2).plusProduct(series * square, s);
  Vec whole = twos * ln2High, sum = whole + (s * 2);
  small = small + (whole - sum + (s * 2));
  Vec high = sum + small, low = sum - high + small;

  // The product is kept just short of overflow, so that its correction decides whether the result does.
  Vec product = (y * high).min(88.7228), result = preciseExp(product);
  Vec correction = (-product).plusProduct(y, high).plusProduct(y, low);
  Vec corrected = isOrdinary(result).select(result.plusProduct(result, correction), result);
  return (y * high > 89).select(INFINITY, corrected);
}

Vec floatPower(Vec base, Vec exponent, bool isPrecise) {
  Vec size = base.abs();
  Vec result = (exponent * (isPrecise ? preciseLog(size) : size.apply("vln"))).apply("vexp");
  if (isPrecise)
    result = isOrdinary(size).select(precisePowerOfMagnitude(size, exponent), result);
  result = (size.equals(1) & ~(exponent.isNaN() & (base < 0))).select(1, result);

  auto isWhole = [](Vec x) { return x.rounded(Rounding::TowardZero).compare("eq", x); };
  result = (isWhole(exponent) & ~isWhole(exponent * 0.5)).select(withSignOf(result, base), result);
  result = ((base < 0) & (size < INFINITY) & ~isWhole(exponent)).select(NAN, result);
  return exponent.equals(0).select(1, result);
}

} // namespace pto::tiles
