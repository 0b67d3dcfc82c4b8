// Depth first from each store, deepest operand first. Anything that frees a register runs as soon as it can.
#include "DependenceGraph.h"

namespace pto::opt {
namespace {

class FrugalOrderer {
public:
  explicit FrugalOrderer(const DependenceGraph &graph)
      : graph(graph), nodes(graph.nodes), states(nodes.size()), timesRead(graph.registers.size()) {
    for (auto [node, state] : llvm::zip_equal(nodes, states)) {
      state.waitingFor = node.predecessors.size();
      for (unsigned predecessor : node.predecessors)
        state.depth = std::max(state.depth, states[predecessor].depth + nodes[predecessor].isInstruction);
    }
  }

  std::vector<unsigned> run() {
    for (unsigned index = 0; index < nodes.size(); ++index)
      if (!nodes[index].isInstruction && isFree(index))
        place(index);
    for (unsigned index = 0; index < nodes.size(); ++index)
      if (nodes[index].successors.empty() || nodes[index].op->getNumResults() == 0)
        placeWithOperands(index);
    return std::move(order);
  }

private:
  struct State {
    unsigned waitingFor = 0, depth = 0;
    bool isPlaced = false;
  };

  void placeWithOperands(unsigned root) {
    std::vector<unsigned> stack{root};
    while (!stack.empty()) {
      unsigned index = stack.back();
      if (states[index].waitingFor == 0) {
        stack.pop_back();
        place(index);
        continue;
      }
      auto first = static_cast<ptrdiff_t>(stack.size());
      llvm::append_range(stack, nodes[index].predecessors);
      std::sort(stack.begin() + first, stack.end(), [&](unsigned a, unsigned b) {
        return std::tie(states[a].depth, b) < std::tie(states[b].depth, a);
      });
    }
  }

  void place(unsigned first) {
    llvm::SmallVector<unsigned> pending{first};
    while (!pending.empty()) {
      unsigned index = pending.pop_back_val();
      if (std::exchange(states[index].isPlaced, true))
        continue;
      order.push_back(index);
      auto offer = [&](unsigned other) {
        if (isFree(other))
          pending.push_back(other);
      };
      for (unsigned read : nodes[index].reads)
        if (++timesRead[read] + 1 == graph.registers[read].readers.size())
          llvm::for_each(graph.registers[read].readers, offer);
      for (Node::Edge edge : nodes[index].successors)
        if (--states[edge.node].waitingFor == 0)
          offer(edge.node);
    }
  }

  /// Whether the node can run now, and needs no more registers than it frees.
  bool isFree(unsigned index) const {
    if (states[index].isPlaced || states[index].waitingFor)
      return false;
    Pressure growth{};
    for (unsigned written : nodes[index].writes)
      ++growth[graph.registers[written].file];
    for (unsigned read : nodes[index].reads)
      if (const Register &value = graph.registers[read];
          !value.isLiveOut && timesRead[read] + 1 == value.readers.size())
        --growth[value.file];
    return growth[Vectors] <= 0 && growth[Predicates] <= 0;
  }

  const DependenceGraph &graph;
  llvm::ArrayRef<Node> nodes;
  std::vector<State> states;
  std::vector<unsigned> timesRead, order;
};

} // namespace

std::vector<unsigned> frugalOrder(const DependenceGraph &graph) { return FrugalOrderer(graph).run(); }

} // namespace pto::opt
