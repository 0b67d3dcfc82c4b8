// What the parser does with the name of an op that has no record: it reads another op, or explains.
#include "pto/Dialect/Core/Dialect.h"

#include "GenericScalars.h"
#include "mlir/IR/OpImplementation.h"
#include "pto/Dialect/Core/Types.h"
#include "pto/Support/Spelling.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace pto;

namespace {

struct Spelling {
  /// Names that PTOAS accepts, with spaces between them, and the op that they stand for. None has its `pto.`.
  StringLiteral others, mnemonic;
  /// How the other name's syntax differs, or what it implies that the op reads from its types or attributes.
  enum Meaning : uint8_t { Plain, Bracketed, MaskPattern, Signed, Unsigned, Wraps, Interleaved, Broadcast };
  Meaning meaning = Plain;
};

constexpr Spelling spellings[] = {
    {"dma_store", "mte_ub_gm"},
    {"record_event", "set_flag"},
    {"wait_event", "wait_flag"},
    {"barrier_sync", "barrier", Spelling::Bracketed},
    {"vmi.load vmi.group_load vmi.group_slot_load vmi.stride_load", "vmi.vload"},
    {"vmi.deinterleave_load", "vmi.vload", Spelling::Interleaved},
    {"vmi.group_broadcast_load", "vmi.vload", Spelling::Broadcast},
    {"vmi.store vmi.masked_store vmi.group_store vmi.stride_store vmi.vsstb", "vmi.vstore"},
    {"vmi.interleave_store", "vmi.vstore", Spelling::Interleaved},
    {"vmi.iota vmi.group_iota", "vmi.vci"},
    {"vmi.broadcast vmi.group_broadcast", "vmi.vbrc"},
    {"vmi.pset vmi.pge", "vmi.constant_mask", Spelling::MaskPattern},
    {"vmi.addi vmi.addf", "vmi.vadd"},
    {"vmi.subi vmi.subf", "vmi.vsub"},
    {"vmi.muli vmi.mulf", "vmi.vmul"},
    {"vmi.maxi vmi.maxf", "vmi.vmax"},
    {"vmi.mini vmi.minf", "vmi.vmin"},
    {"vmi.negi vmi.negf", "vmi.vneg"},
    {"vmi.absi vmi.absf", "vmi.vabs"},
    {"vmi.divf", "vmi.vdiv"},
    {"vmi.exp", "vmi.vexp"},
    {"vmi.ln", "vmi.vln"},
    {"vmi.sqrt", "vmi.vsqrt"},
    {"vmi.relu", "vmi.vrelu"},
    {"vmi.andi vmi.mask_and", "vmi.vand"},
    {"vmi.ori vmi.mask_or", "vmi.vor"},
    {"vmi.xori vmi.mask_xor", "vmi.vxor"},
    {"vmi.not vmi.mask_not", "vmi.vnot"},
    {"vmi.shli", "vmi.vshl"},
    {"vmi.shrsi", "vmi.vshr", Spelling::Signed},
    {"vmi.shrui", "vmi.vshr", Spelling::Unsigned},
    {"vmi.select", "vmi.vsel"},
    {"vmi.reduce_addi vmi.reduce_addf vmi.group_reduce_addi vmi.group_reduce_addf", "vmi.vcadd"},
    {"vmi.reduce_maxi vmi.reduce_maxf vmi.group_reduce_maxi vmi.group_reduce_maxf", "vmi.vcmax"},
    {"vmi.reduce_mini vmi.reduce_minf vmi.group_reduce_mini vmi.group_reduce_minf", "vmi.vcmin"},
    {"vmi.bitcast", "vmi.vinterpret_cast"},
    {"vmi.extf vmi.truncf", "vmi.vcvt"},
    {"vmi.extsi vmi.sitofp vmi.fptosi", "vmi.vcvt", Spelling::Signed},
    {"vmi.extui vmi.fptoui", "vmi.vcvt", Spelling::Unsigned},
    {"vmi.trunci", "vmi.vcvt", Spelling::Wraps},
};

} // namespace

static const Spelling *findSpelling(StringRef name) {
  name.consume_front("pto.");
  const Spelling *found = llvm::find_if(spellings, [&](const Spelling &spelling) {
    return llvm::is_contained(llvm::split(spelling.others, ' '), name);
  });
  return found == std::end(spellings) ? nullptr : found;
}

