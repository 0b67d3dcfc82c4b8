#include "Seal.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"

using llvm::StringRef;

static constexpr llvm::StringLiteral sealStart = "// lowered by ptoas ";

std::string pto::sealFor(StringRef physicalIR, const CompileOptions &options) {
  return llvm::formatv("{0}{1}, options {2}{3:d}{4:d}{5:d}, digest {6:x-}\n", sealStart, version(),
                       static_cast<int>(options.vciBase), options.optimize, options.softPostUpdate,
                       options.insertBarriers, llvm::xxh3_64bits(physicalIR));
}

bool pto::isSealed(StringRef source, const CompileOptions &options) {
  size_t lastLine = source.rfind('\n', source.size() - 1) + 1;
  StringRef seal = source.substr(lastLine);
  return seal.starts_with(sealStart) && seal == sealFor(source.take_front(lastLine), options);
}
