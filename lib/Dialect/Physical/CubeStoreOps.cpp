#include "pto/Dialect/Physical/CubeStoreOps.h"

#include "../OpGroups.h"
#include "CubeSyntax.h"

using namespace mlir;
using namespace pto;

//===--- Syntax ---===//

namespace {

/// Reads an `mte_l0c_*` op. Its operands stand in the text in the order that the op keeps them.
class FixpipeParser {
public:
  FixpipeParser(OpAsmParser &parser, OperationState &state, Space destination)
      : parser(parser), state(state), destination(destination) {}

  ParseResult parse(MutableArrayRef<int32_t> segmentSizes);

private:
  ParseResult parseClause(StringRef clause);
  ParseResult parseDestinationMode();
  ParseResult parsePreRelu();
  ParseResult parseLayoutOperand();

  /// Appends an operand, and counts it.
  ParseResult operand(int32_t &count) {
    ++count;
    return parser.parseOperand(operands.emplace_back());
  }
  /// `key = word`, into the attribute `name`.
  ParseResult assignment(StringRef key, StringRef name) {
    return failure(parser.parseKeyword(key) || parser.parseEqual() || parseWord(parser, state, name));
  }

  OpAsmParser &parser;
  OperationState &state;
  Space destination;
  UnresolvedOperands operands;
  int32_t leading = 0, subBlock = 0, quant = 0, relu = 0, clip = 0, layout = 0, loop3 = 0;
};

} // namespace

ParseResult FixpipeParser::parse(MutableArrayRef<int32_t> segmentSizes) {
  while (leading < (destination == Space::GM ? 8 : 6))
    if ((leading && parser.parseComma()) || operand(leading))
      return failure();
  if (destination == Space::UB && parseDestinationMode())
    return failure();

  for (int last = 0; succeeded(parser.parseOptionalComma());) {
    SMLoc location = parser.getCurrentLocation();
    StringRef clause;
    if (parser.parseKeyword(&clause))
      return failure();
    int rank = llvm::StringSwitch<int>(clause)
                   .Case("unit_flag", 1)
                   .Case("pre_quant", 2)
                   .Case("pre_relu", 3)
                   .Cases("nz2nd", "nz2dn", "nz2nz", 4)
                   .Case("loop3", 5)
                   .Cases("sat", "nosat", 6)
                   .Case("atomic", destination == Space::GM ? 7 : 0)
                   .Default(0);
    if (rank <= last)
      return parser.emitError(location)
             << "cannot take '" << clause << "' here; its clauses are, in this order: unit_flag, pre_quant, "
             << "pre_relu, nz2nd or nz2dn or nz2nz, loop3, sat or nosat"
             << (destination == Space::GM ? ", atomic" : "");
    last = rank;
    if (parseClause(clause))
      return failure();
  }

  SmallVector<int32_t> sizes(leading, 1);
  if (destination == Space::UB)
    sizes.push_back(subBlock);
  sizes.append({quant, relu, clip, layout, loop3});
  llvm::copy(sizes, segmentSizes.begin());
  return parseTypesOf(parser, state, operands);
}

ParseResult FixpipeParser::parseDestinationMode() {
  if (parser.parseComma() || parser.parseKeyword("dst_mode") || parser.parseLParen())
    return failure();
  if (StringRef split; succeeded(parser.parseOptionalKeyword(&split)))
    state.addAttribute("split", parser.getBuilder().getStringAttr(split));
  else if (operand(subBlock))
    return failure();
  return parser.parseRParen();
}

ParseResult FixpipeParser::parsePreRelu() {
  if (failed(parser.parseOptionalKeyword("mode")) &&
      (operand(relu) || parser.parseComma() || parser.parseKeyword("mode")))
    return failure();
  if (parser.parseEqual() || parseWord(parser, state, "pre_relu_mode"))
    return failure();
  return failure(succeeded(parser.parseOptionalComma()) &&
                 (parser.parseKeyword("clip") || parser.parseEqual() || operand(clip)));
}

ParseResult FixpipeParser::parseLayoutOperand() {
  return failure(succeeded(parser.parseOptionalLParen()) && (operand(layout) || parser.parseRParen()));
}

