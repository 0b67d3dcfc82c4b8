#pragma once

#include "pto/Dialect/Core/DebugOps.h"

namespace pto {

/// Whether `op` has a constant count for which no vector scope has room.
bool isTooLongToStage(DumpOp op);

} // namespace pto
