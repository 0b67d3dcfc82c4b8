#include "Writer.h"

#include "pto/Dialect/Core/SourceNames.h"

using namespace mlir;
using namespace pto;
using namespace pto::cpp;

/// Deeper blocks are indented no further, so that the text grows in step with the program.
constexpr unsigned deepestIndent = 32;
/// A longer expression gets a variable.
constexpr size_t longestInline = 72;

Writer::Writer(Operation *function) : chip(architectureOf(function)) {
  function->walk([&](Operation *op) {
    if (op->hasTrait<OpTrait::ConstantLike>() || llvm::any_of(op->getResultTypes(), isHandleType))
      lentNames.insert(sourceNameAt(op->getLoc()));
  });
}

StringRef Writer::ownNameOf(Value value) const {
  StringRef name = sourceNameAt(value.getLoc());
  return isa<OpResult>(value) && !isHandleType(value.getType()) && lentNames.contains(name) ? "" : name;
}

void Writer::line(const Twine &text) {
  statements.append(size_t{2} * std::min(depth, deepestIndent), ' ');
  llvm::raw_string_ostream(statements) << text << '\n';
}

LogicalResult Writer::block(const Twine &head, function_ref<LogicalResult()> body) {
  line(head + " {");
  ++depth;
  LogicalResult result = body();
  --depth;
  line("}");
  return result;
}

std::string Writer::finish() const {
  std::string text;
  for (const auto &[type, alias] : aliases)
    llvm::raw_string_ostream(text) << "  using " << alias << " = " << type << ";\n";
  return text + (aliases.empty() ? "" : "\n") + statements;
}

std::string Writer::typeName(Type type) { return isChipPointer(type) ? "int64_t" : parameterTypeName(type); }

std::string Writer::aliasFor(const std::string &type, const Twine &wish) {
  std::string &alias = aliases[type];
  // This cannot clash with a variable: Names turns the source's `%ViewType1` into `ViewType1_`.
  if (alias.empty())
    alias = (wish + "Type" + Twine(aliases.size())).str();
  return alias;
}

std::string Writer::nameFor(Value value, StringRef otherwise) {
  StringRef name = ownNameOf(value);
  return names.fresh(name.empty() ? otherwise : name);
}

void Writer::define(Value value, Expression expression) {
  Operation *user = value.hasOneUse() ? *value.user_begin() : nullptr;
  bool isInline = user && user->getBlock() == value.getParentBlock() &&
                  expression.text.size() <= longestInline && ownNameOf(value).empty();
  if (expression.form == Expression::Form::Atom || isInline)
    values[value] = std::move(expression);
  else
    declare(value, expression.text);
}

void Writer::declare(Value value, const Twine &text) {
  std::string type = typeName(value.getType()), name = nameFor(value);
  line((type.ends_with("*") ? type + "const " : "const " + type + " ") + name + " = " + text + ";");
  bind(value, name);
}

void Writer::bindObject(Value value, std::string name, std::string type) {
  bind(value, std::move(name));
  objectTypes[value] = std::move(type);
}

std::string Writer::operand(Value value) const {
  const Expression &expression = expressionOf(value);
  bool needsBrackets = expression.form == Expression::Form::Operator || expression.text.starts_with("-");
  return needsBrackets ? "(" + expression.text + ")" : expression.text;
}

std::string Writer::atom(Value value) {
  if (expressionOf(value).form != Expression::Form::Atom)
    declare(value, text(value));
  return operand(value);
}
