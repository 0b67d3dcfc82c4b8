// PTOAS spells scalar arithmetic `pto.divi %a, %b signed : i32`, where arith has an op for each sign.
#include "GenericScalars.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"
#include "pto/Dialect/Physical/SimtMathOps.h"

using namespace mlir;
using namespace pto;

namespace {

struct GenericScalar {
  enum Form : uint8_t { Constant, Unary, Binary, Compare, Select, Cast, Product, Sum };
  StringLiteral mnemonic;
  Form form;
  /// The op that it stands for. If there is one for unsigned integers too, the source must choose.
  StringLiteral name, unsignedName = "";
};

constexpr GenericScalar genericScalars[] = {
    {"constant", GenericScalar::Constant, "arith.constant"},
    {"addi", GenericScalar::Binary, "arith.addi"},
    {"addf", GenericScalar::Binary, "arith.addf"},
    {"subi", GenericScalar::Binary, "arith.subi"},
    {"subf", GenericScalar::Binary, "arith.subf"},
    {"muli", GenericScalar::Binary, "arith.muli"},
    {"mulf", GenericScalar::Binary, "arith.mulf"},
    {"divi", GenericScalar::Binary, "arith.divsi", "arith.divui"},
    {"divf", GenericScalar::Binary, "arith.divf"},
    {"floordiv", GenericScalar::Binary, "arith.floordivsi", "arith.divui"},
    {"ceildiv", GenericScalar::Binary, "arith.ceildivsi", "arith.ceildivui"},
    {"remi", GenericScalar::Binary, "arith.remsi", "arith.remui"},
    {"remf", GenericScalar::Binary, "arith.remf"},
    {"and", GenericScalar::Binary, "arith.andi"},
    {"or", GenericScalar::Binary, "arith.ori"},
    {"xor", GenericScalar::Binary, "arith.xori"},
    {"shl", GenericScalar::Binary, "arith.shli"},
    {"shr", GenericScalar::Binary, "arith.shrsi", "arith.shrui"},
    {"maxi", GenericScalar::Binary, "arith.maxsi", "arith.maxui"},
    {"mini", GenericScalar::Binary, "arith.minsi", "arith.minui"},
    {"maxf", GenericScalar::Binary, "arith.maxnumf"},
    {"minf", GenericScalar::Binary, "arith.minnumf"},
    {"maximum", GenericScalar::Binary, "arith.maximumf"},
    {"minimum", GenericScalar::Binary, "arith.minimumf"},
    {"negf", GenericScalar::Unary, "arith.negf"},
    // An unsigned number is its own magnitude, and so the larger of it and itself.
    {"absi", GenericScalar::Unary, "math.absi", "arith.maxui"},
    {"cmpi", GenericScalar::Compare, "arith.cmpi", "arith.cmpi"},
    {"cmpf", GenericScalar::Compare, "arith.cmpf"},
    {"select", GenericScalar::Select, "arith.select"},
    {"exti", GenericScalar::Cast, "arith.extsi", "arith.extui"},
    {"trunci", GenericScalar::Cast, "arith.trunci"},
    {"ftof", GenericScalar::Cast, "arith.truncf"},
    {"ftoi", GenericScalar::Cast, "arith.fptosi", "arith.fptoui"},
    {"itof", GenericScalar::Cast, "arith.sitofp", "arith.uitofp"},
    {"index_cast", GenericScalar::Cast, "arith.index_cast", "arith.index_castui"},
    {"mul_extended", GenericScalar::Product, "arith.mulsi_extended", "arith.mului_extended"},
    {"addui_extended", GenericScalar::Sum, "arith.addui_extended"},
};

const GenericScalar *findGenericScalar(StringRef name) {
  name.consume_front("pto.");
  const GenericScalar *found =
      llvm::find_if(genericScalars, [&](const GenericScalar &each) { return each.mnemonic == name; });
  return found == std::end(genericScalars) ? nullptr : found;
}

class GenericScalarParser {
public:
  GenericScalarParser(OpAsmParser &parser, OperationState &state)
      : parser(parser), state(state), op(*findGenericScalar(state.name.getStringRef())) {}

  ParseResult parse() {
    if (op.form == GenericScalar::Constant) {
      become(op.name);
      return arith::ConstantOp::parse(parser, state);
    }
    StringRef predicate;
    int count = op.form == GenericScalar::Select                                    ? 3
                : op.form == GenericScalar::Unary || op.form == GenericScalar::Cast ? 1
                                                                                    : 2;
    if ((op.form == GenericScalar::Compare && parsePredicate(predicate)) ||
        parser.parseOperandList(operands, count) || parseClauses() ||
        parser.parseOptionalAttrDict(state.attributes) || parser.parseColonType(type))
      return failure();
    if (sign.empty() != op.unsignedName.empty())
      return error() << (sign.empty() ? "needs" : "does not take") << " `signed` or `unsigned`";
    if ((rounding || saturation) && !llvm::is_contained({"ftof", "ftoi", "itof"}, op.mnemonic))
      return error() << "neither rounds nor saturates";
    become(sign == "unsigned" ? op.unsignedName : op.name);
    if (op.form == GenericScalar::Select)
      return finishSelect();
    if (op.mnemonic == "absi" && sign == "unsigned")
      operands.push_back(operands.front());
    if (parser.resolveOperands(operands, type, state.operands))
      return failure();
    switch (op.form) {
    case GenericScalar::Compare:
      return finishComparison(predicate);
    case GenericScalar::Cast:
      return finishCast();
    case GenericScalar::Sum:
      state.addTypes(type);
      return failure(parser.parseComma() || parser.parseType(state.types.emplace_back()));
    default:
      state.types.append(op.form == GenericScalar::Product ? 2 : 1, type);
      return success();
    }
  }

private:
  InFlightDiagnostic error() { return parser.emitError(parser.getNameLoc()); }

