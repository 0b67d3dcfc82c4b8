#include "KernelFile.h"

#include "pto/Support/TextLimits.h"
#include "llvm/Support/raw_ostream.h"

namespace pto::sim {

/// The name decides if it can, and otherwise the text.
static bool isHIVM(llvm::StringRef path, llvm::StringRef text) {
  if (path.ends_with(".ll") || path.ends_with(".pto"))
    return path.ends_with(".ll");
  return text.starts_with("define ") || text.contains("\ndefine ");
}

std::optional<Program> loadKernelFile(llvm::StringRef path, CompileOptions options) {
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!file) {
    llvm::errs() << "pto-sim: error: cannot read '" << path << "': " << file.getError().message() << '\n';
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
  } else if (text.size() > pto::limits::fileBytes) {
    llvm::errs() << name << ":1:1: error: the file is larger than " << (pto::limits::fileBytes >> 20)
                 << " MiB\n";
    return std::nullopt;
  }
  llvm::Expected<Program> program = Program::load(text, name);
  if (program)
    return std::move(*program);
  llvm::logAllUnhandledErrors(program.takeError(), llvm::errs());
  return std::nullopt;
}

} // namespace pto::sim
