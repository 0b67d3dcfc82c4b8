#include "Source.h"

#include "Screen.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;
using namespace pto;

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
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, &context);
  if (module && module->getBody()->empty()) {
    emitError(locate(0), "the file is empty: it defines no function");
    return nullptr;
  }
  return module;
}
