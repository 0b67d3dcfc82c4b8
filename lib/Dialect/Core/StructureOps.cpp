#include "pto/Dialect/Core/StructureOps.h"

#include "../OpGroups.h"

using namespace mlir;
using namespace pto;

bool pto::usesVectorUnit(Operation *op) {
  if (auto instruction = dyn_cast<Instruction>(op);
      instruction && instruction.getInfo().placement == Placement::InScope)
    return true;
  return llvm::any_of(op->getResultTypes(), isVectorUnitType) ||
         llvm::any_of(op->getOperandTypes(), isVectorUnitType);
}

template <typename... Outer> static LogicalResult verifyNotInside(Operation *op, StringRef what) {
  for (Operation *parent = op->getParentOp(); parent; parent = parent->getParentOp()) {
    if (isa<Outer...>(parent)) {
      InFlightDiagnostic error = op->emitOpError() << "cannot be inside " << what;
      error.attachNote(parent->getLoc()) << "which starts here";
      return error;
    }
  }
  return success();
}

LogicalResult VecScopeOp::verify() {
  return verifyNotInside<VecScopeOp, StrictVecScopeOp>(*this, "another vector scope");
}

LogicalResult StrictVecScopeOp::verify() {
  if (!llvm::equal(getCaptures().getTypes(), getBodyRegion().getArgumentTypes()))
    return emitOpError("needs one block argument of the same type for each value that it captures");
  return verifyNotInside<VecScopeOp, StrictVecScopeOp>(*this, "another vector scope");
}

static LogicalResult verifySection(Operation *op) {
  return verifyNotInside<SectionVectorOp, SectionCubeOp, VecScopeOp, StrictVecScopeOp>(
      op, "another section or a vector scope");
}

LogicalResult SectionVectorOp::verify() { return verifySection(*this); }
LogicalResult SectionCubeOp::verify() { return verifySection(*this); }

LogicalResult FusionRegionOp::verifyRegions() {
  auto yield = dyn_cast<FusionYieldOp>(getBodyRegion().front().back());
  if (yield && llvm::equal(yield.getOperandTypes(), getResultTypes()))
    return success();
  return emitOpError("must end with a pto.yield of its results");
}

#define GET_OP_CLASSES
#include "pto/Dialect/Core/StructureOps.cpp.inc"

void pto::registerStructureOps(PTODialect &dialect) {
  dialect.add<
#define GET_OP_LIST
#include "pto/Dialect/Core/StructureOps.cpp.inc"
      >();
}
