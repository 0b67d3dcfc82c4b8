#include "pto/Dialect/ShuffleOps.h"

#include "OpGroups.h"
#include "mlir/IR/Matchers.h"
#include "pto/Dialect/ConversionOps.h"
#include "pto/Dialect/LoadStoreOps.h"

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

static bool reachesVstur(Value vector) {
  return llvm::any_of(vector.getUsers(), [](Operation *user) {
    return isa<VsturOp>(user) || (isa<VbitcastOp>(user) && reachesVstur(user->getResult(0)));
  });
}

bool VsqzOp::feedsStore() { return reachesVstur(getResult()); }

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
#include "pto/Dialect/ShuffleOps.cpp.inc"

void pto::registerShuffleOps(PTODialect &dialect) {
  dialect.add<
#define GET_OP_LIST
#include "pto/Dialect/ShuffleOps.cpp.inc"
      >();
}
