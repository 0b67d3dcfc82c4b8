#include "pto/Dialect/Tile/HandleOps.h"

#include "../OpGroups.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace pto;

using Operands = SmallVector<OpAsmParser::UnresolvedOperand, 5>;

//===--- Views ---===//

/// Reads `%base, first = [...], second = [...] {attributes} : type`, and resolves nothing but the lists.
static ParseResult parseViewOp(OpAsmParser &parser, OperationState &state, StringRef first, StringRef second,
                               OpAsmParser::UnresolvedOperand &base, SmallVectorImpl<Value> &indices,
                               ViewType &type) {
  Operands lists[2];
  if (parser.parseOperand(base))
    return failure();
  for (auto [keyword, list] : llvm::zip(std::array{first, second}, lists))
    if (parser.parseComma() || parser.parseKeyword(keyword) || parser.parseEqual() ||
        parser.parseOperandList(list, AsmParser::Delimiter::Square))
      return failure();
  if (parser.parseOptionalAttrDict(state.attributes) || parser.parseColon())
    return failure();
  Type spelt;
  SMLoc location = parser.getCurrentLocation();
  if (parser.parseType(spelt))
    return failure();
  if (type = dyn_cast<ViewType>(spelt); !type)
    return parser.emitError(location) << "takes a tensor view here, not " << spelt;
  for (auto [keyword, list] : llvm::zip(std::array{first, second}, lists)) {
    if (list.size() != type.getRank())
      return parser.emitError(parser.getNameLoc())
             << "has " << list.size() << " in its '" << keyword << "', but the view has " << type.getRank()
             << " dimensions";
    if (parser.resolveOperands(list, parser.getBuilder().getIndexType(), indices))
      return failure();
  }
  return state.name.verifyInherentAttrs(state.attributes,
                                        [&] { return parser.emitError(parser.getNameLoc()); });
}

ParseResult MakeTensorViewOp::parse(OpAsmParser &parser, OperationState &state) {
  OpAsmParser::UnresolvedOperand pointer;
  SmallVector<Value> indices;
  ViewType type;
  if (parseViewOp(parser, state, "shape", "strides", pointer, indices, type) ||
      parser.resolveOperand(pointer, PtrType::get(type.getElementType(), Space::GM), state.operands))
    return failure();
  state.addOperands(indices);
  state.addTypes(type);
  return success();
}

void MakeTensorViewOp::print(OpAsmPrinter &printer) {
  printer << " " << getPtr() << ", shape = [" << getShape() << "], strides = [" << getStrides() << "]";
  printer.printOptionalAttrDict((*this)->getAttrDictionary().getValue());
  printer << " : " << Type(getType());
}

LogicalResult MakeTensorViewOp::verify() {
  Type element = getPtr().getType().getElementType();
  if (getType().getElementType() != element)
    return emitOpError() << "gives a view of " << getType().getElementType() << " onto " << element
                         << " elements";
  if (getNumOperands() != 1 + 2 * getType().getRank())
    return emitOpError() << "needs an extent and a stride for each of " << getType().getRank()
                         << " dimensions";
  return success();
}

ParseResult PartitionViewOp::parse(OpAsmParser &parser, OperationState &state) {
  OpAsmParser::UnresolvedOperand source;
  SmallVector<Value> indices;
  ViewType whole;
  if (parseViewOp(parser, state, "offsets", "sizes", source, indices, whole) ||
      parser.resolveOperand(source, whole, state.operands))
    return failure();
  state.addOperands(indices);
  if (succeeded(parser.parseOptionalArrow()))
    return parser.parseType(state.types.emplace_back());
  SmallVector<int64_t> shape;
  for (Value size : ArrayRef(indices).drop_front(whole.getRank()))
    shape.push_back(getConstantIntValue(size).value_or(ShapedType::kDynamic));
  state.addTypes(PartitionType::get(parser.getContext(), shape, whole.getElementType()));
  return success();
}

void PartitionViewOp::print(OpAsmPrinter &printer) {
  printer << " " << getSource() << ", offsets = [" << getOffsets() << "], sizes = [" << getSizes() << "]";
  printer.printOptionalAttrDict((*this)->getAttrDictionary().getValue());
  printer << " : " << Type(getSource().getType()) << " -> " << Type(getType());
}

LogicalResult PartitionViewOp::verify() {
  ViewType whole = getSource().getType();
  if (getType().getElementType() != whole.getElementType())
    return emitOpError() << "cannot change the element type from " << whole.getElementType() << " to "
                         << getType().getElementType();
  if (getNumOperands() != 1 + 2 * whole.getRank())
    return emitOpError() << "needs an offset and a size for each of " << whole.getRank() << " dimensions";
  return success();
}

//===--- Tiles ---===//

static ParseResult parseAddressType(OpAsmParser &parser, Type &type) {
  type = parser.getBuilder().getI64Type();
  return failure(succeeded(parser.parseOptionalKeyword("as")) && parser.parseType(type));
}

