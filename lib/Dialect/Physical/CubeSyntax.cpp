#include "CubeSyntax.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

#include "pto/Dialect/Physical/CubeEnums.cpp.inc"

ParseResult pto::parseWord(OpAsmParser &parser, StringAttr &word) {
  StringRef spelling;
  if (parser.parseKeyword(&spelling))
    return failure();
  word = parser.getBuilder().getStringAttr(spelling);
  return success();
}

ParseResult pto::parseWord(OpAsmParser &parser, OperationState &state, StringRef name) {
  StringAttr word;
  if (parseWord(parser, word))
    return failure();
  state.attributes.set(name, word);
  return success();
}

ParseResult pto::parseTypesOf(OpAsmParser &parser, OperationState &state,
                              const UnresolvedOperands &operands) {
  SmallVector<Type> types;
  if (parser.parseOptionalAttrDict(state.attributes) ||
      state.name.verifyInherentAttrs(state.attributes, [&] { return parser.emitError(parser.getNameLoc()); })
          .failed())
    return failure();
  SMLoc location = parser.getCurrentLocation();
  return failure(parser.parseColonTypeList(types) ||
                 parser.resolveOperands(operands, types, location, state.operands));
}

void pto::printTypesOf(OpAsmPrinter &printer, Operation *op) {
  printer.printOptionalAttrDict(op->getDiscardableAttrDictionary().getValue());
  printer << " : " << op->getOperandTypes();
}

std::optional<int64_t> pto::knownNumber(Value value) {
  APInt number;
  if (value && matchPattern(value, m_ConstantInt(&number)))
    return number.getSExtValue();
  return std::nullopt;
}

LogicalResult pto::verifyRange(Operation *op, StringRef name, Value value, int64_t least, int64_t most) {
  if (std::optional<int64_t> number = knownNumber(value); number && (*number < least || *number > most))
    return op->emitOpError() << "needs " << name << " from " << least << " to " << most << ", not "
                             << *number;
  return success();
}

LogicalResult pto::verifyMultiple(Operation *op, StringRef name, Value value, int64_t factor,
                                  StringRef reason) {
  if (std::optional<int64_t> number = knownNumber(value); number && *number % factor)
    return op->emitOpError() << "needs " << name << " to be a multiple of " << factor << " " << reason
                             << ", not " << *number;
  return success();
}
