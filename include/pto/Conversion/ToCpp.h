// C++ that calls the vendor's tile library. docs/reference/cpp.md describes it.
#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace pto {

/// Runs before planning.
std::unique_ptr<mlir::Pass> createPrepareLibraryCalls();
/// Runs after synchronisation.
std::unique_ptr<mlir::Pass> createFitLibraryOperands();

/// Writes one translation unit for `module`, which holds a module for each kind of core.
mlir::LogicalResult printCpp(mlir::ModuleOp module, llvm::raw_ostream &stream);

} // namespace pto
