// The text form of VMI loads and stores.
#include "pto/Dialect/VMI/VMIOps.h"

using namespace mlir;

namespace pto::vmi {
namespace {

/// `%pointer[%offset], %extra, ... {attributes} : types`. The extras are strides, and then a mask.
struct AccessSyntax {
  ParseResult parse(OpAsmParser &parser, OperationState &state) {
    location = parser.getCurrentLocation();
    if (parser.parseOperandList(leading) || parser.parseLSquare() || parser.parseOperand(offset) ||
        parser.parseRSquare())
      return failure();
    while (succeeded(parser.parseOptionalComma()))
      if (parser.parseOperand(extras.emplace_back()))
        return failure();
    return failure(parser.parseOptionalAttrDict(state.attributes) || parser.parseColonTypeList(types));
  }

  /// Adds the operands, and gives the sizes of the segments of the three strides and the mask.
  ParseResult resolve(OpAsmParser &parser, OperationState &state, MutableArrayRef<int32_t> segments) {
    Builder &builder = parser.getBuilder();
    bool masked = isa<VMIMaskType>(types.back()) && !extras.empty();
    OpAsmParser::UnresolvedOperand mask = masked ? extras.pop_back_val() : OpAsmParser::UnresolvedOperand{};
    Type maskType = masked ? types.pop_back_val() : Type();
    segments.back() = masked;
    bool grouped = state.attributes.get("group") || state.attributes.get("num_groups");
    if (extras.size() > (grouped ? 1 : 2))
      return parser.emitError(
          location, "expected one stride with a group, or else at most a block and a repeat stride");
    SmallVector<Type> strideTypes(extras.size(),
                                  grouped ? Type(builder.getIndexType()) : builder.getI16Type());
    std::fill_n(segments.begin() + (grouped ? 0 : 1), extras.size(), 1);
    // The types of the offset and the strides are always the same, so they may be listed or not.
    ArrayRef<Type> listed = types;
    if (!strideTypes.empty() && listed.take_back(strideTypes.size()) == ArrayRef(strideTypes))
      listed = listed.drop_back(strideTypes.size());
    if (listed.size() == leading.size() + 1 && listed.back().isIndex())
      listed = listed.drop_back();
    return failure(parser.resolveOperands(leading, listed, location, state.operands) ||
                   parser.resolveOperand(offset, builder.getIndexType(), state.operands) ||
                   parser.resolveOperands(extras, strideTypes, location, state.operands) ||
                   (masked && parser.resolveOperand(mask, maskType, state.operands)));
  }

  SMLoc location;
  /// A store's values, and then the pointer.
  SmallVector<OpAsmParser::UnresolvedOperand, 3> leading, extras;
  OpAsmParser::UnresolvedOperand offset;
  SmallVector<Type, 4> types;
};

} // namespace

static void printAccess(OpAsmPrinter &printer, Operation *op, unsigned numLeading, Value mask) {
  printer << ' ' << op->getOperands().take_front(numLeading) << '[' << op->getOperand(numLeading) << ']';
  for (Value extra : op->getOperands().drop_front(numLeading + 1))
    printer << ", " << extra;
  printer.printOptionalAttrDict(op->getAttrs(), {"operandSegmentSizes"});
  printer << " : " << op->getOperands().take_front(numLeading).getTypes();
  if (mask)
    printer << ", " << mask.getType();
}

ParseResult LoadOp::parse(OpAsmParser &parser, OperationState &state) {
  AccessSyntax syntax;
  auto &segments = state.getOrAddProperties<Properties>().operandSegmentSizes = {1, 1};
  if (syntax.parse(parser, state))
    return failure();
  if (syntax.leading.size() != 1)
    return parser.emitError(syntax.location, "expected one pointer");
  return failure(syntax.resolve(parser, state, MutableArrayRef<int32_t>(segments).slice(2)) ||
                 parser.parseArrow() || parser.parseTypeList(state.types));
}

void LoadOp::print(OpAsmPrinter &printer) {
  printAccess(printer, *this, 1, getMask());
  printer << " -> " << getResultTypes();
}

ParseResult StoreOp::parse(OpAsmParser &parser, OperationState &state) {
  AccessSyntax syntax;
  if (syntax.parse(parser, state))
    return failure();
  if (syntax.leading.size() < 2)
    return parser.emitError(syntax.location, "expected a vector, and then a pointer");
  // The two names stand for one arrangement of memory.
  if (isOneOf(state.attributes.get("dist_mode"), {"intlv"}))
    state.attributes.set("dist_mode", parser.getBuilder().getStringAttr("dintlv"));
  auto &segments = state.getOrAddProperties<Properties>().operandSegmentSizes = {
      static_cast<int32_t>(syntax.leading.size() - 1), 1, 1};
  return syntax.resolve(parser, state, MutableArrayRef<int32_t>(segments).slice(3));
}

void StoreOp::print(OpAsmPrinter &printer) { printAccess(printer, *this, getValues().size() + 1, getMask()); }

} // namespace pto::vmi
