#pragma once

#include "pto/Transforms/PassBase.h"

namespace pto {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "pto/Transforms/Normalize/Passes.h.inc"

/// The dialects that pto-import-scalar-ops reads.
void registerImportedDialects(mlir::DialectRegistry &registry);

} // namespace pto
