#include "pto/Transforms/IntegerRange.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "pto/Dialect/Core/Loops.h"

using namespace mlir;

static ConstantIntRanges rangeOfCounter(scf::ForOp loop, unsigned depth) {
  ConstantIntRanges lower = pto::rangeOf(loop.getLowerBound(), depth);
  const APInt &first = lower.smin();
  APInt end = pto::rangeOf(loop.getUpperBound(), depth).smax(), step;
  if (end.sle(first))
    return ConstantIntRanges::constant(first);
  APInt span = end - 1 - first;
  if (first == lower.smax() && matchPattern(loop.getStep(), m_ConstantInt(&step)) &&
      step.isStrictlyPositive())
    span -= span.urem(step);
  return ConstantIntRanges::fromSigned(first, first + span);
}

ConstantIntRanges pto::rangeOf(Value value, unsigned depth) {
  constexpr unsigned deepest = 6;
  ConstantIntRanges range =
      ConstantIntRanges::maxRange(ConstantIntRanges::getStorageBitwidth(value.getType()));
  if (depth > deepest)
    return range;
  if (scf::ForOp loop = loopCountedBy(value))
    return rangeOfCounter(loop, depth + 1);
  auto op = value.getDefiningOp<InferIntRangeInterface>();
  // MLIR 19 gives an exclusive or too narrow a range.
  if (!op || isa<arith::XOrIOp>(op) ||
      !llvm::all_of(op->getOperandTypes(), [](Type type) { return type.isIntOrIndex(); }))
    return range;
  SmallVector<ConstantIntRanges> operands;
  for (Value operand : op->getOperands())
    operands.push_back(rangeOf(operand, depth + 1));
  op.inferResultRanges(operands, [&](Value result, const ConstantIntRanges &inferred) {
    if (result == value)
      range = inferred;
  });
  return range;
}
