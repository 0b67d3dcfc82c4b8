#include "pto/Dialect/Physical/CubeLoadOps.h"

#include "../OpGroups.h"
#include "CopySyntax.h"
#include "CubeSyntax.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace pto;

//===--- Copies with loops ---===//

static ParseResult parseLoops(OpAsmParser &parser, SmallVectorImpl<OpAsmParser::UnresolvedOperand> &loops) {
  while (consumeLoopKeyword(parser)) {
    UnresolvedOperands loop;
    if (parser.parseOperandList(loop, 3, OpAsmParser::Delimiter::Paren))
      return failure();
    loops.append(loop);
  }
  return success();
}

static void printLoops(OpAsmPrinter &printer, Operation *, OperandRange loops) {
  for (size_t first = 0; first < loops.size(); first += 3)
    printer << " loop(" << loops.slice(first, 3) << ")";
}

/// Every operand after the pointers is an i64, and files differ in how many of those they list.
static ParseResult parseLoopTypes(OpAsmParser &parser, ArrayRef<OpAsmParser::UnresolvedOperand>) {
  while (succeeded(parser.parseOptionalComma())) {
    consumeLoopKeyword(parser);
    if (parser.parseKeyword("i64"))
      return failure();
  }
  return success();
}

static void printLoopTypes(OpAsmPrinter &printer, Operation *, OperandRange loops) {
  printer << ", i64, i64, i64, i64";
  for (size_t loop = 0; loop < loops.size() / 3; ++loop)
    printer << ", loop i64, i64, i64";
}

static LogicalResult verifyLoopTriples(Operation *op, ValueRange loops) {
  if (loops.size() % 3)
    return op->emitOpError("needs a count and two strides for each loop");
  return success();
}

//===--- Fractal loads and fills ---===//

static void printWord(OpAsmPrinter &printer, Operation *, StringAttr word) { printer << word.getValue(); }

static ParseResult parseSameWord(OpAsmParser &parser, StringAttr word) {
  return parser.parseKeyword(word.getValue());
}
static void printSameWord(OpAsmPrinter &printer, Operation *op, StringAttr word) {
  printWord(printer, op, word);
}

/// The first two operands of `op` are its source and destination.
static LogicalResult verifyMovedType(Operation *op) {
  Type from = pointeeOf(op->getOperand(0)), to = pointeeOf(op->getOperand(1));
  if (elementBits(from) > 32)
    return op->emitOpError() << "moves elements of at most 32 bits, not " << from;
  if (elementBits(from) != elementBits(to))
    return op->emitOpError() << "does not convert, so it cannot move " << from << " to " << to;
  return success();
}

static LogicalResult verifyFractalLoad(Operation *op, FractalMode mode, Value columns, Value smallBlocks) {
  if (mode == FractalMode::dn2nz && isFp4Pair(pointeeOf(op->getOperand(0))))
    return op->emitOpError("cannot transpose fp4 pairs; use nd2nz, and transpose in the load to L0A or L0B");
  constexpr int64_t smallColumns = 4;
  if (knownNumber(smallBlocks).value_or(0) &&
      failed(verifyRange(op, "d in small-C0 mode", columns, 1, smallColumns)))
    return failure();
  return verifyMovedType(op);
}

LogicalResult MteGmL1FracOp::verify() {
  for (Value field : {getGroupCount(), getDstLoop2Stride(), getDstLoop3Stride(), getDstLoop4Stride()})
    if (failed(verifyRange(*this, "each value in dst_group", field, 0, UINT16_MAX)))
      return failure();
  return verifyFractalLoad(*this, getMode(), getDValue(), getSmallc0En());
}

LogicalResult RawFillL1Op::verify() {
  if (getFillWordBits() != 16 && getFillWordBits() != 32)
    return emitOpError() << "needs fill_word_bits of 16 or 32, not " << getFillWordBitsAttr().getInt();
  if (knownNumber(getByteOffset()).value_or(0) < 0)
    return emitOpError("cannot take a negative byte offset");
  return verifyMultiple(*this, "its byte offset", getByteOffset(), blockBytes, "(one block)");
}

static LogicalResult verifyBiasLoad(Operation *op) {
  Type from = pointeeOf(op->getOperand(0)), to = pointeeOf(op->getOperand(1));
  if (to.isF32() ? isa<Float32Type, Float16Type, BFloat16Type>(from)
                 : elementName(from) == "s32" && elementName(to) == "s32")
    return success();
  return op->emitOpError() << "loads f32, f16 or bf16 biases as f32, or i32 as i32; not " << from << " as "
                           << to;
}

//===--- Loads to L0A and L0B ---===//

