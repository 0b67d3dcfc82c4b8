#include "KernelFile.h"

#include "pto/Support/InputFile.h"
#include "llvm/Support/raw_ostream.h"

namespace pto::sim {

/// The name decides if it can, and otherwise the text.
static bool isHIVM(llvm::StringRef path, llvm::StringRef text) {
  if (path.ends_with(".ll") || path.ends_with(".pto"))
    return path.ends_with(".ll");
  return text.starts_with("define ") || text.contains("\ndefine ");
}

std::optional<Program> loadKernelFile(llvm::StringRef path, CompileOptions options) {
  auto file = readKernelFile(path);
  if (!file) {
    llvm::logAllUnhandledErrors(file.takeError(), llvm::errs(), "pto-sim: error: ");
    return std::nullopt;
  }
  std::string name = (*file)->getBufferIdentifier().str(), compiled;
  llvm::StringRef text = (*file)->getBuffer();
  if (!isHIVM(path, text)) {
    options.lineInfo = options.leakMemory = true;
    CompileResult result = compile(std::move(*file), options);
    llvm::errs() << result.diagnostics;
    if (!result.succeeded)
      return std::nullopt;
    text = compiled = result.hivmText();
  }
  llvm::Expected<Program> program = Program::load(text, name);
  if (program)
    return std::move(*program);
  llvm::logAllUnhandledErrors(program.takeError(), llvm::errs());
  return std::nullopt;
}

} // namespace pto::sim