/// `"PAT_ALL"` or `"PAT_VL<count>"`, which holds in each group if there is a `{group = C}`, and then the
/// type.
static ParseResult parseMaskPattern(OpAsmParser &parser, OperationState &state) {
  SMLoc location = parser.getCurrentLocation();
  std::string text;
  VMIMaskType type;
  if (parser.parseString(&text) || parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonType(type))
    return failure();
  int64_t length = type.getLength(), count = length, groups = 1;
  if (StringRef pattern = text;
      pattern != "PAT_ALL" && (!pattern.consume_front("PAT_VL") || pattern.getAsInteger(10, count)))
    return parser.emitError(location, "expected \"PAT_ALL\", or \"PAT_VL\" and a count of lanes");
  if (Attribute group = state.attributes.erase("group")) {
    auto number = dyn_cast<IntegerAttr>(group);
    groups = number ? number.getValue().trySExtValue().value_or(0) : 0;
  }
  if (groups < 1 || length % groups != 0)
    return parser.emitError(location) << "expected a group count that divides " << length;
  SmallVector<bool> lanes;
  for (int64_t lane = 0; lane < length; ++lane)
    lanes.push_back(lane % (length / groups) < count);
  auto shape = VectorType::get({length}, parser.getBuilder().getI1Type());
  state.addAttribute("value", DenseElementsAttr::get(shape, lanes));
  state.addTypes(type);
  return success();
}

/// The first integer vector must have the sign that the op's name promises.
static ParseResult checkSign(OpAsmParser &parser, const OperationState &state, StringRef name,
                             bool isSigned) {
  SmallVector<Type> types(ValueRange(state.operands).getTypes());
  llvm::append_range(types, state.types);
  for (Type type : types) {
    auto vector = dyn_cast<VMIVRegType>(type);
    if (!vector || !vector.getElementType().isInteger())
      continue;
    if (vector.getElementType().isSignedInteger() == isSigned)
      break;
    return parser.emitError(parser.getNameLoc())
           << "'" << name << "' needs " << (isSigned ? "signed" : "unsigned") << " lanes, not "
           << vector.getElementType() << "; change their type with pto.vmi.vinterpret_cast";
  }
  return success();
}

static ParseResult parseOtherSpelling(OpAsmParser &parser, OperationState &state) {
  StringRef name = state.name.getStringRef();
  auto [others, mnemonic, meaning] = *findSpelling(name);
  state.name = OperationName(("pto." + mnemonic).str(), parser.getContext());
  if (meaning == Spelling::MaskPattern)
    return parseMaskPattern(parser, state);
  bool isBracketed = meaning == Spelling::Bracketed;
  if ((isBracketed && parser.parseLSquare()) || state.name.getParseAssemblyFn()(parser, state) ||
      (isBracketed && parser.parseRSquare()))
    return failure();
  if (Attribute groups = state.attributes.erase("num_groups"))
    state.attributes.set("group", groups);
  Builder &builder = parser.getBuilder();
  if (meaning == Spelling::Wraps && !state.attributes.get("saturate"))
    state.addAttribute("saturate", builder.getStringAttr("NOSAT"));
  if (meaning == Spelling::Interleaved || meaning == Spelling::Broadcast)
    state.attributes.set("dist_mode",
                         builder.getStringAttr(meaning == Spelling::Broadcast ? "brc" : "dintlv"));
  if (meaning == Spelling::Signed || meaning == Spelling::Unsigned)
    return checkSign(parser, state, name, meaning == Spelling::Signed);
  return success();
}

static ParseResult refuseUnknownOp(OpAsmParser &parser, OperationState &state) {
  StringRef name = state.name.getStringRef();
  StringRef mnemonic = state.name.stripDialect();
  SmallVector<StringRef> known;
  for (RegisteredOperationName op : parser.getContext()->getRegisteredOperations())
    known.push_back(op.getStringRef());

  InFlightDiagnostic error = emitError(state.location);
  if (mnemonic == "set_cross_core" || mnemonic == "wait_cross_core" || mnemonic == "wait_flag_dev")
    return error
           << "'" << name << "' is a physical op of the A2 and A3; "
           << "use pto.sync.set and pto.sync.wait, or on the A5 pto.set_intra_block and pto.wait_intra_block";
  if (mnemonic.starts_with("ub."))
    return error << "'" << name
                 << "' is a physical op of the A2 and A3; use tile ops, or on the A5 vector ops";
  return error << "unknown op '" << name << "'" << didYouMean(name, known);
}

std::optional<Dialect::ParseOpHook> PTODialect::getParseOperationHook(StringRef name) const {
  if (isGenericScalarOp(name))
    return ParseOpHook(parseGenericScalarOp);
  return ParseOpHook(findSpelling(name) ? parseOtherSpelling : refuseUnknownOp);
}
