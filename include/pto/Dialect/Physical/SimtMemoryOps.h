#pragma once

#include "pto/Dialect/Physical/Simt.h"

#define GET_OP_CLASSES
#include "pto/Dialect/Physical/SimtMemoryOps.h.inc"
