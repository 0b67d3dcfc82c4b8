// Refuses a scope that needs more of the vector unit's registers than Bisheng can find room for.
#include "pto/Optimizer/Passes.h"

#include "Liveness.h"
#include "mlir/Pass/PassManager.h"
#include "pto/Analysis/VectorOps.h"
#include "pto/Dialect/Physical/LoadStoreOps.h"

namespace pto {
#define GEN_PASS_DEF_FITREGISTERS
#include "pto/Optimizer/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;
using namespace pto::opt;

namespace {

int spiltBytes(const Pressure &live) {
  constexpr int vectorBytes = registerBytes, predicateBytes = registerBytes / 8;
  return std::max(live[Vectors] - capacity[Vectors], 0) * vectorBytes +
         std::max(live[Predicates] - capacity[Predicates], 0) * predicateBytes;
}

/// Where the most is spilt, if that overflows the spill stack.
std::optional<size_t> findOverflow(const Liveness &liveness) {
  auto worst = llvm::max_element(
      liveness.pressure, [](const Pressure &a, const Pressure &b) { return spiltBytes(a) < spiltBytes(b); });
  if (spiltBytes(*worst) <= static_cast<int>(vector_unit::spillStackBytes))
    return std::nullopt;
  return worst - liveness.pressure.begin();
}

LogicalResult checkSpills(const Liveness &liveness) {
  std::optional<size_t> worst = findOverflow(liveness);
  if (!worst)
    return success();
  const Pressure &live = liveness.pressure[*worst];
  // The error is at the op that made the last of them.
  return emitError(liveness.ops[*worst - 1]->getLoc())
         << live[Vectors] << " vector registers and " << live[Predicates]
         << " predicates are live here, and the unit has " << capacity[Vectors] << " and "
         << capacity[Predicates] << "; the rest take " << spiltBytes(live)
         << " bytes, which overflows Bisheng's spill stack of " << vector_unit::spillStackBytes
         << "; work on shorter vectors in a loop, or store values to UB until they are needed";
}

/// The ops that go on with a stream, or end it, read its state. A store stream holds nothing until its first
/// store.
template <typename... Readers> LogicalResult checkStreams(const Liveness &liveness, StringRef kind) {
  std::vector<int> changes(liveness.ops.size() + 1);
  for (Operation *op : llvm::make_filter_range(liveness.ops, llvm::IsaPred<Readers...>)) {
    Value state =
        *llvm::find_if(op->getOperands(), [](Value value) { return isa<AlignType>(value.getType()); });
    Operation *maker = state.getDefiningOp() ? state.getDefiningOp() : state.getParentBlock()->getParentOp();
    bool isLastUse = llvm::all_of(state.getUsers(), [&](Operation *user) {
      return !isa<Readers...>(user) || liveness.positionOf(user) <= liveness.positionOf(op);
    });
    if (isa<InitAlignOp>(maker) || !isLastUse)
      continue;
    // The result of a loop or a branch exists once the last op in it has run.
    while (isa<OpResult>(state) && maker->getNumRegions())
      maker = &maker->getRegions().back().back().back();
    ++changes[liveness.positionOf(maker) + 1];
    --changes[liveness.positionOf(op) + 1];
  }
  int open = 0;
  for (auto [op, change] : llvm::zip(liveness.ops, ArrayRef(changes).drop_front()))
    if (open += change; open > static_cast<int>(vector_unit::streamRegisters))
      return emitError(op->getLoc()) << open << " unaligned " << kind
                                     << " streams are open here, and the unit has "
                                     << "registers for " << vector_unit::streamRegisters
                                     << "; finish with one stream before starting another";
  return success();
}

struct FitRegisters : pto::impl::FitRegistersBase<FitRegisters> {
  using FitRegistersBase::FitRegistersBase;

  void runOnOperation() override {
    bool spills = false, overflows = false;
    WalkResult streams = getOperation().walk<WalkOrder::PreOrder>([&](VecScopeOp scope) {
      Liveness liveness(scope);
      Pressure peak = peakOf(liveness.pressure);
      spills |= spiltBytes(peak) > 0;
      overflows |= findOverflow(liveness).has_value();
      bool fits = succeeded(checkStreams<VldusOp>(liveness, "load")) &&
                  succeeded(checkStreams<VstusOp, VsturOp, PstuOp, VstasOp, VstarOp>(liveness, "store"));
      return fits ? WalkResult::skip() : WalkResult::interrupt();
    });
    OpPassManager rebuilding(ModuleOp::getOperationName());
    rebuilding.addPass(createRematerialize());
    if (streams.wasInterrupted() ||
        (spills && avoidsSpills && failed(runPipeline(rebuilding, getOperation()))) ||
        (overflows && failed(relievePressure())))
      signalPassFailure();
  }

  /// Even at -O0, a program that another order would let run is better reordered than refused.
  LogicalResult relievePressure() {
    auto overflows = [](VecScopeOp scope) {
      return findOverflow(Liveness(scope)) ? WalkResult::interrupt() : WalkResult::skip();
    };
    if (!getOperation().walk<WalkOrder::PreOrder>(overflows).wasInterrupted())
      return success();
    OpPassManager relief(ModuleOp::getOperationName());
    // While cheap values fill the registers, no order looks better than another.
    relief.addPass(createRematerialize({.ramps = true}));
    relief.addPass(createSchedule());
    relief.addPass(createRematerialize({.ramps = true}));
    if (failed(runPipeline(relief, getOperation())))
      return failure();
    WalkResult checked = getOperation().walk<WalkOrder::PreOrder>([](VecScopeOp scope) {
      return succeeded(checkSpills(Liveness(scope))) ? WalkResult::skip() : WalkResult::interrupt();
    });
    return failure(checked.wasInterrupted());
  }
};

} // namespace
