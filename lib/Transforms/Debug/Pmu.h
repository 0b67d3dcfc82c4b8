#pragma once

#include "Words.h"

namespace pto {

void expandPmuRegion(PmuOp op, HelperFunctions &helpers);
void expandPmuBase(PmuBaseOp op);

/// Warns where hand-written code does something slow between closing the gate and reading CNT_TOTAL.
void checkPmuWindows(mlir::func::FuncOp function);

} // namespace pto
