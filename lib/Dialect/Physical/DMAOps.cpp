#include "pto/Dialect/Physical/DMAOps.h"

#include "../OpGroups.h"
#include "CopySyntax.h"
#include "mlir/IR/Matchers.h"
#include "pto/Target/Copies.h"

using namespace mlir;
using namespace pto;

namespace {

using Operands = SmallVector<OpAsmParser::UnresolvedOperand, 4>;

/// The text of `mte_gm_ub` or `mte_ub_gm`, clause by clause.
struct GroupedCopySyntax {
  Operands leading, rows, cache, pad;
  /// The counts, the source strides and the destination strides.
  std::array<Operands, 3> loops;
  Type source, destination, padType;

  ParseResult parse(OpAsmParser &parser, OperationState &state, int leadingCount);
  /// Adds the pointers, the other leading operands and the rows, which both ops start with.
  ParseResult resolveHead(OpAsmParser &parser, OperationState &state);
};

} // namespace

static ParseResult parseClause(OpAsmParser &parser, Operands &operands, int count) {
  return parser.parseOperandList(operands, count, OpAsmParser::Delimiter::Paren);
}

ParseResult GroupedCopySyntax::parse(OpAsmParser &parser, OperationState &state, int leadingCount) {
  if (parser.parseOperandList(leading, leadingCount) || parser.parseKeyword("nburst") ||
      parseClause(parser, rows, 3))
    return failure();
  if (succeeded(parser.parseOptionalKeyword("l2_cache_ctl")) && parseClause(parser, cache, 1))
    return failure();
  while (consumeLoopKeyword(parser)) {
    Operands loop;
    if (parseClause(parser, loop, 3))
      return failure();
    for (auto [column, operand] : llvm::zip(loops, loop))
      column.push_back(operand);
  }
  if (succeeded(parser.parseOptionalKeyword("pad")) && parseClause(parser, pad, -1))
    return failure();
  if (parser.parseOptionalAttrDict(state.attributes) || parser.parseColonType(source) ||
      parser.parseComma() || parser.parseType(destination))
    return failure();
  // Every other operand but the pad value is an i64, and files differ in how many of those they list.
  while (succeeded(parser.parseOptionalComma())) {
    consumeLoopKeyword(parser);
    Type ignored;
    if (parser.parseType(succeeded(parser.parseOptionalKeyword("pad")) ? padType : ignored))
      return failure();
  }
  return success();
}

static ParseResult resolveI64(OpAsmParser &parser, ArrayRef<OpAsmParser::UnresolvedOperand> operands,
                              OperationState &state) {
  return parser.resolveOperands(operands, parser.getBuilder().getI64Type(), state.operands);
}

ParseResult GroupedCopySyntax::resolveHead(OpAsmParser &parser, OperationState &state) {
  return failure(parser.resolveOperand(leading[0], source, state.operands) ||
                 parser.resolveOperand(leading[1], destination, state.operands) ||
                 resolveI64(parser, ArrayRef(leading).drop_front(2), state) ||
                 resolveI64(parser, rows, state) || resolveI64(parser, cache, state) ||
                 resolveI64(parser, loops[0], state) || resolveI64(parser, loops[1], state) ||
                 resolveI64(parser, loops[2], state));
}

ParseResult MteGmUbOp::parse(OpAsmParser &parser, OperationState &state) {
  GroupedCopySyntax syntax;
  if (syntax.parse(parser, state, 4) || syntax.resolveHead(parser, state))
    return failure();
  if (!syntax.cache.empty())
    return parser.emitError(parser.getNameLoc(), "takes its L2 cache control as the third operand");
  bool pads = !syntax.pad.empty(), hasCounts = syntax.pad.size() == 3;
  if (pads && (!syntax.padType || (syntax.pad.size() != 1 && !hasCounts)))
    return parser.emitError(
        parser.getNameLoc(),
        "needs pad(%value) or pad(%value, %left, %right), and 'pad TYPE' among its types");
  if (pads && (parser.resolveOperand(syntax.pad[0], syntax.padType, state.operands) ||
               resolveI64(parser, ArrayRef(syntax.pad).drop_front(), state)))
    return failure();
  int loops = syntax.loops[0].size();
  state.getOrAddProperties<Properties>().operandSegmentSizes = {
      1, 1, 1, 1, 1, 1, 1, loops, loops, loops, pads, hasCounts, hasCounts};
  return success();
}

ParseResult MteUbGmOp::parse(OpAsmParser &parser, OperationState &state) {
  GroupedCopySyntax syntax;
  if (syntax.parse(parser, state, 3) || syntax.resolveHead(parser, state))
    return failure();
  if (!syntax.pad.empty())
    return parser.emitError(parser.getNameLoc(), "cannot pad: only copies into UB do");
  int loops = syntax.loops[0].size();
  state.getOrAddProperties<Properties>().operandSegmentSizes = {
      1, 1, 1, 1, 1, 1, !syntax.cache.empty(), loops, loops, loops};
  return success();
}

