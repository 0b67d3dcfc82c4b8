#include "pto/Optimizer/Passes.h"

#include "Liveness.h"
#include "Loops.h"
#include "Reassociate.h"
#include "Scopes.h"
#include "pto/Dialect/Core/Caps.h"
#include "pto/Dialect/Physical/ShuffleOps.h"
#include "pto/Dialect/Physical/SyncOps.h"
#include "pto/Target/VectorUnit.h"

namespace pto {
#define GEN_PASS_DEF_UNROLL
#include "pto/Optimizer/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;
using namespace pto::opt;

namespace {

constexpr uint64_t largestChosenFactor = 8;

/// Whether each carried register only passes through associative ops, as a running maximum does.
bool onlyAccumulates(scf::ForOp loop) {
  KnownLanes known;
  for (auto [carried, yielded] : llvm::zip_equal(loop.getRegionIterArgs(), loop.getYieldedValues())) {
    if (!registerFileOf(carried))
      continue;
    for (Value value = carried; value != yielded; value = value.user_begin()->getResult(0))
      if (!value.hasOneUse() || !isAssociative(*value.user_begin(), known) ||
          value.user_begin()->getName() != carried.user_begin()->getName())
        return false;
    if (!yielded.hasOneUse())
      return false;
  }
  return true;
}

/// The unit overlaps iterations by itself for as far as its queue reaches. Unrolling pays where one
/// iteration's chain is so long that the queue fills with waiting instructions while ports are idle. It
/// also pays where iterations wait for an accumulator that pto-reassociate can then update once for several.
uint64_t factorThatPays(scf::ForOp loop, ArrayRef<Operation *> body, std::optional<uint64_t> trips) {
  IterationCost cost = IterationCost::of(loop, body);
  if (cost.recurrence > cost.busiest && onlyAccumulates(loop))
    return llvm::PowerOf2Ceil(llvm::divideCeil(cost.recurrence, cost.busiest));
  int fastest = std::max(cost.busiest, cost.recurrence);
  // Instructions flow through the queue unevenly, so it holds things up before it is full on average. Only
  // over many trips is that loss worth the copies.
  constexpr uint64_t manyTrips = 64;
  constexpr int entries = vector_unit::issueQueueEntries;
  if (cost.chain * cost.queued < fastest * (trips >= manyTrips ? entries * 2 / 3 : entries))
    return 1;
  return llvm::PowerOf2Ceil(llvm::divideCeil(cost.chain, fastest));
}

/// How many iterations should run as one; all of them if the result is no less than `trips`.
uint64_t chooseFactor(scf::ForOp loop, ArrayRef<Operation *> body, std::optional<uint64_t> trips) {
  auto hint = loop->getAttrOfType<StringAttr>(unrollAttrName);
  if (loop->hasAttr(noUnrollAttrName) || (hint && hint == "disable"))
    return 1;
  auto ifItFits = [&](uint64_t factor) {
    return caps::requestedBody.isExceededBy(llvm::SaturatingMultiply<uint64_t>(factor, body.size()),
                                            loop.getLoc())
               ? 1
               : factor;
  };
  if (auto factor = loop->getAttrOfType<IntegerAttr>(unrollFactorAttrName))
    return ifItFits(std::min(factor.getValue().getLimitedValue(), trips.value_or(UINT64_MAX)));
  if (hint && hint == "full")
    return ifItFits(trips.value_or(1));

  // Nothing moves across a barrier, and each copy of a vci would need a protected base.
  if (body.size() > largestChosenBody / 2 || llvm::any_of(body, llvm::IsaPred<MemBarOp, VciOp>))
    return 1;
  uint64_t most = largestChosenBody / body.size();
  if (trips && *trips <= std::min(most, largestChosenFactor))
    return *trips;
  return std::min({factorThatPays(loop, body, trips), llvm::bit_floor(most), largestChosenFactor});
}

void unrollIfWanted(scf::ForOp loop, uint64_t &copied) {
  SmallVector<Operation *> body = straightBodyOf(loop);
  std::optional<uint64_t> trips = tripCountOf(loop);
  uint64_t factor = body.empty() ? 1 : chooseFactor(loop, body, trips);
  if (factor < 2 || caps::unrolledOps.isExceededBy(copied + factor * body.size(), loop.getLoc()))
    return;
  copied += factor * body.size();
  if (trips && factor >= *trips)
    return unrollFully(loop, *trips);
  unrollBy(loop, factor);
}

struct Unroll : pto::impl::UnrollBase<Unroll> {
  void runOnOperation() override {
    uint64_t copied = 0;
    // Inner loops first: one that goes may leave its parent small enough to follow.
    forEachScope(getOperation(), [&](VecScopeOp scope) {
      scope.walk([&](scf::ForOp loop) { unrollIfWanted(loop, copied); });
    });
  }
};

} // namespace
