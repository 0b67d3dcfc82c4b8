#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace pto {

/// The C++ from which Bisheng makes each kernel's host symbol: one empty function for each.
mlir::LogicalResult writeHostStub(mlir::ModuleOp program, std::string &stub);

} // namespace pto
