#include "pto/Transforms/Tile/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Dialect/Core/ScalarBuilder.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Physical/SyncOps.h"
#include "pto/Dialect/Tile/TileTypes.h"

namespace pto {
#define GEN_PASS_DEF_FLUSHSCALARSTORES
#include "pto/Transforms/Tile/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

static bool needsFlush(func::FuncOp kernel) {
  bool hasHandles = false, storesToGM = false;
  kernel.walk([&](Operation *op) {
    hasHandles |= llvm::any_of(op->getResultTypes(), isHandleType);
    if (isa<StoreOp, StoreScalarOp>(op))
      storesToGM |= cast<PtrType>(op->getOperand(0).getType()).getSpace() == Space::GM;
  });
  return hasHandles && storesToGM;
}

namespace {

struct FlushScalarStores : pto::impl::FlushScalarStoresBase<FlushScalarStores> {
  void runOnOperation() override {
    MLIRContext *context = &getContext();
    getOperation().walk<WalkOrder::PreOrder>([&](func::FuncOp function) {
      if (isKernel(function) && !function.isExternal() && needsFlush(function)) {
        ScalarBuilder builder(function.front().getTerminator());
        builder.create<DcciOp>(builder.pointerAt(0, builder.getI8Type(), Space::GM),
                               CacheScopeAttr::get(context, CacheScope::Entire),
                               CacheTargetAttr::get(context, CacheTarget::Out));
        builder.create<DsbOp>(DsbDomainAttr::get(context, DsbDomain::ALL));
      }
      return WalkResult::skip();
    });
  }
};

} // namespace
