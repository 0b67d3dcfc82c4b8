#include "pto/Dialect/Physical/SimtMemoryOps.h"

#include "../OpGroups.h"
#include "SimtSyntax.h"

using namespace mlir;
using namespace pto;

/// `name(word)`, or nothing.
static ParseResult parseClause(OpAsmParser &parser, StringRef name, StringAttr &word) {
  if (failed(parser.parseOptionalKeyword(name)))
    return success();
  StringRef found;
  if (parser.parseLParen() || parser.parseKeyword(&found) || parser.parseRParen())
    return failure();
  word = parser.getBuilder().getStringAttr(found);
  return success();
}

static void printClause(OpAsmPrinter &printer, Operation *, StringRef name, StringAttr word) {
  if (word)
    printer << ' ' << name << '(' << word.getValue() << ')';
}

LogicalResult AllocBufferOp::verify() {
  // The stack that Bisheng is told to give a function.
  constexpr uint64_t stackBytes = 0x8000;
  if (getSize() == 0 || getSize() > stackBytes || static_cast<uint64_t>(getBytes()) > stackBytes)
    return emitOpError() << "needs from 1 element to " << stackBytes << " bytes, not "
                         << getSizeAttr().getInt() << " elements of " << getType().getElementType();
  return success();
}

static LogicalResult verifyPointee(Operation *op, TypedValue<PtrType> pointer, Value value) {
  Type element = pointer.getType().getElementType();
  if (value.getType() != element)
    return op->emitOpError() << "accesses " << element << " through this pointer, not " << value.getType();
  if (!llvm::is_contained({8U, 16U, 32U, 64U}, elementBits(element)))
    return op->emitOpError() << "moves 8, 16, 32 or 64 bits, and " << element << " has "
                             << elementBits(element);
  return success();
}

LogicalResult LdgOp::verify() { return verifyPointee(*this, getPtr(), getValue()); }
LogicalResult StgOp::verify() { return verifyPointee(*this, getPtr(), getValue()); }

static LogicalResult verifyAtomic(Operation *op, TypedValue<PtrType> pointer, Value value) {
  if (failed(verifyPointee(op, pointer, value)))
    return failure();
  if (pointer.getType().getSpace() == Space::UB && value.getType().isInteger(64))
    return op->emitOpError("has no 64-bit form for UB; use 32 bits, or a pointer into GM");
  return verifySignedness(op, value.getType(), false);
}

#define GET_OP_CLASSES
#include "pto/Dialect/Physical/SimtMemoryOps.cpp.inc"

void pto::registerSimtMemoryOps(PTODialect &dialect) {
  dialect.add<
#define GET_OP_LIST
#include "pto/Dialect/Physical/SimtMemoryOps.cpp.inc"
      >();
}
