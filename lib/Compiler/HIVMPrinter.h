#pragma once

#include "pto/Compiler/Pipeline.h"

namespace pto {

/// The printer of the vpto back end: HIVM IR for each kind of core, and the host stub for a device object.
llvm::LogicalResult printHIVMModules(mlir::ModuleOp module, const CompileOptions &options,
                                     CompileResult &result, mlir::TimingScope &timing);

} // namespace pto
