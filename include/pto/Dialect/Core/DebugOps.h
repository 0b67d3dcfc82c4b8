#pragma once

#include "pto/Debug/Layout.h"
#include "pto/Dialect/Core/Instruction.h"

#define GET_OP_CLASSES
#include "pto/Dialect/Core/DebugOps.h.inc"

namespace pto {

/// How a dump shows elements of `type`, if it can. Signless integers count as signed.
std::optional<debug::print::DataType> dumpTypeOf(mlir::Type type);

} // namespace pto
