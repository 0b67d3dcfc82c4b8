#include "pto/Dialect/Core/DebugOps.h"

#include "../OpGroups.h"
#include "pto/Debug/Format.h"

using namespace mlir;
using namespace pto;

std::optional<debug::print::DataType> pto::dumpTypeOf(Type type) {
  using enum debug::print::DataType;
  if (auto packed = dyn_cast<VectorType>(type))
    return dumpTypeOf(packed.getElementType());
  if (isa<HiF8x2Type>(type))
    return HiF8;
  constexpr std::pair<llvm::StringLiteral, debug::print::DataType> types[] = {
      {"s8", I8},       {"u8", U8},         {"s16", I16},      {"u16", U16},     {"s32", I32},
      {"u32", U32},     {"s64", I64},       {"u64", U64},      {"f16", F16},     {"bf16", BF16},
      {"bf16x2", BF16}, {"f32", F32},       {"f8e4m3", E4M3},  {"f8e5m2", E5M2}, {"hif8", HiF8},
      {"f8e8m0", U8},   {"f4e1m2x2", E1M2}, {"f4e2m1x2", E2M1}};
  for (auto [name, dataType] : types)
    if (name == elementName(type))
      return dataType;
  return std::nullopt;
}

/// `"format", %a, %b : A, B`, which may also stand in `ins(...)`.
static ParseResult parseMessage(OpAsmParser &parser, StringAttr &format,
                                SmallVectorImpl<OpAsmParser::UnresolvedOperand> &values,
                                SmallVectorImpl<Type> &types) {
  bool isWrapped = succeeded(parser.parseOptionalKeyword("ins"));
  std::string text;
  if ((isWrapped && parser.parseLParen()) || parser.parseString(&text))
    return failure();
  format = parser.getBuilder().getStringAttr(text);
  if (succeeded(parser.parseOptionalComma()) &&
      (parser.parseOperandList(values) || parser.parseColonTypeList(types)))
    return failure();
  return failure(isWrapped && parser.parseRParen());
}

static void printMessage(OpAsmPrinter &printer, Operation *, StringAttr format, OperandRange values,
                         TypeRange types) {
  printer.printString(format.getValue());
  if (!values.empty())
    printer << ", " << values << " : " << types;
}

/// A conversion that shows every value of `type` rightly; empty if there is none.
static StringRef conversionFor(Type type) {
  if (isa<PtrType>(type))
    return "%p";
  if (isa<Float16Type, BFloat16Type, Float32Type>(type))
    return "%f";
  if (type.isIndex() || type.isInteger(1) || (type.isInteger() && elementBits(type)))
    return type.isUnsignedInteger() ? "%u" : "%d";
  return "";
}

static bool canConvert(debug::Conversion::Kind kind, Type type) {
  using enum debug::Conversion::Kind;
  if (kind == Float || kind == Pointer)
    return kind == Float ? isa<FloatType>(type) : isa<PtrType>(type);
  return type.isIntOrIndex() && !(kind == Signed && type.isUnsignedInteger(64));
}

static LogicalResult verifyMessage(Operation *op, StringRef text, TypeRange types) {
  // A vector scope always keeps room for an assert with this many.
  constexpr size_t mostArguments = 32;
  llvm::Expected<debug::Format> format = debug::Format::parse(text);
  if (!format)
    return op->emitOpError() << "has a bad format: " << llvm::toString(format.takeError());
  if (size_t wanted = format->conversions.size(); wanted != types.size())
    return op->emitOpError() << "has a format for " << wanted << (wanted == 1 ? " value" : " values")
                             << ", but is given " << types.size();
  if (types.size() > mostArguments)
    return op->emitOpError() << "prints at most " << mostArguments << " values; split it in two";
  for (auto [index, conversion, type] : llvm::enumerate(format->conversions, types)) {
    if (conversionFor(type).empty())
      return op->emitOpError() << "cannot print value " << index + 1 << ", a " << type
                               << (isVectorUnitType(type)
                                       ? "; use pto.vdump"
                                       : "; convert it to f32 or to an integer of 8 to 64 bits");
    if (!canConvert(conversion.kind, type))
      return op->emitOpError() << "cannot print value " << index + 1 << ", a " << type << ", with '"
                               << conversion.spelling << "'; use '" << conversionFor(type) << "'";
  }
  return success();
}

LogicalResult PrintOp::verify() { return verifyMessage(*this, getFormat(), getValues().getTypes()); }

LogicalResult AssertOp::verify() {
  return verifyMessage(*this, getFormat().value_or(""), getValues().getTypes());
}

LogicalResult DumpOp::verify() {
  Type element = getSource().getType().getElementType();
  if (!dumpTypeOf(element))
    return emitOpError() << "cannot show elements of type " << element
                         << "; cast the pointer to an integer type with pto.castptr";
  return success();
}

#define GET_OP_CLASSES
#include "pto/Dialect/Core/DebugOps.cpp.inc"

void pto::registerDebugOps(PTODialect &dialect) {
  dialect.add<
#define GET_OP_LIST
#include "pto/Dialect/Core/DebugOps.cpp.inc"
      >();
}
