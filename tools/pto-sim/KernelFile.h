#pragma once

#include "pto/Compiler/Compiler.h"
#include "pto/Simulator/Simulator.h"

namespace pto::sim {

/// Loads HIVM IR, or a .pto source, which it compiles first. "-" is standard input. Prints any diagnostics.
std::optional<Program> loadKernelFile(llvm::StringRef path, CompileOptions options);

} // namespace pto::sim
