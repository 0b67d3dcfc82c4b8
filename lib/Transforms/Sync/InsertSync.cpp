#include "pto/Transforms/Sync/Passes.h"

#include "Emit.h"
#include "FindHandovers.h"
#include "pto/Dialect/Physical/SyncOps.h"
#include "pto/Dialect/Tile/HandleOps.h"

namespace pto {
#define GEN_PASS_DEF_INSERTSYNC
#include "pto/Transforms/Sync/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;
using namespace pto::sync;

namespace {

bool hasTileOps(func::FuncOp function) {
  return function
      .walk([](Operation *op) {
        return op->hasTrait<IsTileOp>() ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

/// A runtime may start the next task as soon as this one returns.
void awaitAllAtEnd(Kernel &kernel) {
  const Ordering &last = kernel.root.bodies.front().steps.back().ordering;
  if (last.kind != Ordering::Kind::Barrier || last.from != Pipe::All)
    ScalarBuilder(kernel.function.front().getTerminator()).create<BarrierOp>(Pipe::All);
}

LogicalResult synchronize(func::FuncOp function, bool coversPhysicalOps) {
  AccessAnalysis analysis;
  Kernel kernel(function, analysis);
  if (kernel.root.bodies.empty())
    return success();
  // An author who writes flags knows what the arguments are, and looks after the cache for physical copies.
  bool isLeftToUs = kernel.source.isEmpty;

  Replay replay;
  findHandovers(kernel, replay, {coversPhysicalOps, false, kernel.source});
  if (isLeftToUs)
    findHandovers(kernel, replay, {coversPhysicalOps, true, kernel.source});

  OverlapGuard guard(kernel);
  if (failed(emitHandovers(kernel, guard)))
    return failure();
  flushSharedLines(kernel, coversPhysicalOps && isLeftToUs, isLeftToUs ? &guard : nullptr);
  guard.finish();
  if (!kernel.handovers.empty() || (isLeftToUs && hasTileOps(function)))
    awaitAllAtEnd(kernel);
  return success();
}

struct InsertSync : pto::impl::InsertSyncBase<InsertSync> {
  using InsertSyncBase::InsertSyncBase;

  void runOnOperation() override {
    getOperation().walk<WalkOrder::PreOrder>([&](func::FuncOp function) {
      if (function.isExternal() || function->hasAttr(simtEntryAttrName))
        return WalkResult::skip();
      if ((physicalOps || (tileOps && hasTileOps(function))) && failed(synchronize(function, physicalOps)))
        signalPassFailure();
      function.walk([](TensorExtentOp extent) { extent.erase(); });
      return WalkResult::skip();
    });
  }
};

} // namespace
