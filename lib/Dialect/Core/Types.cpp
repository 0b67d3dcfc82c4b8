#include "pto/Dialect/Core/Types.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "pto/Dialect/Core/Dialect.h"
#include "pto/Dialect/Tile/TileTypes.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace pto;

#define GET_TYPEDEF_CLASSES
#include "pto/Dialect/Core/Types.cpp.inc"

namespace {

/// A kernel spells the same few types on every line, so each spelling is parsed once.
struct ParsedTypes : DialectInterface::Base<ParsedTypes> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ParsedTypes)
  explicit ParsedTypes(Dialect *dialect) : Base(dialect) {}
  llvm::StringMap<Type> bySpelling;
};

} // namespace

void PTODialect::registerTypes() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "pto/Dialect/Core/Types.cpp.inc"
      >();
  addInterfaces<ParsedTypes>();
}

Type PTODialect::parseType(DialectAsmParser &parser) const {
  auto &parsed = const_cast<PTODialect *>(this)->getRegisteredInterface<ParsedTypes>()->bySpelling;
  StringRef spelling = parser.getFullSymbolSpec();
  if (Type known = parsed.lookup(spelling))
    return known;
  SMLoc location = parser.getCurrentLocation();
  StringRef mnemonic;
  Type type;
  if (generatedTypeParser(parser, &mnemonic, type).has_value() ||
      parseTileType(parser, mnemonic, type).has_value()) {
    // An alias may mean something else in the next file.
    if (spelling.find_first_of("!#") == StringRef::npos)
      parsed[spelling] = type;
    return type;
  }
  parser.emitError(location) << "unknown type '!pto." << mnemonic << "'";
  return {};
}

void PTODialect::printType(Type type, DialectAsmPrinter &printer) const {
  if (failed(generatedTypePrinter(type, printer)))
    (void)printTileType(type, printer);
}

bool pto::isByteFloat(Type type) {
  return isa<Float8E4M3FNType, Float8E5M2Type, HiF8Type, F8E8M0Type, F4E1M2x2Type, F4E2M1x2Type>(type);
}

unsigned pto::elementBits(Type type) {
  if (auto integer = dyn_cast<IntegerType>(type))
    return llvm::is_contained({8U, 16U, 32U, 64U}, integer.getWidth()) ? integer.getWidth() : 0;
  if (isa<Float32Type, BF16x2Type>(type))
    return 32;
  if (isa<Float16Type, BFloat16Type, HiF8x2Type>(type))
    return 16;
  if (isByteFloat(type))
    return 8;
  if (type.isF64())
    return 64;
  auto packed = dyn_cast<VectorType>(type);
  if (packed && packed.getRank() == 1 && !packed.isScalable() && packed.getDimSize(0) <= 256)
    return packed.getDimSize(0) * elementBits(packed.getElementType());
  return 0;
}

StringRef pto::elementName(Type type) {
  if (auto integer = dyn_cast<IntegerType>(type); integer && elementBits(type)) {
    static constexpr StringLiteral names[2][4] = {{"s8", "s16", "s32", "s64"}, {"u8", "u16", "u32", "u64"}};
    return names[integer.isUnsigned()][llvm::Log2_32(integer.getWidth() / 8)];
  }
  return TypeSwitch<Type, StringRef>(type)
      .Case([](Float32Type) { return "f32"; })
      .Case([](Float16Type) { return "f16"; })
      .Case([](BFloat16Type) { return "bf16"; })
      .Case([](Float8E4M3FNType) { return "f8e4m3"; })
      .Case([](Float8E5M2Type) { return "f8e5m2"; })
      .Case([](HiF8Type) { return "hif8"; })
      .Case([](F8E8M0Type) { return "f8e8m0"; })
      .Case([](F4E1M2x2Type) { return "f4e1m2x2"; })
      .Case([](F4E2M1x2Type) { return "f4e2m1x2"; })
      .Case([](BF16x2Type) { return "bf16x2"; })
      .Default([](Type) { return ""; });
}

static LogicalResult verifyLaneType(function_ref<InFlightDiagnostic()> emitError, Type element) {
  if (elementName(element).empty())
    return emitError() << element << " is not an element type of the vector unit"
                       << (isa<FloatType>(element) && element.getIntOrFloatBitWidth() == 8
                               ? "; its 8-bit floats are f8E4M3FN, f8E5M2 and !pto.hif8"
                               : "");
  return success();
}

/// Parses the `64x` of `64xf32`.
static ParseResult parseLength(AsmParser &parser, int64_t &length) {
  SMLoc location = parser.getCurrentLocation();
  SmallVector<int64_t, 1> shape;
  if (parser.parseDimensionList(shape, /*allowDynamic=*/false))
    return failure();
  if (shape.size() != 1)
    return parser.emitError(location, "expected one length and an element type, as in <64xf32>");
  length = shape[0];
  return success();
}

Type PtrType::parse(AsmParser &parser) {
  SMLoc start = parser.getCurrentLocation();
  Type element;
  if (parser.parseLess() || parser.parseType(element))
    return {};
  Space space = Space::GM;
  if (succeeded(parser.parseOptionalComma()) && parseSpace(parser, space))
    return {};
  return parser.parseGreater() ? Type() : parser.getChecked<PtrType>(start, element, space);
}

void PtrType::print(AsmPrinter &printer) const {
  printer << "<" << getElementType() << ", " << stringifySpace(getSpace()) << ">";
}

