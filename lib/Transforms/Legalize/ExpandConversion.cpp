#include "Expansions.h"
#include "pto/Dialect/Physical/ArithmeticOps.h"
#include "pto/Dialect/Physical/PredicateOps.h"
#include "pto/Dialect/Physical/ShuffleOps.h"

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

/// The low and the high words of rounded f32 lanes. A lane out of range saturates, and NaN gives zero.
static std::pair<Value, Value> wordsOfFloat(VectorBuilder &builder, Value input, Rounding rounding) {
  Type f32 = builder.getF32Type(), word = builder.signedLane(32);
  auto round = [&](Value floats, Rounding mode) -> Value {
    return builder.create<VtrcOp>(floats.getType(), floats, builder.allLanesOf(floats), mode);
  };
  Value whole = round(input, rounding), rest = builder.lanewise<VabsOp>(whole);
  Value overflows = builder.compare(Comparison::Gt, rest, builder.scalar(f32, 0x1p63 - 0x1p39));
  // Takes the multiples of `unit` out of `rest`. Each step is exact, and each count fits a signed word.
  auto take = [&](double unit) {
    Value count =
        round(builder.lanewise<VmulsOp>({rest, builder.scalar(f32, 1 / unit)}), Rounding::TowardZero);
    rest = builder.lanewise<VsubOp>({rest, builder.lanewise<VmulsOp>({count, builder.scalar(f32, unit)})});
    return builder.convert(count, word, 0, {}, Rounding::TowardZero, /*saturate=*/true);
  };
  Value high = take(0x1p32), middle = builder.lanewise<VshlsOp>({take(0x1p16), builder.shiftCount(16)});
  Value low = builder.merge({middle, builder.convert(rest, word, 0, {}, Rounding::TowardZero, true)});
  low = builder.masked<VselOp>({builder.splat(word, builder.scalar(word, -1)), low}, overflows);

  // The borrow turns the negated maximum into the minimum.
  Value all = builder.allLanesOf(low), zero = builder.splat(word, builder.scalar(word, 0));
  auto subtract = [&](Value words, Value carry) {
    return builder.create<VsubcsOp>(zero.getType(), all.getType(), zero, words, carry, all);
  };
  VsubcsOp negatedLow = subtract(low, builder.masked<PnotOp>(overflows, all));
  VsubcsOp negatedHigh = subtract(high, negatedLow.getCarry());
  Value negative = builder.compare(Comparison::Lt, whole, builder.scalar(f32, 0));
  return {builder.masked<VselOp>({negatedLow.getResult(), low}, negative),
          builder.masked<VselOp>({negatedHigh.getResult(), high}, negative)};
}

static Value widenTo64Bits(VectorBuilder &builder, VcvtOp op) {
  Value input = builder.keepActive(op.getInput(), op.getMask());
  Value lanes =
      builder.create<VdintlvOp>(input.getType(), input.getType(), input, input).getResult(op.getPartIndex());
  auto [low, high] = VectorBuilder::laneOf(lanes).isF32()
                         ? wordsOfFloat(builder, lanes, op.getRounding())
                         : std::pair(lanes, builder.lanewise<VshrsOp>({lanes, builder.shiftCount(31)}));
  return builder.create<VintlvOp>(low.getType(), low.getType(), low, high).getLow();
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
