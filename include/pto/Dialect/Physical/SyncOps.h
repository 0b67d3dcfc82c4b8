#pragma once

#include "pto/Dialect/Core/Instruction.h"

namespace pto {

/// The i64 argument for an id that is either a constant or a value.
IntrinsicArg idArgument(std::optional<uint32_t> staticId, mlir::Value dynamicId);

} // namespace pto

#define GET_OP_CLASSES
#include "pto/Dialect/Physical/SyncOps.h.inc"
