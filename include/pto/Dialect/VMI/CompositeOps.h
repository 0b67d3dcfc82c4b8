#pragma once

#include "pto/Dialect/VMI/VMIOps.h"

#define GET_OP_CLASSES
#include "pto/Dialect/VMI/CompositeOps.h.inc"
