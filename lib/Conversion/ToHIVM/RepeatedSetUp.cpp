// Each op is lowered with the writes to special registers that it needs, and with those that restore them.
// This leaves only the writes that change what some instruction reads, and moves them out of loops.
#include "Emitter.h"
#include "pto/Debug/Layout.h"
#include "pto/Support/NaturalLoops.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/IR/ValueHandle.h"

using namespace pto;
using llvm::BasicBlock;
using llvm::CallInst;
using llvm::StringRef;

namespace {

struct SpecialRegisterInfo {
  llvm::StringLiteral setter;
  /// The start of the names of the intrinsics that read it. Empty for CTRL, which almost all may read.
  llvm::StringLiteral readers;
  /// The next kernel relies on its value.
  bool outlivesKernel = false;
};

constexpr SpecialRegisterInfo specialRegisters[] = {
    {"SET.CTRL", "", true},
    {"SET.LOOP.SIZE.OUTTOUB", "MOV.OUT.TO.UB", true},
    {"SET.LOOP1.STRIDE.OUTTOUB", "MOV.OUT.TO.UB"},
    {"SET.LOOP2.STRIDE.OUTTOUB", "MOV.OUT.TO.UB"},
    {"SET.LOOP.SIZE.UBTOOUT", "MOV.UB.TO.OUT", true},
    {"SET.LOOP1.STRIDE.UBTOOUT", "MOV.UB.TO.OUT"},
    {"SET.LOOP2.STRIDE.UBTOOUT", "MOV.UB.TO.OUT"},
    {"SET.LOOP.SIZE.OUTTOL1", "MOV.OUT.TO.L1", true},
    {"SET.LOOP1.STRIDE.OUTTOL1", "MOV.OUT.TO.L1"},
    {"SET.LOOP2.STRIDE.OUTTOL1", "MOV.OUT.TO.L1"},
    {"SET.MOV.PAD.VAL", "MOV.OUT.TO."},
    {"SET.MTE2.NZ.PARA", "MOV.OUT.TO.L1"},
    {"SET.LOOP3.PARA", "FIX."},
    {"SET.CHANNEL.PARA", "FIX."},
    {"SET.QUANT.PRE.v300", "FIX."},
    {"SET.RELU.ALPHA", "FIX."},
    {"SET.FIX.CLIP.RELU", "FIX."},
    {"SET.FPC", "FIX."},
};

bool ignoresControl(StringRef intrinsic) {
  constexpr llvm::StringLiteral stems[] = {"SET.",      "WAIT.",   "BARRIER",     "GET.BUF",      "RLS.BUF",
                                           "GET.BLOCK", "SBITSET", "MOV.OUT.TO.", "LOAD.L1.TO.L0"};
  return llvm::any_of(stems, [&](StringRef stem) { return intrinsic.starts_with(stem); });
}

/// `base`, with the bits of `mask` replaced by `bits`. A constant has no base.
struct Contents {
  llvm::Value *base = nullptr;
  uint64_t mask = 0, bits = 0;

  bool operator==(const Contents &) const = default;
  Contents with(uint64_t replaced, uint64_t by) const {
    return {base, mask | replaced, (bits & ~replaced) | by};
  }
  llvm::Value *build(llvm::IRBuilder<> &builder, llvm::Type *type) const {
    if (!base)
      return llvm::ConstantInt::get(type, bits);
    llvm::Value *kept = mask != bits ? builder.CreateAnd(base, ~mask) : base;
    return bits ? builder.CreateOr(kept, bits) : kept;
  }
};
using MaybeContents = std::optional<Contents>;

/// What an instruction does with one register.
struct Touch {
  /// `Get` gives the contents as a value. `Anything` is a call that may read and write.
  enum Kind : uint8_t { Read, Get, Write, Anything };
  Kind kind;
  llvm::Instruction *instruction;
  MaybeContents before, written;

