#include "pto/Transforms/Normalize/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "pto/Analysis/Control.h"
#include "pto/Dialect/Core/DebugOps.h"
#include "pto/Dialect/Core/Limits.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Core/StructureOps.h"
#include "pto/Dialect/Physical/LoadStoreOps.h"
#include "pto/Dialect/Physical/PredicateOps.h"
#include "pto/Dialect/Physical/SyncOps.h"
#include "pto/Dialect/Tile/HandleOps.h"
#include "pto/Transforms/Debug/Staging.h"
#include "pto/Transforms/Regions.h"

namespace pto {
#define GEN_PASS_DEF_INFERSCOPES
#include "pto/Transforms/Normalize/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

namespace {

/// What an op, with all that is inside it, has to do with scopes.
struct Contents {
  /// Vector code that is in no scope yet.
  bool vector = false;
  /// The first op that no scope can hold.
  Operation *fence = nullptr;
};

bool accessesScalarIn(Space space, Operation *op) {
  return isa<LoadOp, StoreOp, LoadScalarOp, StoreScalarOp, DumpOp>(op) &&
         cast<PtrType>(op->getOperand(0).getType()).getSpace() == space;
}

bool isFence(Operation *op) {
  if (auto dump = dyn_cast<DumpOp>(op); dump && isTooLongToStage(dump))
    return true;
  if (auto instruction = dyn_cast<Instruction>(op))
    return instruction.getInfo().placement == Placement::OutsideScope || accessesScalarIn(Space::GM, op);
  return isa<func::CallOp>(op);
}

bool loadsScalarFrom(Space space, Operation *op) {
  return op->getNumResults() && accessesScalarIn(space, op);
}

/// Whether `op`, which gives nothing, is such a store or holds one.
bool storesScalarToUB(Operation *op) {
  auto stores = [](Operation *inner) {
    return isa<StoreOp, StoreScalarOp>(inner) && accessesScalarIn(Space::UB, inner) ? WalkResult::interrupt()
                                                                                    : WalkResult::advance();
  };
  return !op->getNumResults() && op->walk(stores).wasInterrupted();
}

/// Vector code cannot write GM, so a load from there may go first too.
bool mayPrecedeVectorCode(Operation *op) {
  return !isa<VecScopeOp>(op) &&
         (isMemoryEffectFree(op) || isa<TileStorageOp>(op) || loadsScalarFrom(Space::GM, op));
}

/// A store stream that has only been started holds nothing yet.
bool canRunAgain(Operation *op) {
  return isa<InitAlignOp>(op) || (!op->getNumRegions() && isMemoryEffectFree(op));
}

bool usesAnyOf(Operation *op, const DenseSet<Operation *> &makers) {
  auto isAmongThem = [&](Value operand) { return makers.contains(operand.getDefiningOp()); };
  return op
      ->walk([&](Operation *user) {
        return llvm::any_of(user->getOperands(), isAmongThem) ? WalkResult::interrupt()
                                                              : WalkResult::advance();
      })
      .wasInterrupted();
}

VecScopeOp scopeOf(Value value) {
  Operation *parent = value.getParentRegion()->getParentOp();
  return isa<VecScopeOp>(parent) ? cast<VecScopeOp>(parent) : parent->getParentOfType<VecScopeOp>();
}

class ScopeInference {
public:
  explicit ScopeInference(func::FuncOp function) : function(function) {}

  LogicalResult run() {
    if (!survey(function.front(), /*inScope=*/false).vector)
      return success();
    function.walk([&](SetCtrlOp) { writesControl = true; });
    wrapRuns(function.front());
    return failure(
        function.walk<WalkOrder::PreOrder>([&](Operation *op) { return WalkResult(importOperands(op)); })
            .wasInterrupted());
  }

private:
  /// Records the contents of region ops. On the way it lifts block queries to the function's top, and
  /// dissolves each scope that is inside another or holds a fence, to be inferred anew in pieces.
  Contents survey(Block &block, bool inScope) {
    Contents all;
    for (Operation &op : llvm::make_early_inc_range(block)) {
      if (&block != &function.front() &&
          isa<GetBlockIdxOp, GetBlockNumOp, GetSubblockIdxOp, GetSubblockNumOp>(op)) {
        op.moveBefore(&function.front(),
                      lastQuery ? std::next(lastQuery->getIterator()) : function.front().begin());
        lastQuery = &op;
        continue;
      }
      Contents own =
          isa<VecScopeOp>(op) ? surveyScope(cast<VecScopeOp>(op), inScope) : surveyOp(&op, inScope);
      all = {all.vector || own.vector, all.fence ? all.fence : own.fence};
    }
    return all;
  }

