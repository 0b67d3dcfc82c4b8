#include "pto/Dialect/Physical/ArithmeticOps.h"

#include "../OpGroups.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace pto;

static LogicalResult verifyShiftCount(Operation *op, Value count) {
  if (APInt bits; matchPattern(count, m_ConstantInt(&bits)) && bits.isNegative())
    return op->emitOpError() << "cannot shift by " << bits.getSExtValue()
                             << "; the hardware does not define a negative count";
  return success();
}

LogicalResult VshlsOp::verify() { return verifyShiftCount(*this, getScalar()); }
LogicalResult VshrsOp::verify() { return verifyShiftCount(*this, getScalar()); }

#define GET_OP_CLASSES
#include "pto/Dialect/Physical/ArithmeticOps.cpp.inc"

void pto::registerArithmeticOps(PTODialect &dialect) {
  dialect.add<
#define GET_OP_LIST
#include "pto/Dialect/Physical/ArithmeticOps.cpp.inc"
      >();
}