ParseResult FixpipeParser::parseClause(StringRef clause) {
  Builder &builder = parser.getBuilder();
  if (clause.starts_with("nz2")) {
    state.addAttribute("layout", builder.getStringAttr(clause));
    return parseLayoutOperand();
  }
  if (clause.ends_with("sat")) {
    bool keepsNaN = clause == "sat" && succeeded(parser.parseOptionalLParen());
    state.addAttribute(
        "sat_mode",
        builder.getStringAttr(keepsNaN ? stringifyEnum(FixpipeSaturation::sat_preserve_nan) : clause));
    return failure(keepsNaN && (parser.parseKeyword("preserve_nan") || parser.parseRParen()));
  }
  auto parseInside = [&]() -> ParseResult {
    if (clause == "unit_flag")
      return parseWord(parser, state, clause);
    if (clause == "pre_quant")
      return failure(operand(quant) || parser.parseComma() || assignment("mode", "pre_quant_mode"));
    if (clause == "pre_relu")
      return parsePreRelu();
    if (clause == "loop3")
      return parser.parseCommaSeparatedList([&] { return operand(loop3); });
    return failure(assignment("type", "atomic_type") || parser.parseComma() || assignment("op", "atomic_op"));
  };
  return failure(parser.parseLParen() || parseInside() || parser.parseRParen());
}

ParseResult MteL0cL1Op::parse(OpAsmParser &parser, OperationState &state) {
  return FixpipeParser(parser, state, Space::L1)
      .parse(state.getOrAddProperties<Properties>().operandSegmentSizes);
}

ParseResult MteL0cGmOp::parse(OpAsmParser &parser, OperationState &state) {
  return FixpipeParser(parser, state, Space::GM)
      .parse(state.getOrAddProperties<Properties>().operandSegmentSizes);
}

ParseResult MteL0cUbOp::parse(OpAsmParser &parser, OperationState &state) {
  return FixpipeParser(parser, state, Space::UB)
      .parse(state.getOrAddProperties<Properties>().operandSegmentSizes);
}

static void printFixpipe(OpAsmPrinter &printer, Operation *op, const Fixpipe &store) {
  printer << " " << op->getOperands().take_front(store.sid ? 8 : 6);
  if (store.subBlock)
    printer << ", dst_mode(" << store.subBlock << ")";
  if (store.split)
    printer << ", dst_mode(" << stringifyEnum(*store.split) << ")";
  if (store.unitFlag)
    printer << ", unit_flag(" << stringifyEnum(*store.unitFlag) << ")";
  if (store.quantMode)
    printer << ", pre_quant(" << store.quant << ", mode = " << stringifyEnum(*store.quantMode) << ")";
  if (store.reluMode) {
    printer << ", pre_relu(";
    if (store.relu)
      printer << store.relu << ", ";
    printer << "mode = " << stringifyEnum(*store.reluMode);
    if (store.clip)
      printer << ", clip = " << store.clip;
    printer << ")";
  }
  if (store.layout)
    printer << ", " << stringifyEnum(*store.layout);
  if (store.layoutOperand)
    printer << "(" << store.layoutOperand << ")";
  if (!store.loop3.empty())
    printer << ", loop3(" << store.loop3 << ")";
  if (store.saturation)
    printer << ", "
            << (store.saturation == FixpipeSaturation::sat_preserve_nan ? "sat(preserve_nan)"
                                                                        : stringifyEnum(*store.saturation));
  if (store.atomicType && store.atomicOp)
    printer << ", atomic(type = " << stringifyEnum(*store.atomicType)
            << ", op = " << stringifyEnum(*store.atomicOp) << ")";
  printTypesOf(printer, op);
}

//===--- Verification ---===//

QuantMode Fixpipe::getConversion() const {
  if (quantMode.value_or(QuantMode::no_convert) != QuantMode::no_convert)
    return quantMode.value_or(QuantMode::no_convert);
  Type to = pointeeOf(destination);
  if (!pointeeOf(source).isF32() || !isa<Float16Type, BFloat16Type>(to))
    return QuantMode::no_convert;
  return to.isF16() ? QuantMode::f32_f16 : QuantMode::f32_bf16;
}

