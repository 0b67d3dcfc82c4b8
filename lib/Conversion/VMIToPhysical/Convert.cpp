// Ops whose results have lanes of another width: conversions, and casts that regroup bytes.
#include "Lowering.h"

using namespace mlir;

namespace pto::vmi {

/// Whether the conversion only drops high bytes, which then become padding.
static bool onlyTruncates(Operation *op) {
  auto convert = dyn_cast<ConvertOp>(op);
  return convert && !convert.saturates() && isa<IntegerType>(elementOf(convert.getSource())) &&
         isa<IntegerType>(elementOf(convert.getType())) &&
         widthOf(convert.getType()) < widthOf(convert.getSource().getType());
}

static Options convertOptions(Operation *op, ScopeFacts &facts) {
  unsigned length = lengthOf(op->getResult(0));
  Width from = widthOf(op->getOperand(0).getType()), to = widthOf(op->getResult(0).getType());
  Options options;
  for (Layout narrow : facts.candidates(length, std::min(from, to))) {
    Layout wide = narrow.widened(std::max(from, to));
    unsigned parts = wide.numRegisters(length), merges = parts - narrow.numRegisters(length);
    unsigned mergedBits = std::popcount(narrow.laneBits() ^ wide.laneBits());
    if (from <= to)
      options.push_back({narrow, wide, {parts}});
    else if (narrow == wide && onlyTruncates(op))
      options.push_back({wide, narrow});
    else
      options.push_back({wide, narrow, {parts + merges, 0, 1 + mergedBits}});
  }
  return options;
}

/// Each wide register is one part (even, odd, or P0 to P3) of a narrow one.
/// The instruction for `op`, on one part of a register.
static Value convertPart(VectorBuilder &emit, Value vector, ConvertOp op, unsigned part) {
  auto lane = [&](Value logical) {
    Type element = elementOf(logical);
    return isa<BF16x2Type>(element) ? emit.getBF16Type() : element.isInteger() ? storageOf(logical) : element;
  };
  Type to = lane(op.getResult());
  // "H" means ties away from zero, except that hif8 has a hybrid mode of that name.
  std::optional<Rounding> rounding = op.getRounding();
  if (rounding == Rounding::Hybrid && !isa<HiF8Type>(to))
    rounding = Rounding::NearestAway;
  return emit.convert(emit.bitcast(vector, lane(op.getSource())), to, part, {}, rounding, op.saturates());
}

static void lowerConvert(Operation *op, const Option &option, Lowering &lowering) {
  VectorBuilder &emit = lowering.emit;
  Value input = op->getOperand(0), output = op->getResult(0);
  Width from = widthOf(input.getType()), to = widthOf(output.getType());
  Registers source = lowering.get(input, option.operands), result{option.results, source.length};
  Registers subtracted = isa<ExpDifOp>(op) ? lowering.get(op->getOperand(1), option.operands) : Registers{};
  Layout wide = from <= to ? option.results : option.operands,
         narrow = from <= to ? option.operands : option.results;

  result.values.resize(result.layout.numRegisters(result.length));
  for (unsigned reg = 0; reg < wide.numRegisters(result.length); ++reg) {
    unsigned first = wide.firstIndex(reg), part = narrow.byteOf(first) >> std::min(from, to);
    unsigned sourceReg = source.layout.registerOf(first);
    Value converted = source.values[sourceReg];
    if (isa<ExpDifOp>(op))
      converted = emit.expDif(converted, subtracted.values[sourceReg], emit.allTrue(from), part);
    else if (narrow != wide || !onlyTruncates(op))
      converted = convertPart(emit, converted, cast<ConvertOp>(op), part);
    converted = emit.bitcast(converted, storageOf(output));
    // The lanes of the other parts are zero.
    Value &merged = result.values[result.layout.registerOf(first)];
    merged = merged ? emit.lanewise("vor", {merged, converted}) : converted;
  }
  lowering.set(output, std::move(result));
}

const Rule convertRule{convertOptions, lowerConvert};

/// The bytes stay where they are: the slots inside a wide element become the lowest bits of the narrow index.
static Options reinterpretOptions(Operation *op, ScopeFacts &facts) {
  Value wideValue = op->getOperand(0), narrowValue = op->getResult(0);
  bool splits = widthOf(wideValue.getType()) > widthOf(narrowValue.getType());
  if (!splits)
    std::swap(wideValue, narrowValue);
  Width wideWidth = widthOf(wideValue.getType()), narrowWidth = widthOf(narrowValue.getType());
  Options options;
  for (Layout wide : facts.candidates(lengthOf(wideValue), wideWidth)) {
    Layout narrow = wide.withLowBits(wideWidth - narrowWidth);
    for (unsigned slot = narrowWidth; slot < wideWidth; ++slot)
      narrow = narrow.with(slot, static_cast<int>(slot - narrowWidth));
    options.push_back(splits ? Option{wide, narrow} : Option{narrow, wide});
  }
  return options;
}

static void lowerReinterpret(Operation *op, const Option &option, Lowering &lowering) {
  Value output = op->getResult(0);
  Registers result{option.results, lengthOf(output)};
  for (Value value : lowering.get(op->getOperand(0), option.operands).values)
    result.values.push_back(lowering.emit.bitcast(value, storageOf(output)));
  lowering.set(output, std::move(result));
}

const Rule reinterpretRule{reinterpretOptions, lowerReinterpret};

} // namespace pto::vmi
