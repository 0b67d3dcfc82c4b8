#pragma once

#include "pto/Dialect/Tile/TileBase.h"

#define GET_OP_CLASSES
#include "pto/Dialect/Tile/HandleOps.h.inc"
