// Physical IR ends in a comment that holds a digest of the text and of how it was made. While that matches,
// the passes are not run on it again, so it gives just the HIVM IR that its source does.
#pragma once

#include "pto/Compiler/Compiler.h"

namespace pto {

std::string sealFor(llvm::StringRef physicalIR, const CompileOptions &options);
bool isSealed(llvm::StringRef source, const CompileOptions &options);

} // namespace pto