/// What `mode` converts from and to, as `elementName` spells them; "b8" is s8 or u8, and "s4" a pair in
/// either.
static std::pair<StringRef, StringRef> convertedTypes(QuantMode mode) {
  using Types = std::pair<StringRef, StringRef>;
  StringRef family = stringifyEnum(mode);
  if (mode != QuantMode::f32_f16 && mode != QuantMode::f32_bf16)
    family = family.split('_').first;
  return llvm::StringSwitch<Types>(family)
      .Cases("f32_f16", "qf322f16", {"f32", "f16"})
      .Cases("f32_bf16", "qf322bf16", {"f32", "bf16"})
      .Case("qf322f32", {"f32", "f32"})
      .Case("qf322hif8", {"f32", "hif8"})
      .Case("qf322fp8", {"f32", "f8e4m3"})
      .Cases("qf322b8", "qf162b8", {"f32", "b8"})
      .Cases("qf322s4", "qf162s4", {"f32", "s4"})
      .Case("deqs32", {"s32", "s32"})
      .Cases("deqs16", "qf162s16", {"s32", "s16"})
      .Case("req8", {"s32", "b8"})
      .Case("req4", {"s32", "s4"})
      .Case("deqf16", {"s32", "f16"})
      .Case("qs322bf16", {"s32", "bf16"})
      .Default({});
}

static LogicalResult verifyConversion(Operation *op, const Fixpipe &store) {
  Type from = pointeeOf(store.source), to = pointeeOf(store.destination);
  StringRef fromName = elementName(from), toName = elementName(to);
  if (fromName != "f32" && fromName != "s32")
    return op->emitOpError() << "reads results of f32 or i32, not " << from;
  if (bool(store.quant) != store.quantMode.has_value())
    return op->emitOpError("takes the scale and the mode of pre_quant together");
  if (store.saturation == FixpipeSaturation::sat_preserve_nan && toName != "f8e4m3" &&
      elementBits(to) <= 16 && !to.isInteger())
    return op->emitOpError() << "can saturate and keep NaN only in f8E4M3FN results, not in " << to
                             << "; write sat or nosat";
  QuantMode mode = store.getConversion();
  if (mode == QuantMode::no_convert) {
    if (fromName != toName)
      return op->emitOpError() << "needs a pre_quant clause to turn " << from << " into " << to;
    return success();
  }
  auto [modeFrom, modeTo] = convertedTypes(mode);
  if (modeFrom != fromName || (modeTo == "b8" || modeTo == "s4" ? !to.isInteger(8) : modeTo != toName))
    return op->emitOpError() << "cannot turn " << from << " into " << to << " with " << stringifyEnum(mode)
                             << ", which turns " << modeFrom << " into "
                             << (modeTo == "b8"   ? "s8 or u8"
                                 : modeTo == "s4" ? "pairs of s4 in bytes"
                                                  : modeTo);
  if (store.quant && isa<PtrType>(store.quant.getType()) != scalesEachColumn(mode))
    return op->emitOpError() << "needs "
                             << (scalesEachColumn(mode) ? "a pointer into fb"
                                                        : "an f16, bf16 or f32 scale, or an i64 word,")
                             << " for " << stringifyEnum(mode);
  return success();
}

static LogicalResult verifyActivation(Operation *op, const Fixpipe &store) {
  ReluMode mode = store.reluMode.value_or(ReluMode::no_relu);
  bool hasPointer = store.relu && isa<PtrType>(store.relu.getType());
  if (hasPointer != (mode == ReluMode::vector_relu) ||
      (store.relu && !hasPointer) != (mode == ReluMode::scalar_relu))
    return op->emitOpError(
        "takes a slope for scalar_relu, a pointer into fb for vector_relu, and neither for other modes");
  Type to = pointeeOf(store.destination);
  if (store.relu && to.isInteger() && store.getConversion() == QuantMode::no_convert)
    return op->emitOpError("needs a pre_quant clause to apply a slope to integers");
  if (!store.clip)
    return success();
  if (!store.reluMode)
    return op->emitOpError("takes clip only inside pre_relu");
  if (!to.isF16() && !to.isInteger(8) && elementName(to) != "s16")
    return op->emitOpError() << "clips only f16, 8-bit and i16 results, not " << to;
  if (to.isF16() != store.clip.getType().isF16())
    return op->emitOpError() << "cannot clip " << to << " results to a bound of type "
                             << store.clip.getType();
  return success();
}

