// Scalar arithmetic, pointers and scalar memory.
//
// A signless integer is a signed C++ variable. In C++ signed overflow is undefined, so the ops that wrap are
// done in an unsigned type of at least 32 bits. Such ops pass that form on to each other, without casts
// between.
#include "Writer.h"
#include "mlir/IR/Matchers.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Core/StructureOps.h"
#include "pto/Dialect/Physical/CubeBase.h"
#include "pto/Dialect/Physical/SimtMemoryOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

#include <charconv>

using namespace mlir;
using namespace pto;
using namespace pto::cpp;
using llvm::formatv;

namespace {

using ExpressionForm = Expression::Form;

unsigned widthOf(Type type) { return type.isIntOrFloat() ? type.getIntOrFloatBitWidth() : 64; }
std::string unsignedName(unsigned bits) { return formatv("uint{0}_t", std::max(bits, 8U)); }

std::string integerLiteral(const APInt &number, Type type) {
  if (number.getBitWidth() == 1)
    return number.isZero() ? "false" : "true";
  if (type.isUnsignedInteger())
    return toString(number, 10, false) + "u";
  // A literal has no sign, and the next number up would not fit the type.
  if (number.getBitWidth() >= 32 && number.isMinSignedValue())
    return formatv("INT{0}_MIN", number.getBitWidth());
  return toString(number, 10, true);
}

std::string floatLiteral(const APFloat &number, Type type) {
  std::string name = scalarTypeName(type);
  unsigned bits = widthOf(type);
  if (!number.isFinite() || bits == 8)
    return formatv("__builtin_bit_cast({0}, {1}({2:x}))", name, unsignedName(bits),
                   number.bitcastToAPInt().getZExtValue());
  std::array<char, 32> digits{};
  char *first = digits.data(), *last = first + digits.size();
  double value = number.convertToDouble();
  std::string text(first, (bits == 64 ? std::to_chars(first, last, value)
                                      : std::to_chars(first, last, static_cast<float>(value)))
                              .ptr);
  text += text.find_first_of(".e") == std::string::npos ? ".0" : "";
  return bits == 64 ? text : bits == 32 ? text + "f" : formatv("{0}({1}f)", name, text).str();
}

class ScalarWriter {
public:
  ScalarWriter(Writer &writer, Operation *op) : writer(writer), op(op) {}

  Written write() {
    if (isa<arith::ArithDialect>(op->getDialect()))
      return writeArithmetic();
    return TypeSwitch<Operation *, Written>(op)
        .Case<CastPtrOp, PtrToIntOp, IntToPtrOp>([&](auto) { return castPointer(); })
        .Case([&](AddPtrOp sum) { return advance(sum); })
        .Case([&](UnrealizedConversionCastOp) {
          return in(0).getType().isIntOrIndex() && resultType().isIntOrIndex() ? convert(writer.text(in(0)))
                                                                               : Written();
        })
        .Case([&](UndefOp) { return declareEmpty(); })
        .Case([&](AllocBufferOp buffer) {
          writer.bind(buffer, writer.nameFor(buffer, "local"));
          writer.line(formatv("{0} {1}[{2}];", scalarTypeName(buffer.getType().getElementType()),
                              writer.text(buffer), buffer.getSize()));
          return success();
        })
        .Case<LoadOp, LoadScalarOp>([&](auto) { return read(element()); })
        .Case<StoreOp, StoreScalarOp>([&](auto) { return state(element() + " = " + writer.text(in(2))); })
        .Case([&](LdDevOp) { return read("ld_dev(" + deviceWord() + ", 0)"); })
        .Case([&](StDevOp) { return state(formatv("st_dev({0}, {1}, 0)", asUnsigned(in(2)), deviceWord())); })
        .Default([](Operation *) { return std::nullopt; });
  }

private:
  Value in(unsigned index) { return op->getOperand(index); }
  Type resultType() { return op->getResult(0).getType(); }

