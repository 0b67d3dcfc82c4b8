// The text form of VMI loads and stores, and the other names that VMI ops go by.
#include "pto/Dialect/VMI/VMIOps.h"

#include "llvm/ADT/StringSwitch.h"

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
    // The specification lists the strides' types, and PTOAS does not. Read both.
    ArrayRef<Type> listed = types;
    if (!strideTypes.empty() && listed.take_back(strideTypes.size()) == ArrayRef(strideTypes))
      listed = listed.drop_back(strideTypes.size());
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

struct Alias {
  StringLiteral canonical;
  /// What the older op implies, and the newer one reads from its types or attributes.
  enum Meaning : uint8_t { Plain, Signed, Unsigned, Wraps, Interleaved, Broadcast } meaning = Plain;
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
  auto &segments = state.getOrAddProperties<Properties>().operandSegmentSizes = {
      static_cast<int32_t>(syntax.leading.size() - 1), 1, 1};
  return syntax.resolve(parser, state, MutableArrayRef<int32_t>(segments).slice(3));
}

void StoreOp::print(OpAsmPrinter &printer) { printAccess(printer, *this, getValues().size() + 1, getMask()); }

static std::optional<Alias> findAlias(StringRef name) {
  if (!name.consume_front(opPrefix))
    return std::nullopt;
  return llvm::StringSwitch<std::optional<Alias>>(name)
      .Cases("load", "group_load", "group_slot_load", Alias{"vload"})
      .Case("deinterleave_load", Alias{"vload", Alias::Interleaved})
      .Case("group_broadcast_load", Alias{"vload", Alias::Broadcast})
      .Cases("store", "masked_store", "group_store", "stride_store", "vsstb", Alias{"vstore"})
      .Case("interleave_store", Alias{"vstore", Alias::Interleaved})
      .Cases("iota", "group_iota", Alias{"vci"})
      .Cases("broadcast", "group_broadcast", Alias{"vbrc"})
      .Cases("pset", "pge", Alias{"constant_mask"})
      .Cases("addi", "addf", Alias{"vadd"})
      .Cases("subi", "subf", Alias{"vsub"})
      .Cases("muli", "mulf", Alias{"vmul"})
      .Cases("maxi", "maxf", Alias{"vmax"})
      .Cases("mini", "minf", Alias{"vmin"})
      .Cases("negi", "negf", Alias{"vneg"})
      .Cases("absi", "absf", Alias{"vabs"})
      .Case("divf", Alias{"vdiv"})
      .Case("exp", Alias{"vexp"})
      .Case("ln", Alias{"vln"})
      .Case("sqrt", Alias{"vsqrt"})
      .Case("relu", Alias{"vrelu"})
      .Cases("andi", "mask_and", Alias{"vand"})
      .Cases("ori", "mask_or", Alias{"vor"})
      .Cases("xori", "mask_xor", Alias{"vxor"})
      .Cases("not", "mask_not", Alias{"vnot"})
      .Case("shli", Alias{"vshl"})
      .Case("shrsi", Alias{"vshr", Alias::Signed})
      .Case("shrui", Alias{"vshr", Alias::Unsigned})
      .Case("select", Alias{"vsel"})
      .Cases("reduce_addi", "reduce_addf", "group_reduce_addi", "group_reduce_addf", Alias{"vcadd"})
      .Cases("reduce_maxi", "reduce_maxf", "group_reduce_maxi", "group_reduce_maxf", Alias{"vcmax"})
      .Cases("reduce_mini", "reduce_minf", "group_reduce_mini", "group_reduce_minf", Alias{"vcmin"})
      .Case("bitcast", Alias{"vinterpret_cast"})
      .Cases("extf", "truncf", Alias{"vcvt"})
      .Cases("extsi", "sitofp", "fptosi", Alias{"vcvt", Alias::Signed})
      .Cases("extui", "fptoui", Alias{"vcvt", Alias::Unsigned})
      .Case("trunci", Alias{"vcvt", Alias::Wraps})
      .Default(std::nullopt);
}

bool isAlias(StringRef name) { return findAlias(name).has_value(); }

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

ParseResult parseAlias(OpAsmParser &parser, OperationState &state) {
  StringRef name = state.name.getStringRef();
  auto [canonical, meaning] = findAlias(name).value_or(Alias{""});
  state.name = OperationName((opPrefix + canonical).str(), parser.getContext());
  if (canonical == "constant_mask")
    return parseMaskPattern(parser, state);
  if (state.name.getParseAssemblyFn()(parser, state))
    return failure();
  if (Attribute groups = state.attributes.erase("num_groups"))
    state.attributes.set("group", groups);
  Builder &builder = parser.getBuilder();
  if (meaning == Alias::Wraps && !state.attributes.get("saturate"))
    state.addAttribute("saturate", builder.getStringAttr("NOSAT"));
  if (meaning == Alias::Interleaved || meaning == Alias::Broadcast)
    state.attributes.set("dist_mode", builder.getStringAttr(meaning == Alias::Broadcast ? "brc" : "dintlv"));
  if (meaning == Alias::Signed || meaning == Alias::Unsigned)
    return checkSign(parser, state, name, meaning == Alias::Signed);
  return success();
}

} // namespace pto::vmi
