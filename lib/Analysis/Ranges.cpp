// The ranges of integers, by MLIR's rules for each op. A full data-flow analysis would cost more than the
// rest of a compile, so this looks only at what it is asked.
#include "pto/Analysis/Scalars.h"

#include "pto/Dialect/Core/Caps.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace pto;

ConstantIntRanges ScalarAnalysis::inferBounds(Value value) {
  ConstantIntRanges range =
      ConstantIntRanges::maxRange(ConstantIntRanges::getStorageBitwidth(value.getType()));
  if (caps::scalarDepth.isExceededBy(depth, value.getLoc()))
    return range;
  llvm::SaveAndRestore deeper(depth, depth + 1);

  if (scf::ForOp loop = loopCountedBy(value)) {
    ConstantIntRanges lower = boundsOf(loop.getLowerBound());
    const APInt &first = lower.smin();
    APInt end = boundsOf(loop.getUpperBound()).smax(), step;
    if (end.sle(first))
      return ConstantIntRanges::constant(first);
    APInt span = end - 1 - first;
    if (first == lower.smax() && matchPattern(loop.getStep(), m_ConstantInt(&step)) &&
        step.isStrictlyPositive())
      span -= span.urem(step);
    return ConstantIntRanges::fromSigned(first, first + span);
  }
  auto op = value.getDefiningOp<InferIntRangeInterface>();
  // MLIR 19 gives an exclusive or too narrow a range.
  if (!op || isa<arith::XOrIOp>(op) ||
      !llvm::all_of(op->getOperandTypes(), [](Type type) { return type.isIntOrIndex(); }))
    return range;
  SmallVector<ConstantIntRanges, 3> operands;
  for (Value operand : op->getOperands())
    operands.push_back(boundsOf(operand));
  op.inferResultRanges(operands, [&](Value result, const ConstantIntRanges &inferred) {
    if (result == value)
      range = inferred;
  });
  return range;
}

ConstantIntRanges ScalarAnalysis::boundsOf(Value value) {
  if (auto found = bounds.find(value); found != bounds.end())
    return found->second;
  ConstantIntRanges range = inferBounds(value);
  bounds.try_emplace(value, range);
  return range;
}

Interval ScalarAnalysis::rangeOf(Value value) {
  if (!value.getType().isIntOrIndex() || ConstantIntRanges::getStorageBitwidth(value.getType()) > 64)
    return Interval::all();
  ConstantIntRanges range = boundsOf(value);
  return Interval::between(range.smin().getSExtValue(), range.smax().getSExtValue());
}

Interval ScalarAnalysis::tripsOf(scf::ForOp loop) {
  Interval lower = rangeOf(loop.getLowerBound()), upper = rangeOf(loop.getUpperBound()),
           steps = rangeOf(loop.getStep());
  auto trips = [](int64_t distance, int64_t step) {
    return distance <= 0                   ? 0
           : distance == Interval::endless ? distance
                                           : (distance - 1) / std::max<int64_t>(step, 1) + 1;
  };
  // The two bounds may share a term, as in `n to n + 64`.
  Interval distance = upper - lower;
  distance.greatest =
      std::min(distance.greatest,
               affineOf(loop.getUpperBound()).add(affineOf(loop.getLowerBound()), -1).span().greatest);
  int64_t least = trips(distance.least, steps.greatest);
  return {least, std::max(least, trips(distance.greatest, steps.least))};
}
