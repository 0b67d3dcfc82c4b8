#pragma once

#include "llvm/Support/Error.h"

namespace pto {

/// Replaces the file at `path` whole, or leaves it as it was. "-" is standard output.
llvm::Error writeOutputFile(llvm::StringRef path, llvm::function_ref<void(llvm::raw_ostream &)> write);

inline llvm::Error writeOutputFile(llvm::StringRef path, llvm::StringRef bytes) {
  return writeOutputFile(path, [&](llvm::raw_ostream &stream) { stream << bytes; });
}

/// Fails if the folder of `path` does not exist. For a check before the work that makes the output.
llvm::Error checkOutputFolder(llvm::StringRef path);

} // namespace pto
