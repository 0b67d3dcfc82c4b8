#include "pto/Dialect/Physical/ArithmeticOps.h"

#include "../OpGroups.h"

using namespace pto;

#define GET_OP_CLASSES
#include "pto/Dialect/Physical/ArithmeticOps.cpp.inc"

void pto::registerArithmeticOps(PTODialect &dialect) {
  dialect.add<
#define GET_OP_LIST
#include "pto/Dialect/Physical/ArithmeticOps.cpp.inc"
      >();
}
