#include "pto/Dialect/Physical/SimtMathOps.h"

#include "../Core/GenericScalars.h"
#include "../OpGroups.h"
#include "SimtSyntax.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "pto/Dialect/Tile/HandleOps.h"

using namespace mlir;
using namespace pto;

/// A bare word in lower case, for a keyword that other ops write as a string in capitals.
static ParseResult parseLowerCase(OpAsmParser &parser, StringAttr &word) {
  StringRef found;
  if (parser.parseKeyword(&found))
    return failure();
  word = parser.getBuilder().getStringAttr(found.upper());
  return success();
}

static void printLowerCase(OpAsmPrinter &printer, Operation *, StringAttr word) {
  printer << word.getValue().lower();
}

static ParseResult parseOverflow(OpAsmParser &parser, NamedAttrList &attributes) {
  return failure((succeeded(parser.parseOptionalKeyword("overflow")) && parsePromises(parser)) ||
                 parser.parseOptionalAttrDict(attributes));
}

static void printOverflow(OpAsmPrinter &printer, Operation *, DictionaryAttr attributes) {
  printer.printOptionalAttrDict(attributes.getValue());
}

/// Without a result type it is the generic op, which takes floats of any type and length, as math's does.
ParseResult AbsFOp::parse(OpAsmParser &parser, OperationState &state) {
  OpAsmParser::UnresolvedOperand x;
  Type type;
  if (parser.parseOperand(x) ||
      (succeeded(parser.parseOptionalKeyword("fastmath")) && parsePromises(parser)) ||
      parser.parseOptionalAttrDict(state.attributes) || parser.parseColonType(type) ||
      parser.resolveOperand(x, type, state.operands))
    return failure();
  if (succeeded(parser.parseOptionalArrow()))
    return parser.parseType(state.types.emplace_back());
  parser.getContext()->getOrLoadDialect("math");
  state.name = OperationName("math.absf", parser.getContext());
  state.addTypes(type);
  return success();
}

/// `%a : A -> R`
static void printUnaryOp(OpAsmPrinter &printer, Operation *op) {
  printer << ' ' << op->getOperand(0);
  printer.printOptionalAttrDict(op->getAttrs());
  printer << " : " << op->getOperand(0).getType() << " -> " << op->getResult(0).getType();
}

void AbsFOp::print(OpAsmPrinter &printer) { printUnaryOp(printer, *this); }

std::string pto::threadTypeName(Type type, bool isUnsigned) {
  if (type.isInteger())
    return (isUnsigned ? "u" : "s") + std::to_string(type.getIntOrFloatBitWidth());
  if (type.isF16() || type.isF32())
    return "fp" + std::to_string(type.getIntOrFloatBitWidth());
  if (isa<HiF8x2Type>(type))
    return "hif8x2";
  if (auto pair = dyn_cast<VectorType>(type))
    return pair.getShape().equals(2) && !pair.isScalable() ? (elementName(pair.getElementType()) + "x2").str()
                                                           : "";
  return isa<BF16x2Type>(type) ? "" : elementName(type).str();
}

/// The roundings that a conversion has, by their letters; none if there is no such conversion.
static StringRef roundingsOf(Type source, Type target) {
  struct Family {
    StringLiteral from, to, roundings;
  };
  // The first match holds.
  static constexpr Family families[] = {
      {"fp32", "fp16", "rafczo"},
      {"fp32 fp16 bf16", "fp32 fp16 bf16 s32", "rafcz"},
      {"s32", "fp32 fp16 bf16", "rafcz"},
      {"fp32", "s64", "rafcz"},
      {"s64", "fp32", "rafcz"},
      {"f32x2", "f16x2", "rafczo"},
      {"f32x2", "bf16x2", "rafcz"},
      {"f32x2", "f8e4m3x2 f8e5m2x2", "r"},
      {"f32x2 f16x2", "hif8x2", "ah"},
      {"f16x2 bf16x2", "f32x2", "rafcz"},
      {"f8e4m3x2 f8e5m2x2 hif8x2", "f32x2 f16x2", "rafcz"},
      {"bf16x2", "f4e1m2x2 f4e2m1x2", "rafcz"},
      {"f4e1m2x2 f4e2m1x2", "bf16x2", "rafcz"},
  };
  std::string from = threadTypeName(source), to = threadTypeName(target);
  for (const Family &family : families)
    if (llvm::is_contained(llvm::split(family.from, ' '), from) &&
        llvm::is_contained(llvm::split(family.to, ' '), to))
      return family.roundings;
  return {};
}

