#include "DependenceGraph.h"

#include "pto/Dialect/Core/Caps.h"
#include "pto/Dialect/Physical/SyncOps.h"

using namespace mlir;

namespace pto::opt {

using vector_unit::Timing;
using vector_unit::Unit;

static Load loadOf(const Timing &timing) {
  Load load{};
  int busy = timing.interval * ticksPerCycle;
  if (!timing.isCompute()) {
    load[MemoryPorts] = busy / static_cast<int>(vector_unit::memoryPorts);
    load[StorePort] = timing.ports == 1 ? busy : 0;
    return load;
  }
  int ports = vector_unit::computePorts;
  load[ComputePorts] = (timing.unit == Unit::Alu ? busy : ticksPerCycle) / ports;
  load[InFlight] = timing.latency * ticksPerCycle / (ports * static_cast<int>(vector_unit::inFlightPerPort));
  load[Sfus] = timing.unit == Unit::Sfu ? busy / ports : 0;
  load[FirstPort] = timing.ports == 1 ? busy : 0;
  return load;
}

DependenceGraph::DependenceGraph(ArrayRef<Operation *> ops, MemoryAnalysis &memory) {
  DenseMap<Operation *, unsigned> indices(ops.size());
  llvm::SmallDenseMap<std::pair<OperationName, VRegType>, Timing, 32> timings;
  nodes.reserve(ops.size());
  for (Operation *op : ops) {
    unsigned index = nodes.size();
    indices[op] = index;
    Node &node = nodes.emplace_back(Node{op, isVectorInstruction(op)});
    if (node.isInstruction && !isa<MemBarOp>(op)) {
      VRegType data = getDataType(op);
      auto [entry, isNew] = timings.try_emplace({op->getName(), data});
      if (isNew)
        entry->second = vector_unit::timingOf(op->getName().stripDialect(),
                                              data ? elementBits(data.getElementType()) : 32);
      node.timing = entry->second;
      node.load = loadOf(node.timing);
    }
    for (Value operand : op->getOperands()) {
      auto found = indices.find(operand.getDefiningOp());
      if (found == indices.end())
        continue;
      const Node &producer = nodes[found->second];
      connect(found->second, index,
              producer.isInstruction ? static_cast<int>(forwardingCycles(producer.timing, node.timing)) : 0);
    }
  }
  orderAccesses(memory);
  for (Node &node : llvm::reverse(nodes)) {
    node.height = node.timing.latency * ticksPerCycle;
    for (Node::Edge edge : node.successors)
      node.height = std::max(node.height, edge.ticks + nodes[edge.node].height);
  }
}

void DependenceGraph::connect(unsigned from, unsigned to, int cycles) {
  nodes[from].successors.push_back({to, cycles * ticksPerCycle});
  nodes[to].predecessors.push_back(from);
}

/// A fence follows all earlier accesses and precedes all later ones. Besides each barrier, an access becomes
/// one when the search or the edges would otherwise grow without bound.
void DependenceGraph::orderAccesses(MemoryAnalysis &memory) {
  std::vector<std::pair<unsigned, Footprint>> loads, stores;
  std::optional<unsigned> fence, lastStream;
  for (unsigned index = 0; index < nodes.size(); ++index) {
    Footprint footprint = memory.footprintOf(nodes[index].op);
    if (footprint.usesStream)
      if (std::optional<unsigned> earlier = std::exchange(lastStream, index))
        connect(*earlier, index, 0);
    if (!footprint.isAccess())
      continue;
    if (fence)
      connect(*fence, index, 0);
    SmallVector<unsigned> conflicts;
    auto search = [&](ArrayRef<std::pair<unsigned, Footprint>> earlier) {
      for (const auto &[other, touched] : earlier)
        if (mayOverlap(touched, footprint))
          conflicts.push_back(other);
    };
    search(stores);
    if (footprint.writes)
      search(loads);
    bool isBarrier = isa<MemBarOp>(nodes[index].op);
    if (!isBarrier && !caps::scheduledConflicts.isExceededBy(conflicts.size(), nodes[index].op->getLoc()) &&
        !caps::scheduledAccesses.isExceededBy(loads.size() + stores.size() + 1, nodes[index].op->getLoc())) {
      for (unsigned other : conflicts)
        connect(other, index, 0);
      (footprint.writes ? stores : loads).emplace_back(index, std::move(footprint));
      continue;
    }
    for (auto *earlier : {&loads, &stores}) {
      for (unsigned other : llvm::make_first_range(*earlier))
        connect(other, index, isBarrier ? nodes[other].timing.latency : 0);
      earlier->clear();
    }
    fence = index;
  }
}

void DependenceGraph::findRegisters(Liveness &liveness) {
  int begin = liveness.positionOf(nodes.front().op), end = begin + static_cast<int>(nodes.size());
  liveIn = liveness.pressure[begin];
  DenseMap<Liveness::Range *, unsigned> indices(nodes.size());
  auto indexOf = [&](Value value) -> std::optional<unsigned> {
    Liveness::Range *range = registerFileOf(value) ? liveness.rangeOf(registerOf(value)) : nullptr;
    if (!range || range->last < range->first)
      return std::nullopt;
    auto [entry, isNew] = indices.try_emplace(range, registers.size());
    if (isNew)
      registers.push_back({range->file, range->last >= end, {}});
    return entry->second;
  };
  for (auto [index, node] : llvm::enumerate(nodes)) {
    if (isRegisterCast(node.op))
      continue;
    for (Value operand : node.op->getOperands())
      if (std::optional<unsigned> read = indexOf(operand); read && !llvm::is_contained(node.reads, *read)) {
        node.reads.push_back(*read);
        registers[*read].readers.push_back(index);
      }
    for (Value result : node.op->getResults())
      if (std::optional<unsigned> written = indexOf(result))
        node.writes.push_back(*written);
  }
}

std::vector<Pressure> DependenceGraph::pressureIn(ArrayRef<unsigned> order) const {
  std::vector<unsigned> timesRead(registers.size());
  std::vector<Pressure> pressure{liveIn};
  for (unsigned index : order) {
    Pressure live = pressure.back();
    for (unsigned read : nodes[index].reads)
      if (++timesRead[read] == registers[read].readers.size() && !registers[read].isLiveOut)
        --live[registers[read].file];
    for (unsigned written : nodes[index].writes)
      ++live[registers[written].file];
    pressure.push_back(live);
  }
  return pressure;
}

} // namespace pto::opt