template <typename CopyOp>
static void printGroupedCopy(OpAsmPrinter &printer, CopyOp op, int leadingCount, Value cache,
                             ValueRange pad) {
  printer << " " << op->getOperands().take_front(leadingCount) << " nburst("
          << op->getOperands().slice(leadingCount, 3) << ")";
  if (cache)
    printer << " l2_cache_ctl(" << cache << ")";
  for (auto [count, source, destination] :
       llvm::zip(op.getLoopCounts(), op.getLoopSrcStrides(), op.getLoopDstStrides()))
    printer << " loop(" << count << ", " << source << ", " << destination << ")";
  if (!pad.empty())
    printer << " pad(" << pad << ")";
  printer.printOptionalAttrDict(op->getAttrs(), {CopyOp::getOperandSegmentSizeAttr()});
  printer << " : " << op->getOperands().take_front(leadingCount + 3 + bool(cache)).getTypes();
  for (size_t loop = 0; loop < op.getLoopCounts().size(); ++loop)
    printer << ", loop i64, i64, i64";
  if (!pad.empty())
    printer << ", pad " << pad.getTypes();
}

void MteGmUbOp::print(OpAsmPrinter &printer) {
  int padOperands = bool(getPadValue()) + 2 * bool(getLeftPaddingCount());
  printGroupedCopy(printer, *this, 4, {}, getOperands().take_back(padOperands));
}

void MteUbGmOp::print(OpAsmPrinter &printer) { printGroupedCopy(printer, *this, 3, getL2CacheCtl(), {}); }

template <typename CopyOp> static LogicalResult verifyLoops(CopyOp op) {
  if (!llvm::all_equal(
          {op.getLoopCounts().size(), op.getLoopSrcStrides().size(), op.getLoopDstStrides().size()}))
    return op.emitOpError("needs a count and two strides for each loop");
  return success();
}

static LogicalResult verifyPadding(Operation *op, Value left, Value right, unsigned elementBytes) {
  uint64_t most = chip::mostPaddingBytes / elementBytes;
  for (Value count : {left, right})
    if (APInt number; count && matchPattern(count, m_ConstantInt(&number)) && number.ugt(most))
      return op->emitOpError() << "pads each side of a row with at most " << most << " elements ("
                               << chip::mostPaddingBytes << " bytes), not " << number.getSExtValue();
  return success();
}

/// The instruction moves a wider element as 32-bit words, and counts its padding in those.
LogicalResult CopyGmToUbufOp::verify() {
  return verifyPadding(*this, getLeftPaddingCount(), getRightPaddingCount(),
                       std::min<unsigned>(pointeeBytes(getSource()), sizeof(uint32_t)));
}

LogicalResult MteGmUbOp::verify() {
  if (bool(getLeftPaddingCount()) != bool(getRightPaddingCount()) ||
      (getLeftPaddingCount() && !getPadValue()))
    return emitOpError("takes its two padding counts together, and only with a pad value");
  if (failed(verifyPadding(*this, getLeftPaddingCount(), getRightPaddingCount(), pointeeBytes(getSource()))))
    return failure();
  return verifyLoops(*this);
}

LogicalResult MteUbGmOp::verify() { return verifyLoops(*this); }

LogicalResult Vmrgsort4Op::verify() {
  constexpr uint64_t longestList = 4095, allLists = 0b1111;
  APInt config, counts;
  if (!matchPattern(getConfig(), m_ConstantInt(&config)))
    return success();
  uint64_t repeats = config.extractBitsAsZExtValue(8, 0), lists = config.extractBitsAsZExtValue(4, 8);
  if (repeats == 0)
    return success();
  if (lists != 0b11 && lists != 0b111 && lists != allLists)
    return emitOpError() << "takes 3, 7 or 15 in bits 8-11 of its config, for two, three or four lists, not "
                         << lists;
  if (repeats > 1 && (lists != allLists || config[12]))
    return emitOpError("repeats only on four lists, and cannot then stop early");
  if (!matchPattern(getCount(), m_ConstantInt(&counts)))
    return success();
  for (unsigned list = 0; lists >> list; ++list) {
    uint64_t length = counts.extractBitsAsZExtValue(16, 16 * list);
    if (length > longestList)
      return emitOpError() << "takes lists of at most " << longestList << " records, not " << length;
    if (repeats > 1 && length != counts.extractBitsAsZExtValue(16, 0))
      return emitOpError("repeats only on lists of one length");
  }
  return success();
}

#define GET_OP_CLASSES
#include "pto/Dialect/Physical/DMAOps.cpp.inc"

void pto::registerDMAOps(PTODialect &dialect) {
  dialect.add<
#define GET_OP_LIST
#include "pto/Dialect/Physical/DMAOps.cpp.inc"
      >();
}
