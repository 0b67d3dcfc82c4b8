// A list scheduler. Of the instructions whose operands are placed, it takes the one that can start first, and
// of those the one with the longest chain behind it.
//
// Greedy choices could start more chains than there are registers to finish. So an instruction may jump the
// queue only if all the others could still follow in the base order without running out.
#include "DependenceGraph.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/Core/Caps.h"

namespace pto::opt {
namespace {

/// The unit issues out of order, so an instruction that is this close to ready holds up no other.
constexpr int toleratedWait = 2 * ticksPerCycle;

/// A node's rank is its place in the base order.
class ListScheduler {
public:
  ListScheduler(const DependenceGraph &graph, llvm::ArrayRef<unsigned> base)
      : graph(graph), base(base), rankOf(base.size()), states(base.size()), pressure(graph.pressureIn(base)),
        readers(graph.registers.size()), readersLeft(graph.registers.size()),
        stagger(llvm::isa<mlir::scf::ForOp>(graph.nodes.front().op->getParentOp()) ? ticksPerCycle / 4 : 0) {
    for (auto [rank, index] : llvm::enumerate(base)) {
      rankOf[index] = rank;
      states[rank].waitingFor = graph.nodes[index].predecessors.size();
      for (unsigned read : graph.nodes[index].reads) {
        readers[read].push_back(rank);
        ++readersLeft[read];
      }
    }
  }

  std::vector<unsigned> run() {
    size_t window = caps::schedulingWindow.clamp(base.size(), graph.nodes.front().op->getLoc());
    for (unsigned admitted = 0; frontier < base.size();) {
      for (; admitted < std::min<size_t>(base.size(), frontier + window); ++admitted)
        release(admitted);
      place(unpaced.empty() ? takeBest() : unpaced.pop_back_val());
      while (frontier < base.size() && states[frontier].isPlaced)
        ++frontier;
    }
    return std::move(order);
  }

private:
  struct State {
    /// Its predecessors, and the window.
    int waitingFor = 0;
    int operandsReady = 0;
    bool isPlaced = false;
  };

  const Node &nodeAt(unsigned rank) const { return graph.nodes[base[rank]]; }

  void release(unsigned rank) {
    if (states[rank].waitingFor-- > 0)
      return;
    if (nodeAt(rank).isInstruction || !nodeAt(rank).writes.empty())
      ready.insert(llvm::lower_bound(ready, rank), rank);
    else
      unpaced.push_back(rank);
  }

  int startOf(unsigned rank) const {
    int start = std::max(now, states[rank].operandsReady);
    for (unsigned resource = 0; resource < ResourceCount; ++resource)
      if (nodeAt(rank).load[resource])
        start = std::max(start, freeAt[resource]);
    return start;
  }

  Pressure growthOf(const Node &node) const {
    Pressure growth{};
    for (unsigned written : node.writes)
      ++growth[graph.registers[written].file];
    for (unsigned read : node.reads)
      if (readersLeft[read] == 1 && !graph.registers[read].isLiveOut)
        --growth[graph.registers[read].file];
    return growth;
  }

  unsigned takeBest() {
    auto priorityOf = [&](unsigned rank) {
      return std::pair(std::max(startOf(rank), now + toleratedWait) / ticksPerCycle,
                       -nodeAt(rank).height + stagger * static_cast<int>(rank));
    };
    // The first is the frontier, which always fits.
    size_t best = 0;
    auto bestPriority = priorityOf(ready[0]);
    Pressure peak{};
    unsigned scanned = frontier;
    for (size_t at = 1; at < caps::readyInstructions.clamp(ready.size(), graph.nodes.front().op->getLoc());
         ++at) {
      auto priority = priorityOf(ready[at]);
      if (priority >= bestPriority)
        continue;
      for (; scanned < ready[at]; ++scanned)
        for (RegisterFile file : registerFiles)
          peak[file] = std::max(peak[file], pressure[scanned][file]);
      Pressure growth = growthOf(nodeAt(ready[at]));
      if (llvm::all_of(registerFiles, [&](RegisterFile file) {
            return growth[file] <= 0 || peak[file] + growth[file] <= capacity[file];
          }))
        std::tie(best, bestPriority) = std::pair(at, priority);
    }
    unsigned rank = ready[best];
    ready.erase(ready.begin() + best);
    return rank;
  }

  void place(unsigned rank) {
    const Node &node = nodeAt(rank);
    int start = node.isInstruction ? startOf(rank) : states[rank].operandsReady;
    if (node.isInstruction)
      now = start - start % ticksPerCycle;
    for (unsigned resource = 0; resource < ResourceCount; ++resource)
      if (node.load[resource])
        freeAt[resource] = std::max(freeAt[resource], now) + node.load[resource];
    states[rank].isPlaced = true;
    order.push_back(base[rank]);
    moveLiveRanges(rank);
    for (Node::Edge edge : node.successors) {
      State &next = states[rankOf[edge.node]];
      next.operandsReady = std::max(next.operandsReady, start + edge.ticks);
      release(rankOf[edge.node]);
    }
  }

  /// The results are now live from the frontier, and the operands only up to their other readers.
  void moveLiveRanges(unsigned rank) {
    auto change = [&](unsigned value, unsigned first, int amount) {
      for (RegisterFile file = graph.registers[value].file; first <= rank; ++first)
        pressure[first][file] += amount;
    };
    for (unsigned written : nodeAt(rank).writes)
      change(written, frontier, 1);
    for (unsigned read : nodeAt(rank).reads) {
      --readersLeft[read];
      llvm::SmallVectorImpl<unsigned> &others = readers[read];
      if (others.back() != rank || graph.registers[read].isLiveOut)
        continue;
      while (!others.empty() && states[others.back()].isPlaced)
        others.pop_back();
      change(read, others.empty() ? frontier : others.back() + 1, -1);
    }
  }

  const DependenceGraph &graph;
  llvm::ArrayRef<unsigned> base;
  std::vector<unsigned> rankOf, order;
  std::vector<State> states;
  /// What would be live before each rank if all that is left ran in the base order.
  std::vector<Pressure> pressure;
  /// For each register, in rising rank, up to the last that is not placed.
  std::vector<llvm::SmallVector<unsigned, 2>> readers;
  std::vector<unsigned> readersLeft;
  /// The height that a node loses for each rank. In a loop, chains in lockstep would all want the same unit
  /// at once, and a short tail matters little, as the next iteration overlaps it.
  int stagger;
  /// The ranks that could come next: instructions, sorted, and the ops that take no time.
  llvm::SmallVector<unsigned> ready, unpaced;
  /// The lowest rank that is not placed.
  unsigned frontier = 0;
  int now = 0;
  Load freeAt{};
};

} // namespace

std::vector<unsigned> interleavedOrder(const DependenceGraph &graph, llvm::ArrayRef<unsigned> base) {
  return ListScheduler(graph, base).run();
}

} // namespace pto::opt
