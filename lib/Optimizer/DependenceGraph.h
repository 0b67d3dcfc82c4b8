// What must come before what in a run of ops without regions, and how long each takes.
#pragma once

#include "Liveness.h"
#include "Memory.h"

namespace pto::opt {

/// What an instruction keeps busy, and for how many ticks.
enum Resource : uint8_t { ComputePorts, InFlight, FirstPort, Sfus, MemoryPorts, StorePort, ResourceCount };
using Load = std::array<int, ResourceCount>;
/// Most resources come in several copies, so an instruction takes a fraction of a cycle from them.
constexpr int ticksPerCycle = vector_unit::computePorts * vector_unit::inFlightPerPort;

struct Node {
  struct Edge {
    unsigned node;
    int ticks;
  };

  mlir::Operation *op;
  /// Scalar arithmetic and casts are not.
  bool isInstruction;
  vector_unit::Timing timing;
  Load load{};
  /// Ticks from its start to the end of the longest chain that follows.
  int height = 0;
  llvm::SmallVector<unsigned, 4> predecessors;
  llvm::SmallVector<Edge, 4> successors;
  /// Indices of registers, each at most once.
  llvm::SmallVector<unsigned, 4> reads;
  llvm::SmallVector<unsigned, 2> writes;
};

struct Register {
  RegisterFile file;
  bool isLiveOut;
  llvm::SmallVector<unsigned, 2> readers;
};

class DependenceGraph {
public:
  DependenceGraph(llvm::ArrayRef<mlir::Operation *> ops, MemoryAnalysis &memory);

  /// Fills `registers`, `liveIn` and each node's reads and writes.
  void findRegisters(Liveness &liveness);
  /// What is live just before each node if they run in `order`, and after the last.
  std::vector<Pressure> pressureIn(llvm::ArrayRef<unsigned> order) const;

  /// In the program's order, so every edge leads forward.
  std::vector<Node> nodes;
  std::vector<Register> registers;
  Pressure liveIn{};

private:
  void connect(unsigned from, unsigned to, int cycles);
  void orderAccesses(MemoryAnalysis &memory);
};

/// An order that finishes with each value soon after making it.
std::vector<unsigned> frugalOrder(const DependenceGraph &graph);

/// An order in which few instructions wait. It never needs more registers than there are, or than `base`
/// does.
std::vector<unsigned> interleavedOrder(const DependenceGraph &graph, llvm::ArrayRef<unsigned> base);

} // namespace pto::opt
