#include "pto/Dialect/Physical/ShuffleOps.h"

#include "../OpGroups.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "pto/Dialect/Physical/ConversionOps.h"
#include "pto/Dialect/Physical/LoadStoreOps.h"

using namespace mlir;
using namespace pto;

/// The specification lists the type of an unpack's `part`, and PTOAS does not. Read both.
static ParseResult parseUnpackTypes(OpAsmParser &parser, Type &source) {
  IndexType ignored;
  return failure(parser.parseType(source) ||
                 (succeeded(parser.parseOptionalComma()) && parser.parseType(ignored)));
}

static void printUnpackTypes(OpAsmPrinter &printer, Operation *, Type source) { printer << source; }

LogicalResult VdupOp::verify() {
  if (isa<MaskType>(getInput().getType()))
    return emitOpError("duplicates a scalar or a lane of a vector, not a mask");
  if (getPosition() && !isa<VRegType>(getInput().getType()))
    return emitOpError("takes a position only when its input is a vector");
  return success();
}

/// What squeezed lanes become at `use`: the result of an op on them, or of a branch that yields them. Only an
/// op's first vector counts, so that each vstur has one vsqz.
static Value carrierAfter(OpOperand &use) {
  Operation *user = use.getOwner(), *parent = user->getParentOp();
  unsigned position = use.getOperandNumber();
  if (user->hasTrait<OpTrait::ReturnLike>())
    return user->getBlock()->args_empty() && position < parent->getNumResults() ? parent->getResult(position)
                                                                                : Value();
  bool isFirstVector =
      llvm::none_of(user->getOperands().take_front(position).getTypes(), llvm::IsaPred<VRegType>);
  bool givesVector = user->getNumResults() == 1 && isa<VRegType>(user->getResult(0).getType());
  return isFirstVector && givesVector && !isa<VsqzOp>(user) ? user->getResult(0) : Value();
}

bool VsqzOp::feedsStore() {
  SmallVector<Value> carriers{getResult()};
  while (!carriers.empty()) {
    for (OpOperand &use : carriers.pop_back_val().getUses()) {
      if (isa<VsturOp>(use.getOwner()))
        return true;
      if (Value next = carrierAfter(use))
        carriers.push_back(next);
    }
  }
  return false;
}

static LogicalResult verifyHalfWidth(Operation *op, VRegType narrow, VRegType wide) {
  if (narrow.getLanes() != 2 * wide.getLanes())
    return op->emitOpError() << "needs the lanes of " << wide << " to be twice as wide as those of "
                             << narrow;
  return success();
}

static LogicalResult verifyUnpack(Operation *op, VRegType narrow, VRegType wide, Value part) {
  if (APInt half; matchPattern(part, m_ConstantInt(&half)) && half.ugt(1))
    return op->emitOpError() << "takes half 0 or 1, not " << half.getSExtValue();
  return verifyHalfWidth(op, narrow, wide);
}

LogicalResult VpackOp::verify() { return verifyHalfWidth(*this, getType(), getSrc().getType()); }
LogicalResult VsunpackOp::verify() { return verifyUnpack(*this, getSrc().getType(), getType(), getPart()); }
LogicalResult VzunpackOp::verify() { return verifyUnpack(*this, getSrc().getType(), getType(), getPart()); }

#define GET_OP_CLASSES
#include "pto/Dialect/Physical/ShuffleOps.cpp.inc"

void pto::registerShuffleOps(PTODialect &dialect) {
  dialect.add<
#define GET_OP_LIST
#include "pto/Dialect/Physical/ShuffleOps.cpp.inc"
      >();
}