  Contents surveyOp(Operation *op, bool inScope) {
    // A scope orders its scalar UB accesses with its vector ones, so they stay inside if it is cut.
    bool keptInside = inScope && accessesScalarIn(Space::UB, op);
    Contents own{keptInside || usesVectorUnit(op), isFence(op) ? op : nullptr};
    for (Region &region : op->getRegions()) {
      // A fence's own regions, such as a SIMT section, matter only if they hold vector code.
      if (own.fence == op && !region
                                  .walk([](Operation *inner) {
                                    return usesVectorUnit(inner) ? WalkResult::interrupt()
                                                                 : WalkResult::advance();
                                  })
                                  .wasInterrupted())
        continue;
      for (Block &block : region) {
        Contents inner = survey(block, inScope);
        own = {own.vector || inner.vector, own.fence ? own.fence : inner.fence};
      }
    }
    if (keptInside || op->getNumRegions())
      surveyed[op] = own;
    return own;
  }

  Contents surveyScope(VecScopeOp scope, bool inScope) {
    Contents inner = survey(scope.getBody().front(), /*inScope=*/true);
    if (!inScope && !inner.fence)
      return surveyed[scope] = {false, scope};
    replaceWithBody(scope, scope.getBody().front());
    return inner;
  }

  Contents contentsOf(Operation *op) {
    auto found = surveyed.find(op);
    if (found != surveyed.end())
      return found->second;
    return {usesVectorUnit(op), isFence(op) ? op : nullptr};
  }

  /// A mem_bar orders scalar stores only within its scope, so those that it is written for count as vector
  /// code.
  void adoptScalarStores(Block &block) {
    SmallVector<Operation *> earlier;
    bool ordersLater = false;
    for (Operation &op : block) {
      Contents own = contentsOf(&op);
      if (own.fence) {
        earlier.clear();
        ordersLater = false;
      } else if (!own.vector && storesScalarToUB(&op)) {
        earlier.push_back(&op);
      }
      auto barrier = dyn_cast<MemBarOp>(op);
      StringRef kind = barrier ? stringifyEnum(barrier.getKind()) : "";
      ordersLater |= kind.ends_with("_ST") || kind == "VS_ALL";
      if (ordersLater || kind.starts_with("ST_") || kind == "SV_ALL")
        for (Operation *store : std::exchange(earlier, {}))
          surveyed[store] = {true};
    }
  }

  /// Gives each longest run of vector ops between fences a scope.
  void wrapRuns(Block &block) {
    adoptScalarStores(block);
    Operation *first = nullptr, *last = nullptr;
    DenseSet<Operation *> inRun;
    auto close = [&](Operation *fence) {
      if (!first)
        return;
      auto scope = OpBuilder(first).create<VecScopeOp>(first->getLoc());
      Block &body = scope.getBodyRegion().emplaceBlock();
      body.getOperations().splice(body.end(), block.getOperations(), first->getIterator(),
                                  std::next(last->getIterator()));
      endedBy[scope] = fence;
      first = nullptr;
      inRun = {};
    };
    for (Operation &op : llvm::make_early_inc_range(block)) {
      if (op.hasTrait<OpTrait::IsTerminator>())
        break;
      Contents own = contentsOf(&op);
      if (first && !own.vector && mayPrecedeVectorCode(&op) && !usesAnyOf(&op, inRun)) {
        op.moveBefore(first);
      } else if (own.fence) {
        close(own.fence);
        if (own.vector)
          for (Region &region : op.getRegions())
            for (Block &inner : region)
              wrapRuns(inner);
      } else if (own.vector || first) {
        first = first ? first : &op;
        last = own.vector ? &op : last;
        inRun.insert(&op);
      }
    }
    close(surveyed.lookup(block.getParentOp()).fence);
  }

  LogicalResult importOperands(Operation *user) {
    for (OpOperand &operand : user->getOpOperands()) {
      Value imported = import(operand.get(), user, 0);
      if (!imported)
        return explainCrossing(operand.get(), user);
      if (imported != operand.get())
        operand.set(imported);
    }
    return success();
  }

