#pragma once

#include "pto/Dialect/Core/Instruction.h"

namespace pto {

/// A value for bits [shift, shift + width) of the CTRL register.
struct ControlField {
  unsigned shift;
  unsigned width;
  uint64_t value;
};

} // namespace pto

#define GET_OP_CLASSES
#include "pto/Dialect/Core/ScalarOps.h.inc"
