#pragma once

#include "pto/Transforms/PassBase.h"

namespace pto {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "pto/Transforms/Sync/Passes.h.inc"

} // namespace pto