  /// `value`, computed again before `user` if it was made in another scope; null if it cannot be.
  Value import(Value value, Operation *user, unsigned depth) {
    VecScopeOp home = scopeOf(value), here = user->getParentOfType<VecScopeOp>();
    bool isParameter = isa<BlockArgument>(value) && value.getParentBlock() == &function.front();
    if (home ? home == here : isParameter || !isVectorUnitType(value.getType()))
      return value;
    Operation *maker = value.getDefiningOp();
    if (maker && depth <= limits::recomputedChain && liftLoad(maker, depth))
      return value;
    if (!maker || !canRunAgain(maker) || depth > limits::recomputedChain || meetsOtherControl(maker, user))
      return {};
    bool isCountLeft = isa<PltB8Op, PltB16Op, PltB32Op>(maker) && value == maker->getResult(1);
    if (!here && usesVectorUnit(maker) && !isCountLeft)
      return {};
    // A copy in the same block comes before any later user, but not before a scope that a load is lifted
    // from.
    void *place = isa<VecScopeOp>(user) ? static_cast<void *>(user) : user->getBlock();
    if (Value copy = copies.lookup({value, place}))
      return copy;

    SmallVector<Value> operands;
    for (Value operand : maker->getOperands())
      if (!operands.emplace_back(import(operand, user, depth + 1)))
        return {};
    ImplicitLocOpBuilder builder(maker->getLoc(), user);
    Value copy;
    if (isCountLeft) {
      Value lanes =
          builder.create<arith::ConstantIntOp>(cast<MaskType>(maker->getResult(0).getType()).getLanes(), 32);
      copy = builder.create<arith::SubIOp>(builder.create<arith::MaxUIOp>(operands[0], lanes), lanes);
    } else {
      Operation *clone = builder.clone(*maker);
      clone->setOperands(operands);
      copy = clone->getResult(cast<OpResult>(value).getResultNumber());
    }
    return copies[{value, place}] = copy;
  }

  /// Whether CTRL may change between `maker` and `user`, so that computing it again would give other lanes.
  bool meetsOtherControl(Operation *maker, Operation *user) const {
    if (!writesControl || !dependsOnControl(maker))
      return false;
    VecScopeOp home = scopeOf(maker->getResult(0));
    for (Operation *later = home ? home->getNextNode() : nullptr; later; later = later->getNextNode()) {
      if (changesControlOf(later, maker))
        return true;
      if (later->isAncestor(user))
        break;
    }
    return false;
  }

  /// Puts a scalar load that the source had in no scope before the scope that was inferred around it, unless
  /// that would take it past a store or a barrier.
  bool liftLoad(Operation *load, unsigned depth) {
    Operation *scope = load->getParentOp();
    if (!loadsScalarFrom(Space::UB, load) || surveyed.contains(load) || !endedBy.contains(scope))
      return false;
    for (Operation *earlier = load->getPrevNode(); earlier; earlier = earlier->getPrevNode())
      if (!isMemoryEffectFree(earlier) && !hasSingleEffect<MemoryEffects::Read>(earlier))
        return false;
    SmallVector<Value, 2> operands;
    for (Value operand : load->getOperands())
      if (!operands.emplace_back(import(operand, scope, depth + 1)))
        return false;
    load->setOperands(operands);
    load->moveBefore(scope);
    return true;
  }

  LogicalResult explainCrossing(Value value, Operation *user) {
    VecScopeOp home = scopeOf(value);
    InFlightDiagnostic error = user->emitOpError()
                               << "uses a " << value.getType()
                               << " that cannot leave its vector scope; pass it through UB";
    error.attachNote(value.getLoc()) << "the value is made here";
    Operation *holder =
        value.getDefiningOp() ? value.getDefiningOp() : value.getParentRegion()->getParentOp();
    if (Operation *fence = home ? endedBy.lookup(home) : surveyed.lookup(holder).fence)
      error.attachNote(fence->getLoc())
          << "'" << fence->getName()
          << (isa<VecScopeOp>(fence) ? "' starts another scope" : "' cannot be inside a vector scope")
          << ", so the scope ends here";
    return error;
  }

  func::FuncOp function;
  bool writesControl = false;
  Operation *lastQuery = nullptr;
  DenseMap<Operation *, Contents> surveyed;
  DenseMap<Operation *, Operation *> endedBy;
  DenseMap<std::pair<Value, void *>, Value> copies;
};

struct InferScopes : pto::impl::InferScopesBase<InferScopes> {
  void runOnOperation() override {
    getOperation().walk<WalkOrder::PreOrder>([&](func::FuncOp function) {
      if (function.getBody().hasOneBlock() && !function->hasAttr(simtEntryAttrName) &&
          failed(ScopeInference(function).run()))
        signalPassFailure();
      return WalkResult::skip();
    });
  }
};

} // namespace
