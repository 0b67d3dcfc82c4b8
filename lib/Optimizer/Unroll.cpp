#include "pto/Optimizer/Passes.h"

#include "DependenceGraph.h"
#include "Loops.h"
#include "Scopes.h"
#include "mlir/IR/IRMapping.h"
#include "pto/Dialect/ShuffleOps.h"
#include "pto/Dialect/SyncOps.h"

namespace pto {
#define GEN_PASS_DEF_UNROLL
#include "pto/Optimizer/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;
using namespace pto::opt;

namespace {

/// The most ops that an unrolled body may have: when the source asks for it, and when we choose to.
constexpr uint64_t largestRequestedBody = 8192, largestChosenBody = 256;
constexpr uint64_t largestChosenFactor = 8;

/// Appends one iteration of `loop`, and returns what it yields.
SmallVector<Value> copyIteration(OpBuilder &builder, scf::ForOp loop, Value counter, ValueRange carried) {
  IRMapping mapping;
  mapping.map(loop.getInductionVar(), counter);
  mapping.map(loop.getRegionIterArgs(), carried);
  for (Operation &op : loop.getBody()->without_terminator())
    builder.clone(op, mapping);
  return llvm::map_to_vector(loop.getYieldedValues(),
                             [&](Value value) { return mapping.lookupOrDefault(value); });
}

Value counterConstant(ImplicitLocOpBuilder &builder, scf::ForOp loop, uint64_t number) {
  return builder.create<arith::ConstantOp>(
      builder.getIntegerAttr(loop.getStep().getType(), static_cast<int64_t>(number)));
}

SmallVector<Value> copyIterations(ImplicitLocOpBuilder &builder, scf::ForOp loop, Value first, uint64_t count,
                                  SmallVector<Value> carried) {
  for (uint64_t index = 0; index < count; ++index) {
    Value distance =
        builder.createOrFold<arith::MulIOp>(loop.getStep(), counterConstant(builder, loop, index));
    carried = copyIteration(builder, loop, builder.createOrFold<arith::AddIOp>(first, distance), carried);
  }
  return carried;
}

void unrollFully(scf::ForOp loop, uint64_t trips) {
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  loop->replaceAllUsesWith(copyIterations(builder, loop, loop.getLowerBound(), trips, loop.getInitArgs()));
  loop.erase();
}

/// Puts a loop that takes `factor` steps at a time before `loop`, which is left with the remainder.
void unrollBy(scf::ForOp loop, uint64_t factor, uint64_t step) {
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  Value lower = loop.getLowerBound(), stride = counterConstant(builder, loop, factor * step);
  // Unsigned, since the span may not fit a signed number.
  Value span = builder.createOrFold<arith::SubIOp>(
      builder.createOrFold<arith::MaxSIOp>(loop.getUpperBound(), lower), lower);
  Value whole = builder.createOrFold<arith::SubIOp>(span, builder.createOrFold<arith::RemUIOp>(span, stride));
  Value end = builder.createOrFold<arith::AddIOp>(lower, whole);
  auto unrolled = builder.create<scf::ForOp>(
      lower, end, stride, loop.getInitArgs(),
      [&](OpBuilder &body, Location at, Value counter, ValueRange carried) {
        ImplicitLocOpBuilder inside(at, body);
        inside.create<scf::YieldOp>(copyIterations(inside, loop, counter, factor, carried));
      });
  loop.setLowerBound(end);
  loop.getInitArgsMutable().assign(unrolled.getResults());
  for (scf::ForOp each : {unrolled, loop})
    each->setAttr(noUnrollAttrName, builder.getUnitAttr());
  if (std::optional<uint64_t> left = tripCountOf(loop))
    unrollFully(loop, *left);
}

/// The unit overlaps iterations by itself for as far as its queue reaches. Unrolling pays where one
/// iteration's chain is so long that the queue fills with waiting instructions while ports are idle.
uint64_t factorThatPays(ArrayRef<Operation *> body) {
  MemoryAnalysis memory;
  DependenceGraph graph(body, memory);
  Load load{};
  int chain = 0, instructions = 0;
  for (const Node &node : graph.nodes) {
    chain = std::max(chain, node.height);
    instructions += node.isInstruction;
    for (auto [sum, part] : llvm::zip_equal(load, node.load))
      sum += part;
  }
  int busiest = std::max(*llvm::max_element(load), 1);
  if (chain * instructions < busiest * static_cast<int>(vector_unit::issueQueueEntries))
    return 1;
  return llvm::PowerOf2Ceil(llvm::divideCeil(chain, busiest));
}

/// How many iterations should run as one; all of them if the result is no less than `trips`.
uint64_t chooseFactor(scf::ForOp loop, ArrayRef<Operation *> body, std::optional<uint64_t> trips) {
  auto hint = loop->getAttrOfType<StringAttr>(unrollAttrName);
  if (loop->hasAttr(noUnrollAttrName) || (hint && hint == "disable"))
    return 1;
  auto ifItFits = [&](uint64_t factor) { return factor <= largestRequestedBody / body.size() ? factor : 1; };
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
  return std::min({factorThatPays(body), llvm::bit_floor(most), largestChosenFactor});
}

void unrollIfWanted(scf::ForOp loop) {
  SmallVector<Operation *> body;
  for (Operation &op : loop.getBody()->without_terminator()) {
    if (op.getNumRegions())
      return;
    body.push_back(&op);
  }
  std::optional<uint64_t> trips = tripCountOf(loop);
  uint64_t factor = body.empty() ? 1 : chooseFactor(loop, body, trips);
  if (factor < 2)
    return;
  if (trips && factor >= *trips)
    return unrollFully(loop, *trips);
  std::optional<int64_t> step = getConstantIntValue(loop.getStep());
  unsigned bits = std::min(ConstantIntRanges::getStorageBitwidth(loop.getStep().getType()), 32U);
  if (step && *step > 0 && *step <= llvm::maxIntN(bits) / static_cast<int64_t>(factor))
    unrollBy(loop, factor, *step);
}

struct Unroll : pto::impl::UnrollBase<Unroll> {
  void runOnOperation() override {
    // Inner loops first: one that goes may leave its parent small enough to follow.
    forEachScope(getOperation(), [](VecScopeOp scope) { scope.walk(unrollIfWanted); });
  }
};

} // namespace
