// What the grouped copies of the vector and the cube core share.
#pragma once

#include "mlir/IR/OpImplementation.h"

namespace pto {

/// Reads the word that starts a loop clause or its types, if it is there. Older files number the loops.
inline bool consumeLoopKeyword(mlir::OpAsmParser &parser) {
  llvm::StringRef keyword;
  return succeeded(parser.parseOptionalKeyword(&keyword, {"loop", "loop1", "loop2"}));
}

} // namespace pto
