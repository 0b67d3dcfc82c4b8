#include "pto/Dialect/Physical/ConversionOps.h"

#include "../OpGroups.h"

using namespace mlir;
using namespace pto;

const VectorConversion *pto::findConversion(Type from, Type to) {
  using enum VectorConversion::Flag;
  static constexpr VectorConversion conversions[] = {
      {"f32", "f16", "vcvtff", 2, Rounds | Saturates},
      {"f32", "bf16", "vcvtff", 2, Rounds | Saturates},
      {"f32", "f8e4m3", "vcvtff", 4, Rounds | Saturates},
      {"f32", "f8e5m2", "vcvtff", 4, Rounds | Saturates},
      {"f32", "hif8", "vcvtff", 4, Rounds | Saturates},
      {"f32", "s16", "vcvtfi", 2, Rounds | Saturates},
      {"f32", "s32", "vcvtfi", 1, Rounds | Saturates},
      {"f32", "s64", "vcvtfi", 2, Rounds | Saturates},
      {"f16", "f32", "vcvtff", 2, 0},
      {"f16", "bf16", "vcvtff", 1, Rounds},
      {"f16", "f8e4m3", "vcvtff", 2, Rounds | Saturates | Composed},
      {"f16", "f8e5m2", "vcvtff", 2, Rounds | Saturates | Composed},
      {"f16", "hif8", "vcvtff", 2, Rounds | Saturates},
      {"f16", "s8", "vcvtfi", 2, Rounds | Saturates},
      {"f16", "u8", "vcvtfi", 2, Rounds | Saturates},
      {"f16", "s16", "vcvtfi", 1, Rounds | Saturates},
      {"f16", "s32", "vcvtfi", 2, Rounds},
      {"bf16", "f32", "vcvtff", 2, 0},
      {"bf16", "f16", "vcvtff", 1, Rounds | Saturates | SaturationFirst},
      {"bf16", "f8e4m3", "vcvtff", 2, Rounds | Saturates | Composed},
      {"bf16", "f8e5m2", "vcvtff", 2, Rounds | Saturates | Composed},
      {"bf16", "f4e1m2x2", "vcvtff2", 4, Rounds},
      {"bf16", "f4e2m1x2", "vcvtff2", 4, Rounds},
      {"bf16", "s32", "vcvtfi", 2, Rounds | Saturates},
      {"f8e4m3", "f32", "vcvtff", 4, 0},
      {"f8e5m2", "f32", "vcvtff", 4, 0},
      {"hif8", "f32", "vcvtff", 4, 0},
      {"f4e1m2x2", "bf16", "vcvtff2", 4, 0},
      {"f4e2m1x2", "bf16", "vcvtff2", 4, 0},
      {"s8", "f16", "vcvtif", 2, 0},
      {"s8", "s16", "vcvtii", 2, 0},
      {"s8", "s32", "vcvtii", 4, 0},
      {"u8", "f16", "vcvtif", 2, 0},
      {"u8", "u16", "vcvtii", 2, 0},
      {"u8", "u32", "vcvtii", 4, 0},
      {"s16", "f16", "vcvtif", 1, Rounds},
      {"s16", "f32", "vcvtif", 2, 0},
      {"s16", "u8", "vcvtii", 2, Saturates},
      {"s16", "s32", "vcvtii", 2, 0},
      {"s16", "u32", "vcvtii", 2, 0},
      {"u16", "u8", "vcvtii", 2, Saturates},
      {"u16", "u32", "vcvtii", 2, 0},
      {"s32", "f32", "vcvtif", 1, Rounds},
      {"s32", "u8", "vcvtii", 4, Saturates},
      {"s32", "s16", "vcvtii", 2, Saturates},
      {"s32", "u16", "vcvtii", 2, Saturates},
      {"s32", "s64", "vcvtii", 2, 0},
      {"u32", "u8", "vcvtii", 4, Saturates},
      {"u32", "s16", "vcvtii", 2, Saturates},
      {"u32", "u16", "vcvtii", 2, Saturates},
      {"s64", "f32", "vcvtif", 2, Rounds},
      {"s64", "s32", "vcvtii", 2, Saturates},
  };
  StringRef source = elementName(from), target = elementName(to);
  const auto *found =
      llvm::find_if(conversions, [&](const auto &pair) { return pair.from == source && pair.to == target; });
  return found == std::end(conversions) ? nullptr : found;
}

