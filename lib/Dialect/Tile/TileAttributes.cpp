#include "pto/Dialect/Tile/TileAttributes.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "pto/Dialect/Core/Dialect.h"
#include "pto/Dialect/Tile/TileTypes.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace pto;

/// Reads `<case>`, or `case` alone.
static ParseResult parseCaseName(AsmParser &parser, function_ref<bool(StringRef)> accept, StringRef kind) {
  bool isBracketed = succeeded(parser.parseOptionalLess());
  SMLoc location = parser.getCurrentLocation();
  StringRef name;
  if (parser.parseKeyword(&name))
    return failure();
  if (!accept(name))
    return parser.emitError(location) << "'" << name << "' is no case of #pto." << kind;
  return failure(isBracketed && parser.parseGreater());
}

template <typename Attr> static Attribute parseCase(AsmParser &parser) {
  using Enum = decltype(std::declval<Attr>().getValue());
  std::optional<Enum> value;
  auto accept = [&](StringRef name) { return (value = symbolizeEnum<Enum>(name)).has_value(); };
  if (parseCaseName(parser, accept, Attr::getMnemonic()))
    return {};
  return Attr::get(parser.getContext(), *value);
}

#include "pto/Dialect/Tile/TileEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "pto/Dialect/Tile/TileAttributes.cpp.inc"

Attribute AddressSpaceAttr::parse(AsmParser &parser, Type) {
  Space space{};
  if (parser.parseLess() || parseSpace(parser, space) || parser.parseGreater())
    return {};
  return get(parser.getContext(), space);
}

void AddressSpaceAttr::print(AsmPrinter &printer) const {
  printer << "<" << tileMemoryName(getValue()) << ">";
}

Attribute PushEpilogueAttr::parse(AsmParser &parser, Type) {
  StringRef layout, quant, relu;
  auto field = [&](StringRef name, StringRef &word) {
    return failure(parser.parseKeyword(name) || parser.parseEqual() || parser.parseKeyword(&word)).failed();
  };
  if (parser.parseLess() || field("layout", layout) || parser.parseComma() || field("quant", quant) ||
      parser.parseComma() || field("relu", relu) || parser.parseGreater())
    return {};
  return get(parser.getContext(), layout, quant, relu);
}

void PushEpilogueAttr::print(AsmPrinter &printer) const {
  printer << "<layout = " << getLayout() << ", quant = " << getQuant() << ", relu = " << getRelu() << ">";
}

void PTODialect::registerTileAttributes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "pto/Dialect/Tile/TileAttributes.cpp.inc"
      >();
}

template <typename... Attrs>
static OptionalParseResult parseOneOf(AsmParser &parser, StringRef mnemonic, Attribute &attribute) {
  static constexpr std::pair<StringLiteral, Attribute (*)(AsmParser &, Type)> parsers[] = {
      {Attrs::getMnemonic(), Attrs::parse}...};
  for (auto [name, parse] : parsers)
    if (name == mnemonic)
      return success(bool(attribute = parse(parser, {})));
  return std::nullopt;
}

OptionalParseResult pto::parseTileAttribute(AsmParser &parser, StringRef mnemonic, Attribute &attribute) {
  if (mnemonic.ends_with("_precision") || mnemonic.ends_with("_phase"))
    mnemonic = mnemonic.rsplit('_').second;
  return parseOneOf<
#define GET_ATTRDEF_LIST
#include "pto/Dialect/Tile/TileAttributes.cpp.inc"
      >(parser, mnemonic, attribute);
}

LogicalResult pto::printTileAttribute(Attribute attribute, AsmPrinter &printer) {
  return generatedAttributePrinter(attribute, printer);
}