  /// When CTRL opens or closes the PMU's gate is all that such a write is for.
  bool mayMoveGate() const {
    constexpr uint64_t others = ~(uint64_t{1} << debug::pmu::gateBit);
    return !before || before->with(others, 0) != written->with(others, 0);
  }
};

/// The writes to one register in one function.
class RegisterWrites {
public:
  RegisterWrites(const SpecialRegisterInfo &info, llvm::Function &setter, llvm::ArrayRef<BasicBlock *> order,
                 bool isKernel)
      : info(info), setter(setter), isKernel(isKernel) {
    for (BasicBlock *block : order) {
      std::vector<Touch> &touches = blocks[block].touches;
      for (llvm::Instruction &instruction : *block)
        if (std::optional<Touch::Kind> kind = kindOf(instruction);
            kind && (kind != Touch::Read || touches.empty() || touches.back().kind != Touch::Read))
          touches.push_back({*kind, &instruction});
    }
  }

  void prune(const NaturalLoops &loops) {
    findContents();
    forwardContents();
    findContents();
    findLiveness();
    for (const NaturalLoop *loop : loops)
      hoistFrom(*loop);
    // A write that restores the register may hide that the next one changes nothing.
    eraseUnread();
    findContents();
    eraseWrites([](const Touch &touch) { return touch.before == touch.written; });
    eraseUnusedInputs();
  }

private:
  struct BlockInfo {
    std::vector<Touch> touches;
    MaybeContents atStart, atEnd;
    bool isVisited = false, startsUnknown = false, isReadFromStart = false;
  };

  bool isControl() const { return info.readers.empty(); }
  bool isPinned(const Touch &touch) const { return isControl() && touch.mayMoveGate(); }

  std::optional<Touch::Kind> kindOf(llvm::Instruction &instruction) const {
    auto readIf = [](bool reads) { return reads ? std::optional(Touch::Read) : std::nullopt; };
    if (llvm::isa<llvm::ReturnInst>(instruction))
      return readIf(!isKernel || info.outlivesKernel);
    auto *call = llvm::dyn_cast<CallInst>(&instruction);
    // CTRL says whether floats saturate.
    if (!call)
      return readIf(isControl() && (instruction.getType()->isFPOrFPVectorTy() ||
                                    llvm::isa<llvm::FPToSIInst, llvm::FPToUIInst>(instruction)));
    llvm::Function *callee = call->getCalledFunction();
    if (callee == &setter)
      return Touch::Write;
    StringRef name = callee ? callee->getName() : "";
    if (!name.consume_front("llvm."))
      return Touch::Anything;
    name.consume_front("hivm.");
    if (!isControl())
      return readIf(name.starts_with(info.readers));
    return name == "GET.CTRL" ? Touch::Get : readIf(!ignoresControl(name));
  }

  Contents evaluate(llvm::Value *value, unsigned depth = 0) const {
    using namespace llvm::PatternMatch;
    constexpr unsigned deepest = 16;
    if (auto found = gotten.find(value); found != gotten.end())
      return found->second;
    llvm::Value *input = nullptr;
    uint64_t number = 0;
    if (match(value, m_ConstantInt(number)))
      return {nullptr, UINT64_MAX, number};
    if (!isControl() || depth == deepest)
      return {value};
    if (match(value, m_And(m_Value(input), m_ConstantInt(number))))
      return evaluate(input, depth + 1).with(~number, 0);
    if (match(value, m_Or(m_Value(input), m_ConstantInt(number))))
      return evaluate(input, depth + 1).with(number, number);
    auto *call = llvm::dyn_cast<CallInst>(value);
    StringRef name = call && call->getCalledFunction() ? call->getCalledFunction()->getName() : "";
    if (name.consume_front("llvm.hivm.SBITSET") && match(call->getArgOperand(1), m_ConstantInt(number)) &&
        number < 64)
      return evaluate(call->getArgOperand(0), depth + 1)
          .with(uint64_t{1} << number, uint64_t{name == "1"} << number);
    return {value};
  }