static void printAddressType(OpAsmPrinter &printer, Operation *, Type type) {
  if (isa<PtrType>(type))
    printer << " as " << type;
}

LogicalResult MultiTileGetOp::verify() {
  if (getType() != getSource().getType().getSlot())
    return emitOpError() << "gives a slot of type " << getSource().getType().getSlot() << ", not "
                         << getType();
  return success();
}

ParseResult SubViewOp::parse(OpAsmParser &parser, OperationState &state) {
  OpAsmParser::UnresolvedOperand source;
  Operands offsets, valid;
  Extents sizes{};
  TileType parent;
  Type index = parser.getBuilder().getIndexType();
  if (parser.parseOperand(source) || parser.parseOperandList(offsets, 2, AsmParser::Delimiter::Square) ||
      parser.parseKeyword("sizes") || parser.parseLSquare() || parser.parseInteger(sizes.rows) ||
      parser.parseComma() || parser.parseInteger(sizes.cols) || parser.parseRSquare() ||
      (succeeded(parser.parseOptionalKeyword("valid")) &&
       parser.parseOperandList(valid, 2, AsmParser::Delimiter::Square)) ||
      parser.parseOptionalAttrDict(state.attributes) || parser.parseColonType(parent) ||
      parser.resolveOperand(source, parent, state.operands) ||
      parser.resolveOperands(offsets, index, state.operands) ||
      parser.resolveOperands(valid, index, state.operands))
    return failure();

  TileType result;
  if (succeeded(parser.parseOptionalArrow())) {
    if (parser.parseType(result))
      return failure();
    if (Extents{result.getRows(), result.getCols()} != sizes)
      return parser.emitError(parser.getNameLoc())
             << "has the sizes " << sizes.rows << "x" << sizes.cols << ", but gives a " << describe(result);
  } else {
    auto extent = [&](unsigned operand, int64_t size) {
      return valid.empty() ? size
                           : getConstantIntValue(state.operands[operand]).value_or(ShapedType::kDynamic);
    };
    result = parser.getChecked<TileType>(
        parser.getNameLoc(), parser.getContext(), parent.getSpace(), parent.getElementType(), sizes.rows,
        sizes.cols, extent(3, sizes.rows), extent(4, sizes.cols), parent.getMajor(), parent.getBoxMajor(),
        parent.getFractal(), parent.getPad(), parent.getCompact());
  }
  state.addTypes(result);
  return success(bool(result));
}

void SubViewOp::print(OpAsmPrinter &printer) {
  printer << " " << getSource() << "[" << getRow() << ", " << getCol() << "] sizes [" << getType().getRows()
          << ", " << getType().getCols() << "]";
  if (!getValid().empty())
    printer << " valid [" << getValid() << "]";
  printer.printOptionalAttrDict((*this)->getAttrs());
  printer << " : " << Type(getSource().getType()) << " -> " << Type(getType());
}

LogicalResult SubViewOp::verify() {
  TileType parent = getSource().getType(), window = getType();
  if (!getValid().empty() && getValid().size() != 2)
    return emitOpError("takes both valid extents or neither");
  if (window.getSpace() != parent.getSpace() || window.getElementType() != parent.getElementType() ||
      window.getArrangement() != parent.getArrangement())
    return emitOpError() << "keeps the memory, element type and layout of its " << describe(parent) << " ("
                         << nameOf(parent.getArrangement()) << "), so it cannot give a " << describe(window)
                         << " (" << nameOf(window.getArrangement()) << ")";
  return success();
}

static LogicalResult verifySameBytes(Operation *op, TileType from, TileType to) {
  if (from.getSpace() != to.getSpace())
    return op->emitOpError() << "moves no data, so it cannot turn a " << describe(from) << " into a "
                             << describe(to) << "; use pto.tmov";
  auto bytes = [](TileType type) { return type.getRows() * type.getCols() * type.getElementBytes(); };
  if (bytes(to) > bytes(from))
    return op->emitOpError() << "cannot see the " << bytes(from) << " bytes of a " << describe(from)
                             << " as the " << bytes(to) << " of a " << describe(to);
  return success();
}

LogicalResult TReshapeOp::verify() { return verifySameBytes(*this, getSrc().getType(), getType()); }

LogicalResult TileBufAddrOp::verify() {
  if (getType().getSpace() != getSrc().getType().getSpace())
    return emitOpError() << "gives a pointer into " << stringifySpace(getType().getSpace()) << " for a "
                         << describe(getSrc().getType());
  return success();
}

#define GET_OP_CLASSES
#include "pto/Dialect/Tile/HandleOps.cpp.inc"

void pto::registerHandleOps(PTODialect &dialect) {
  dialect.add<
#define GET_OP_LIST
#include "pto/Dialect/Tile/HandleOps.cpp.inc"
      >();
}