  LogicalResult give(std::string text, ExpressionForm form, unsigned result = 0) {
    writer.define(op->getResult(result), {std::move(text), form});
    return success();
  }
  /// `text`, which is of any arithmetic type, as the result's.
  LogicalResult convert(const std::string &text, unsigned result = 0) {
    Type type = op->getResult(result).getType();
    return give(type.isInteger(1) ? "bool(uint8_t(" + text + ") & 1)"
                                  : Writer::typeName(type) + "(" + text + ")",
                ExpressionForm::Call, result);
  }
  LogicalResult read(const std::string &text) {
    if (!op->use_empty() || isa<LdDevOp>(op))
      writer.declare(op->getResult(0), text);
    return success();
  }
  LogicalResult state(const std::string &text) {
    writer.line(text + ";");
    return success();
  }
  LogicalResult declareEmpty() {
    Value result = op->getResult(0);
    writer.bind(result, writer.nameFor(result));
    return state(Writer::typeName(resultType()) + " " + writer.text(result) + "{}");
  }

  //===--- The forms of an integer. Each may stand beside any operator ---===//

  /// True is -1 as a signed number.
  std::string asSigned(Value value) {
    return value.getType().isInteger(1) ? "(-int32_t(" + writer.text(value) + "))" : writer.operand(value);
  }
  std::string asUnsigned(Value value) {
    return unsignedName(widthOf(value.getType())) + "(" + writer.text(value) + ")";
  }
  /// A constant needs no cast if the other operand has one.
  std::string asWrapping(Value value, bool mayBePlain = false) {
    const Expression &expression = writer.expressionOf(value);
    if (!expression.wrapping.empty())
      return "(" + expression.wrapping + ")";
    if (mayBePlain && knownNumber(value))
      return writer.operand(value);
    return unsignedName(std::max(widthOf(value.getType()), 32U)) + "(" + expression.text + ")";
  }

  LogicalResult giveWrapping(const std::string &text) {
    if (resultType().isInteger(1))
      return convert(text);
    writer.define(op->getResult(0),
                  {Writer::typeName(resultType()) + "(" + text + ")", ExpressionForm::Call, text});
    return success();
  }

  //===--- Pointers ---===//

  LogicalResult castPointer() {
    Type from = in(0).getType(), to = resultType();
    auto isReal = [](Type type) { return isa<PtrType>(type) && !isChipPointer(type); };
    std::string source = isa<PtrType>(from) || widthOf(from) == 64 || knownNumber(in(0)) >= 0
                             ? writer.text(in(0))
                             : "int64_t(" + asUnsigned(in(0)) + ")";
    if (isReal(to))
      return give(formatv("reinterpret_cast<{0}>({1})", Writer::typeName(to), source), ExpressionForm::Call);
    if (isReal(from))
      return convert("reinterpret_cast<uint64_t>(" + source + ")");
    if (widthOf(to) < 64 || source != writer.text(in(0)))
      return convert(source);
    writer.define(op->getResult(0), writer.expressionOf(in(0)));
    return success();
  }

  LogicalResult advance(AddPtrOp sum) {
    if (!isChipPointer(resultType()))
      return give(writer.operand(in(0)) + " + " + writer.operand(in(1)), ExpressionForm::Operator);
    int64_t bytes = elementBits(pointeeOf(sum.getPtr())) / 8;
    std::optional<int64_t> count = knownNumber(in(1));
    std::string distance = count && llvm::isInt<32>(*count)
                               ? std::to_string(*count * bytes)
                               : writer.operand(in(1)) + (bytes == 1 ? "" : " * " + std::to_string(bytes));
    std::string start = writer.operand(in(0));
    return give(start == "0" ? distance : start + " + " + distance, ExpressionForm::Operator);
  }

  std::string element() {
    Type type = in(0).getType();
    std::string pointer =
        isChipPointer(type)
            ? formatv("reinterpret_cast<{0}>({1})", parameterTypeName(type), writer.text(in(0))).str()
            : writer.operand(in(0));
    return pointer + "[" + writer.text(in(1)) + "]";
  }

  std::string deviceWord() {
    return formatv("reinterpret_cast<__gm__ {0} *>(&{1})", unsignedName(elementBits(pointeeOf(in(0)))),
                   element());
  }

  //===--- Integers ---===//

