#include "pto/Dialect/Physical/PredicateOps.h"

#include "../OpGroups.h"

using namespace pto;

#define GET_OP_CLASSES
#include "pto/Dialect/Physical/PredicateOps.cpp.inc"

void pto::registerPredicateOps(PTODialect &dialect) {
  dialect.add<
#define GET_OP_LIST
#include "pto/Dialect/Physical/PredicateOps.cpp.inc"
      >();
}