  void become(StringRef name) {
    parser.getContext()->getOrLoadDialect(name.split('.').first);
    state.name = OperationName(name, parser.getContext());
  }

  ParseResult parsePredicate(StringRef &predicate) {
    if (parser.parseKeyword(&predicate))
      return failure();
    (void)parser.parseOptionalComma();
    return success();
  }

  ParseResult parseClauses() {
    for (StringRef word; succeeded(parser.parseOptionalKeyword(&word));) {
      if (word == "signed" || word == "unsigned") {
        sign = word;
      } else if (word == "sat" || word == "nosat") {
        saturation = word == "sat" ? Saturation::Sat : Saturation::NoSat;
      } else if (word == "round") {
        if (parser.parseLParen() || parser.parseKeyword(&word) || parser.parseRParen())
          return failure();
        if (rounding = symbolizeRounding(word.upper()); !rounding)
          return error() << "has no round(" << word << ")";
      } else if (word != "overflow" && word != "fastmath") {
        return error() << "does not know the clause '" << word << "'";
      } else if (parsePromises(parser)) {
        return failure();
      }
    }
    return success();
  }

  Type truthsLike(Type values) {
    auto vector = dyn_cast<VectorType>(values);
    return vector ? vector.clone(parser.getBuilder().getI1Type()) : Type(parser.getBuilder().getI1Type());
  }

  /// Only its definition says whether the condition of vectors is one truth or one for each lane.
  ParseResult finishSelect() {
    state.addTypes(type);
    Type condition = parser.getBuilder().getI1Type();
    if (isa<VectorType>(type)) {
      ScopedDiagnosticHandler quiet(parser.getContext(), [](Diagnostic &) {});
      if (SmallVector<Value> probe; succeeded(parser.resolveOperand(operands[0], truthsLike(type), probe)))
        condition = truthsLike(type);
    }
    return parser.resolveOperands(operands, ArrayRef{condition, type, type}, parser.getNameLoc(),
                                  state.operands);
  }

  /// The short predicates of floats are the ordered ones.
  ParseResult finishComparison(StringRef predicate) {
    state.addTypes(truthsLike(type));
    std::optional<int64_t> number;
    if (op.mnemonic == "cmpf") {
      if (auto found = arith::symbolizeCmpFPredicate((predicate.size() == 2 ? "o" : "") + predicate.str()))
        number = static_cast<int64_t>(*found);
    } else {
      StringRef prefix = predicate == "eq" || predicate == "ne" ? "" : sign.take_front();
      if (auto found = arith::symbolizeCmpIPredicate((prefix + predicate).str()))
        number = static_cast<int64_t>(*found);
    }
    if (!number)
      return error() << "has no predicate '" << predicate << "'";
    state.addAttribute("predicate", parser.getBuilder().getI64IntegerAttr(*number));
    return success();
  }

  ParseResult finishCast() {
    Type result;
    if (parser.parseArrow() || parser.parseType(result))
      return failure();
    state.addTypes(result);
    Type from = getElementTypeOrSelf(type), to = getElementTypeOrSelf(result);
    auto isOrdinary = [](Type lane) { return isa<FloatType>(lane) && elementBits(lane) >= 16; };
    bool isPlain = !rounding && saturation != Saturation::Sat;
    if (op.mnemonic == "ftof") {
      isPlain &= isOrdinary(from) && isOrdinary(to) && elementBits(from) != elementBits(to);
      become(elementBits(from) < elementBits(to) ? "arith.extf" : "arith.truncf");
    }
    if (isPlain)
      return success();
    become(ConvertOp::getOperationName());
    MLIRContext *context = parser.getContext();
    // The instruction always saturates on its way to an integer.
    bool saturates = to.isInteger() || saturation == Saturation::Sat;
    Rounding usual = to.isInteger() ? Rounding::TowardZero : Rounding::NearestEven;
    OpBuilder builder(context);
    Value input = state.operands.pop_back_val();
    state.types.clear();
    ConvertOp::build(builder, state, result, input, rounding.value_or(usual),
                     saturates ? Saturation::Sat : Saturation::NoSat,
                     sign.empty() ? StringAttr() : builder.getStringAttr(sign));
    return success();
  }

  OpAsmParser &parser;
  OperationState &state;
  const GenericScalar &op;
  SmallVector<OpAsmParser::UnresolvedOperand, 3> operands;
  Type type;
  StringRef sign;
  std::optional<Rounding> rounding;
  std::optional<Saturation> saturation;
};

} // namespace

ParseResult pto::parsePromises(OpAsmParser &parser) {
  return parser.parseCommaSeparatedList(AsmParser::Delimiter::LessGreater, [&] {
    StringRef promise;
    return parser.parseKeyword(&promise);
  });
}

bool pto::isGenericScalarOp(StringRef name) { return findGenericScalar(name) != nullptr; }

ParseResult pto::parseGenericScalarOp(OpAsmParser &parser, OperationState &state) {
  return GenericScalarParser(parser, state).parse();
}