/// Older files call `rnd` `round_mode`.
static ParseResult parseConversionAttributes(OpAsmParser &parser, NamedAttrList &attributes) {
  if (parser.parseOptionalAttrDict(attributes))
    return failure();
  Attribute rounding = attributes.erase("round_mode");
  if (rounding && attributes.set("rnd", rounding))
    return parser.emitError(parser.getNameLoc(), "takes rnd or round_mode, not both");
  return success();
}

static void printConversionAttributes(OpAsmPrinter &printer, Operation *, DictionaryAttr attributes) {
  printer.printOptionalAttrDict(attributes.getValue());
}

const VectorConversion &VcvtOp::getConversion() {
  return *findConversion(getInput().getType().getElementType(), getType().getElementType());
}

Rounding VcvtOp::getRounding() {
  return getRnd().value_or(isa<HiF8Type>(getType().getElementType()) ? Rounding::NearestAway
                                                                     : Rounding::NearestEven);
}

bool VcvtOp::hasInstruction() {
  unsigned flags = getConversion().flags;
  if (flags & VectorConversion::Composed)
    return false;
  if (isa<Float8E4M3FNType, Float8E5M2Type>(getType().getElementType()))
    return getRounding() == Rounding::NearestEven;
  return !(flags & VectorConversion::Rounds) || getRounding() != Rounding::Odd ||
         getInput().getType().getElementType().isF32();
}

LogicalResult VcvtOp::verify() {
  Type from = getInput().getType().getElementType(), to = getType().getElementType();
  const VectorConversion *conversion = findConversion(from, to);
  if (!conversion)
    return emitOpError() << "has no instruction from " << from << " to " << to
                         << "; convert in steps, or use pto.vmi.vcvt, which does";
  if (getPartIndex() >= conversion->parts)
    return emitOpError() << "from " << from << " to " << to
                         << (conversion->parts == 1 ? " takes no part" : " takes the part EVEN or ODD");
  if (getPart() == Part::Odd && conversion->parts == 4)
    return emitOpError() << "from " << from << " to " << to << " takes the part P0, P1, P2 or P3";
  if (!(conversion->flags & VectorConversion::Rounds))
    return success();
  Rounding rounding = getRounding();
  bool valid = isa<HiF8Type>(to) ? rounding == Rounding::NearestAway || rounding == Rounding::Hybrid
                                 : rounding != Rounding::Hybrid && (rounding != Rounding::Odd || to.isF16());
  if (!valid)
    return emitOpError()
           << "cannot round to " << to << " in mode \"" << stringifyRounding(rounding)
           << "\": hif8 takes A or H, f16 takes R, A, F, C, Z or O, and other types R, A, F, C or Z";
  return success();
}

LogicalResult VtrcOp::verify() {
  if (getRoundMode() > Rounding::TowardZero)
    return emitOpError("rounds in mode R, A, F, C or Z");
  return success();
}

template <typename BitcastOp> static OpFoldResult foldBitcast(BitcastOp op) {
  auto inner = op.getInput().template getDefiningOp<BitcastOp>();
  Value origin = inner ? inner.getInput() : op.getInput();
  if (origin.getType() == op.getType())
    return origin;
  if (!inner)
    return {};
  op.getInputMutable().assign(origin);
  return Value(op.getResult());
}

OpFoldResult VbitcastOp::fold(FoldAdaptor) { return foldBitcast(*this); }
OpFoldResult PbitcastOp::fold(FoldAdaptor) { return foldBitcast(*this); }

#define GET_OP_CLASSES
#include "pto/Dialect/Physical/ConversionOps.cpp.inc"

void pto::registerConversionOps(PTODialect &dialect) {
  dialect.add<
#define GET_OP_LIST
#include "pto/Dialect/Physical/ConversionOps.cpp.inc"
      >();
}
