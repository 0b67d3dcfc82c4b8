#pragma once

#include "pto/Dialect/Instruction.h"

#define GET_OP_CLASSES
#include "pto/Dialect/RecordOps.h.inc"
