// Reads and prints the types of tiles and views.
#include "mlir/IR/DialectImplementation.h"
#include "pto/Dialect/Tile/TileAttributes.h"
#include "pto/Dialect/Tile/TileTypes.h"
#include "pto/Support/Spelling.h"

using namespace mlir;
using namespace pto;

static constexpr std::pair<StringLiteral, Space> tileMemories[] = {
    {"vec", Space::UB},  {"mat", Space::L1},    {"left", Space::L0A},       {"right", Space::L0B},
    {"acc", Space::L0C}, {"bias", Space::Bias}, {"scaling", Space::Fixpipe}};

StringRef pto::tileMemoryName(Space space) {
  for (auto [name, named] : tileMemories)
    if (named == space)
      return name;
  return stringifySpace(space);
}

ParseResult pto::parseSpace(AsmParser &parser, Space &space) {
  SMLoc location = parser.getCurrentLocation();
  std::string name;
  if (failed(parser.parseOptionalKeywordOrString(&name))) {
    AddressSpaceAttr attribute;
    if (parser.parseAttribute(attribute))
      return failure();
    space = attribute.getValue();
    return success();
  }
  std::optional<Space> found = symbolizeSpace(name);
  for (auto [tileName, named] : tileMemories)
    if (tileName == name)
      found = named;
  if (!found)
    return parser.emitError(location)
           << "unknown memory space '" << name << "'; expected gm, ub, l1, l0a, l0b, l0c, bt, fb or local, "
           << "or a tile's vec, mat, left, right, acc, bias or scaling";
  space = *found;
  return success();
}

namespace {

/// Reads the two spellings of a tile: `vec, 8x64xf32, valid=?x40, ...` and `loc=vec, dtype=f32, rows=8, ...`.
class TileFields {
public:
  explicit TileFields(AsmParser &parser) : parser(parser), start(parser.getCurrentLocation()) {}

  /// Stops before the closing `>`. With `count`, that is one more key.
  TileType parse(unsigned *count = nullptr) {
    bool isLong = succeeded(parser.parseOptionalKeyword("loc"));
    if ((isLong && parser.parseEqual()) || parseSpace(parser, space))
      return {};
    if (!isLong &&
        (parser.parseComma() || parseExtents(shape, /*beforeType=*/true) || parser.parseType(element)))
      return {};
    SmallVector<StringRef> seen;
    while (succeeded(parser.parseOptionalComma())) {
      SMLoc location = parser.getCurrentLocation();
      StringRef key;
      if (parser.parseKeyword(&key) || parser.parseEqual())
        return {};
      if (llvm::is_contained(seen, key)) {
        parser.emitError(location) << "'" << key << "' is given twice";
        return {};
      }
      seen.push_back(key);
      if (count && key == "count" ? parser.parseInteger(*count) : parseField(key, location))
        return {};
    }
    if (!element) {
      parser.emitError(start, "this tile has no dtype");
      return {};
    }
    return parser.getChecked<TileType>(start, parser.getContext(), space, element, shape.rows, shape.cols,
                                       validRows.value_or(shape.rows), validCols.value_or(shape.cols), major,
                                       boxMajor, fractal, pad, compact);
  }

private:
  ParseResult parseField(StringRef key, SMLoc location) {
    if (key == "dtype")
      return parser.parseType(element);
    if (key == "rows" || key == "cols")
      return parser.parseInteger(key == "rows" ? shape.rows : shape.cols);
    if (key == "v_row" || key == "v_col")
      return parseValidExtent(key == "v_row" ? validRows : validCols);
    if (key == "valid") {
      Extents valid{};
      ParseResult result = parseExtents(valid, /*beforeType=*/false);
      validRows = valid.rows;
      validCols = valid.cols;
      return result;
    }
    if (key == "blayout")
      return parseCase(key, major);
    if (key == "slayout")
      return parseCase(key, boxMajor);
    if (key == "fractal")
      return parser.parseInteger(fractal);
    if (key == "pad")
      return parseCase(key, pad, getMaxEnumValForPad());
    if (key == "compact")
      return parseCase(key, compact, getMaxEnumValForCompact());
    return parser.emitError(location) << "a tile has no '" << key << "'"
                                      << didYouMean(key, {"dtype", "rows", "cols", "v_row", "v_col", "valid",
                                                          "blayout", "slayout", "fractal", "pad", "compact"});
  }

  ParseResult parseExtents(Extents &extents, bool beforeType) {
    SMLoc location = parser.getCurrentLocation();
    SmallVector<int64_t, 2> list;
    if (parser.parseDimensionList(list, /*allowDynamic=*/true, /*withTrailingX=*/beforeType))
      return failure();
    if (list.size() != 2)
      return parser.emitError(location, "a tile has rows and columns, as in 8x64");
    extents = {list[0], list[1]};
    return success();
  }

  /// `?` and -1 both mean that the extent comes at run time.
  ParseResult parseValidExtent(std::optional<int64_t> &extent) {
    int64_t number = -1;
    if (failed(parser.parseOptionalQuestion()) && parser.parseInteger(number))
      return failure();
    extent = number == -1 ? ShapedType::kDynamic : number;
    return success();
  }

