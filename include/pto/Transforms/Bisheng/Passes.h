#pragma once

#include "pto/Transforms/Bisheng/VciBase.h"
#include "pto/Transforms/PassBase.h"

namespace pto {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "pto/Transforms/Bisheng/Passes.h.inc"

} // namespace pto
