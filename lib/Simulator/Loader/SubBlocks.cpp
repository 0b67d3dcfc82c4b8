#include "Loader/SubBlocks.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"

namespace pto::sim {
namespace {

/// The side of `branch` that the second core takes, if the condition compares its number with a constant.
const llvm::BasicBlock *sideOfSecondCore(const llvm::BranchInst &branch, const llvm::Value &query) {
  const auto *compare = llvm::dyn_cast<llvm::ICmpInst>(branch.getCondition());
  const auto *limit = compare ? llvm::dyn_cast<llvm::ConstantInt>(compare->getOperand(1)) : nullptr;
  if (!limit)
    return nullptr;
  const llvm::Value *number = compare->getOperand(0);
  while (const auto *cast = llvm::dyn_cast<llvm::CastInst>(number))
    number = cast->getOperand(0);
  bool holds = llvm::ICmpInst::compare({limit->getBitWidth(), 1}, limit->getValue(), compare->getPredicate());
  return number == &query ? branch.getSuccessor(holds ? 0 : 1) : nullptr;
}

/// It is where the two sides meet again, or only leads on.
bool isEmptySide(const llvm::BasicBlock *side) {
  return side &&
         (!side->getSinglePredecessor() || (side->size() == 1 && side->front().getNumOperands() <= 1));
}

} // namespace

bool givesWorkToSecondCore(const llvm::CallInst &query) {
  if (const llvm::Function *count = query.getModule()->getFunction("llvm.hivm.GET.SUBBLOCKDIM");
      count && llvm::any_of(count->users(), [&](const llvm::User *call) {
        return llvm::cast<llvm::Instruction>(call)->getFunction() == query.getFunction();
      }))
    return false;
  llvm::SetVector<const llvm::Value *> dependent;
  dependent.insert(&query);
  for (size_t next = 0; next < dependent.size(); ++next)
    for (const llvm::User *user : dependent[next]->users()) {
      const auto *call = llvm::dyn_cast<llvm::CallInst>(user);
      const llvm::Function *callee = call ? call->getCalledFunction() : nullptr;
      if (const auto *branch = llvm::dyn_cast<llvm::BranchInst>(user)) {
        if (!isEmptySide(sideOfSecondCore(*branch, query)))
          return true;
      } else if (callee && !callee->isDeclaration()) {
        for (auto [argument, parameter] : llvm::zip(call->args(), callee->args()))
          if (argument == dependent[next])
            dependent.insert(&parameter);
      } else if (!llvm::isa<llvm::CallInst, llvm::LoadInst, llvm::StoreInst>(user)) {
        dependent.insert(user);
      } else if (dependent[next]->getType()->isPointerTy()) {
        return true;
      }
    }
  return false;
}

} // namespace pto::sim
