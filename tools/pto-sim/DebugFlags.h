// The command line's part in device print and the PMU.
#pragma once

#include "pto/Simulator/Debug.h"

namespace llvm::cl {
class OptionCategory;
}

namespace pto::sim {

llvm::cl::OptionCategory &debugCategory();

/// Sends what the kernel prints to standard output as it comes.
DebugOptions readDebugFlags();
/// Empty for a flag that is not given.
std::vector<std::string> debugOutputPaths();
/// Warns of dropped records, and writes the files that the flags ask for.
llvm::Error writeDebugOutput(const DebugOutput &output);

/// Whether the input is a saved buffer, and not a kernel.
bool isDecoding();
/// Shows what the saved buffer holds. Returns the exit status.
int decodeFile(llvm::StringRef path);

} // namespace pto::sim
