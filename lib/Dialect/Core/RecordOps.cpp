#include "pto/Dialect/Core/RecordOps.h"

#include "../OpGroups.h"

using namespace mlir;
using namespace pto;

static LogicalResult verifyField(Operation *op, Value record, ArrayRef<int64_t> path, Value value) {
  Type field = record.getType();
  for (int64_t number : path) {
    auto holder = dyn_cast<StructType>(field);
    if (!holder || static_cast<uint64_t>(number) >= holder.getFields().size())
      return op->emitOpError() << "finds no field " << number << " in " << field;
    field = holder.getFields()[number];
  }
  if (isa<StructType>(field))
    return op->emitOpError() << "stops at " << field << "; go on to one of its scalars";
  if (field != value.getType())
    return op->emitOpError() << "accesses a field of type " << field << ", not " << value.getType();
  return success();
}

static LogicalResult verifyArrayAccess(Operation *op, LocalArrayType array, ValueRange indices, Value value) {
  if (indices.size() != array.getShape().size())
    return op->emitOpError() << "needs " << array.getShape().size() << " indices for a " << array << ", not "
                             << indices.size();
  if (array.getElementType() != value.getType())
    return op->emitOpError() << "accesses an element of type " << array.getElementType() << ", not "
                             << value.getType();
  return success();
}

#define GET_OP_CLASSES
#include "pto/Dialect/Core/RecordOps.cpp.inc"

void pto::registerRecordOps(PTODialect &dialect) {
  dialect.add<
#define GET_OP_LIST
#include "pto/Dialect/Core/RecordOps.cpp.inc"
      >();
}
