#pragma once

#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace pto {

struct TextProblem {
  size_t offset;
  std::string message;
};

/// Finds what MLIR's parser would misreport, or recurse on until the stack overflows.
std::optional<TextProblem> screenText(llvm::StringRef text);

} // namespace pto