  /// Takes each loop to leave the register as it found it, and starts again if one does not.
  void findContents() {
    constexpr unsigned mostGuesses = 4;
    for (auto &[block, each] : blocks)
      each.startsUnknown = false;
    for (unsigned guess = 1;; ++guess) {
      followContents(/*trustsLoops=*/guess <= mostGuesses);
      bool holds = true;
      for (auto &[block, each] : blocks)
        for (BasicBlock *from : llvm::predecessors(block))
          if (auto *found = blocks.find(from);
              each.atStart && found != blocks.end() && found->second.atEnd != each.atStart) {
            holds = false;
            each.startsUnknown = true;
          }
      if (holds)
        return;
    }
  }

  void followContents(bool trustsLoops) {
    gotten.clear();
    for (auto &[block, each] : blocks)
      each.isVisited = false;
    for (auto &[block, each] : blocks) {
      MaybeContents contents;
      bool isFirst = true, agree = !each.startsUnknown;
      for (BasicBlock *from : llvm::predecessors(block)) {
        auto *found = blocks.find(from);
        if (found == blocks.end() || !found->second.isVisited)
          agree &= trustsLoops;
        else if (std::exchange(isFirst, false))
          contents = found->second.atEnd;
        else
          agree &= contents == found->second.atEnd;
      }
      each.atStart = contents = agree ? contents : std::nullopt;
      for (Touch &touch : each.touches) {
        touch.before = contents;
        if (touch.kind == Touch::Get)
          contents = gotten[touch.instruction] = contents.value_or(Contents{touch.instruction});
        else if (touch.kind == Touch::Write)
          contents = touch.written = evaluate(touch.instruction->getOperand(0));
        else if (touch.kind == Touch::Anything)
          contents.reset();
      }
      each.atEnd = contents;
      each.isVisited = true;
    }
  }

  /// Replaces each read of known contents into a value.
  void forwardContents() {
    for (auto &[block, each] : blocks)
      llvm::erase_if(each.touches, [](const Touch &touch) {
        if (touch.kind != Touch::Get || !touch.before)
          return false;
        llvm::IRBuilder<> builder(touch.instruction);
        if (!touch.instruction->use_empty())
          touch.instruction->replaceAllUsesWith(touch.before->build(builder, touch.instruction->getType()));
        touch.instruction->eraseFromParent();
        return true;
      });
  }

  bool isReadAfter(BasicBlock *block) {
    return llvm::any_of(llvm::successors(block),
                        [&](BasicBlock *next) { return blocks[next].isReadFromStart; });
  }

  void findLiveness() {
    std::vector<BasicBlock *> work;
    for (auto &[block, each] : blocks) {
      each.isReadFromStart = !each.touches.empty() && each.touches.front().kind != Touch::Write;
      if (each.isReadFromStart)
        work.push_back(block);
    }
    while (!work.empty()) {
      BasicBlock *block = work.back();
      work.pop_back();
      for (BasicBlock *from : llvm::predecessors(block))
        if (auto *found = blocks.find(from); found != blocks.end() && found->second.touches.empty() &&
                                             !std::exchange(found->second.isReadFromStart, true))
          work.push_back(from);
    }
  }

  void erase(const Touch &write) {
    inputs.emplace_back(write.instruction->getOperand(0));
    write.instruction->eraseFromParent();
  }

  void eraseUnusedInputs() {
    while (!inputs.empty())
      if (auto *input = llvm::dyn_cast_or_null<llvm::BinaryOperator>(inputs.pop_back_val());
          input && input->use_empty()) {
        inputs.append(input->value_op_begin(), input->value_op_end());
        input->eraseFromParent();
      }
  }

  void eraseWrites(llvm::function_ref<bool(const Touch &)> isNeedless) {
    for (auto &[block, each] : blocks)
      llvm::erase_if(each.touches, [&](const Touch &touch) {
        if (touch.kind != Touch::Write || !isNeedless(touch))
          return false;
        erase(touch);
        return true;
      });
  }

