#include "pto/Dialect/Physical/VectorBuilder.h"

#include "pto/Dialect/Physical/ArithmeticOps.h"
#include "pto/Dialect/Physical/PredicateOps.h"
#include "pto/Dialect/Physical/ShuffleOps.h"

using namespace mlir;
using namespace pto;

Value VectorBuilder::generic(StringRef name, ValueRange operands, Value mask) {
  OperationState state(getLoc(), name, operands, operands.front().getType());
  state.addOperands(mask);
  return OpBuilder::create(state)->getResult(0);
}

Value VectorBuilder::pattern(MaskType type, MaskPattern pattern) {
  if (type.getGranularity() == Granularity::B8)
    return create<PsetB8Op>(type, pattern);
  if (type.getGranularity() == Granularity::B16)
    return create<PsetB16Op>(type, pattern);
  return create<PsetB32Op>(type, pattern);
}

Value VectorBuilder::scalar(Type lane, double value) {
  if (isa<FloatType>(lane))
    return create<arith::ConstantOp>(getFloatAttr(lane, value));
  return create<arith::ConstantIntOp>(static_cast<int64_t>(value), elementBits(lane));
}

Value VectorBuilder::splat(Type lane, Value scalar) { return create<VbrOp>(VRegType::get(lane), scalar); }

Value VectorBuilder::bitcast(Value vector, Type lane) {
  return createOrFold<VbitcastOp>(VRegType::get(lane), vector);
}

Value VectorBuilder::compare(Comparison comparison, Value left, Value right, Value mask) {
  mask = mask ? mask : allLanesOf(left);
  if (isa<VRegType>(right.getType()))
    return create<VcmpOp>(mask.getType(), left, right, mask, comparison);
  return create<VcmpsOp>(mask.getType(), left, right, mask, comparison);
}

Value VectorBuilder::convert(Value vector, Type lane, unsigned part, Value mask, Rounding rounding,
                             bool saturate) {
  auto op =
      create<VcvtOp>(TypeRange(VRegType::get(lane)), ValueRange{vector, mask ? mask : allLanesOf(vector)});
  const VectorConversion &conversion = op.getConversion();
  if (conversion.flags & VectorConversion::Rounds)
    op.setRnd(rounding);
  if (conversion.flags & VectorConversion::Saturates)
    op.setSat(saturate ? Saturation::Sat : Saturation::NoSat);
  if (conversion.parts > 1)
    op.setPart(
        static_cast<Part>(static_cast<unsigned>(conversion.parts == 4 ? Part::P0 : Part::Even) + part));
  return op;
}

Value VectorBuilder::keepActive(Value vector, Value mask) { return masked<VorOp>({vector, vector}, mask); }

Value VectorBuilder::merge(ValueRange vectors) {
  Value merged = vectors.front();
  for (Value next : vectors.drop_front())
    merged = lanewise<VorOp>({merged, next});
  return merged;
}
