#include "Loader/ScopeLoops.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"

namespace pto::sim {
namespace {

bool isScalar(const llvm::Value *value) {
  return value->getType()->isSingleValueType() && !value->getType()->isVectorTy();
}

bool takesAddress(const llvm::CallInst &call) {
  return llvm::any_of(call.args(),
                      [](const llvm::Value *argument) { return argument->getType()->isPointerTy(); });
}

bool onlySteers(const llvm::Instruction &instruction) {
  return llvm::isa<llvm::CmpInst>(instruction) &&
         llvm::all_of(instruction.users(), llvm::IsaPred<llvm::BranchInst>);
}

/// Whether the result is linear in `varying` of its operands, given that the others do not change.
bool keepsLinear(const llvm::Instruction &instruction, llvm::ArrayRef<unsigned> varying) {
  switch (instruction.getOpcode()) {
  case llvm::Instruction::Add:
  case llvm::Instruction::Sub:
  case llvm::Instruction::GetElementPtr:
    return true;
  case llvm::Instruction::Mul:
    return varying.size() == 1;
  case llvm::Instruction::Shl:
    return varying.back() == 0;
  default:
    return false;
  }
}

/// It names the same number in another type.
bool onlyRetypes(const llvm::Instruction &instruction) {
  return llvm::isa<llvm::TruncInst, llvm::ZExtInst, llvm::SExtInst, llvm::BitCastInst, llvm::IntToPtrInst,
                   llvm::PtrToIntInst, llvm::AddrSpaceCastInst, llvm::FreezeInst>(instruction);
}

} // namespace

ScopeLoops::ScopeLoops(const llvm::Function &function,
                       llvm::function_ref<bool(const llvm::BasicBlock *)> isInScope) {
  if (llvm::none_of(llvm::make_pointer_range(function), isInScope))
    return;
  // It only reads the function.
  NaturalLoops all(const_cast<llvm::Function &>(function));
  // This order visits a loop's header before the rest of it, and a value before its users but for phis.
  llvm::ReversePostOrderTraversal<const llvm::Function *> order(&function);
  for (const llvm::BasicBlock *block : order) {
    const NaturalLoop *natural = all.getLoopFor(block);
    if (!natural || !isInScope(block))
      continue;
    const NaturalLoop *parent = natural->getParentLoop();
    bool isCarrier = !parent || !isInScope(parent->getHeader());
    Loop loop{natural->getHeader(), isCarrier ? 0 : around(parent->getHeader()).depth + 1};
    loops[block] = loop;
    for (const llvm::Instruction &instruction : *block)
      classify(instruction, loop.depth);
    findBranches(*block, natural);
  }
}

void ScopeLoops::classify(const llvm::Instruction &instruction, unsigned depth) {
  if (!depth || instruction.isTerminator())
    return;
  if (llvm::isa<llvm::PHINode, llvm::ExtractValueInst>(instruction)) {
    // A counter, or a count or pointer that a vector instruction steps. If the step is more than an
    // addition, the instructions that take it are charged.
    bool isStepped = !llvm::isa<llvm::PHINode>(instruction) ||
                     llvm::any_of(instruction.operand_values(), llvm::IsaPred<llvm::ExtractValueInst>);
    if (isScalar(&instruction))
      variations[&instruction] = {depth, true, isStepped};
    return;
  }
  Variation result{0, true, true};
  llvm::SmallVector<unsigned, 2> varying;
  for (const llvm::Use &operand : instruction.operands()) {
    Variation variation = variations.lookup(operand);
    result.depth = std::max(result.depth, std::min(variation.depth, depth));
    if (variation.depth < depth)
      continue;
    varying.push_back(operand.getOperandNo());
    result.isLinear &= variation.isLinear;
    result.isInRegister &= variation.isInRegister;
  }
  if (const auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
    // A linear operand that is no address, such as the base of a vci, needs an addition in each iteration.
    if (!result.isInRegister && !takesAddress(*call))
      work[&instruction] = ScalarWork::Arithmetic;
    result = {depth, true, true};
  } else if (instruction.mayReadOrWriteMemory()) {
    work[&instruction] = ScalarWork::Arithmetic;
    result = {depth, false, true};
  } else if (!varying.empty() && !onlyRetypes(instruction) && !onlySteers(instruction)) {
    result.isLinear &= keepsLinear(instruction, varying);
    result.isInRegister = !result.isLinear;
    if (!result.isLinear && !llvm::isa<llvm::GetElementPtrInst>(instruction))
      work[&instruction] = ScalarWork::Arithmetic;
  }
  if (isScalar(&instruction))
    variations[&instruction] = result;
}

/// A branch that does not end a loop is a real one, and no hardware loop can hold it. So the loops around it
/// go round by branches too.
void ScopeLoops::findBranches(const llvm::BasicBlock &block, const NaturalLoop *loop) {
  const llvm::Instruction *terminator = block.getTerminator();
  if (terminator->getNumSuccessors() < 2 || llvm::isa<llvm::Constant>(terminator->getOperand(0)) ||
      llvm::any_of(llvm::successors(&block),
                   [&](const llvm::BasicBlock *next) { return !loop->contains(next); }))
    return;
  work[terminator] = ScalarWork::Branch;
  for (; around(loop->getHeader()).depth && softwareLoops.insert(loop).second; loop = loop->getParentLoop())
    for (const llvm::BasicBlock *latch : llvm::predecessors(loop->getHeader()))
      if (loop->contains(latch))
        work[latch->getTerminator()] = ScalarWork::Branch;
}

} // namespace pto::sim
