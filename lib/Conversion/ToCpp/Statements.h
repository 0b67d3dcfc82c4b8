#pragma once

#include "Writer.h"

namespace pto::cpp {

/// Writes the ops of a function's body, whose arguments the writer knows.
mlir::LogicalResult writeBody(Writer &writer, mlir::Block &body);

} // namespace pto::cpp
