#include "pto/Compiler/Source.h"

#include "MemRefs.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/Verifier.h"
#include "pto/Compiler/Screen.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace pto;

static Location locate(const llvm::SourceMgr &sources, MLIRContext &context, size_t offset) {
  const llvm::MemoryBuffer &buffer = *sources.getMemoryBuffer(sources.getMainFileID());
  auto [line, column] = sources.getLineAndColumn(SMLoc::getFromPointer(buffer.getBufferStart() + offset));
  return FileLineColLoc::get(&context, buffer.getBufferIdentifier(), line, column);
}

LogicalResult pto::guardParser(const llvm::SourceMgr &sources, MLIRContext &context, AsmParserState &parsed,
                               function_ref<LogicalResult()> parse) {
  if (std::optional<TextProblem> problem =
          screenText(sources.getMemoryBuffer(sources.getMainFileID())->getBuffer()))
    return emitError(locate(sources, context, problem->offset), problem->message);
  // An undefined name is bound to the next definition, even in another function. On a later error, MLIR 19
  // frees that definition before its user, and corrupts the heap. So the first error detaches every operand.
  bool detached = false;
  ScopedDiagnosticHandler detachOnError(&context, [&](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error && !std::exchange(detached, true))
      for (const AsmParserState::OperationDefinition &definition : parsed.getOpDefs())
        for (OpOperand &operand : definition.op->getOpOperands())
          operand.drop();
    return failure();
  });
  return failure(failed(parse()) || detached);
}

/// `spelling` starts with a '%'. A number is no name.
static Location named(Location location, SMRange spelling) {
  StringRef name(spelling.Start.getPointer(), spelling.End.getPointer() - spelling.Start.getPointer());
  if (!name.consume_front("%") || name.empty() || llvm::isDigit(name.front()) || isa<NameLoc>(location))
    return location;
  return NameLoc::get(StringAttr::get(location.getContext(), name), location);
}

static void keepNames(Block &top, const AsmParserState &parsed) {
  top.walk([&](Operation *op) {
    if (const auto *definition = parsed.getOpDef(op); definition && !definition->resultGroups.empty())
      op->setLoc(named(op->getLoc(), definition->resultGroups.front().definition.loc));
    for (Region &region : op->getRegions())
      for (Block &block : region)
        if (const auto *definition = parsed.getBlockDef(&block))
          for (auto [argument, spelling] : llvm::zip(block.getArguments(), definition->arguments))
            argument.setLoc(named(argument.getLoc(), spelling.loc));
  });
}

OwningOpRef<ModuleOp> pto::parseSource(llvm::SourceMgr &sources, MLIRContext &context, bool keepsNames) {
  const llvm::MemoryBuffer &buffer = *sources.getMemoryBuffer(sources.getMainFileID());
  Block block;
  ParserConfig config(&context, /*verifyAfterParse=*/false);
  AsmParserState parsed;
  auto parseText = [&] { return parseAsmSourceFile(sources, &block, config, &parsed); };
  if (failed(isBytecode(buffer) ? readBytecodeFile(buffer, &block, config)
                                : guardParser(sources, context, parsed, parseText)))
    return nullptr;
  if (keepsNames)
    keepNames(block, parsed);
  OwningOpRef<ModuleOp> module = llvm::hasSingleElement(block) ? dyn_cast<ModuleOp>(block.front()) : nullptr;
  if (module) {
    module->getOperation()->remove();
  } else {
    module = ModuleOp::create(locate(sources, context, 0));
    module->getBody()->getOperations().splice(module->getBody()->end(), block.getOperations());
  }
  StringRef mark = "memref<";
  bool mentionsMemRefs = memmem(buffer.getBufferStart(), buffer.getBufferSize(), mark.data(), mark.size());
  if ((mentionsMemRefs && failed(replaceMemRefs(*module))) || failed(verify(*module)))
    return nullptr;
  if (module->getBody()->empty()) {
    emitError(locate(sources, context, 0), "the file is empty: it defines no function");
    return nullptr;
  }
  return module;
}
