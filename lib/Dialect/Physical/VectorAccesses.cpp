// The bytes that vector loads and stores touch, where that depends on their distribution.
#include "pto/Dialect/Physical/LoadStoreOps.h"

using namespace mlir;
using namespace pto;
using chip::vectorBytes;

unsigned pto::bytesLoaded(LoadDist dist) {
  using enum LoadDist;
  switch (dist) {
  case BRC_B8:
    return 1;
  case BRC_B16:
    return 2;
  case BRC_B32:
    return 4;
  case E2B_B16:
    return blockBytes / 2;
  case BRC_BLK:
  case E2B_B32:
    return blockBytes;
  case UNPK4:
    return vectorBytes / 4;
  case UNPK_B8:
  case UNPK_B16:
  case UNPK_B32:
  case US_B8:
  case US_B16:
    return vectorBytes / 2;
  case DS_B8:
  case DS_B16:
    return 2 * vectorBytes;
  default:
    return vectorBytes;
  }
}

std::optional<StoreShape> StoreShape::of(StoreDist dist) {
  using enum StoreDist;
  switch (dist) {
  case NORM_B8:
    return StoreShape{1, 1};
  case NORM_B16:
    return StoreShape{2, 2};
  case NORM_B32:
    return StoreShape{4, 4};
  case ONEPT_B8:
    return StoreShape{1, 1, true};
  case ONEPT_B16:
    return StoreShape{2, 2, true};
  case ONEPT_B32:
    return StoreShape{4, 4, true};
  case PK_B16:
    return StoreShape{2, 1};
  case PK_B32:
    return StoreShape{4, 2};
  case PK_B64:
    return StoreShape{8, 4};
  case PK4_B32:
    return StoreShape{4, 1};
  default:
    return std::nullopt;
  }
}

MemoryAccess pto::registerStore(Value pointer, StoreDist dist, Value mask) {
  std::optional<StoreShape> shape = StoreShape::of(dist);
  if (!shape)
    return MemoryAccess::write(pointer, vectorBytes).partly();
  if (shape->isOnePoint)
    return MemoryAccess::write(pointer, shape->storedBytes);
  unsigned lanes = vectorBytes / shape->laneBytes;
  return MemoryAccess::write(pointer, int64_t{lanes} * shape->storedBytes).under(mask, lanes);
}
