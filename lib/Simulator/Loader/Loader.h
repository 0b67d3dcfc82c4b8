#pragma once

#include "Code.h"

namespace pto::sim {

/// Parses, verifies and decodes every module in `text`.
llvm::Error loadModules(llvm::StringRef text, llvm::StringRef fileName, Code &code);

} // namespace pto::sim