  /// Whether the operands are indices so small that nothing can overflow, and none is below `least`.
  bool areSmallIndices(int64_t least = INT32_MIN) {
    return llvm::all_of(op->getOperands(), [&](Value operand) {
      return operand.getType().isIndex() &&
             Interval{least, INT32_MAX}.contains(writer.scalars.rangeOf(operand));
    });
  }

  LogicalResult wrap(StringRef sign) {
    if (areSmallIndices())
      return onSigned(sign);
    return giveWrapping(
        formatv("{0} {1} {2}", asWrapping(in(0)), sign, asWrapping(in(1), /*mayBePlain=*/true)));
  }

  /// A literal is an `int`, whatever its value's type is, so a shift or a negation must not start from one.
  std::string typed(Value value) {
    return knownNumber(value) && widthOf(value.getType()) == 64 ? "int64_t(" + writer.text(value) + ")"
                                                                : asSigned(value);
  }

  /// For an op whose result always fits.
  LogicalResult exact(const std::string &left, StringRef sign, const std::string &right) {
    std::string text = formatv("{0} {1} {2}", left, sign, right);
    bool keepsType = widthOf(resultType()) >= 32 && !StringRef(left).starts_with("uint");
    return keepsType ? give(text, ExpressionForm::Operator) : convert(text);
  }
  LogicalResult onSigned(StringRef sign) { return exact(typed(in(0)), sign, asSigned(in(1))); }
  LogicalResult onUnsigned(StringRef sign) {
    return areSmallIndices(0) ? onSigned(sign) : exact(asUnsigned(in(0)), sign, asUnsigned(in(1)));
  }

  void nameOperands() {
    for (Value operand : op->getOperands())
      writer.atom(operand);
  }

  LogicalResult extremum(bool isSigned, StringRef firstWins) {
    nameOperands();
    auto compared = [&](Value value) { return isSigned ? asSigned(value) : asUnsigned(value); };
    return choose(formatv("{0} {1} {2}", compared(in(0)), firstWins, compared(in(1))), in(0), in(1));
  }

  LogicalResult choose(const std::string &condition, Value yes, Value no) {
    std::string text = formatv("{0} ? {1} : {2}", condition, writer.operand(yes), writer.operand(no));
    // Two literals would give an `int`.
    bool areLiterals = knownNumber(yes) && knownNumber(no);
    return areLiterals ? convert(text) : give(text, ExpressionForm::Operator);
  }

  /// Moves a truncated quotient by one if there is a remainder and the true quotient lies that way.
  LogicalResult roundedDivision(bool isSigned, bool up) {
    nameOperands();
    if (!isSigned)
      return convert(formatv("{0} / {1} + ({0} % {1} != 0)", asUnsigned(in(0)), asUnsigned(in(1))));
    return convert(formatv("{0} / {1} {2} ({0} % {1} != 0 && ({0} < 0) {3} ({1} < 0))", typed(in(0)),
                           asSigned(in(1)), up ? "+" : "-", up ? "==" : "!="));
  }

  LogicalResult compare(arith::CmpIOp comparison) {
    static constexpr const char *inArithOrder[] = {"==", "!=", "<", "<=", ">", ">=", "<", "<=", ">", ">="};
    bool isUnsigned = comparison.getPredicate() >= arith::CmpIPredicate::ult;
    auto side = [&](Value value) { return isUnsigned ? asUnsigned(value) : asSigned(value); };
    return give(formatv("{0} {1} {2}", side(in(0)), inArithOrder[static_cast<int>(comparison.getPredicate())],
                        side(in(1))),
                ExpressionForm::Operator);
  }

  LogicalResult wideProduct(bool isSigned) {
    nameOperands();
    auto side = [&](Value value) { return isSigned ? asSigned(value) : asUnsigned(value); };
    unsigned bits = widthOf(resultType());
    StringRef wide =
        bits == 64 ? (isSigned ? "__int128_t" : "__uint128_t") : (isSigned ? "int64_t" : "uint64_t");
    return success(
        succeeded(wrap("*")) &&
        succeeded(convert(formatv("{0}({1}) * {2} >> {3}", wide, side(in(0)), side(in(1)), bits), 1)));
  }

