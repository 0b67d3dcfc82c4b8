#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "pto/Dialect/Core/Dialect.h"

namespace pto {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "pto/Optimizer/Passes.h.inc"

} // namespace pto
