// Fills in the C++ form of an op's record, whose notation Core/Base.td gives.
#include "Writer.h"
#include "pto/Debug/Format.h"
#include "pto/Dialect/Core/DebugOps.h"
#include "pto/Dialect/Tile/PipeOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace pto;
using namespace pto::cpp;

namespace {

class CallWriter {
public:
  CallWriter(Writer &writer, Instruction op) : writer(writer), op(op), rest(op.getInfo().cpp) {}

  LogicalResult write() {
    std::optional<std::string> call = choose();
    if (!call)
      return op->emitOpError("has no C++ in this form");
    if (failed(checkNothingIsLost()))
      return failure();
    if (op->use_empty())
      writer.line(*call + (call->ends_with("}") ? "" : ";"));
    else
      writer.declare(op->getResult(0), *call);
    return success();
  }

private:
  /// Reads a list of choices, and gives the first whose names are all there.
  std::optional<std::string> choose() {
    std::optional<std::string> chosen;
    do {
      size_t passedBefore = passed.size();
      std::optional<std::string> choice = fill();
      if (chosen || !choice)
        passed.truncate(passedBefore);
      else
        chosen = std::move(choice);
    } while (rest.consume_front("|"));
    return chosen;
  }

  /// Reads one choice.
  std::optional<std::string> fill() {
    std::string text;
    bool isWhole = true;
    while (!rest.empty() && rest.front() != '|' && rest.front() != ']') {
      char mark = std::exchange(rest, rest.drop_front()).front();
      if (mark == '[') {
        text += choose().value_or("");
        rest = rest.drop_front();
      } else if (mark == '$' || mark == '#') {
        StringRef name = rest.take_while([](char each) { return llvm::isAlnum(each) || each == '_'; });
        rest = rest.drop_front(name.size());
        std::string part = lookUp(name, mark == '#');
        isWhole &= !part.empty();
        text += part;
        passed.push_back(name);
      } else {
        text += mark;
      }
    }
    return isWhole ? std::optional(text) : std::nullopt;
  }

  OperandRange operandsCalled(StringRef name) {
    auto [first, count] = findOperands(op, name).value_or(std::pair(0U, 0U));
    return op->getOperands().slice(first, count);
  }

  /// Empty if the op lacks it.
  std::string lookUp(StringRef name, bool wantsType) {
    if (name == "keyword") {
      if (!keyword)
        keyword = keywordOf(writer, op);
      return *keyword;
    }
    if (Attribute attribute = op->getInherentAttr(name).value_or(nullptr))
      return spell(attribute);
    return llvm::join(llvm::map_range(operandsCalled(name),
                                      [&](Value value) {
                                        return wantsType ? writer.objectType(value) : writer.text(value);
                                      }),
                      ", ");
  }

  /// Scratch space and most attributes are hints, but every other operand changes the result, and a phase
  /// that is left out would leave its partner waiting.
  LogicalResult checkNothingIsLost() {
    for (StringRef name : llvm::split(op.getInfo().argumentNames, ' ')) {
      auto phase = dyn_cast_or_null<PhaseAttr>(op->getInherentAttr(name).value_or(nullptr));
      bool matters = phase ? phase.getValue() != Phase::Unspecified : !operandsCalled(name).empty();
      if (matters && name != "tmp" && !llvm::is_contained(passed, name))
        return op->emitOpError() << "has a '" << name
                                 << "', for which the tile library has no argument in this form";
    }
    return success();
  }

  Writer &writer;
  Instruction op;
  StringRef rest;
  /// The names in the choices that were taken.
  SmallVector<StringRef, 12> passed;
  std::optional<std::string> keyword;
};

/// The format is made anew, so that each conversion has the size of what is passed.
void writePrint(Writer &writer, StringRef text, ValueRange values) {
  using Kind = debug::Conversion::Kind;
  debug::Format format = llvm::cantFail(debug::Format::parse(text));
  std::string made, arguments;
  auto addText = [&](StringRef plain) { made += llvm::join(llvm::split(plain, '%'), "%%"); };
  for (auto [conversion, value] : llvm::zip_equal(format.conversions, values)) {
    addText(conversion.before);
    bool isInteger = conversion.kind == Kind::Signed || conversion.kind == Kind::Unsigned;
    made += "%" + conversion.flags + (conversion.width ? std::to_string(conversion.width) : "") +
            (conversion.precision < 0 ? "" : "." + std::to_string(conversion.precision)) +
            (isInteger ? "l" : "") + conversion.letter;
    std::string argument = writer.text(value);
    if (auto type = dyn_cast<IntegerType>(value.getType()); type && conversion.kind == Kind::Unsigned)
      argument = llvm::formatv("uint{0}_t({1})", std::max(8U, type.getWidth()), argument);
    const char *type = conversion.kind == Kind::Float       ? "float"
                       : conversion.kind == Kind::Character ? "int32_t"
                                                            : "int64_t";
    arguments += conversion.kind == Kind::Pointer ? ", " + argument
                                                  : llvm::formatv(", {0}({1})", type, argument).str();
  }
  addText(format.rest);
  writer.line("cce::printf(" + quoted(made) + arguments + ");");
}

/// The library for the CPU changes a mat tile's layout on its way out of the slot, so there the two must
/// differ.
LogicalResult writeMatPop(Writer &writer, RingPopOp pop) {
  std::string slot = writer.text(pop.getEntry()), copy = writer.names.fresh("popped");
  writer.line("#if defined(__CPU_SIM)");
  writer.line("auto " + copy + " = " + slot + ";");
  writer.line(copy + ".data() = nullptr;");
  writer.bind(pop.getEntry(), copy);
  if (failed(CallWriter(writer, pop).write()))
    return failure();
  writer.bind(pop.getEntry(), slot);
  writer.line("TMOV(" + slot + ", " + copy + ");");
  writer.line("#else");
  LogicalResult written = CallWriter(writer, pop).write();
  writer.line("#endif");
  return written;
}

} // namespace

Written cpp::writeCallOp(Writer &writer, Operation *op) {
  if (auto print = dyn_cast<PrintOp>(op)) {
    writePrint(writer, print.getFormat(), print.getValues());
    return success();
  }
  if (auto check = dyn_cast<AssertOp>(op))
    return writer.block("if (!" + writer.operand(check.getCondition()) + ")", [&] {
      if (std::optional<StringRef> format = check.getFormat())
        writePrint(writer, *format, check.getValues());
      writer.line("trap();");
      return success();
    });
  if (auto pop = dyn_cast<RingPopOp>(op); pop && pop.getOn() == Pipe::MTE1)
    return writeMatPop(writer, pop);
  auto instruction = dyn_cast<Instruction>(op);
  if (!instruction || instruction.getInfo().cpp.empty())
    return std::nullopt;
  return CallWriter(writer, instruction).write();
}
