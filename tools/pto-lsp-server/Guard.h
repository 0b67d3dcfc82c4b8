#pragma once

#include "mlir/IR/DialectRegistry.h"
#include "llvm/Support/Error.h"

namespace pto {

/// MLIR's server parses whatever the editor sends, and has no hook before that. So this relays standard
/// input, and swaps a document that would crash the parser for one that gives the compiler's error at the
/// same place.
llvm::Error guardStandardInput(mlir::DialectRegistry &registry);

} // namespace pto
