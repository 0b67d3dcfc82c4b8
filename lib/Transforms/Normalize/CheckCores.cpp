#include "pto/Transforms/Normalize/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Dialect/Tile/MoveOps.h"
#include "pto/Target/Architecture.h"

namespace pto {
#define GEN_PASS_DEF_CHECKCORES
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
  auto refuse = [&]() { return op->emitOpError() << "is not for the " << chip.name; };
  if (!chip.missingOps.empty() && !chip.hasOp(op->getName().stripDialect()))
    return refuse();
  if (!op->hasTrait<IsTileOp>())
    return success();
  for (Type type : op->getOperandTypes())
    if (auto tile = dyn_cast<TileType>(type);
        tile && !chip.hasByteFloats && isByteFloat(tile.getElementType()))
      return refuse() << " with elements of type " << tile.getElementType();
  if (isa<TStoreOp, TMovOp, TExtractOp, TInsertOp>(op)) {
    chip::Memory from = memoryHolding(op->getOperand(0)),
                 to = memoryHolding(op->getOperand(isa<TExtractOp, TInsertOp>(op) ? 3 : 1));
    if (!chip.hasPath(from, to))
      return op->emitOpError() << "has no path from " << chip.infoOf(from).name << " to "
                               << chip.infoOf(to).name << " on the " << chip.name;
  }
  return success();
}

struct CheckCores : pto::impl::CheckCoresBase<CheckCores> {
  using Base::Base;

  void runOnOperation() override {
    const chip::Architecture &chip = architectureOf(getOperation());
    for (ModuleOp module : getOperation().getOps<ModuleOp>()) {
      bool isCube = getKernelKind(module) == KernelKind::Cube;
      WalkResult result = module.walk([&](Instruction op) {
        if (failed(checkChipHas(op, chip)))
          return WalkResult::interrupt();
        if (coreOf(op) != (isCube ? Core::Vector : Core::Cube))
          return WalkResult::advance();
        StringRef needed = isCube ? "vector" : "cube";
        (warnsOfCore ? op->emitWarning() : op->emitError())
            << "'" << op->getName() << "' op needs a " << needed << " core, but this code runs on a "
            << (isCube ? "cube" : "vector") << " core; put it in a pto.section." << needed;
        return WalkResult(success(warnsOfCore));
      });
      if (result.wasInterrupted())
        signalPassFailure();
    }
  }
};

} // namespace
