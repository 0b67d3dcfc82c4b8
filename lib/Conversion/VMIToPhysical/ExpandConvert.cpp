// Conversions that the hardware lacks, in steps that it has.
#include "Expand.h"

#include "pto/Dialect/Physical/ConversionOps.h"

using namespace mlir;

namespace pto::vmi {

static IntegerType integerOf(Type like, unsigned bits, bool isSigned) {
  return IntegerType::get(like.getContext(), bits, isSigned ? IntegerType::Signed : IntegerType::Unsigned);
}

bool Expander::convertsDirectly(Type from, Type to, bool saturates) {
  if (isa<BF16x2Type>(from) || isa<BF16x2Type>(to))
    return true;
  auto explicitSign = [](Type type) {
    return type.isSignlessInteger() ? integerOf(type, elementBits(type), false) : type;
  };
  const VectorConversion *conversion = findConversion(explicitSign(from), explicitSign(to));
  if (!conversion || (conversion->flags & VectorConversion::Composed))
    return false;
  // Without saturation, floats reach a narrow integer by way of a 32-bit one, so that they wrap like
  // integers.
  return saturates || from.isInteger() || !to.isInteger() || to.isInteger(32);
}

Value Expander::convertOnce(Value source, Type element, bool saturates, std::optional<Rounding> rounding) {
  SmallVector<NamedAttribute, 2> attributes{
      getNamedAttr("saturate", getStringAttr(saturates ? "SAT" : "NOSAT"))};
  if (rounding)
    attributes.push_back(getNamedAttr("rounding", getStringAttr(stringifyRounding(*rounding))));
  return make(ConvertOp::getOperationName(), vectorOf(element, source), source, attributes);
}

Value Expander::isBelow(Value vector, int64_t limit) {
  Value all = allLanes(vector);
  return make(CompareScalarOp::getOperationName(), all.getType(),
              {vector, number(limit, elementOf(vector)), all}, getNamedAttr("cmp", getStringAttr("lt")));
}

Value Expander::convertInteger(Value source, IntegerType to, bool saturates) {
  auto from = cast<IntegerType>(elementOf(source));
  auto lowest = [](IntegerType type) { return type.isSigned() ? llvm::minIntN(type.getWidth()) : 0; };
  auto highest = [](IntegerType type) { return llvm::maxIntN(type.getWidth() + (type.isSigned() ? 0 : 1)); };
  if (saturates && lowest(from) < lowest(to))
    source = apply<MaxScalarOp>(source, lowest(to));
  if (saturates && highest(from) > highest(to))
    source = apply<MinScalarOp>(source, highest(to));
  if (to.getWidth() > from.getWidth())
    source = convertOnce(source, integerOf(to, to.getWidth(), from.isSigned()), false, {});
  else if (to.getWidth() < from.getWidth())
    source = convertOnce(reinterpret(source, integerOf(to, from.getWidth(), false)),
                         integerOf(to, to.getWidth(), false), false, {});
  return reinterpret(source, to);
}

/// Between 1,024 and 2,048 the bits of an f16 count in ones, so a byte can be added to those of 1,536.
Value Expander::byteToHalf(Value source) {
  constexpr int64_t bias = 1536, biasBits = 0x6600;
  Value wide = convertInteger(source, integerOf(getF16Type(), 16, true), false);
  return apply<AddScalarOp>(reinterpret(apply<AddScalarOp>(wide, biasBits), getF16Type()), -bias);
}

/// Numbers with the top bit set are halved, keeping a sticky bit for the rounding, and doubled afterwards.
Value Expander::unsignedToFloat(Value source, std::optional<Rounding> rounding) {
  Type word = integerOf(getF32Type(), 32, true);
  Value halved = apply<OrOp>({apply<ShrScalarOp>(source, 1), apply<AndOp>({source, splat(1, source)})});
  Value large = isBelow(reinterpret(source, word), 0);
  Value real =
      convertOnce(reinterpret(apply<SelectOp>({large, halved, source}), word), getF32Type(), false, rounding);
  return apply<SelectOp>({large, apply<AddOp>({real, real}), real});
}

/// The signed conversion covers each half of the range.
Value Expander::floatToUnsigned(Value source, std::optional<Rounding> rounding) {
  constexpr int64_t half = int64_t{1} << 31;
  Type word = integerOf(getF32Type(), 32, true);
  Value low = apply<MaxScalarOp>(convertOnce(source, word, true, rounding), 0);
  Value high = apply<AddScalarOp>(convertOnce(apply<AddScalarOp>(source, -half), word, true, rounding), half);
  // A NaN is below nothing, and must take the low half, where it becomes zero.
  return apply<SelectOp>({isBelow(apply<NegOp>({source}), -half + 128), high, low});
}

Value Expander::convert(Value source, Type element, bool saturates, std::optional<Rounding> rounding) {
  Type from = elementOf(source), word = integerOf(from, 32, true);
  if (from == element)
    return source;
  if (convertsDirectly(from, element, saturates))
    return convertOnce(source, element, saturates, rounding);
  if (from.isInteger() && element.isInteger())
    return convertInteger(source, cast<IntegerType>(element), saturates);

  if (from.isInteger(8) && element.isF16())
    return byteToHalf(source);
  if (from.isInteger()) {
    // Only a 32-bit integer is rounded on its way to f32, where there is no mode "O".
    std::optional<Rounding> first = rounding == Rounding::Odd ? std::nullopt : rounding;
    Value real = from.isInteger(32) && !from.isSignedInteger()
                     ? unsignedToFloat(source, first)
                     : convertOnce(convert(source, word), getF32Type(), false, first);
    return convert(real, element, saturates, rounding);
  }
  if (element.isInteger(32) && !element.isSignedInteger())
    return reinterpret(floatToUnsigned(convert(source, getF32Type()), rounding), element);
  if (element.isInteger() && element != word)
    return convert(convert(source, word, true, rounding), element, saturates);
  return convert(convert(source, getF32Type()), element, saturates, rounding);
}

} // namespace pto::vmi
