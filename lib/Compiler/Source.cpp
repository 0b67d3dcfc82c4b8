#include "Source.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"
#include "pto/Dialect/Limits.h"
#include "llvm/Support/ConvertUTF.h"

using namespace mlir;
using namespace pto;

namespace {

struct TextProblem {
  size_t offset;
  std::string message;
};

/// Finds what MLIR's parser would misreport, or recurse on until the stack overflows.
std::optional<TextProblem> screenText(StringRef text) {
  if (text.size() > limits::fileBytes)
    return {{0, "the file is larger than " + std::to_string(limits::fileBytes >> 20) + " MiB"}};
  if (llvm::hasUTF16ByteOrderMark({text.data(), text.size()}))
    return {{0, "the file is UTF-16; save it as UTF-8"}};
  if (text.ltrim().starts_with("; ModuleID") || text.ltrim().starts_with("define "))
    return {{0, "this is LLVM IR, which ptoas writes and pto-sim runs; ptoas reads .pto files"}};
  unsigned depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    switch (text[at]) {
    case '/':
      if (text.substr(at).starts_with("//"))
        at = std::min(text.find_first_of("\n\r", at), text.size());
      break;
    case '"':
      while (++at < text.size() && text[at] != '"' && text[at] != '\n')
        at += text[at] == '\\';
      break;
    case '-':
      at += text.substr(at).starts_with("->");
      break;
    case '(':
    case '[':
    case '{':
    case '<':
      if (++depth > limits::nesting)
        return {{at, "brackets are nested more than " + std::to_string(limits::nesting) + " deep"}};
      break;
    case ')':
    case ']':
    case '}':
    case '>':
      depth -= depth > 0;
      break;
    case '\xC3':
      if (text.substr(at).starts_with("×"))
        return {{at, "this is the multiplication sign '×'; types are written with the letter x"}};
      break;
    default:
      break;
    }
  }
  return std::nullopt;
}

} // namespace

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
