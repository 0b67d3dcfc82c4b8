#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "pto/Dialect/Dialect.h"
#include "pto/Transforms/VciBase.h"

namespace pto {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "pto/Transforms/Passes.h.inc"

/// The dialects that pto-import-scalar-ops reads.
void registerImportedDialects(mlir::DialectRegistry &registry);

} // namespace pto