  LogicalResult sumWithCarry() {
    nameOperands();
    std::string most = formatv("{0}(~{1})", unsignedName(widthOf(resultType())), asWrapping(in(1)));
    if (resultType().isInteger(1))
      most = "uint8_t(!" + writer.operand(in(1)) + ")";
    return success(succeeded(wrap("+")) &&
                   succeeded(give(asUnsigned(in(0)) + " > " + most, ExpressionForm::Operator, 1)));
  }

  //===--- Floats. Those of 16 bits are computed in f32, which rounds these ops as they would round ---===//

  std::string asReal(Value value) {
    return widthOf(value.getType()) < 32 ? "float(" + writer.text(value) + ")" : writer.operand(value);
  }

  /// Each gets a statement, since within one a C++ compiler may fuse a product and a sum.
  LogicalResult giveReal(const std::string &text) {
    writer.declare(op->getResult(0),
                   widthOf(resultType()) < 32 ? scalarTypeName(resultType()) + "(" + text + ")" : text);
    return success();
  }
  LogicalResult onReals(StringRef sign) {
    return giveReal(formatv("{0} {1} {2}", asReal(in(0)), sign, asReal(in(1))));
  }

  /// -0 counts as less than +0.
  LogicalResult realExtremum(bool isMaximum, bool propagatesNaN) {
    nameOperands();
    std::string left = asReal(in(0)), right = asReal(in(1));
    return choose(
        formatv("{0} {1} {2} || {3} != {3} || ({0} == {2} && __builtin_bit_cast(int{4}_t, {0}) {5} 0)", left,
                isMaximum ? ">" : "<", right, propagatesNaN ? left : right,
                std::max(widthOf(resultType()), 32U), isMaximum ? ">=" : "<"),
        in(0), in(1));
  }

  LogicalResult compare(arith::CmpFOp comparison) {
    static constexpr const char *inArithOrder[] = {"false",
                                                   "{0} == {1}",
                                                   "{0} > {1}",
                                                   "{0} >= {1}",
                                                   "{0} < {1}",
                                                   "{0} <= {1}",
                                                   "{0} < {1} || {0} > {1}",
                                                   "{0} == {0} && {1} == {1}",
                                                   "!({0} < {1} || {0} > {1})",
                                                   "!({0} <= {1})",
                                                   "!({0} < {1})",
                                                   "!({0} >= {1})",
                                                   "!({0} > {1})",
                                                   "{0} != {1}",
                                                   "{0} != {0} || {1} != {1}",
                                                   "true"};
    nameOperands();
    return give(
        formatv(inArithOrder[static_cast<int>(comparison.getPredicate())], asReal(in(0)), asReal(in(1))),
        ExpressionForm::Operator);
  }

  LogicalResult constant(Attribute value) {
    if (auto integer = dyn_cast<IntegerAttr>(value))
      return give(integerLiteral(integer.getValue(), resultType()), ExpressionForm::Atom);
    if (auto real = dyn_cast<FloatAttr>(value))
      return give(floatLiteral(real.getValue(), resultType()), ExpressionForm::Atom);
    return declareEmpty();
  }

