// The checks of one cluster. An unchecked run has none of this.
#pragma once

#include "Checks/ScopeOrder.h"
#include "Checks/ThreadRaces.h"
#include "Checks/Twin.h"
#include "llvm/ADT/DenseMap.h"

namespace pto::sim {

class Checker {
public:
  explicit Checker(Cluster &cluster) : twin(cluster) {}

  /// The interpreter's loop in a checked run.
  void run(Thread &thread);
  void step(Thread &thread);
  /// The last thread of the core's SIMT launch has ended.
  void finishThreads(Core &core) { threadRaces[core.subBlock].finish(core); }
  ScopeOrder &scopeOrderOf(const Core &core) { return scopeOrders[core.subBlock]; }
  /// Checks an access that is in bounds and does not go through the data cache. `data` is null for a read.
  void access(const Call &call, Address address, const std::byte *memory, const std::byte *data, size_t bytes,
              Path path);

  LocalHistory &historyOf(Address address) {
    LocalHistory &history = histories[Cluster::memoryIndex(address.space, address.subBlock)];
    if (!history.cells())
      history = LocalHistory(capacityOf(address.space));
    return history;
  }
  /// True once for each instruction.
  bool isFirstAccess() { return std::exchange(lastAccess, instructions) != instructions; }
  /// True once for each instruction and earlier site, as one DMA may conflict in thousands of blocks.
  bool isNewConflict(const Site &site, const Site &other) {
    return std::exchange(conflicts[{&site, &other}], instructions) != instructions;
  }

  KnownOutcomes &outcomesOf(const Access &access) {
    KnownOutcomes &known = outcomes[access.site % outcomes.size()];
    known.useFor(access);
    return known;
  }

  /// Counts those that have started.
  uint64_t instructions = 1;
  Twin twin;
  std::array<LocalHistory, spaceCount + 1> histories;

private:
  void runNext(Thread &thread);
  void accessStack(const Call &call, Address address, size_t bytes, bool writes);

  uint64_t lastAccess = 0;
  llvm::DenseMap<std::pair<const Site *, const Site *>, uint64_t> conflicts;
  std::array<KnownOutcomes, 64> outcomes;
  /// For each vector core.
  std::array<ThreadRaces, 2> threadRaces;
  std::array<ScopeOrder, 2> scopeOrders;
};

} // namespace pto::sim
