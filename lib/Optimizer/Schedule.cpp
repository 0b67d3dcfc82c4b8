#include "pto/Optimizer/Passes.h"

#include "DependenceGraph.h"
#include "Scopes.h"

#include <numeric>

namespace pto {
#define GEN_PASS_DEF_SCHEDULE
#include "pto/Optimizer/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;
using namespace pto::opt;

namespace {

/// The program's own order, unless another leaves more registers free.
std::vector<unsigned> baseOrder(const DependenceGraph &graph) {
  std::vector<unsigned> written(graph.nodes.size());
  std::iota(written.begin(), written.end(), 0);
  auto costOf = [&](ArrayRef<unsigned> order) {
    Pressure peak = peakOf(graph.pressureIn(order));
    // A spilt predicate costs far more than a spilt vector.
    return std::pair(std::max(peak[Predicates], capacity[Predicates]), peak[Vectors]);
  };
  auto cost = costOf(written);
  if (cost <= std::pair(capacity[Predicates], roomForReuse[Vectors]))
    return written;
  std::vector<unsigned> frugal = frugalOrder(graph);
  return costOf(frugal) < cost ? frugal : written;
}

/// Scalar registers are scarce too, so scalar arithmetic waits until something needs it.
void delayScalars(const DependenceGraph &graph, std::vector<unsigned> &order) {
  std::vector<unsigned> places(order.size());
  for (auto [place, index] : llvm::enumerate(order))
    places[index] = place;
  for (unsigned index = order.size(); index-- > 0;) {
    const Node &node = graph.nodes[index];
    if (node.isInstruction || !node.writes.empty())
      continue;
    places[index] = order.size();
    for (Node::Edge edge : node.successors)
      places[index] = std::min(places[index], places[edge.node]);
  }
  llvm::sort(order,
             [&](unsigned a, unsigned b) { return std::pair(places[a], a) < std::pair(places[b], b); });
}

/// The queue holds several iterations of a short loop at once, and there the order of one matters less than
/// our guess at it errs.
bool isOverlappedAnyway(const DependenceGraph &graph) {
  constexpr int fewInstructions = vector_unit::issueQueueEntries / 5;
  return llvm::count_if(graph.nodes, [](const Node &node) { return node.isInstruction; }) <=
             fewInstructions &&
         !isa<VecScopeOp>(graph.nodes.front().op->getParentOp());
}

void scheduleRun(ArrayRef<Operation *> ops, Liveness &liveness, MemoryAnalysis &memory) {
  if (ops.size() < 3)
    return;
  DependenceGraph graph(ops, memory);
  if (isOverlappedAnyway(graph))
    return;
  graph.findRegisters(liveness);
  std::vector<unsigned> order = interleavedOrder(graph, baseOrder(graph));
  delayScalars(graph, order);
  Block *block = ops.back()->getBlock();
  Block::iterator end = std::next(ops.back()->getIterator());
  for (unsigned index : order)
    ops[index]->moveBefore(block, end);
}

struct Schedule : pto::impl::ScheduleBase<Schedule> {
  void runOnOperation() override {
    forEachScope(getOperation(), [](VecScopeOp scope) {
      Liveness liveness(scope);
      MemoryAnalysis memory;
      auto endsRun = [](Operation *op) {
        return op->getNumRegions() || op->hasTrait<OpTrait::IsTerminator>();
      };
      // Every inner block ends in a terminator, so no run spans two blocks.
      for (ArrayRef<Operation *> rest = liveness.ops; !rest.empty();) {
        ArrayRef<Operation *> run = rest.take_until(endsRun);
        scheduleRun(run, liveness, memory);
        rest = rest.drop_front(std::min(rest.size(), run.size() + 1));
      }
    });
  }
};

} // namespace
