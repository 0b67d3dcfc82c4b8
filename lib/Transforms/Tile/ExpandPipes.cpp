#include "pto/Transforms/Tile/Passes.h"

#include "EndExpander.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Tile/HandleOps.h"
#include "pto/Target/Architecture.h"

namespace pto {
#define GEN_PASS_DEF_EXPANDPIPES
#include "pto/Transforms/Tile/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;
using Predicate = arith::CmpIPredicate;

/// Whether vector core 1 may have work of its own in `function`, if none of its pipes is split.
static bool tellsCoresApart(func::FuncOp function) {
  auto visit = [](Instruction op) {
    Ordering::Kind kind = op.getOrdering().kind;
    bool tells =
        isa<GetSubblockIdxOp>(op) || kind == Ordering::Kind::SignalCore || kind == Ordering::Kind::AwaitCore;
    return tells ? WalkResult::interrupt() : WalkResult::advance();
  };
  return function.getNumResults() || function.walk(visit).wasInterrupted();
}

static void runOnCoreZeroOnly(func::FuncOp function) {
  Block &body = function.front();
  // The notes of the tensors' sizes stay at the top, where pto-insert-sync looks for them.
  ScalarBuilder builder(&*llvm::find_if(body, [](Operation &op) {
    return op.hasTrait<OpTrait::IsTerminator>() ||
           !(isa<TensorExtentOp>(op) || isa<arith::ArithDialect>(op.getDialect()));
  }));
  builder.setLoc(function.getLoc());
  Value core = builder.create<GetSubblockIdxOp>(builder.getI64Type());
  auto guard = builder.create<scf::IfOp>(builder.cmp(Predicate::eq, core, 0), /*withElseRegion=*/false);
  guard.thenBlock()->getOperations().splice(guard.thenBlock()->begin(), body.getOperations(),
                                            std::next(guard->getIterator()),
                                            body.getTerminator()->getIterator());
}

namespace {

struct ExpandPipes : pto::impl::ExpandPipesBase<ExpandPipes> {
  using Base::Base;

  LogicalResult expand(ArrayRef<func::FuncOp> functions) {
    ReservedBuffers buffers;
    FailureOr<std::list<PipeEnd>> ends = findPipeEnds(functions);
    if (failed(ends) || failed(buffers.place(functions, explicitAddresses)))
      return failure();
    // For each vector function that uses pipes, whether core 1 runs it. Where each signal involves both
    // vector cores, both run every step.
    llvm::MapVector<func::FuncOp, bool> runsOnBoth;
    for (PipeEnd &end : *ends)
      if (!end.isOnCube && end.isSplit && architectureOf(end.opening).coresShareMemory) {
        auto [entry, isNew] = runsOnBoth.insert({end.function, false});
        entry->second |= *end.isSplit || (isNew && tellsCoresApart(end.function));
      }
    for (auto [function, both] : runsOnBoth)
      if (!both)
        runOnCoreZeroOnly(function);

    auto *expandEnd = callsLibrary ? expandToLibraryCalls : expandToSignals;
    for (PipeEnd &end : *ends)
      if (failed(expandEnd(end, buffers, end.isSplit == false && runsOnBoth.lookup(end.function))))
        return failure();
    for (PipeEnd &end : *ends) {
      for (Operation *user : llvm::reverse(end.users))
        user->erase();
      if (!end.opening->use_empty())
        return end.opening->emitOpError("gives a pipe that only talloc, tpush, tpop and tfree may take");
      end.opening->erase();
    }
    return buffers.resolve();
  }

  void runOnOperation() override {
    SetVector<func::FuncOp> functions;
    SmallVector<DeclareGlobalOp> declared;
    getOperation().walk([&](Operation *op) {
      if (auto view = dyn_cast<DeclareGlobalOp>(op))
        declared.push_back(view);
      if (op->hasTrait<IsPipeOp>())
        functions.insert(op->getParentOfType<func::FuncOp>());
    });
    if (failed(expand(functions.getArrayRef())))
      return signalPassFailure();
    for (DeclareGlobalOp view : declared) {
      if (!view->use_empty()) {
        (*view->user_begin())
            ->emitOpError("uses a declared view that no talloc or tpop before it has given an address");
        return signalPassFailure();
      }
      view.erase();
    }
  }
};

} // namespace