  /// A case's name or, up to `highest`, its number.
  template <typename Enum> ParseResult parseCase(StringRef key, Enum &value, unsigned highest = 0) {
    SMLoc location = parser.getCurrentLocation();
    std::string name;
    std::optional<Enum> found;
    if (unsigned number = 0; succeeded(parser.parseOptionalKeywordOrString(&name)))
      found = symbolizeEnum<Enum>(name);
    else if (parser.parseInteger(number))
      return failure();
    else if (name = std::to_string(number); highest && number <= highest)
      found = static_cast<Enum>(number);
    if (!found)
      return parser.emitError(location) << "'" << name << "' is not a tile's " << key;
    value = *found;
    return success();
  }

  AsmParser &parser;
  SMLoc start;
  Space space{};
  Type element;
  Extents shape{};
  std::optional<int64_t> validRows, validCols;
  Major major = Major::Row;
  BoxMajor boxMajor = BoxMajor::None;
  unsigned fractal = 512;
  Pad pad = Pad::None;
  Compact compact = Compact::None;
};

} // namespace

static void printFields(AsmPrinter &printer, TileType type) {
  printer << tileMemoryName(type.getSpace()) << ", " << type.getRows() << "x" << type.getCols() << "x"
          << type.getElementType();
  if (type.getValidRows() != type.getRows() || type.getValidCols() != type.getCols()) {
    printer << ", valid=";
    printer.printDimensionList({type.getValidRows(), type.getValidCols()});
  }
  if (type.getMajor() != Major::Row)
    printer << ", blayout=" << stringifyEnum(type.getMajor());
  if (type.getBoxMajor() != BoxMajor::None)
    printer << ", slayout=" << stringifyEnum(type.getBoxMajor());
  if (type.getFractal() != 512)
    printer << ", fractal=" << type.getFractal();
  if (type.getPad() != Pad::None)
    printer << ", pad=" << static_cast<unsigned>(type.getPad());
  if (type.getCompact() != Compact::None)
    printer << ", compact=" << static_cast<unsigned>(type.getCompact());
}

Type TileType::parse(AsmParser &parser) {
  if (parser.parseLess())
    return {};
  TileType type = TileFields(parser).parse();
  return !type || parser.parseGreater() ? Type() : type;
}

void TileType::print(AsmPrinter &printer) const {
  printer << "<";
  printFields(printer, *this);
  printer << ">";
}

Type MultiTileType::parse(AsmParser &parser) {
  SMLoc start = parser.getCurrentLocation();
  if (parser.parseLess())
    return {};
  TileType slot;
  unsigned count = 0;
  if (Type spelt; parser.parseOptionalType(spelt).has_value()) {
    slot = llvm::dyn_cast_if_present<TileType>(spelt);
    if (spelt && !slot)
      parser.emitError(start) << "a multi-buffer holds tiles, not " << spelt;
    if (!slot || parser.parseComma() || parser.parseKeyword("count") || parser.parseEqual() ||
        parser.parseInteger(count))
      return {};
  } else {
    slot = TileFields(parser).parse(&count);
  }
  if (!slot || parser.parseGreater())
    return {};
  return parser.getChecked<MultiTileType>(start, parser.getContext(), slot, count);
}

void MultiTileType::print(AsmPrinter &printer) const {
  printer << "<";
  printFields(printer, getSlot());
  printer << ", count=" << getCount() << ">";
}

template <typename View> static Type parseView(AsmParser &parser) {
  SMLoc start = parser.getCurrentLocation();
  SmallVector<int64_t> shape;
  Type element;
  if (parser.parseLess() || parser.parseDimensionList(shape) || parser.parseType(element) ||
      parser.parseGreater())
    return {};
  return parser.getChecked<View>(start, parser.getContext(), ArrayRef(shape), element);
}

static void printView(AsmPrinter &printer, ViewType type) {
  printer << "<";
  printer.printDimensionList(type.getShape());
  printer << "x" << type.getElementType() << ">";
}

Type TensorViewType::parse(AsmParser &parser) { return parseView<TensorViewType>(parser); }
Type PartitionType::parse(AsmParser &parser) { return parseView<PartitionType>(parser); }
void TensorViewType::print(AsmPrinter &printer) const { printView(printer, llvm::cast<ViewType>(*this)); }
void PartitionType::print(AsmPrinter &printer) const { printView(printer, llvm::cast<ViewType>(*this)); }

template <typename Token> static Type parseToken(AsmParser &parser) {
  return Token::get(parser.getContext());
}

OptionalParseResult pto::parseTileType(AsmParser &parser, StringRef mnemonic, Type &type) {
  auto parse = llvm::StringSwitch<Type (*)(AsmParser &)>(mnemonic)
                   .Case(TileType::getMnemonic(), TileType::parse)
                   .Case(MultiTileType::getMnemonic(), MultiTileType::parse)
                   .Case(TensorViewType::getMnemonic(), TensorViewType::parse)
                   .Case(PartitionType::getMnemonic(), PartitionType::parse)
                   .Case(PipeHandleType::getMnemonic(), parseToken<PipeHandleType>)
                   .Case(AsyncSessionType::getMnemonic(), parseToken<AsyncSessionType>)
                   .Case(AsyncEventType::getMnemonic(), parseToken<AsyncEventType>)
                   .Case(PrefetchContextType::getMnemonic(), parseToken<PrefetchContextType>)
                   .Default(nullptr);
  if (!parse)
    return std::nullopt;
  return success(bool(type = parse(parser)));
}
