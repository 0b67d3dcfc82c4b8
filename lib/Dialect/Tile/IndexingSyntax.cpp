// The tile ops whose `ins` and `outs` have several forms.
#include "pto/Dialect/Tile/IndexingOps.h"

using namespace mlir;
using namespace pto;

/// Reads `keyword(%a, %b, {attributes} : A, B, "axis")` onto the op's operands, and gives their types. The
/// attributes and the axis are optional. If `lacksTmp` is given, the operands may end with `no_tmp`.
static ParseResult parseLooseGroup(OpAsmParser &parser, OperationState &state, StringRef keyword,
                                   SmallVectorImpl<Type> &types, bool *lacksTmp = nullptr) {
  SmallVector<OpAsmParser::UnresolvedOperand, 4> operands;
  if (parser.parseKeyword(keyword) || parser.parseLParen())
    return failure();
  SMLoc location = parser.getCurrentLocation();
  do {
    OpAsmParser::UnresolvedOperand operand;
    OptionalParseResult found = parser.parseOptionalOperand(operand);
    if (!found.has_value())
      break;
    if (failed(*found))
      return failure();
    operands.push_back(operand);
  } while (succeeded(parser.parseOptionalComma()));
  if (lacksTmp)
    *lacksTmp = succeeded(parser.parseOptionalKeyword("no_tmp"));
  auto parseTypeOrAxis = [&]() -> ParseResult {
    if (std::string axis; succeeded(parser.parseOptionalString(&axis))) {
      state.attributes.set("axis", parser.getBuilder().getStringAttr(axis));
      return success();
    }
    return parser.parseType(types.emplace_back());
  };
  return failure(parser.parseOptionalAttrDict(state.attributes) || parser.parseColon() ||
                 parser.parseCommaSeparatedList(parseTypeOrAxis) || parser.parseRParen() ||
                 parser.resolveOperands(operands, types, location, state.operands));
}

/// Gives the types in `ins` and the number of operands in `outs`.
static ParseResult parseLooseInsOuts(OpAsmParser &parser, OperationState &state,
                                     SmallVectorImpl<Type> &inputs, int &outputs, bool *lacksTmp = nullptr) {
  SmallVector<Type, 2> results;
  if (parseLooseGroup(parser, state, "ins", inputs, lacksTmp) ||
      parseLooseGroup(parser, state, "outs", results))
    return failure();
  outputs = static_cast<int>(results.size());
  if (Attribute pattern;
      succeeded(parser.parseOptionalKeyword("maskPattern")) &&
      (parser.parseEqual() || parser.parseAttribute(pattern, "maskPattern", state.attributes)))
    return failure();
  return failure(parser.parseOptionalAttrDict(state.attributes) ||
                 failed(state.name.verifyInherentAttrs(
                     state.attributes, [&] { return parser.emitError(parser.getNameLoc()); })));
}

static void printLooseInsOuts(OpAsmPrinter &printer, Operation *op, unsigned outputs, StringRef marker = "") {
  OperandRange inputs = op->getOperands().drop_back(outputs), results = op->getOperands().take_back(outputs);
  printer << " ins(" << inputs << marker << " : " << inputs.getTypes() << ") outs(" << results << " : "
          << results.getTypes() << ")";
  printer.printOptionalAttrDict(op->getAttrDictionary().getValue(), {"operandSegmentSizes"});
}

ParseResult TGatherOp::parse(OpAsmParser &parser, OperationState &state) {
  SmallVector<Type, 3> inputs;
  int outputs = 0;
  if (parseLooseInsOuts(parser, state, inputs, outputs))
    return failure();
  if (inputs.empty() || inputs.size() > 3 || outputs < 1 || outputs > 2)
    return parser.emitError(parser.getNameLoc(),
                            "takes one to three operands in 'ins', and one or two in 'outs'");
  bool hasIndices = inputs.size() > 1 && isa<TileType>(inputs[1]);
  state.getOrAddProperties<Properties>().operandSegmentSizes = {
      1, hasIndices, inputs.size() > 1 && !hasIndices, inputs.size() == 3, 1, outputs - 1};
  return success();
}

void TGatherOp::print(OpAsmPrinter &printer) { printLooseInsOuts(printer, *this, getCdst() ? 2 : 1); }

ParseResult TScatterOp::parse(OpAsmParser &parser, OperationState &state) {
  SmallVector<Type, 2> inputs;
  int outputs = 0;
  if (parseLooseInsOuts(parser, state, inputs, outputs))
    return failure();
  return outputs == 1 ? success() : parser.emitError(parser.getNameLoc(), "takes one tile in 'outs'");
}

void TScatterOp::print(OpAsmPrinter &printer) { printLooseInsOuts(printer, *this, 1); }

ParseResult TMrgSortOp::parse(OpAsmParser &parser, OperationState &state) {
  SmallVector<Type, 5> inputs;
  int outputs = 0;
  bool lacksTmp = false;
  if (parseLooseInsOuts(parser, state, inputs, outputs, &lacksTmp))
    return failure();
  if (inputs.size() < 2 || outputs < 1 || outputs > 2)
    return parser.emitError(parser.getNameLoc(),
                            "takes at least two operands in 'ins', and one or two in 'outs'");
  bool hasLength = !isa<TileType>(inputs.back()), hasTmp = !hasLength && !lacksTmp;
  state.getOrAddProperties<Properties>().operandSegmentSizes = {
      static_cast<int>(inputs.size()) - hasLength - hasTmp, hasLength, hasTmp, 1, outputs - 1};
  return success();
}

void TMrgSortOp::print(OpAsmPrinter &printer) {
  printLooseInsOuts(printer, *this, getExecuted() ? 2 : 1, getBlockLen() || getTmp() ? "" : " no_tmp");
}
