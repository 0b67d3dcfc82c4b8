#include "pto/Dialect/Physical/SyncOps.h"

#include "../OpGroups.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace pto;

/// Reads `"NAME"`, `NAME`, `<NAME>` or `#pto.kind<NAME>`.
static ParseResult parseSpelling(OpAsmParser &parser, std::string &spelling) {
  if (succeeded(parser.parseOptionalKeywordOrString(&spelling)))
    return success();
  if (succeeded(parser.parseOptionalLess()))
    return failure(parser.parseKeywordOrString(&spelling) || parser.parseGreater());
  SMLoc location = parser.getCurrentLocation();
  if (OpAsmParser::UnresolvedOperand value; parser.parseOptionalOperand(value).has_value())
    return parser.emitError(
        location, "needs a name here, not a value; a run-time event id takes the op that ends in _dyn");
  if (int64_t number = 0; parser.parseOptionalInteger(number).has_value()) {
    spelling = std::to_string(number);
    return success();
  }
  Attribute attribute;
  if (parser.parseAttribute(attribute, parser.getBuilder().getNoneType()))
    return failure();
  std::string text;
  llvm::raw_string_ostream(text) << attribute;
  spelling = StringRef(text).split('<').second.rtrim('>');
  return success();
}

template <typename EnumAttr>
static ParseResult lookUpKeyword(OpAsmParser &parser, SMLoc location, StringRef spelling, EnumAttr &result) {
  using Enum = decltype(result.getValue());
  if (std::optional<Enum> value = symbolizeEnum<Enum>(spelling)) {
    result = EnumAttr::get(parser.getContext(), *value);
    return success();
  }
  InFlightDiagnostic error = parser.emitError(location)
                             << "does not know '" << spelling << "'; expected one of";
  constexpr unsigned encodings = 16;
  for (unsigned value = 0; value < encodings; ++value)
    if (StringRef name = stringifyEnum(static_cast<Enum>(value)); !name.empty())
      error << " " << name;
  return error;
}

template <typename EnumAttr> static ParseResult parseKeyword(OpAsmParser &parser, EnumAttr &result) {
  SMLoc location = parser.getCurrentLocation();
  std::string spelling;
  return failure(parseSpelling(parser, spelling) || lookUpKeyword(parser, location, spelling, result));
}

template <typename EnumAttr> static void printKeyword(OpAsmPrinter &printer, Operation *, EnumAttr keyword) {
  printer.printString(stringifyEnum(keyword.getValue()));
}

static ParseResult parsePipe(OpAsmParser &parser, PipeAttr &pipe) {
  SMLoc location = parser.getCurrentLocation();
  std::string spelling;
  return failure(parseSpelling(parser, spelling) ||
                 lookUpKeyword(parser, location, pipeOfTileOp(spelling), pipe));
}

static void printPipe(OpAsmPrinter &printer, Operation *op, PipeAttr pipe) {
  // PTOAS reads only the attribute form here.
  if (isa<BarrierOp, SetFlagDynOp, WaitFlagDynOp>(op))
    printer.printStrippedAttrOrType(pipe);
  else
    printKeyword(printer, op, pipe);
}

using OptionalOperand = std::optional<OpAsmParser::UnresolvedOperand>;

/// Reads a number or a value.
static ParseResult parseId(OpAsmParser &parser, IntegerAttr &staticId, OptionalOperand &dynamicId) {
  OpAsmParser::UnresolvedOperand operand;
  if (OptionalParseResult found = parser.parseOptionalOperand(operand); found.has_value()) {
    dynamicId = operand;
    return *found;
  }
  int32_t number = 0;
  if (parser.parseInteger(number))
    return failure();
  staticId = parser.getBuilder().getI32IntegerAttr(number);
  return success();
}

/// The specification passes a lock's mode and a signal's pipe as values. The hardware needs immediates,
/// so such a value must be a constant that is already defined.
static ParseResult resolveConstant(OpAsmParser &parser, const OpAsmParser::UnresolvedOperand &operand,
                                   int64_t &number) {
  SmallVector<Value, 1> values;
  if (parser.resolveOperand(operand, parser.getBuilder().getI64Type(), values))
    return failure();
  APInt constant;
  if (!matchPattern(values[0], m_ConstantInt(&constant)))
    return parser.emitError(operand.location, "needs a constant here");
  number = constant.getSExtValue();
  return success();
}

