// Control flow. A value that a loop or a branch passes on is a variable, which each edge assigns.
#include "Statements.h"

#include "Signature.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace pto;
using namespace pto::cpp;

namespace {

class StatementWriter {
public:
  explicit StatementWriter(Writer &writer) : writer(writer) {}

  /// The terminator's operands go to `variables`.
  LogicalResult write(Block &block, ValueRange variables = {}) {
    for (Operation &op : block) {
      if (isa<scf::YieldOp>(op))
        assign(variables, op.getOperands());
      else if (failed(write(&op)))
        return failure();
    }
    return success();
  }

private:
  /// Those with no initial value start as zero.
  void declareVariables(ValueRange variables, ValueRange initial = {}) {
    for (auto [index, variable] : llvm::enumerate(variables)) {
      std::string type = Writer::typeName(variable.getType()), name = writer.nameFor(variable);
      writer.line(Twine(type) + (type.ends_with("*") ? "" : " ") + name +
                  (initial.empty() ? "{}" : " = " + writer.text(initial[index])) + ";");
      writer.bind(variable, name);
    }
  }

  /// All at once, since one value may be computed from another's variable.
  void assign(ValueRange variables, ValueRange values) {
    SmallVector<std::string> texts =
        llvm::map_to_vector(values, [&](Value value) { return writer.text(value); });
    for (auto [index, value] : llvm::enumerate(values)) {
      bool isSafe =
          index == 0 || texts[index] == writer.text(variables[index]) || matchPattern(value, m_Constant());
      if (isSafe)
        continue;
      std::string copy = writer.names.fresh("next");
      writer.line("const auto " + copy + " = " + texts[index] + ";");
      texts[index] = copy;
    }
    for (auto [variable, text] : llvm::zip_equal(variables, texts))
      if (text != writer.text(variable))
        writer.line(writer.text(variable) + " = " + text + ";");
  }

  LogicalResult write(scf::ForOp loop) {
    declareVariables(loop.getRegionIterArgs(), loop.getInitArgs());
    for (auto [result, variable] : llvm::zip_equal(loop.getResults(), loop.getRegionIterArgs()))
      writer.bind(result, writer.text(variable));
    std::string end = writer.atom(loop.getUpperBound()), step = writer.atom(loop.getStep());
    Value counter = loop.getInductionVar();
    writer.bind(counter, writer.nameFor(counter, "i"));
    return writer.block(llvm::formatv("for ({0} {1} = {2}; {1} < {3}; {1} += {4})",
                                      Writer::typeName(counter.getType()), writer.text(counter),
                                      writer.text(loop.getLowerBound()), end, step),
                        [&] { return write(*loop.getBody(), loop.getRegionIterArgs()); });
  }

  LogicalResult write(scf::IfOp branch) {
    declareVariables(branch.getResults());
    if (failed(writer.block("if (" + writer.text(branch.getCondition()) + ")",
                            [&] { return write(*branch.thenBlock(), branch.getResults()); })))
      return failure();
    Block *otherwise = branch.elseBlock();
    if (!otherwise || (!branch.getNumResults() && llvm::hasSingleElement(*otherwise)))
      return success();
    return writer.block("else", [&] { return write(*otherwise, branch.getResults()); });
  }

  LogicalResult write(scf::WhileOp loop) {
    declareVariables(loop.getBeforeArguments(), loop.getInits());
    declareVariables(loop.getAfterArguments());
    for (auto [result, variable] : llvm::zip_equal(loop.getResults(), loop.getAfterArguments()))
      writer.bind(result, writer.text(variable));
    return writer.block("while (true)", [&] {
      return failure(failed(write(*loop.getBeforeBody())) ||
                     failed(write(*loop.getAfterBody(), loop.getBeforeArguments())));
    });
  }

  LogicalResult write(scf::ConditionOp test) {
    assign(test.getParentOp().getAfterArguments(), test.getArgs());
    writer.line("if (!" + writer.operand(test.getCondition()) + ") break;");
    return success();
  }

  LogicalResult write(func::CallOp call) {
    auto callee = symbols.lookupNearestSymbolFrom<func::FuncOp>(call, call.getCalleeAttr());
    std::string text =
        call.getCallee().str() + "(" + Signature(callee).pass(writer, call.getOperands()) + ")";
    call->use_empty() ? writer.line(text + ";") : writer.declare(call.getResult(0), text);
    return success();
  }

  LogicalResult write(func::ReturnOp exit) {
    if (exit.getNumOperands())
      writer.line("return " + writer.text(exit.getOperand(0)) + ";");
    return success();
  }

  static LogicalResult refuse(Operation *op) {
    return op->emitOpError("has no form in C++; the emitc back end takes tile ops, flags and scalar code");
  }

  LogicalResult write(Operation *op) {
    for (Type type : op->getResultTypes()) {
      auto tile = dyn_cast<TileType>(type);
      auto view = dyn_cast<ViewType>(type);
      Type held = tile ? tile.getElementType() : view ? view.getElementType() : type;
      if (isVectorUnitType(type))
        return refuse(op);
      if (Writer::typeName(held).empty() && !isa<PipeHandleType>(type))
        return op->emitOpError() << "gives a " << type << ", which has no type in C++";
    }
    for (auto *writeKind : {writeCallOp, writeObjectOp, writeScalarOp})
      if (Written written = writeKind(writer, op))
        return *written;
    return TypeSwitch<Operation *, LogicalResult>(op)
        .Case<scf::ForOp, scf::IfOp, scf::WhileOp, scf::ConditionOp, func::CallOp, func::ReturnOp>(
            [&](auto known) { return write(known); })
        .Default(refuse);
  }

  Writer &writer;
  SymbolTableCollection symbols;
};

} // namespace

LogicalResult cpp::writeBody(Writer &writer, Block &body) { return StatementWriter(writer).write(body); }