LogicalResult PtrType::verify(function_ref<InFlightDiagnostic()> emitError, Type element, Space) {
  if (!elementBits(element))
    return emitError() << "memory cannot hold elements of type " << element
                       << (element.isInteger(4) ? "; point to pairs of them as i8" : "");
  return success();
}

Type VRegType::parse(AsmParser &parser) {
  SMLoc start = parser.getCurrentLocation();
  int64_t lanes = 0;
  Type element;
  if (parser.parseLess() || parseLength(parser, lanes) || parser.parseType(element) ||
      parser.parseGreater() || failed(verifyLaneType([&] { return parser.emitError(start); }, element)))
    return {};
  VRegType type = get(element);
  if (lanes == type.getLanes())
    return type;
  parser.emitError(start) << "a vector register holds " << type.getLanes() << " lanes of " << element
                          << ", not " << lanes << "; use !pto.vmi.vreg for other lengths";
  return {};
}

void VRegType::print(AsmPrinter &printer) const {
  printer << "<" << getLanes() << "x" << getElementType() << ">";
}

unsigned VRegType::getLanes() const { return registerBits / elementBits(getElementType()); }

MaskType VRegType::getMaskType() const {
  return MaskType::get(getContext(), static_cast<Granularity>(std::min(elementBits(getElementType()), 32U)));
}

Type MaskType::parse(AsmParser &parser) {
  SMLoc start = parser.getCurrentLocation();
  StringRef name;
  if (parser.parseLess() || parser.parseKeyword(&name) || parser.parseGreater())
    return {};
  if (std::optional<Granularity> granularity = symbolizeGranularity(name))
    return get(parser.getContext(), *granularity);
  parser.emitError(start) << "a mask is b8, b16 or b32, not '" << name << "'";
  return {};
}

void MaskType::print(AsmPrinter &printer) const {
  printer << "<" << stringifyGranularity(getGranularity()) << ">";
}

LogicalResult StructType::verify(function_ref<InFlightDiagnostic()> emitError, ArrayRef<Type> fields) {
  for (Type field : fields)
    if (!llvm::isa<StructType>(field) && !elementBits(field))
      return emitError() << "a struct cannot have a field of type " << field;
  return success();
}

Type LocalArrayType::parse(AsmParser &parser) {
  SMLoc start = parser.getCurrentLocation();
  SmallVector<int64_t> shape;
  Type element;
  if (parser.parseLess() || parser.parseDimensionList(shape, /*allowDynamic=*/false) ||
      parser.parseType(element) || parser.parseGreater())
    return {};
  return parser.getChecked<LocalArrayType>(start, parser.getContext(), ArrayRef(shape), element);
}

void LocalArrayType::print(AsmPrinter &printer) const {
  printer << "<";
  printer.printDimensionList(getShape());
  printer << "x" << getElementType() << ">";
}

LogicalResult LocalArrayType::verify(function_ref<InFlightDiagnostic()> emitError, ArrayRef<int64_t> shape,
                                     Type element) {
  if (!element.isIntOrFloat() || !elementBits(element))
    return emitError() << "a local array cannot hold elements of type " << element;
  uint64_t elements = shape.empty() ? 0 : 1;
  for (int64_t extent : shape)
    elements = llvm::SaturatingMultiply<uint64_t>(elements, extent);
  if (!elements || elements > INT32_MAX)
    return emitError() << "a local array has at least one dimension, and from 1 to " << INT32_MAX
                       << " elements";
  return success();
}

static ParseResult parseLogicalTypeEnd(AsmParser &parser) {
  if (succeeded(parser.parseOptionalComma()))
    return parser.emitError(parser.getCurrentLocation(), "the compiler chooses layouts; leave this one out");
  return parser.parseGreater();
}

Type VMIVRegType::parse(AsmParser &parser) {
  SMLoc start = parser.getCurrentLocation();
  int64_t length = 0;
  Type element;
  if (parser.parseLess() || parseLength(parser, length) || parser.parseType(element) ||
      parseLogicalTypeEnd(parser))
    return {};
  return parser.getChecked<VMIVRegType>(start, parser.getContext(), length, element);
}

void VMIVRegType::print(AsmPrinter &printer) const {
  printer << "<" << getLength() << "x" << getElementType() << ">";
}

LogicalResult VMIVRegType::verify(function_ref<InFlightDiagnostic()> emitError, int64_t length,
                                  Type element) {
  return failure(failed(VMIMaskType::verify(emitError, length)) ||
                 failed(verifyLaneType(emitError, element)));
}

Type VMIMaskType::parse(AsmParser &parser) {
  SMLoc start = parser.getCurrentLocation();
  int64_t length = 0;
  StringRef kind = "xpred";
  if (parser.parseLess() || parser.parseInteger(length))
    return {};
  (void)parser.parseOptionalKeyword(&kind);
  if (parseLogicalTypeEnd(parser))
    return {};
  // Older files name a granularity, which layout assignment now chooses for each use.
  if (kind.consume_front("x") && (kind == "pred" || symbolizeGranularity(kind)))
    return parser.getChecked<VMIMaskType>(start, parser.getContext(), length);
  parser.emitError(start) << "expected a logical mask such as !pto.vmi.mask<64xpred>";
  return {};
}

void VMIMaskType::print(AsmPrinter &printer) const { printer << "<" << getLength() << "xpred>"; }

LogicalResult VMIMaskType::verify(function_ref<InFlightDiagnostic()> emitError, int64_t length) {
  if (length < 1 || length > maxLogicalLength)
    return emitError() << "a logical vector has 1 to " << maxLogicalLength << " lanes, not " << length;
  return success();
}