/// Reads the optional `: T, ...`, of which entry `position` is the id's. An id with no type is an index.
static ParseResult parseIdType(OpAsmParser &parser, const OptionalOperand &dynamicId, size_t position,
                               Type &type) {
  SmallVector<Type, 2> types;
  if (parser.parseOptionalColonTypeList(types))
    return failure();
  if (dynamicId)
    type = position < types.size() ? types[position] : parser.getBuilder().getIndexType();
  return success();
}

static void printId(OpAsmPrinter &printer, IntegerAttr staticId, Value dynamicId) {
  if (dynamicId)
    printer << ", " << dynamicId;
  else
    printer << ", " << staticId.getInt();
}

static void printIdType(OpAsmPrinter &printer, Type type) {
  if (type && !type.isIndex())
    printer << " : " << type;
}

static ParseResult parseBufferLock(OpAsmParser &parser, PipeAttr &pipe, IntegerAttr &staticId,
                                   OptionalOperand &dynamicId, Type &idType, IntegerAttr &mode) {
  bool bracketed = succeeded(parser.parseOptionalLSquare());
  if (parsePipe(parser, pipe) || parser.parseComma() || parseId(parser, staticId, dynamicId))
    return failure();
  OptionalOperand modeValue;
  if (succeeded(parser.parseOptionalComma()) && parseId(parser, mode, modeValue))
    return failure();
  if (int64_t number = 0; modeValue) {
    if (resolveConstant(parser, *modeValue, number))
      return failure();
    mode = parser.getBuilder().getI32IntegerAttr(number);
  }
  return failure((bracketed && parser.parseRSquare()) || parseIdType(parser, dynamicId, 0, idType));
}

static void printBufferLock(OpAsmPrinter &printer, Operation *op, PipeAttr pipe, IntegerAttr staticId,
                            Value dynamicId, Type idType, IntegerAttr mode) {
  printKeyword(printer, op, pipe);
  printId(printer, staticId, dynamicId);
  printer << ", " << (mode ? mode.getInt() : 0);
  printIdType(printer, idType);
}

static ParseResult parseSignal(OpAsmParser &parser, PipeAttr &pipe, IntegerAttr &staticId,
                               OptionalOperand &dynamicId, Type &idType) {
  OpAsmParser::UnresolvedOperand pipeValue;
  OptionalParseResult isValue = parser.parseOptionalOperand(pipeValue);
  if (int64_t number = 0; isValue.has_value()) {
    if (*isValue || resolveConstant(parser, pipeValue, number))
      return failure();
    std::optional<Pipe> numbered = symbolizePipe(number);
    if (!numbered)
      return parser.emitError(pipeValue.location) << "knows no pipe with the number " << number;
    pipe = PipeAttr::get(parser.getContext(), *numbered);
  } else if (parsePipe(parser, pipe)) {
    return failure();
  }
  return failure(parser.parseComma() || parseId(parser, staticId, dynamicId) ||
                 parseIdType(parser, dynamicId, isValue.has_value(), idType));
}

static void printSignal(OpAsmPrinter &printer, Operation *, PipeAttr pipe, IntegerAttr staticId,
                        Value dynamicId, Type idType) {
  printer.printStrippedAttrOrType(pipe);
  printId(printer, staticId, dynamicId);
  printIdType(printer, idType);
}

static LogicalResult verifyId(Operation *op, std::optional<uint32_t> staticId, Value dynamicId,
                              unsigned ids) {
  if (staticId.has_value() == bool(dynamicId))
    return op->emitOpError("needs one id, as an attribute or as an operand");
  APInt id(32, staticId.value_or(0));
  if (dynamicId)
    (void)matchPattern(dynamicId, m_ConstantInt(&id));
  if (id.ult(ids))
    return success();
  InFlightDiagnostic error = op->emitOpError()
                             << "takes an id from 0 to " << ids - 1 << ", not " << id.getSExtValue();
  // The specification lets these two add 16 for vector core 1, but their message has no room for that.
  if (isa<SyncSetOp, SyncWaitOp>(op))
    error << "; to reach one vector core, use pto.set_intra_block and pto.wait_intra_block";
  return error;
}

IntrinsicArg pto::idArgument(std::optional<uint32_t> staticId, Value dynamicId) {
  return staticId ? i64(*staticId) : asInteger(dynamicId, 64);
}

#define GET_OP_CLASSES
#include "pto/Dialect/Physical/SyncOps.cpp.inc"

void pto::registerSyncOps(PTODialect &dialect) {
  dialect.add<
#define GET_OP_LIST
#include "pto/Dialect/Physical/SyncOps.cpp.inc"
      >();
}
