#pragma once

#include "pto/Dialect/Core/Instruction.h"

namespace pto {

/// How a `vsts` takes its register: the first `storedBytes` of each lane, or of lane 0 alone.
struct StoreShape {
  unsigned laneBytes, storedBytes;
  bool isOnePoint = false;

  /// Nothing for the distributions that reorder lanes.
  static std::optional<StoreShape> of(StoreDist dist);
};

MemoryAccess registerStore(mlir::Value pointer, StoreDist dist, mlir::Value mask);
unsigned bytesLoaded(LoadDist dist);
inline unsigned bytesLoaded(MaskLoadDist dist) {
  return dist == MaskLoadDist::US ? blockBytes / 2 : dist == MaskLoadDist::DS ? 2 * blockBytes : blockBytes;
}
inline unsigned bytesStored(MaskStoreDist dist) {
  return dist == MaskStoreDist::PK ? blockBytes / 2 : blockBytes;
}

} // namespace pto

#define GET_OP_CLASSES
#include "pto/Dialect/Physical/LoadStoreOps.h.inc"