std::pair<Type, Type> pto::instructionTypesOf(ConvertOp op) {
  Type from = op.getInput().getType(), to = op.getType();
  auto source = dyn_cast<VectorType>(from), target = dyn_cast<VectorType>(to);
  bool isLanewise =
      source && target ? source.getRank() == 1 && source.getShape() == target.getShape() : !source && !target;
  if (!roundingsOf(from, to).empty() || !isLanewise)
    return {from, to};
  Type fromLane = getElementTypeOrSelf(from), toLane = getElementTypeOrSelf(to);
  if (!roundingsOf(fromLane, toLane).empty())
    return {fromLane, toLane};
  if (isa<FloatType>(fromLane) && isa<FloatType>(toLane))
    if (Type fromPair = VectorType::get(2, fromLane), toPair = VectorType::get(2, toLane);
        !roundingsOf(fromPair, toPair).empty())
      return {fromPair, toPair};
  return {from, to};
}

LogicalResult ConvertOp::verify() {
  auto [from, to] = instructionTypesOf(*this);
  if (from.isInteger() && to.isInteger())
    return emitOpError("does not convert between integers; use arith.extsi, arith.extui or arith.trunci");
  StringRef roundings = roundingsOf(from, to);
  if (roundings.empty())
    return emitOpError() << "has no conversion from " << from << " to " << to << "; go by way of f32";
  if (std::string letter = stringifyRounding(getRounding()).lower(); !roundings.contains(letter)) {
    InFlightDiagnostic error = emitOpError() << "from " << from << " to " << to << " has no round(" << letter
                                             << "); it has ";
    llvm::interleaveComma(roundings, error);
    return error;
  }
  if (to.isInteger() && getSaturation() != Saturation::Sat)
    return emitOpError("always saturates when it converts to an integer; write 'sat'");
  return verifySignedness(*this, to.isInteger() ? to : from, true);
}

/// The language uses this name for tiles too. That form is not pure, and does just what treshape does.
ParseResult pto::BitcastOp::parse(OpAsmParser &parser, OperationState &state) {
  OpAsmParser::UnresolvedOperand input;
  Type from, to;
  if (parser.parseOperand(input) || parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonType(from) || parser.parseArrow() || parser.parseType(to))
    return failure();
  if (isa<TileType>(from))
    state.name = OperationName(TReshapeOp::getOperationName(), parser.getContext());
  state.addTypes(to);
  return parser.resolveOperand(input, from, state.operands);
}

void pto::BitcastOp::print(OpAsmPrinter &printer) { printUnaryOp(printer, *this); }

LogicalResult pto::BitcastOp::verify() {
  unsigned from = elementBits(getInput().getType()), to = elementBits(getType());
  if (from != to)
    return emitOpError() << "cannot turn " << from << " bits into " << to;
  return success();
}

static LogicalResult verifyLaneNumber(Operation *op, Value vector, Value lane) {
  int64_t lanes = cast<VectorType>(vector.getType()).getNumElements();
  if (APInt number; matchPattern(lane, m_ConstantInt(&number)) && number.uge(lanes))
    return op->emitOpError() << "needs a lane from 0 to " << lanes - 1 << ", not " << number.getSExtValue();
  return success();
}

LogicalResult ExtractLaneOp::verify() { return verifyLaneNumber(*this, getVector(), getLane()); }
LogicalResult InsertLaneOp::verify() { return verifyLaneNumber(*this, getVector(), getLane()); }

#define GET_OP_CLASSES
#include "pto/Dialect/Physical/SimtMathOps.cpp.inc"

void pto::registerSimtMathOps(PTODialect &dialect) {
  dialect.add<
#define GET_OP_LIST
#include "pto/Dialect/Physical/SimtMathOps.cpp.inc"
      >();
}
