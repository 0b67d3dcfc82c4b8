#pragma once

#include "pto/Dialect/Simt.h"

#define GET_OP_CLASSES
#include "pto/Dialect/SimtMemoryOps.h.inc"
