#include "Expansions.h"
#include "pto/Dialect/ArithmeticOps.h"
#include "pto/Dialect/ShuffleOps.h"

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

/// Between integers of different sign: clamp to the range that both share, then narrow as unsigned.
static Value narrowAcrossSigns(VectorBuilder &builder, VcvtOp op) {
  Value input = op.getInput();
  Type from = VectorBuilder::laneOf(input);
  unsigned bits = elementBits(op.getType().getElementType());
  if (op.saturates() && from.isUnsignedInteger())
    input = builder.lanewise<VminsOp>({input, builder.scalar(from, llvm::maxIntN(bits))});
  else if (op.saturates())
    input = builder.lanewise<VmaxsOp>({input, builder.scalar(from, 0)});
  input = builder.bitcast(input, builder.unsignedLane(elementBits(from)));
  return builder.convert(input, builder.unsignedLane(bits), op.getPartIndex(), op.getMask(), {},
                         op.saturates());
}

static Value widenTo64Bits(VectorBuilder &builder, VcvtOp op) {
  Value input = builder.keepActive(op.getInput(), op.getMask());
  Type type = input.getType();
  Value low = builder.create<VdintlvOp>(type, type, input, input).getResult(op.getPartIndex());
  Value sign = builder.lanewise<VshrsOp>({low, builder.shiftCount(31)});
  return builder.create<VintlvOp>(type, type, low, sign).getLow();
}

static Value narrowFrom64Bits(VectorBuilder &builder, VcvtOp op) {
  Type word = builder.signedLane(32), type = VRegType::get(word);
  Value input = builder.bitcast(op.getInput(), word);
  auto words = builder.create<VdintlvOp>(type, type, input, input);
  Value low = words.getLow();
  if (op.saturates()) {
    auto signOf = [&](Value vector) { return builder.lanewise<VshrsOp>({vector, builder.shiftCount(31)}); };
    Value fits = builder.compare(Comparison::Eq, words.getHigh(), signOf(low));
    Value largest = builder.splat(word, builder.scalar(word, llvm::maxIntN(32)));
    low = builder.masked<VselOp>({low, builder.lanewise<VxorOp>({largest, signOf(words.getHigh())})}, fits);
  }
  Value zero = builder.splat(word, builder.scalar(word, 0));
  Value even = builder.keepActive(builder.create<VintlvOp>(type, type, low, zero).getLow(), op.getMask());
  if (op.getPartIndex() == 0)
    return even;
  return builder
      .create<VintlvOp>(type, type, zero, builder.create<VdintlvOp>(type, type, even, even).getLow())
      .getLow();
}

static Value composeSteps(VectorBuilder &builder, VcvtOp op) {
  Type from = op.getInput().getType().getElementType(), to = op.getType().getElementType();
  unsigned fromBits = elementBits(from), toBits = elementBits(to);
  if (fromBits == 64)
    return narrowFrom64Bits(builder, op);
  if (toBits == 64)
    return widenTo64Bits(builder, op);
  if (toBits <= fromBits)
    return to.isInteger() ? narrowAcrossSigns(builder, op) : convertThroughFloat(builder, op);
  Value wide = builder.convert(op.getInput(), builder.getIntegerType(toBits, !from.isUnsignedInteger()),
                               op.getPartIndex(), op.getMask());
  return to.isInteger() ? wide : builder.convert(builder.bitcast(wide, builder.signedLane(toBits)), to);
}

Value pto::composeConversion(VectorBuilder &builder, VcvtOp op) {
  return builder.bitcast(composeSteps(builder, op), op.getType().getElementType());
}
