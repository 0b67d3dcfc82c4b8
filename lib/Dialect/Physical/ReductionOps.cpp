#include "pto/Dialect/Physical/ReductionOps.h"

#include "../OpGroups.h"

using namespace mlir;
using namespace pto;

LogicalResult VcaddOp::verify() {
  Type expected = getInput().getType().getElementType();
  if (auto integer = dyn_cast<IntegerType>(expected); integer && integer.getWidth() < 32)
    expected = IntegerType::get(getContext(), 2 * integer.getWidth(), integer.getSignedness());
  if (elementName(getType().getElementType()) != elementName(expected))
    return emitOpError() << "sums " << getInput().getType() << " into " << VRegType::get(expected) << ", not "
                         << getType();
  return success();
}

#define GET_OP_CLASSES
#include "pto/Dialect/Physical/ReductionOps.cpp.inc"

void pto::registerReductionOps(PTODialect &dialect) {
  dialect.add<
#define GET_OP_LIST
#include "pto/Dialect/Physical/ReductionOps.cpp.inc"
      >();
}
