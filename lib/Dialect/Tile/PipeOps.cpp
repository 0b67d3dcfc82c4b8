#include "pto/Dialect/Tile/PipeOps.h"

#include "../OpGroups.h"
#include "pto/Dialect/Physical/CubeBase.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace pto;

std::optional<PipeStep> PipeStep::of(Operation *op) {
  using enum Kind;
  auto numbered = [](Kind kind, auto step) {
    return PipeStep{.kind = kind, .entry = step.getEntry(), .id = step.getId(), .split = step.getSplit()};
  };
  return TypeSwitch<Operation *, std::optional<PipeStep>>(op)
      .Case<TAllocToAivOp, TAllocToAicOp>([&](auto allocate) { return numbered(Allocate, allocate); })
      .Case<TFreeFromAicOp, TFreeFromAivOp>([&](auto free) { return numbered(Free, free); })
      .Case<TPushToAivOp, TPushToAicOp>([&](auto push) {
        PipeStep step = numbered(Push, push);
        step.subBlock = push.getAivSubblockid();
        return step;
      })
      .Case<TPopFromAicOp, TPopFromAivOp>([&](auto pop) {
        PipeStep step = numbered(Pop, pop);
        step.subBlock = pop.getAivSubblockid();
        step.validRows = pop.getValidRow();
        step.validCols = pop.getValidCol();
        return step;
      })
      .Case<TAllocOp, TPushOp, TPopOp>([&](auto step) {
        return PipeStep{.kind = isa<TAllocOp>(op)  ? Allocate
                                : isa<TPushOp>(op) ? Push
                                                   : Pop,
                        .entry = step.getEntry(),
                        .handle = step.getPipe(),
                        .split = step.getSplit(),
                        .subBlock = step.getAivSubblockid()};
      })
      .Case([](TFreeOp free) {
        ValueRange handles = free.getHandles();
        return PipeStep{.kind = Free,
                        .entry = handles.size() > 1 ? handles.front() : Value(),
                        .handle = handles.back(),
                        .split = free.getSplit()};
      })
      .Default([](Operation *) { return std::nullopt; });
}

MemoryAccesses RingPushOp::getAccesses() {
  MemoryAccesses accesses;
  for (Value operand : getOperands())
    if (isa<TileType>(operand.getType()))
      accesses.emplace_back(wholeOf(operand)).reads = true;
  return accesses;
}

//===--- Syntax ---===//

using OptionalOperand = std::optional<OpAsmParser::UnresolvedOperand>;
static constexpr StringLiteral ringNames[] = {"gm_slot_buffer", "gm_slot_tensor", "c2v_consumer_buf",
                                              "v2c_consumer_buf"};

/// `(name = %value : type, ...)`, in any order.
static ParseResult parseRings(OpAsmParser &parser, OptionalOperand &buffer, Type &bufferType,
                              OptionalOperand &tensor, Type &tensorType, OptionalOperand &toVector,
                              Type &toVectorType, OptionalOperand &toCube, Type &toCubeType) {
  std::array operands{&buffer, &tensor, &toVector, &toCube};
  std::array types{&bufferType, &tensorType, &toVectorType, &toCubeType};
  return parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren, [&]() -> ParseResult {
    SMLoc location = parser.getCurrentLocation();
    StringRef name;
    if (parser.parseKeyword(&name))
      return failure();
    size_t index = llvm::find(ringNames, name) - ringNames;
    if (index == operands.size() || *operands[index])
      return parser.emitError(location) << "takes each of " << ArrayRef(ringNames) << " at most once";
    return failure(parser.parseEqual() || parser.parseOperand(operands[index]->emplace()) ||
                   parser.parseColonType(*types[index]));
  });
}

static void printRings(OpAsmPrinter &printer, Operation *, Value buffer, Type, Value tensor, Type,
                       Value toVector, Type, Value toCube, Type) {
  llvm::ListSeparator comma;
  printer << "(";
  for (auto [name, value] : llvm::zip(ringNames, std::array{buffer, tensor, toVector, toCube}))
    if (value)
      printer << StringRef(comma) << name << " = " << value << " : " << value.getType();
  printer << ")";
}