  void eraseUnread() {
    findContents();
    findLiveness();
    llvm::DenseSet<llvm::Instruction *> unread;
    for (auto &[block, each] : blocks) {
      bool isRead = isReadAfter(block);
      for (const Touch &touch : llvm::reverse(each.touches)) {
        if (touch.kind == Touch::Write && !isRead && !isPinned(touch))
          unread.insert(touch.instruction);
        isRead = touch.kind != Touch::Write;
      }
    }
    eraseWrites([&](const Touch &touch) { return unread.contains(touch.instruction); });
  }

  /// The contents that every reader in `loop` finds, if the loop writes the register and need not.
  MaybeContents wantedThroughout(const NaturalLoop &loop) {
    MaybeContents wanted;
    bool writes = false;
    for (BasicBlock *block : loop.blocks())
      for (const Touch &touch : blocks[block].touches) {
        if (touch.kind == Touch::Write && !isPinned(touch))
          writes = true;
        else if (touch.kind == Touch::Read && touch.before && (!wanted || wanted == touch.before))
          wanted = touch.before;
        else
          return std::nullopt;
      }
    return writes ? wanted : std::nullopt;
  }

  Touch insertWrite(llvm::Instruction *before, const Contents &contents) {
    llvm::IRBuilder<> builder(before);
    return {Touch::Write, builder.CreateCall(&setter, contents.build(builder, setter.getArg(0)->getType()))};
  }

  /// Writes the register once before the outermost loops that allow it, and restores it after them.
  void hoistFrom(const NaturalLoop &loop) {
    auto isInvariant = [&](const MaybeContents &contents) {
      auto *base = contents ? llvm::dyn_cast_or_null<llvm::Instruction>(contents->base) : nullptr;
      return contents && (!base || !loop.contains(base->getParent()));
    };
    llvm::SmallVector<BasicBlock *> exits;
    loop.getUniqueExitBlocks(exits);
    BasicBlock *preheader = loop.getLoopPreheader();
    MaybeContents wanted = preheader && exits.size() == 1 && exits.front()->getSinglePredecessor()
                               ? wantedThroughout(loop)
                               : std::nullopt;
    BlockInfo *exit = wanted ? &blocks[exits.front()] : nullptr;
    if (!isInvariant(wanted) || (exit->isReadFromStart && !isInvariant(exit->atStart))) {
      for (const NaturalLoop *inner : loop.getSubLoops())
        hoistFrom(*inner);
      return;
    }
    for (BasicBlock *block : loop.blocks())
      llvm::erase_if(blocks[block].touches, [&](const Touch &touch) {
        if (touch.kind == Touch::Write)
          erase(touch);
        return touch.kind == Touch::Write;
      });
    blocks[preheader].touches.push_back(insertWrite(preheader->getTerminator(), *wanted));
    if (exit->isReadFromStart)
      exit->touches.insert(exit->touches.begin(),
                           insertWrite(exits.front()->getFirstNonPHI(), *exit->atStart));
  }

  const SpecialRegisterInfo &info;
  llvm::Function &setter;
  bool isKernel;
  /// Each block comes after those that lead to it, but for the way back in a loop.
  llvm::MapVector<BasicBlock *, BlockInfo> blocks;
  llvm::DenseMap<llvm::Value *, Contents> gotten;
  /// Of the writes that are gone.
  llvm::SmallVector<llvm::WeakVH> inputs;
};

} // namespace

void pto::removeRepeatedSetUp(llvm::Function &function, bool isKernel) {
  std::vector<BasicBlock *> order;
  std::optional<NaturalLoops> loops;
  for (const SpecialRegisterInfo &info : specialRegisters) {
    llvm::Function *setter = function.getParent()->getFunction(("llvm.hivm." + info.setter).str());
    if (!setter)
      continue;
    if (!loops) {
      llvm::append_range(order, llvm::ReversePostOrderTraversal<llvm::Function *>(&function));
      loops.emplace(function);
    }
    RegisterWrites(info, *setter, order, isKernel).prune(*loops);
  }
}
