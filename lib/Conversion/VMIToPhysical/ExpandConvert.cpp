// Conversions that the hardware lacks, in steps that it has.
#include "Expand.h"

#include "pto/Dialect/Physical/ConversionOps.h"

using namespace mlir;

namespace pto::vmi {

static IntegerType integerOf(Type like, unsigned bits, bool isSigned) {
  return IntegerType::get(like.getContext(), bits, isSigned ? IntegerType::Signed : IntegerType::Unsigned);
}

bool convertsDirectly(Type from, Type to, bool saturates) {
  if (isa<BF16x2Type>(from) || isa<BF16x2Type>(to))
    return true;
  auto explicitSign = [](Type type) {
    return type.isSignlessInteger() ? integerOf(type, elementBits(type), false) : type;
  };
  const VectorConversion *conversion = findConversion(explicitSign(from), explicitSign(to));
  if (!conversion || (conversion->flags & VectorConversion::Composed))
    return false;
  // The instruction from si16 to ui32 always saturates, and that from f16 to bf16 never does.
  if (saturates ? from.isF16() && to.isBF16()
                : from.isSignedInteger(16) && to.isInteger(32) && !to.isSignedInteger())
    return false;
  // Without saturation, floats reach a narrow integer by way of a 32-bit one, so that they wrap like
  // integers.
  return saturates || from.isInteger() || !to.isInteger() || to.isInteger(32);
}

static Value convertOnce(VectorBuilder &builder, Value source, Type element, bool saturates,
                         std::optional<Rounding> rounding) {
  SmallVector<NamedAttribute, 2> attributes{builder.keyword("saturate", saturates ? "SAT" : "NOSAT")};
  if (rounding)
    attributes.push_back(builder.keyword("rounding", stringifyRounding(*rounding)));
  return builder.make<ConvertOp>(builder.vectorOf(element, source), source, attributes);
}

static Value isBelow(VectorBuilder &builder, Value vector, int64_t limit) {
  Value all = builder.allLanesOf(vector);
  return builder.make<CompareScalarOp>(all.getType(), {vector, builder.scalar(elementOf(vector), limit), all},
                                       builder.keyword("cmp", "lt"));
}

static Value convertInteger(VectorBuilder &builder, Value source, IntegerType to, bool saturates) {
  auto from = cast<IntegerType>(elementOf(source));
  auto lowest = [](IntegerType type) { return type.isSigned() ? llvm::minIntN(type.getWidth()) : 0; };
  auto highest = [](IntegerType type) { return llvm::maxIntN(type.getWidth() + (type.isSigned() ? 0 : 1)); };
  if (saturates && lowest(from) < lowest(to))
    source = builder.apply<MaxScalarOp>(source, lowest(to));
  if (saturates && highest(from) > highest(to))
    source = builder.apply<MinScalarOp>(source, highest(to));
  if (to.getWidth() > from.getWidth())
    source = convertOnce(builder, source, integerOf(to, to.getWidth(), from.isSigned()), false, {});
  else if (to.getWidth() < from.getWidth())
    source = convertOnce(builder, builder.bitcast(source, integerOf(to, from.getWidth(), false)),
                         integerOf(to, to.getWidth(), false), false, {});
  return builder.bitcast(source, to);
}

/// Numbers with the top bit set are halved, keeping a sticky bit for the rounding, and doubled afterwards.
static Value unsignedToFloat(VectorBuilder &builder, Value source, std::optional<Rounding> rounding) {
  Type word = integerOf(builder.getF32Type(), 32, true);
  Value halved = builder.apply<OrOp>(
      {builder.apply<ShrScalarOp>(source, 1), builder.apply<AndOp>({source, builder.splatLike(source, 1)})});
  Value large = isBelow(builder, builder.bitcast(source, word), 0);
  Value real = convertOnce(builder, builder.bitcast(builder.apply<SelectOp>({large, halved, source}), word),
                           builder.getF32Type(), false, rounding);
  return builder.apply<SelectOp>({large, builder.apply<AddOp>({real, real}), real});
}

/// The signed conversion covers each half of the range.
static Value floatToUnsigned(VectorBuilder &builder, Value source, std::optional<Rounding> rounding) {
  constexpr int64_t half = int64_t{1} << 31;
  Type word = integerOf(builder.getF32Type(), 32, true);
  Value low = builder.apply<MaxScalarOp>(convertOnce(builder, source, word, true, rounding), 0);
  Value high = builder.apply<AddScalarOp>(
      convertOnce(builder, builder.apply<AddScalarOp>(source, -half), word, true, rounding), half);
  // A NaN is below nothing, and must take the low half, where it becomes zero.
  return builder.apply<SelectOp>({isBelow(builder, builder.apply<NegOp>({source}), -half + 128), high, low});
}

Value convertInSteps(VectorBuilder &builder, Value source, Type element, bool saturates,
                     std::optional<Rounding> rounding) {
  Type from = elementOf(source), word = integerOf(from, 32, true);
  if (from == element)
    return source;
  if (convertsDirectly(from, element, saturates))
    return convertOnce(builder, source, element, saturates, rounding);
  if (from.isInteger() && element.isInteger())
    return convertInteger(builder, source, cast<IntegerType>(element), saturates);

  if (from.isInteger()) {
    // Only a 32-bit integer is rounded on its way to f32, where there is no mode "O".
    std::optional<Rounding> first = rounding == Rounding::Odd ? std::nullopt : rounding;
    Value real =
        from.isInteger(32) && !from.isSignedInteger()
            ? unsignedToFloat(builder, source, first)
            : convertOnce(builder, convertInSteps(builder, source, word), builder.getF32Type(), false, first);
    return convertInSteps(builder, real, element, saturates, rounding);
  }
  if (element.isInteger(32) && !element.isSignedInteger())
    return builder.bitcast(
        floatToUnsigned(builder, convertInSteps(builder, source, builder.getF32Type()), rounding), element);
  if (element.isInteger() && element != word)
    return convertInSteps(builder, convertInSteps(builder, source, word, true, rounding), element, saturates);
  return convertInSteps(builder, convertInSteps(builder, source, builder.getF32Type()), element, saturates,
                        rounding);
}

} // namespace pto::vmi
