#include "pto/Dialect/Core/ScalarOps.h"

#include "../OpGroups.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace pto;

/// Reads `!pto.ptr<f32, ub>`, or just `<f32, ub>` as PTOAS prints it.
static ParseResult parsePointer(OpAsmParser &parser, Type &type) {
  PtrType pointer;
  if (parser.parseCustomTypeWithFallback(pointer))
    return failure();
  type = pointer;
  return success();
}

static void printPointer(OpAsmPrinter &printer, Operation *, Type type) { printer << type; }

static LogicalResult verifyAccess(Operation *op, TypedValue<PtrType> pointer, Value value) {
  Type element = pointer.getType().getElementType();
  if (value.getType() != element)
    return op->emitOpError() << "accesses " << element << " through this pointer, not " << value.getType();
  return success();
}

LogicalResult CastPtrOp::verify() {
  auto from = dyn_cast<PtrType>(getInput().getType()), to = dyn_cast<PtrType>(getType());
  if (!from && !to)
    return emitOpError("needs a pointer on at least one side");
  if (from && to && from.getSpace() != to.getSpace())
    return emitOpError() << "cannot move a pointer from " << stringifySpace(from.getSpace()) << " to "
                         << stringifySpace(to.getSpace());
  return success();
}

OpFoldResult CastPtrOp::fold(FoldAdaptor) { return getInput().getType() == getType() ? getInput() : Value(); }

OpFoldResult AddPtrOp::fold(FoldAdaptor) {
  return matchPattern(getOffset(), m_Zero()) ? Value(getPtr()) : Value();
}

#define GET_OP_CLASSES
#include "pto/Dialect/Core/ScalarOps.cpp.inc"

void pto::registerScalarOps(PTODialect &dialect) {
  dialect.add<
#define GET_OP_LIST
#include "pto/Dialect/Core/ScalarOps.cpp.inc"
      >();
}
