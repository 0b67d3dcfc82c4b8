// The text form of VMI loads and stores, and the other names that VMI ops go by.
#include "pto/Dialect/VMIOps.h"

using namespace mlir;

namespace pto::vmi {
namespace {

/// `%pointer[%offset], %extra, ... {attributes} : types`. The extras are strides, and then a store's mask.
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

  /// Adds the operands, and gives the sizes of the three strides' segments.
  ParseResult resolve(OpAsmParser &parser, OperationState &state, MutableArrayRef<int32_t> segments) {
    Builder &builder = parser.getBuilder();
    bool grouped = state.attributes.get("group") != nullptr;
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
                   parser.resolveOperands(extras, strideTypes, location, state.operands));
  }

  SMLoc location;
  /// A store's values, and then the pointer.
  SmallVector<OpAsmParser::UnresolvedOperand, 3> leading, extras;
  OpAsmParser::UnresolvedOperand offset;
  SmallVector<Type, 4> types;
};

struct Alias {
  StringLiteral name, canonical;
  /// What the older op implies, and the newer one reads from its types or attributes.
  enum : uint8_t { Plain, SignedSource, UnsignedSource, Wraps } meaning = Plain;
};

} // namespace

static void printAccess(OpAsmPrinter &printer, Operation *op, unsigned numLeading) {
  printer << ' ' << op->getOperands().take_front(numLeading) << '[' << op->getOperand(numLeading) << ']';
  for (Value extra : op->getOperands().drop_front(numLeading + 1))
    printer << ", " << extra;
  printer.printOptionalAttrDict(op->getAttrs(), {"operandSegmentSizes"});
  printer << " : " << op->getOperands().take_front(numLeading).getTypes();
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
  printAccess(printer, *this, 1);
  printer << " -> " << getResultTypes();
}

ParseResult StoreOp::parse(OpAsmParser &parser, OperationState &state) {
  AccessSyntax syntax;
  if (syntax.parse(parser, state))
    return failure();
  if (syntax.leading.size() < 2)
    return parser.emitError(syntax.location, "expected a vector, and then a pointer");
  bool masked = isa<VMIMaskType>(syntax.types.back()) && !syntax.extras.empty();
  auto &segments = state.getOrAddProperties<Properties>().operandSegmentSizes = {
      static_cast<int32_t>(syntax.leading.size() - 1), 1, 1, 0, 0, 0, masked};
  OpAsmParser::UnresolvedOperand mask =
      masked ? syntax.extras.pop_back_val() : OpAsmParser::UnresolvedOperand{};
  Type maskType = masked ? syntax.types.pop_back_val() : Type();
  return failure(syntax.resolve(parser, state, MutableArrayRef<int32_t>(segments).slice(3)) ||
                 (masked && parser.resolveOperand(mask, maskType, state.operands)));
}

void StoreOp::print(OpAsmPrinter &printer) {
  printAccess(printer, *this, getValues().size() + 1);
  if (getMask())
    printer << ", " << getMask().getType();
}

static const Alias *findAlias(StringRef name) {
  static constexpr Alias aliases[] = {
      {"load", "vload"},
      {"store", "vstore"},
      {"masked_store", "vstore"},
      {"vsstb", "vstore"},
      {"iota", "vci"},
      {"broadcast", "vbrc"},
      {"group_broadcast", "vbrc"},
      {"group_reduce_addi", "vcadd"},
      {"group_reduce_addf", "vcadd"},
      {"group_reduce_maxi", "vcmax"},
      {"group_reduce_maxf", "vcmax"},
      {"group_reduce_mini", "vcmin"},
      {"group_reduce_minf", "vcmin"},
      {"bitcast", "vinterpret_cast"},
      {"extf", "vcvt"},
      {"truncf", "vcvt"},
      {"extsi", "vcvt", Alias::SignedSource},
      {"extui", "vcvt", Alias::UnsignedSource},
      {"trunci", "vcvt", Alias::Wraps},
      {"pset", "constant_mask"},
      {"pge", "constant_mask"},
  };
  if (!name.consume_front(opPrefix))
    return nullptr;
  const Alias *found = llvm::find_if(aliases, [&](const Alias &alias) { return alias.name == name; });
  return found == std::end(aliases) ? nullptr : found;
}

bool isAlias(StringRef name) { return findAlias(name) != nullptr; }

/// `"PAT_ALL" : type` or `"PAT_VL<count>" : type`.
static ParseResult parseMaskPattern(OpAsmParser &parser, OperationState &state) {
  SMLoc location = parser.getCurrentLocation();
  std::string text;
  VMIMaskType type;
  if (parser.parseString(&text) || parser.parseColonType(type))
    return failure();
  int64_t count = type.getLength();
  if (StringRef pattern = text;
      pattern != "PAT_ALL" && (!pattern.consume_front("PAT_VL") || pattern.getAsInteger(10, count)))
    return parser.emitError(location, "expected \"PAT_ALL\", or \"PAT_VL\" and a count of lanes");
  SmallVector<bool> lanes;
  for (int64_t lane = 0; lane < type.getLength(); ++lane)
    lanes.push_back(lane < count);
  auto shape = VectorType::get({type.getLength()}, parser.getBuilder().getI1Type());
  state.addAttribute("value", DenseElementsAttr::get(shape, lanes));
  state.addTypes(type);
  return success();
}

ParseResult parseAlias(OpAsmParser &parser, OperationState &state) {
  const Alias &alias = *findAlias(state.name.getStringRef());
  state.name = OperationName((opPrefix + alias.canonical).str(), parser.getContext());
  if (alias.canonical == "constant_mask")
    return parseMaskPattern(parser, state);
  if (state.name.getParseAssemblyFn()(parser, state))
    return failure();
  if (Attribute groups = state.attributes.erase("num_groups"))
    state.attributes.set("group", groups);
  if (alias.meaning == Alias::Wraps && !state.attributes.get("saturate"))
    state.addAttribute("saturate", parser.getBuilder().getStringAttr("NOSAT"));
  if (alias.meaning != Alias::SignedSource && alias.meaning != Alias::UnsignedSource)
    return success();
  auto source = state.operands.empty() ? nullptr : dyn_cast<VMIVRegType>(state.operands.front().getType());
  bool needsSign = alias.meaning == Alias::SignedSource;
  if (source && source.getElementType().isSignedInteger() != needsSign)
    return parser.emitError(parser.getNameLoc())
           << "'" << opPrefix << alias.name << "' extends " << (needsSign ? "signed" : "unsigned")
           << " lanes, not " << source.getElementType() << "; change their type with pto.vmi.vinterpret_cast";
  return success();
}

} // namespace pto::vmi
