#include "pto/Transforms/Normalize/Passes.h"

#include "pto/Dialect/Tile/Misfit.h"
#include "pto/Dialect/Tile/MoveOps.h"
#include "pto/Target/Architecture.h"
#include "llvm/ADT/TypeSwitch.h"

namespace pto {
#define GEN_PASS_DEF_CHECKCHIP
#include "pto/Transforms/Normalize/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

namespace {

chip::Memory memoryHolding(Value handle) {
  auto tile = dyn_cast<TileType>(handle.getType());
  return tile ? memoryOf(tile.getSpace()) : chip::Memory::GM;
}

LogicalResult checkChipHas(Operation *op, const chip::Architecture &chip) {
  if (!chip.hasOp(op->getName().stripDialect()))
    return op->emitOpError() << "is not for the " << chip.name;
  for (Type type : op->getOperandTypes())
    if (auto tile = dyn_cast<TileType>(type);
        tile && !chip.hasByteFloats && isByteFloat(tile.getElementType()))
      return Misfit(op) << "is not for the " << chip.name << " with elements of type "
                        << tile.getElementType();
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case<TStoreOp, TMovOp, TExtractOp, TInsertOp>([&](auto move) -> LogicalResult {
        chip::Memory from = memoryHolding(move.getSrc()), to = memoryHolding(move.getDst());
        if (chip.hasPath(from, to))
          return success();
        return Misfit(op) << "has no path from " << chip.infoOf(from).name << " to " << chip.infoOf(to).name
                          << " on the " << chip.name;
      })
      .Default([](Operation *) { return success(); });
}

struct CheckChip : pto::impl::CheckChipBase<CheckChip> {
  void runOnOperation() override {
    const chip::Architecture &chip = architectureOf(getOperation());
    if (getOperation()
            .walk([&](Instruction op) { return WalkResult(checkChipHas(op, chip)); })
            .wasInterrupted())
      signalPassFailure();
  }
};

} // namespace
