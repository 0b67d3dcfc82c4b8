#include "Source.h"

#include "Screen.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace pto;

/// An undefined name is bound to the next definition, even in another function. On a later error, MLIR 19
/// frees that definition before its user, and corrupts the heap. So the first error detaches every operand.
static LogicalResult parseText(llvm::SourceMgr &sources, Block &block, const ParserConfig &config) {
  AsmParserState parsed;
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

std::unique_ptr<llvm::MemoryBuffer> pto::dropByteOrderMark(std::unique_ptr<llvm::MemoryBuffer> buffer) {
  StringRef text = buffer->getBuffer();
  if (text.consume_front("\xEF\xBB\xBF"))
    return llvm::MemoryBuffer::getMemBufferCopy(text, buffer->getBufferIdentifier());
  return buffer;
}

OwningOpRef<ModuleOp> pto::parseSource(llvm::SourceMgr &sources, MLIRContext &context) {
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
                                : parseText(sources, block, config)))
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
