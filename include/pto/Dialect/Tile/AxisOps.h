#pragma once

#include "pto/Dialect/Tile/Computation.h"
#include "pto/Target/Cube.h"

#define GET_OP_CLASSES
#include "pto/Dialect/Tile/AxisOps.h.inc"
