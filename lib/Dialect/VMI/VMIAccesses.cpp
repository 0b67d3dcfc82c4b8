// The bytes that loads and stores of logical vectors touch.
#include "pto/Dialect/VMI/VMIOps.h"

using namespace mlir;

namespace pto::vmi {

/// Gives `access`, which is at the op's pointer, the shape in which the op lays out `vectors`.
template <typename Op> static MemoryAccess layOut(Op op, MemoryAccess access, ValueRange vectors) {
  Value pointer = access.base;
  int64_t length = static_cast<int64_t>(lengthOf(vectors.front()) * vectors.size());
  access.at(elementsOf(pointer, op.getOffset()));
  if (op.getBlockStride()) {
    int64_t bytes = length * pointeeBytes(pointer);
    access.bytes = std::min<int64_t>(bytes, blockBytes);
    access.offset += blocksOf(op.getRepeatStride());
    access.isExact = bytes <= blockBytes || bytes % blockBytes == 0;
    return access.repeated((bytes + blockBytes - 1) / blockBytes, blocksOf(op.getBlockStride()));
  }
  auto rows = static_cast<int64_t>(op.getGroup().value_or(1));
  access.bytes = elementsOf(pointer, op.getDistMode() == "brc" ? 1 : length / rows);
  return rows == 1 ? access : access.repeated(rows, elementsOf(pointer, op.getStride()));
}

MemoryAccesses LoadOp::getAccesses() {
  return {layOut(*this, MemoryAccess::read(getSource(), 0), getResults()).toBlockEnd()};
}

MemoryAccesses StoreOp::getAccesses() {
  MemoryAccess access = layOut(*this, MemoryAccess::write(getDestination(), 0), getValues());
  if (!getMask())
    return {access};
  return {access.levels.empty() ? access.under(getMask(), lengthOf(getMask())) : access.partly()};
}

} // namespace pto::vmi
