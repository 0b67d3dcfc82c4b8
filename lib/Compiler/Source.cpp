#include "pto/Compiler/Source.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/Verifier.h"
#include "pto/Compiler/Compiler.h"

using namespace mlir;
using namespace pto;

/// An undefined name is bound to the next definition, even in another function. On a later error, MLIR 19
/// frees that definition before its user, and corrupts the heap. So the first error detaches every operand.
static LogicalResult parseText(llvm::SourceMgr &sources, Block &block, const ParserConfig &config,
                               AsmParserState &parsed) {
  bool detached = false;
  ScopedDiagnosticHandler detachOnError(config.getContext(), [&](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error && !std::exchange(detached, true))
      for (const AsmParserState::OperationDefinition &definition : parsed.getOpDefs())
        for (OpOperand &operand : definition.op->getOpOperands())
          operand.drop();
    return failure();
  });
  return failure(failed(parseAsmSourceFile(sources, &block, config, &parsed)) || detached);
}

static OwningOpRef<ModuleOp> parseAndVerify(llvm::SourceMgr &sources, MLIRContext &context,
                                            AsmParserState &parsed) {
  const llvm::MemoryBuffer &buffer = *sources.getMemoryBuffer(sources.getMainFileID());
  auto locate = [&](size_t offset) {
    auto [line, column] = sources.getLineAndColumn(SMLoc::getFromPointer(buffer.getBufferStart() + offset));
    return FileLineColLoc::get(&context, buffer.getBufferIdentifier(), line, column);
  };
  if (std::optional<TextProblem> problem =
          isBytecode(buffer) ? std::nullopt : screenText(buffer.getBuffer())) {
    emitError(locate(problem->offset), problem->message);
    return nullptr;
  }
  Block block;
  ParserConfig config(&context, /*verifyAfterParse=*/false);
  if (failed(isBytecode(buffer) ? readBytecodeFile(buffer, &block, config)
                                : parseText(sources, block, config, parsed)))
    return nullptr;
  OwningOpRef<ModuleOp> module = llvm::hasSingleElement(block) ? dyn_cast<ModuleOp>(block.front()) : nullptr;
  if (module) {
    module->getOperation()->remove();
  } else {
    module = ModuleOp::create(locate(0));
    module->getBody()->getOperations().splice(module->getBody()->end(), block.getOperations());
  }
  if (failed(verify(*module)))
    return nullptr;
  if (module->getBody()->empty()) {
    emitError(locate(0), "the file is empty: it defines no function");
    return nullptr;
  }
  return module;
}

OwningOpRef<ModuleOp> pto::parseSource(llvm::SourceMgr &sources, MLIRContext &context) {
  AsmParserState parsed;
  return parseAndVerify(sources, context, parsed);
}

static bool usesNameBeforeDefinition(const AsmParserState &parsed) {
  auto isUsedEarly = [](const AsmParserState::SMDefinition &name) {
    return llvm::any_of(name.uses,
                        [&](SMRange use) { return use.Start.getPointer() < name.loc.Start.getPointer(); });
  };
  return llvm::any_of(parsed.getOpDefs(),
                      [&](const auto &op) {
                        return llvm::any_of(op.resultGroups,
                                            [&](const auto &group) { return isUsedEarly(group.definition); });
                      }) ||
         llvm::any_of(parsed.getBlockDefs(),
                      [&](const auto &block) { return llvm::any_of(block.arguments, isUsedEarly); });
}

std::optional<TextProblem> pto::findParserHazard(StringRef text) {
  std::optional<TextProblem> problem = screenText(text);
  if (problem)
    return problem;
  DialectRegistry registry;
  registerSourceDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  llvm::SourceMgr sources;
  unsigned file = sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(text), SMLoc());
  ScopedDiagnosticHandler keepFirstError(&context, [&](Diagnostic &diagnostic) {
    if (problem || diagnostic.getSeverity() != DiagnosticSeverity::Error)
      return;
    auto place = diagnostic.getLocation()->findInstanceOf<FileLineColLoc>();
    SMLoc at = place ? sources.FindLocForLineAndColumn(file, place.getLine(), place.getColumn()) : SMLoc();
    size_t offset = at.isValid() ? at.getPointer() - sources.getMemoryBuffer(file)->getBufferStart() : 0;
    problem = {offset, diagnostic.str()};
  });
  AsmParserState parsed;
  parseAndVerify(sources, context, parsed);
  return usesNameBeforeDefinition(parsed) ? problem : std::nullopt;
}
