#include "pto/Dialect/Physical/ReductionOps.h"

#include "../OpGroups.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace pto;

/// Integers of 8 and 16 bits sum into twice their width.
static LogicalResult verifyWideSum(Operation *op, VRegType input, VRegType result) {
  Type expected = input.getElementType();
  if (auto integer = dyn_cast<IntegerType>(expected); integer && integer.getWidth() < 32)
    expected = IntegerType::get(op->getContext(), 2 * integer.getWidth(), integer.getSignedness());
  if (elementName(result.getElementType()) != elementName(expected))
    return op->emitOpError() << "sums " << input << " into " << VRegType::get(expected) << ", not " << result;
  return success();
}

LogicalResult VcaddOp::verify() { return verifyWideSum(*this, getInput().getType(), getType()); }

LogicalResult VcgaddOp::verify() {
  VRegType input = getInput().getType();
  bool widens = input.getElementType().isInteger(16) && getType().getLanes() < input.getLanes();
  return widens ? verifyWideSum(*this, input, getType()) : verifySameVectorTypes(*this);
}

static LogicalResult verifyBin(Operation *op, Value bin) {
  if (APInt half; matchPattern(bin, m_ConstantInt(&half)) && half.ugt(1))
    return op->emitOpError() << "takes bin 0 or 1, not " << half.getSExtValue();
  return success();
}

LogicalResult Dhistv2Op::verify() { return verifyBin(*this, getBin()); }
LogicalResult Chistv2Op::verify() { return verifyBin(*this, getBin()); }

#define GET_OP_CLASSES
#include "pto/Dialect/Physical/ReductionOps.cpp.inc"

void pto::registerReductionOps(PTODialect &dialect) {
  dialect.add<
#define GET_OP_LIST
#include "pto/Dialect/Physical/ReductionOps.cpp.inc"
      >();
}
