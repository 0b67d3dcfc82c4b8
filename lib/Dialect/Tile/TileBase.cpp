#include "pto/Dialect/Tile/TileBase.h"

using namespace mlir;
using namespace pto;

/// Reads `keyword(%a, %b {attributes} : A, B)` onto the op's operands.
static ParseResult parseOperandGroup(OpAsmParser &parser, OperationState &state, StringRef keyword) {
  SmallVector<OpAsmParser::UnresolvedOperand, 4> operands;
  SmallVector<Type, 4> types;
  if (parser.parseKeyword(keyword) || parser.parseLParen())
    return failure();
  SMLoc location = parser.getCurrentLocation();
  return failure(parser.parseOperandList(operands) || parser.parseOptionalAttrDict(state.attributes) ||
                 (!operands.empty() && parser.parseColonTypeList(types)) || parser.parseRParen() ||
                 parser.resolveOperands(operands, types, location, state.operands));
}

ParseResult pto::parseInsOuts(OpAsmParser &parser, OperationState &state, unsigned outputs) {
  if (parser.parseOptionalAttrDict(state.attributes) || parseOperandGroup(parser, state, "ins"))
    return failure();
  size_t inputs = state.operands.size();
  SMLoc location = parser.getCurrentLocation();
  if (parser.parseOptionalAttrDict(state.attributes) || (outputs && parseOperandGroup(parser, state, "outs")))
    return failure();
  if (state.operands.size() != inputs + outputs)
    return parser.emitError(location)
           << "has " << outputs << " in its 'outs', not " << state.operands.size() - inputs;
  if (parser.parseOptionalAttrDict(state.attributes))
    return failure();
  // MLIR would drop an attribute of the wrong kind without a word.
  return state.name.verifyInherentAttrs(state.attributes,
                                        [&] { return parser.emitError(parser.getNameLoc()); });
}

static void printOperandGroup(OpAsmPrinter &printer, StringRef keyword, OperandRange operands) {
  printer << " " << keyword << "(" << operands;
  if (!operands.empty())
    printer << " : " << operands.getTypes();
  printer << ")";
}

void pto::printInsOuts(OpAsmPrinter &printer, Operation *op, unsigned outputs) {
  printOperandGroup(printer, "ins", op->getOperands().drop_back(outputs));
  if (outputs)
    printOperandGroup(printer, "outs", op->getOperands().take_back(outputs));
  printer.printOptionalAttrDict(op->getAttrDictionary().getValue());
}

Core pto::coreOf(Instruction op) {
  if (op.getInfo().core != Core::Any || !op->hasTrait<IsTileOp>())
    return op.getInfo().core;
  if (llvm::is_contained({Pipe::M, Pipe::MTE1, Pipe::FIX}, op.getOwnPipe()))
    return Core::Cube;
  Core core = Core::Any;
  for (Type type : op->getOperandTypes())
    if (auto tile = dyn_cast<TileType>(type); tile && core != Core::Vector)
      core = tile.getSpace() == Space::UB ? Core::Vector : Core::Cube;
  return core;
}
