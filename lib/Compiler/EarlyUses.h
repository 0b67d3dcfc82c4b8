#pragma once

#include "pto/Compiler/Screen.h"

namespace pto {

/// Finds a name that an scf op uses, and that is then defined in a region. That is never valid, and MLIR 19
/// crashes on it: the op's parser holds a placeholder for the name, which the definition frees.
std::optional<TextProblem> findEarlyUse(llvm::StringRef text);

} // namespace pto
