#include "Formulas.h"

#include "mlir/IR/Matchers.h"
#include "pto/Dialect/VMI/VMIOps.h"
#include "llvm/Support/DivisionByConstantInfo.h"

using namespace mlir;

namespace pto::tiles {

/// No instruction divides integers, and the general expansion takes some thirty. A known divisor of 2 or more
/// needs only shifts, or for words a product.
static Vec integerQuotient(Vec x, Vec divisor) {
  auto splat = Value(divisor).getDefiningOp<vmi::BroadcastOp>();
  bool isSigned = x.lane().isSignedInteger();
  unsigned bits = elementBits(x.lane());
  APInt known;
  if (!splat || !matchPattern(splat.getValue(), m_ConstantInt(&known)) || known.sle(1))
    return x / divisor;
  auto signBits = [&](unsigned count) {
    return ((x >> (bits - 1)).asUnsigned() >> (bits - count)).as(x.lane());
  };
  if (known.isPowerOf2())
    return (isSigned ? x + signBits(known.logBase2()) : x) >> known.logBase2();
  if (!isSigned || bits != 32)
    return x / divisor;
  auto magic = llvm::SignedDivisionByConstantInfo::get(known);
  Vec high = x.applyPair("vmull", x.filled(static_cast<double>(magic.Magic.getSExtValue()))).second;
  return ((magic.Magic.isNegative() ? high + x : high) >> magic.ShiftAmount) - (x >> (bits - 1));
}

static Vec quotient(Vec dividend, Vec divisor, bool isPrecise) {
  if (dividend.lane().isInteger())
    return integerQuotient(dividend, divisor);
  if (!isPrecise)
    return dividend / divisor;
  // f32 has room for every f16 and for their quotients.
  Vec wide = dividend.lane().isF16() ? dividend.toF32() / divisor.toF32()
                                     : preciseQuotient(dividend.toF32(), divisor.toF32());
  return wide.to(dividend.lane());
}

static Vec truncatedRemainder(Vec dividend, Vec divisor, bool isPrecise) {
  if (dividend.lane().isInteger())
    return dividend - (integerQuotient(dividend, divisor) * divisor);
  return floatRemainder(dividend.toF32(), divisor.toF32(), isPrecise).to(dividend.lane());
}

static Vec flooredRemainder(Vec dividend, Vec divisor, bool isPrecise) {
  Vec rest = truncatedRemainder(dividend, divisor, isPrecise);
  if (rest.lane().isUnsignedInteger())
    return rest;
  Vec isNegative = divisor < 0;
  Vec floored = ((rest < 0) ^ isNegative).select(rest + divisor, rest);
  return rest.equals(0).select(rest.lane().isInteger() ? rest : isNegative.select(-0.0, rest.filled(0)),
                               floored);
}

/// By squaring. Products wrap, and a negative exponent gives the whole part of the true power.
static Vec integerPower(Vec base, Vec exponent) {
  VectorBuilder &builder = *base.builder;
  Vec one = base.filled(1);
  ScalarBuilder::Values last = builder.forEach(
      0, elementBits(base.lane()), 1, valuesOf({one, base, exponent.asUnsigned()}),
      [&](Value, ValueRange carried) {
        Vec power = base.with(carried[0]), square = base.with(carried[1]), bits = base.with(carried[2]);
        return valuesOf({((bits & 1) > 0).select(power * square, power), square * square, bits >> 1});
      });
  Vec power = base.with(last[0]);
  if (base.lane().isUnsignedInteger())
    return power;
  return ((exponent < 0) & ~base.abs().equals(1)).select(0, power);
}

static Vec rectified(Vec x) { return x.lane().isUnsignedInteger() ? x : x.apply("vrelu"); }

Vec evaluate(Formula formula, ArrayRef<Vec> sources, bool isPrecise) {
  Vec a = sources[0], b = sources[sources.size() > 1 ? 1 : 0];
  Type lane = a.lane();
  auto inF32 = [&](Vec (*precise)(Vec), StringRef mnemonic) {
    return isPrecise ? precise(a.toF32()).to(lane) : a.apply(mnemonic);
  };
  switch (formula) {
  case Formula::Copy:
    return a;
  case Formula::Abs:
    return a.abs();
  case Formula::Neg:
    return -a;
  case Formula::Not:
    return ~a;
  case Formula::Relu:
    return rectified(a);
  case Formula::Exp:
    return inF32(preciseExp, "vexp");
  case Formula::Log:
    return inF32(preciseLog, "vln");
  case Formula::Sqrt:
    return inF32(preciseSqrt, "vsqrt");
  case Formula::Rsqrt:
    return isPrecise ? (a.toF32().filled(1) / preciseSqrt(a.toF32())).to(lane)
                     : a.filled(1) / a.apply("vsqrt");
  case Formula::Recip:
    return quotient(a.filled(1), a, isPrecise);
  case Formula::Add:
    return a + b;
  case Formula::Sub:
    return a - b;
  case Formula::Mul:
    return a * b;
  case Formula::Div:
    return quotient(a, b, isPrecise);
  case Formula::Max:
    return a.apply("vmax", {b});
  case Formula::Min:
    return a.apply("vmin", {b});
  case Formula::Rem:
    return flooredRemainder(a, b, isPrecise);
  case Formula::Fmod:
    return truncatedRemainder(a, b, isPrecise);
  case Formula::Pow:
    return lane.isInteger() ? integerPower(a, b) : floatPower(a.toF32(), b.toF32(), isPrecise).to(lane);
  case Formula::And:
    return a & b;
  case Formula::Or:
    return a | b;
  case Formula::Xor:
    return a ^ b;
  case Formula::Shl:
    return a << b;
  case Formula::Shr:
    return a >> b;
  case Formula::LeakyRelu:
    return a.apply("vprelu", {b});
  case Formula::AddRelu:
    return rectified(a + b);
  case Formula::ExpDif:
    return lane.isF32() ? a.apply("vexpdif", {b}) : (a - b).apply("vexp");
  case Formula::AddAdd:
    return a + b + sources[2];
  case Formula::SubAdd:
    return a - b + sources[2];
  default:
    llvm_unreachable("the other formulas change the type");
  }
}

} // namespace pto::tiles