  Written writeArithmetic() {
    using namespace arith;
    auto isStorageOnly = [](Type type) { return isByteFloat(type) || isa<VectorType>(type); };
    if (!isa<ConstantOp, SelectOp, BitcastOp>(op) &&
        (llvm::any_of(op->getOperandTypes(), isStorageOnly) || isStorageOnly(resultType())))
      return op->emitOpError("cannot compute with 8-bit floats or vectors on the scalar unit");
    if (auto narrowing = dyn_cast<TruncFOp>(op);
        narrowing &&
        narrowing.getRoundingmode().value_or(RoundingMode::to_nearest_even) != RoundingMode::to_nearest_even)
      return op->emitOpError("rounds only to nearest even in C++");
    bool isTruth = resultType().isInteger(1);
    auto bitwise = [&](StringRef sign, StringRef logical) {
      return isTruth ? give(formatv("{0} {1} {2}", writer.operand(in(0)), logical, writer.operand(in(1))),
                            ExpressionForm::Operator)
                     : onSigned(sign);
    };
    return TypeSwitch<Operation *, Written>(op)
        .Case([&](ConstantOp number) { return constant(number.getValue()); })
        .Case([&](AddIOp) { return wrap("+"); })
        .Case([&](SubIOp) { return wrap("-"); })
        .Case([&](MulIOp) { return wrap("*"); })
        .Case([&](ShLIOp) { return giveWrapping(asWrapping(in(0)) + " << " + writer.operand(in(1))); })
        .Case([&](AndIOp) { return bitwise("&", "&&"); })
        .Case([&](OrIOp) { return bitwise("|", "||"); })
        .Case([&](XOrIOp) { return bitwise("^", "!="); })
        .Case([&](DivSIOp) { return onSigned("/"); })
        .Case([&](RemSIOp) { return onSigned("%"); })
        .Case([&](ShRSIOp) { return onSigned(">>"); })
        .Case([&](DivUIOp) { return onUnsigned("/"); })
        .Case([&](RemUIOp) { return onUnsigned("%"); })
        .Case([&](ShRUIOp) { return onUnsigned(">>"); })
        .Case([&](CeilDivSIOp) { return roundedDivision(/*isSigned=*/true, /*up=*/true); })
        .Case([&](CeilDivUIOp) { return roundedDivision(/*isSigned=*/false, /*up=*/true); })
        .Case([&](FloorDivSIOp) { return roundedDivision(/*isSigned=*/true, /*up=*/false); })
        .Case<MaxSIOp, MaxUIOp>([&](auto) { return extremum(isa<MaxSIOp>(op), ">"); })
        .Case<MinSIOp, MinUIOp>([&](auto) { return extremum(isa<MinSIOp>(op), "<"); })
        .Case<MulSIExtendedOp, MulUIExtendedOp>([&](auto) { return wideProduct(isa<MulSIExtendedOp>(op)); })
        .Case([&](AddUIExtendedOp) { return sumWithCarry(); })
        .Case<CmpIOp, CmpFOp>([&](auto comparison) { return compare(comparison); })
        .Case([&](SelectOp) { return choose(writer.operand(in(0)), in(1), in(2)); })
        .Case<ExtSIOp, IndexCastOp, TruncIOp, SIToFPOp>([&](auto) {
          return convert(in(0).getType().isInteger(1) ? asSigned(in(0)) : writer.text(in(0)));
        })
        .Case<ExtUIOp, IndexCastUIOp, UIToFPOp>([&](auto) { return convert(asUnsigned(in(0))); })
        .Case<ExtFOp, TruncFOp>([&](auto) { return convert(asReal(in(0))); })
        .Case([&](FPToSIOp) { return convert(isTruth ? "int32_t(" + asReal(in(0)) + ")" : asReal(in(0))); })
        .Case([&](FPToUIOp) {
          return convert(unsignedName(widthOf(resultType())) + "(" + asReal(in(0)) + ")");
        })
        .Case([&](BitcastOp) {
          return give(formatv("__builtin_bit_cast({0}, {1}({2}))", scalarTypeName(resultType()),
                              scalarTypeName(in(0).getType()), writer.text(in(0))),
                      ExpressionForm::Call);
        })
        .Case([&](AddFOp) { return onReals("+"); })
        .Case([&](SubFOp) { return onReals("-"); })
        .Case([&](MulFOp) { return onReals("*"); })
        .Case([&](DivFOp) { return onReals("/"); })
        .Case([&](NegFOp) { return giveReal("-" + asReal(in(0))); })
        .Case([&](RemFOp) {
          return giveReal(formatv("__builtin_fmod{0}({1}, {2})", resultType().isF64() ? "" : "f",
                                  asReal(in(0)), asReal(in(1))));
        })
        .Case<MaximumFOp, MaxNumFOp>(
            [&](auto) { return realExtremum(/*isMaximum=*/true, isa<MaximumFOp>(op)); })
        .Case<MinimumFOp, MinNumFOp>(
            [&](auto) { return realExtremum(/*isMaximum=*/false, isa<MinimumFOp>(op)); })
        .Default([](Operation *) { return std::nullopt; });
  }

  Writer &writer;
  Operation *op;
};

} // namespace

Written cpp::writeScalarOp(Writer &writer, Operation *op) { return ScalarWriter(writer, op).write(); }