/// `{attributes} (%a : A, %b : B) {attributes} -> !pto.pipe`
static ParseResult parseHandleOpening(OpAsmParser &parser, OperationState &state) {
  auto parseAddress = [&] {
    OpAsmParser::UnresolvedOperand operand;
    Type type;
    return failure(parser.parseOperand(operand) || parser.parseColonType(type) ||
                   parser.resolveOperand(operand, type, state.operands));
  };
  return failure(parser.parseOptionalAttrDict(state.attributes) ||
                 parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren, parseAddress) ||
                 parser.parseOptionalAttrDict(state.attributes) || parser.parseArrowTypeList(state.types) ||
                 failed(state.name.verifyInherentAttrs(
                     state.attributes, [&] { return parser.emitError(parser.getNameLoc()); })));
}

static void printHandleOpening(OpAsmPrinter &printer, Operation *op) {
  printer.printOptionalAttrDict(op->getAttrDictionary().getValue());
  printer << " (";
  llvm::interleaveComma(op->getOperands(), printer,
                        [&](Value address) { printer << address << " : " << address.getType(); });
  printer << ") -> " << op->getResultTypes();
}

ParseResult InitializeLocalPipeOp::parse(OpAsmParser &parser, OperationState &state) {
  return parseHandleOpening(parser, state);
}
ParseResult InitializeGlobalPipeOp::parse(OpAsmParser &parser, OperationState &state) {
  return parseHandleOpening(parser, state);
}
void InitializeLocalPipeOp::print(OpAsmPrinter &printer) { printHandleOpening(printer, *this); }
void InitializeGlobalPipeOp::print(OpAsmPrinter &printer) { printHandleOpening(printer, *this); }

//===--- Verification ---===//

template <typename OpenOp> static LogicalResult verifyOpening(OpenOp op) {
  if (op.getDirMask() < 1 || op.getDirMask() > 3)
    return op.emitOpError() << "needs a dir_mask of 1 (cube to vector), 2 (vector to cube) or 3 (both), not "
                            << op.getDirMask();
  if (!op.getSlotSize() || op.getSlotSize() % blockBytes)
    return op.emitOpError() << "needs a slot_size that is a multiple of 32 bytes, not " << op.getSlotSize();
  if (op.getSlotNum() == 0 || op.getLocalSlotNum() == 0)
    return op.emitOpError("needs at least one slot");
  PushEpilogueAttr epilogue = op.getAccPushEpilogueAttr();
  if (epilogue &&
      (!symbolizeFixpipeLayout(epilogue.getLayout()) || !symbolizeQuantMode(epilogue.getQuant()) ||
       (epilogue.getRelu() != "no_relu" && epilogue.getRelu() != "normal_relu")))
    return op.emitOpError(
        "needs an acc_push_epilogue with the layout nz2nd, nz2dn or nz2nz, a pre_quant mode of "
        "pto.mte_l0c_ub, and no_relu or normal_relu");
  return success();
}

LogicalResult ReserveBufferOp::verify() {
  if (getLocation() != Space::UB && getLocation() != Space::L1)
    return emitOpError() << "reserves memory in vec or mat, not in " << tileMemoryName(getLocation());
  if (getSizeAttr().getInt() <= 0)
    return emitOpError("needs a size above 0");
  if (getAutoAlloc() == getBase().has_value())
    return emitOpError("needs either auto = true, or auto = false and a base");
  if (getBase() && (getBaseAttr().getInt() < 0 || *getBase() % blockBytes))
    return emitOpError() << "needs a base that is a multiple of 32 bytes, not " << getBaseAttr().getInt();
  return success();
}

LogicalResult TFreeOp::verify() {
  if (getHandles().empty() || getHandles().size() > 2 || !isa<PipeHandleType>(getHandles().back().getType()))
    return emitOpError("takes a pipe, or an entry and a pipe");
  return success();
}

#define GET_OP_CLASSES
#include "pto/Dialect/Tile/PipeOps.cpp.inc"

void pto::registerPipeOps(PTODialect &dialect) {
  dialect.add<
#define GET_OP_LIST
#include "pto/Dialect/Tile/PipeOps.cpp.inc"
      >();
}
