// The loops of an LLVM function.
//
// This is llvm::LoopInfo's algorithm without the Analysis library, which would slow every start.
// llvm::CycleInfo needs no library either, but its time is quadratic in the number of nests.
#pragma once

#include "llvm/IR/CFG.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Function.h"
#include "llvm/Support/GenericLoopInfoImpl.h"

namespace pto {

struct NaturalLoop : llvm::LoopBase<llvm::BasicBlock, NaturalLoop> {
  explicit NaturalLoop(llvm::BasicBlock *header) : LoopBase(header) {}
};

struct NaturalLoops : llvm::LoopInfoBase<llvm::BasicBlock, NaturalLoop> {
  explicit NaturalLoops(llvm::Function &function) { analyze(llvm::DominatorTree(function)); }
};

} // namespace pto