unsigned OperandLoad::getFractalColumns() const {
  Type element = pointeeOf(source);
  return blockBytes * 8 / (isFp4Pair(element) ? 4 : elementBits(element));
}

/// The names of the controls, in the form with a shape or in the other.
static ArrayRef<StringRef> controlNames(OperandLoad::Kind kind, bool isLeft, bool hasShape) {
  static constexpr StringRef left[] = {"m", "k", "start_row", "start_col"},
                             right[] = {"k", "n", "start_row", "start_col"};
  static constexpr StringRef data[] = {"m_start", "k_start", "m_step", "k_step", "src_stride", "dst_stride"};
  static constexpr StringRef scales[] = {"x_start", "y_start",    "x_step",
                                         "y_step",  "src_stride", "dst_stride"};
  if (hasShape)
    return isLeft ? left : right;
  return kind == OperandLoad::Kind::Data ? data : scales;
}

static std::string describeControls(OperandLoad::Kind kind, bool isLeft) {
  return "needs either (" + llvm::join(controlNames(kind, isLeft, true), ", ") + ") or (" +
         llvm::join(controlNames(kind, isLeft, false), ", ") + ") after its pointers";
}

/// A control may be written `name(%value)`.
static ParseResult parseOperandLoad(OpAsmParser &parser, OperationState &state, OperandLoad::Kind kind,
                                    bool isLeft) {
  UnresolvedOperands operands;
  SmallVector<std::pair<StringRef, OpAsmParser::UnresolvedOperand>> named;
  if (parser.parseCommaSeparatedList([&]() -> ParseResult {
        StringRef name;
        if (failed(parser.parseOptionalKeyword(&name)))
          return parser.parseOperand(operands.emplace_back());
        named.push_back({name, {}});
        return failure(parser.parseLParen() || parser.parseOperand(named.back().second) ||
                       parser.parseRParen());
      }))
    return failure();
  if (!named.empty()) {
    ArrayRef<StringRef> names = controlNames(kind, isLeft, named.size() == 4);
    if (operands.size() != 2 ||
        !std::ranges::is_permutation(llvm::to_vector(llvm::make_first_range(named)), names))
      return parser.emitError(parser.getNameLoc(), describeControls(kind, isLeft));
    for (StringRef name : names)
      operands.push_back(
          llvm::find_if(named, [&](const auto &control) { return control.first == name; })->second);
  }
  return parseTypesOf(parser, state, operands);
}

static void printOperandLoad(OpAsmPrinter &printer, Operation *op) {
  printer << " " << op->getOperands();
  auto transpose = op->getAttrOfType<BoolAttr>("transpose");
  printer.printOptionalAttrDict(op->getAttrs(), {transpose && transpose.getValue() ? "" : "transpose"});
  printer << " : " << op->getOperandTypes();
}

static LogicalResult verifyOperandLoad(Operation *op, const OperandLoad &load) {
  if (load.controls.size() != 4 && load.controls.size() != 6)
    return op->emitOpError(describeControls(load.kind, load.isLeft()));
  ArrayRef<StringRef> names = controlNames(load.kind, load.isLeft(), load.hasShape());
  for (auto [name, value] : llvm::zip(names, load.controls))
    if (failed(verifyRange(op, name, value, name.contains("start") ? 0 : 1,
                           name.ends_with("step") ? UINT8_MAX : UINT16_MAX)))
      return failure();

  Type from = pointeeOf(load.source), to = pointeeOf(load.destination);
  if (load.kind != OperandLoad::Kind::Data) {
    // The six controls count blocks, so scales that were staged as 16-bit pairs need no cast.
    if (load.hasShape() && elementBits(from) != 8)
      return op->emitOpError() << "with a shape loads one-byte scales, not " << from;
    return success();
  }
  if ((isFp4Pair(from) || isFp4Pair(to)) && from != to)
    return op->emitOpError() << "does not convert, so it cannot move " << from << " to " << to;
  if (failed(verifyMovedType(op)))
    return failure();
  if (!load.transpose || load.hasShape())
    return success();
  // The hardware transposes squares, which take several fractals unless the elements have 16 bits.
  unsigned columns = load.getFractalColumns();
  if (columns < fractalRows)
    return verifyMultiple(op, names[3], load.controls[3], fractalRows / columns, "to transpose this type");
  return verifyMultiple(op, names[2], load.controls[2], columns / fractalRows, "to transpose this type");
}

#define GET_OP_CLASSES
#include "pto/Dialect/Physical/CubeLoadOps.cpp.inc"

void pto::registerCubeLoadOps(PTODialect &dialect) {
  dialect.add<
#define GET_OP_LIST
#include "pto/Dialect/Physical/CubeLoadOps.cpp.inc"
      >();
}