static LogicalResult verifyLayout(Operation *op, const Fixpipe &store) {
  FixpipeLayout layout = store.layout.value_or(FixpipeLayout::nz2nd);
  if (layout != FixpipeLayout::nz2nz && bool(store.layoutOperand) != (layout == FixpipeLayout::nz2dn))
    return op->emitOpError("takes a source stride for nz2dn, as in nz2dn(%one), and none for nz2nd");
  if (!store.loop3.empty() && store.loop3.size() != 3)
    return op->emitOpError("needs a count and two strides in loop3");
  if (layout == FixpipeLayout::nz2dn && store.unitFlag && knownNumber(store.layoutOperand).value_or(1) != 1)
    return op->emitOpError("takes unit_flag with nz2dn only if the source stride is 1");
  if (layout != FixpipeLayout::nz2nz)
    return success();
  Type to = pointeeOf(store.destination);
  if (!store.loop3.empty())
    return op->emitOpError("cannot take loop3 with nz2nz");
  if (elementBits(to) < 16)
    return op->emitOpError() << "takes nz2nz only for 16- and 32-bit results, not " << to;
  if (store.layoutOperand && !to.isF32() && knownNumber(store.layoutOperand) != 0)
    return op->emitOpError() << "splits the channels of nz2nz only for f32 results, not " << to;
  return success();
}

static LogicalResult verifyRoute(Operation *op, const Fixpipe &store) {
  Type to = pointeeOf(store.destination);
  if (store.atomicType.has_value() != store.atomicOp.has_value())
    return op->emitOpError("takes the type and the op of atomic together");
  if (store.atomicType && stringifyEnum(*store.atomicType) != elementName(to))
    return op->emitOpError() << "cannot update " << to << " atomically as "
                             << stringifyEnum(*store.atomicType);
  if (isa<MteL0cUbOp>(op) && bool(store.subBlock) == store.split.has_value())
    return op->emitOpError("needs either a vector core's number or a split in dst_mode");
  if (!store.split)
    return failure(failed(verifyRange(op, "sid", store.sid, 0, 3)) ||
                   failed(verifyRange(op, "a vector core's number", store.subBlock, 0, 1)));
  if (store.getConversion() != QuantMode::no_convert || store.reluMode ||
      store.layout == FixpipeLayout::nz2dn)
    return op->emitOpError("cannot split a result that it converts, activates or transposes; write each half "
                           "to its vector core");
  if (store.split == SplitMode::split_m)
    return verifyMultiple(op, "m", store.m, 2, "for split_m");
  return verifyMultiple(op, "n", store.n, int64_t{2} * fractalRows, "for split_n");
}

static LogicalResult verifyPairs(Operation *op, const Fixpipe &store) {
  if (convertedTypes(store.getConversion()).second != "s4")
    return success();
  if (store.atomicType)
    return op->emitOpError("cannot update 4-bit results atomically");
  auto isEven = [&](StringRef name, Value count) {
    return succeeded(verifyMultiple(op, name, count, 2, "for 4-bit results"));
  };
  return success((store.layout == FixpipeLayout::nz2dn ? isEven("m", store.m) : isEven("n", store.n)) &&
                 isEven("its destination stride", store.destinationStride) &&
                 (store.loop3.empty() || isEven("the destination stride of loop3", store.loop3[2])));
}

static LogicalResult verifyFixpipe(Operation *op, const Fixpipe &store) {
  return failure(failed(verifyConversion(op, store)) || failed(verifyActivation(op, store)) ||
                 failed(verifyLayout(op, store)) || failed(verifyRoute(op, store)) ||
                 failed(verifyPairs(op, store)));
}

#define GET_OP_CLASSES
#include "pto/Dialect/Physical/CubeStoreOps.cpp.inc"

void pto::registerCubeStoreOps(PTODialect &dialect) {
  dialect.add<
#define GET_OP_LIST
#include "pto/Dialect/Physical/CubeStoreOps.cpp.inc"
      >();
}
