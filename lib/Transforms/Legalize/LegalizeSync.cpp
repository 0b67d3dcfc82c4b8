// Rewrites the synchronisation that the A5 does not have, and adds the waits that it needs between
// instructions that look as if they ran in order.
#include "pto/Transforms/Legalize/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/Core/DebugOps.h"
#include "pto/Dialect/Core/ScalarBuilder.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Physical/CubeComputeOps.h"
#include "pto/Dialect/Physical/SyncOps.h"
#include "pto/Target/Cube.h"
#include "llvm/ADT/TypeSwitch.h"

namespace pto {
#define GEN_PASS_DEF_LEGALIZESYNC
#include "pto/Transforms/Legalize/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

namespace {

void awaitAllPipesBefore(Operation *op) { ScalarBuilder(op).create<BarrierOp>(Pipe::All); }

/// The scalar unit keeps its own order, and has no barrier.
template <typename Op> void legalizeBarrier(Op op) {
  if (op.getPipe() == Pipe::S)
    op.erase();
}

/// A flag joins two single pipes. Waiting for all pipes where it is set gives at least the same order.
template <typename Op> void legalizeFlag(Op op) {
  if (op.getSrcPipe() != Pipe::All && op.getDstPipe() != Pipe::All)
    return;
  if (std::is_same_v<Op, SetFlagOp> || std::is_same_v<Op, SetFlagDynOp>)
    awaitAllPipesBefore(op);
  op.erase();
}

/// Neither the scalar unit nor all pipes can send such a signal. Once all pipes are idle, any one will do.
template <typename Op> void legalizeCrossCoreSet(Op op) {
  if (op.getPipe() != Pipe::S && op.getPipe() != Pipe::All)
    return;
  awaitAllPipesBefore(op);
  op.setPipe(getKernelKind(op) == KernelKind::Cube ? Pipe::FIX : Pipe::MTE3);
}

template <typename Op> void legalizeIntraBlockSet(Op op) {
  if (op.getPipe() != Pipe::All)
    return;
  awaitAllPipesBefore(op);
  op.setPipe(Pipe::S);
}

/// The scalar unit issues the work of every pipe, so holding it holds them all.
template <typename Op> void legalizeWait(Op op) {
  if (op.getPipe() == Pipe::All)
    op.setPipe(Pipe::S);
}

/// The A5 cannot flush the entire cache for UB. UB is not cached, so there is nothing to flush.
void legalizeCacheFlush(DcciOp op) {
  if (op.getCache() == CacheScope::Entire && op.getDst() == CacheTarget::UB)
    op.erase();
}

using chip::selfOrderingFractals;

bool awaitsMads(Operation *op) {
  // This is what an earlier compilation left for extents that it did not know.
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    auto isSmall = branch.getCondition().getDefiningOp<arith::CmpIOp>();
    return isSmall && isSmall.getPredicate() == arith::CmpIPredicate::ult &&
           knownNumber(isSmall.getRhs()) == selfOrderingFractals && awaitsMads(&branch.thenBlock()->front());
  }
  return isa<BarrierOp, PipeBarrierOp>(op) &&
         llvm::is_contained({Pipe::M, Pipe::All}, op->getAttrOfType<PipeAttr>("pipe").getValue());
}

template <typename Op> void awaitSmallAccumulator(Op op) {
  Operation *earlier = op->getPrevNode();
  while (earlier && !awaitsMads(earlier) && !earlier->getNumRegions() && !isa<func::CallOp>(earlier) &&
         (pipeOf(earlier) != Pipe::M || cast<Instruction>(earlier).getOrdering()))
    earlier = earlier->getPrevNode();
  if (earlier && awaitsMads(earlier))
    return;
  ScalarBuilder builder(op);
  Value rows = builder.div(op.getM(), fractalRows), columns = builder.div(op.getN(), fractalRows);
  builder.when(builder.cmp(arith::CmpIPredicate::ult, builder.mul(rows, columns), selfOrderingFractals),
               [&] { builder.create<BarrierOp>(Pipe::M); });
}

/// The flushes of print and PMU ops touch none of the kernel's data.
bool flushesKernelData(Operation *op) {
  auto flush = dyn_cast<DcciOp>(op);
  return flush && cast<PtrType>(flush.getPtr().getType()).getSpace() == Space::GM &&
         !flush.getPtr().getDefiningOp<DebugPtrOp>();
}

/// A store past the cache may overtake an earlier write-back, unless a dsb stands between them. This looks
/// only within the store's block, and takes any region, or the start of one, to hold a dcci.
void awaitCacheFlush(StDevOp store) {
  Operation *earlier = store->getPrevNode();
  for (; earlier && !flushesKernelData(earlier) && !earlier->getNumRegions();
       earlier = earlier->getPrevNode())
    if (auto wait = dyn_cast<DsbOp>(earlier);
        isa<StDevOp>(earlier) || (wait && wait.getMem() != DsbDomain::UB))
      return;
  if (earlier || !isa<func::FuncOp>(store->getParentOp()))
    ScalarBuilder(store).create<DsbOp>(DsbDomain::DDR);
}

LogicalResult legalizeSyncOf(func::FuncOp function) {
  bool flushes = false, isValid = true;
  SmallVector<StDevOp> deviceStores;
  function.walk([&](Operation *op) {
    flushes |= flushesKernelData(op);
    TypeSwitch<Operation *>(op)
        .Case<BarrierOp, PipeBarrierOp>([](auto each) { legalizeBarrier(each); })
        .Case<SetFlagOp, WaitFlagOp, SetFlagDynOp, WaitFlagDynOp>([](auto each) { legalizeFlag(each); })
        .Case<SetCrossBlockOp, SyncSetOp>([](auto each) { legalizeCrossCoreSet(each); })
        .Case<SetIntraBlockOp, SetIntraCoreOp>([](auto each) { legalizeIntraBlockSet(each); })
        .Case<WaitCrossBlockOp, SyncWaitOp, WaitIntraBlockOp, WaitIntraCoreOp>(
            [](auto each) { legalizeWait(each); })
        .Case<MadAccOp, MadMxAccOp>([](auto each) { awaitSmallAccumulator(each); })
        .Case<GetBufOp, RlsBufOp, GetBufDynOp, RlsBufDynOp>([&](auto lock) {
          if (lock.getOpType() == Pipe::All)
            isValid = succeeded(
                lock.emitOpError("is for one pipe, not PIPE_ALL; name the pipe that uses the buffer"));
        })
        .Case([](DcciOp flush) { legalizeCacheFlush(flush); })
        .Case([](DsbOp wait) {
          // The vendor reserves this domain, and does not say what it waits for.
          if (wait.getMem() == DsbDomain::SEQ)
            wait.setMem(DsbDomain::ALL);
        })
        .Case([](SetStoreAtomicCfgOp unread) { unread.erase(); })
        .Case([&](StDevOp store) { deviceStores.push_back(store); });
  });
  if (flushes)
    llvm::for_each(deviceStores, awaitCacheFlush);
  return success(isValid);
}

struct LegalizeSync : pto::impl::LegalizeSyncBase<LegalizeSync> {
  void runOnOperation() override {
    getOperation().walk<WalkOrder::PreOrder>([&](func::FuncOp function) {
      if (failed(legalizeSyncOf(function)))
        signalPassFailure();
      return WalkResult::skip();
    });
  }
};

} // namespace
