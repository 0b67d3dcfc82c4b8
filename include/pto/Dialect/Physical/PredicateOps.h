#pragma once

#include "pto/Dialect/Core/Instruction.h"

#define GET_OP_CLASSES
#include "pto/Dialect/Physical/PredicateOps.h.inc"
