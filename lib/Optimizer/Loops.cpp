#include "Loops.h"

#include "DependenceGraph.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace pto::opt {

SmallVector<Operation *> straightBodyOf(scf::ForOp loop) {
  SmallVector<Operation *> body;
  for (Operation &op : loop.getBody()->without_terminator()) {
    if (op.getNumRegions())
      return {};
    body.push_back(&op);
  }
  return body;
}

IterationCost IterationCost::of(scf::ForOp loop, ArrayRef<Operation *> body) {
  MemoryAnalysis memory;
  DependenceGraph graph(body, memory);
  IterationCost cost;
  Load load{};
  std::vector<int> waits(body.size());
  // How long after the carried registers each op can start, if it depends on them.
  std::vector<std::optional<int>> starts(body.size());
  auto isCarried = [&](Value value) {
    return registerFileOf(value) && isa<BlockArgument>(value) && value.getParentBlock() == loop.getBody();
  };
  for (auto [node, wait, start] : llvm::zip_equal(graph.nodes, waits, starts)) {
    cost.chain = std::max(cost.chain, wait);
    for (Node::Edge edge : node.successors)
      waits[edge.node] = std::max(waits[edge.node], wait + edge.ticks);
    cost.queued += node.isInstruction && node.timing.unit != vector_unit::Unit::Load;
    for (auto [sum, part] : llvm::zip_equal(load, node.load))
      sum += part;
    if (!start && llvm::any_of(node.op->getOperands(), isCarried))
      start = 0;
    if (!start)
      continue;
    for (Node::Edge edge : node.successors)
      starts[edge.node] = std::max(starts[edge.node].value_or(0), *start + edge.ticks);
    if (llvm::is_contained(node.op->getUsers(), loop.getBody()->getTerminator()))
      cost.recurrence = std::max(cost.recurrence, *start + node.timing.forwarding * ticksPerCycle);
  }
  cost.busiest = std::max(*llvm::max_element(load), 1);
  return cost;
}

/// Appends one iteration of `loop`, and returns what it yields.
static SmallVector<Value> copyIteration(OpBuilder &builder, scf::ForOp loop, Value counter,
                                        ValueRange carried) {
  IRMapping mapping;
  mapping.map(loop.getInductionVar(), counter);
  mapping.map(loop.getRegionIterArgs(), carried);
  for (Operation &op : loop.getBody()->without_terminator())
    builder.clone(op, mapping);
  return llvm::map_to_vector(loop.getYieldedValues(),
                             [&](Value value) { return mapping.lookupOrDefault(value); });
}

static Value counterConstant(ImplicitLocOpBuilder &builder, scf::ForOp loop, uint64_t number) {
  return builder.create<arith::ConstantOp>(
      builder.getIntegerAttr(loop.getStep().getType(), static_cast<int64_t>(number)));
}

static SmallVector<Value> copyIterations(ImplicitLocOpBuilder &builder, scf::ForOp loop, Value first,
                                         uint64_t count, SmallVector<Value> carried) {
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

void unrollBy(scf::ForOp loop, uint64_t factor, function_ref<bool(scf::ForOp)> accepts) {
  int64_t step = getConstantIntValue(loop.getStep()).value_or(0);
  unsigned bits = std::min(ConstantIntRanges::getStorageBitwidth(loop.getStep().getType()), 32U);
  if (step <= 0 || step > llvm::maxIntN(bits) / static_cast<int64_t>(factor))
    return;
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
  if (accepts && !accepts(unrolled))
    return unrolled.erase();
  loop.setLowerBound(end);
  loop.getInitArgsMutable().assign(unrolled.getResults());
  for (scf::ForOp each : {unrolled, loop})
    each->setAttr(noUnrollAttrName, builder.getUnitAttr());
  if (std::optional<uint64_t> left = tripCountOf(loop))
    unrollFully(loop, *left);
}

} // namespace pto::opt
