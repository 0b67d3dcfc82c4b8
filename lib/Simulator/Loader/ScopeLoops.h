// The loops of a function's vector scopes, and the scalar work that is left in them on the device.
//
// Bisheng makes hardware loops, moves invariants out of them, and steps addresses that are linear in the
// counters with address registers. All that is free. Other arithmetic, and a branch, takes the decoder's
// time.
#pragma once

#include "Code.h"
#include "pto/Support/NaturalLoops.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace pto::sim {

class ScopeLoops {
public:
  ScopeLoops(const llvm::Function &function, llvm::function_ref<bool(const llvm::BasicBlock *)> isInScope);

  /// The loop that carries the scope does not count.
  struct Loop {
    const llvm::BasicBlock *header = nullptr;
    unsigned depth = 0;
  };
  Loop around(const llvm::BasicBlock *block) const { return loops.lookup(block); }
  ScalarWork workOf(const llvm::Instruction &instruction) const { return work.lookup(&instruction); }

private:
  void classify(const llvm::Instruction &instruction, unsigned depth);
  void findBranches(const llvm::BasicBlock &block, const NaturalLoop *loop);

  struct Variation {
    /// Of the deepest loop in whose iterations the value differs.
    unsigned depth = 0;
    /// It changes by the same step in each of them.
    bool isLinear = false;
    /// The device has it in a scalar register anyway, and not just in a loop's counter or an address
    /// register.
    bool isInRegister = false;
  };
  llvm::DenseMap<const llvm::Value *, Variation> variations;
  llvm::DenseMap<const llvm::BasicBlock *, Loop> loops;
  llvm::DenseMap<const llvm::Instruction *, ScalarWork> work;
  /// Only while the constructor runs.
  llvm::SmallPtrSet<const NaturalLoop *, 4> softwareLoops;
};

} // namespace pto::sim
