// SIMT functions, and their threads' exchanges, memory and kept registers.
#include "Emitter.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Physical/SimtMathOps.h"
#include "pto/Dialect/Physical/SimtMemoryOps.h"
#include "pto/Dialect/Physical/SimtOps.h"
#include "pto/Toolchain/HIVMText.h"
#include "llvm/IR/InlineAsm.h"

using namespace mlir;
using namespace pto;

namespace {

bool isInThread(Emitter &emitter) {
  return emitter.builder.GetInsertBlock()->getParent()->getCallingConv() == simtEntryConvention;
}

/// Undoes Emitter::toInteger.
llvm::Value *fromInteger(Emitter &emitter, llvm::Value *bits, Type type) {
  llvm::Type *target = emitter.convertType(type);
  return emitter.bitcast(emitter.toInteger(bits, target->getPrimitiveSizeInBits()), target);
}

LogicalResult emitBlockQuery(Emitter &emitter, Operation *op) {
  if (!isInThread(emitter))
    return emitter.emitFromRecord(cast<Instruction>(op));
  llvm::Value *word = emitter.callIntrinsic(
      isa<GetBlockIdxOp>(op) ? "tpe.get.BLOCK.IDX" : "tpe.get.BLOCK.NUM", emitter.builder.getInt32Ty(), {});
  emitter.set(op->getResult(0), emitter.toInteger(word, 64));
  return success();
}

/// Moves words, since not every shuffle is known to have an overload for every type.
constexpr auto emitLaneShuffle = [](Emitter &emitter, auto op) {
  llvm::IRBuilder<> &builder = emitter.builder;
  unsigned groupBits = warpLanes - op.getWidth(),
           limit = isa<ShuffleUpOp>(op.getOperation()) ? 0 : warpLanes - 1;
  llvm::Value *lane = emitter.get(op.getLane());
  // The field has five bits. A distance that leaves the warp gives each lane its own value, as 0 does.
  if (isa<ShuffleUpOp, ShuffleDownOp>(op.getOperation()))
    lane = builder.CreateSelect(builder.CreateICmpULT(lane, builder.getInt32(warpLanes)), lane,
                                builder.getInt32(0));
  else
    lane = builder.CreateAnd(lane, warpLanes - 1);
  llvm::Value *control = builder.CreateOr(lane, groupBits << 16 | limit << 8);
  auto shuffle = [&](llvm::Value *bits) {
    return emitter.callIntrinsic(op.getInfo().intrinsic, builder.getInt32Ty(),
                                 {emitter.toInteger(bits, 32), control});
  };
  llvm::Value *value = emitter.get(op.getValue()), *moved = shuffle(value);
  if (elementBits(op.getType()) == 64) {
    llvm::Value *high = emitter.toInteger(shuffle(builder.CreateLShr(emitter.toInteger(value, 64), 32)), 64);
    high = builder.CreateShl(high, 32);
    moved = builder.CreateOr(high, emitter.toInteger(moved, 64));
  }
  return fromInteger(emitter, moved, op.getType());
};

constexpr auto emitWarpReduction = [](Emitter &emitter, auto op) {
  Type type = op.getType();
  StringRef suffix = !type.isInteger() ? elementName(type) : readsUnsigned(op, type) ? "u32" : "s32";
  return emitter.emitIntrinsic(op, op.getInfo().intrinsic + "." + suffix, {Value(op.getValue())});
};

llvm::Value *emitBuffer(Emitter &emitter, AllocBufferOp op) {
  llvm::AllocaInst *slot = emitter.createStackSlot(
      llvm::ArrayType::get(emitter.convertType(op.getType().getElementType()), op.getSize()));
  // It may be read as wider elements.
  slot->setAlignment(llvm::commonAlignment(llvm::Align(blockBytes), llvm::PowerOf2Ceil(op.getBytes())));
  return slot;
}

template <typename Op> StringRef cachePath(Op op) {
  return stringifyL1Policy(op.getL1cache().value_or(L1Policy::CACHE));
}

template <typename Op> llvm::Value *l2Policy(Emitter &emitter, Op op) {
  return emitter.builder.getInt32(op.getL2cache() ? static_cast<unsigned>(*op.getL2cache()) : 0);
}

llvm::Value *emitGlobalLoad(Emitter &emitter, LdgOp op) {
  unsigned bits = elementBits(op.getType());
  llvm::Value *word = emitter.callIntrinsic(
      "ldg." + cachePath(op) + ".s" + Twine(bits), emitter.builder.getIntNTy(std::max(bits, 32U)),
      {emitter.elementAddress(op.getPtr(), op.getOffset()), l2Policy(emitter, op)});
  return fromInteger(emitter, word, op.getType());
}

void emitGlobalStore(Emitter &emitter, StgOp op) {
  llvm::IRBuilder<> &builder = emitter.builder;
  unsigned bits = elementBits(op.getValue().getType());
  llvm::Value *value = emitter.get(op.getValue());
  value = bits == 16 ? emitter.bitcast(value, builder.getHalfTy())
                     : emitter.toInteger(value, std::max(bits, 32U));
  emitter.callIntrinsic("stg." + cachePath(op) + ".b" + Twine(bits), builder.getVoidTy(),
                        {emitter.elementAddress(op.getPtr(), op.getOffset()), value, l2Policy(emitter, op)});
}

LogicalResult emitAtomicCall(Emitter &emitter, Instruction op, llvm::Value *policy) {
  Type type = op->getResult(0).getType();
  if (isa<VectorType>(type) && emitter.options.cann.usesBeta1Names() &&
      !(isInThread(emitter) && op->use_empty()))
    return op->emitOpError("on a pair needs CANN 9.0.0 or later, unless its result is unused");
  bool inUB = cast<PtrType>(op->getOperand(0).getType()).getSpace() == Space::UB;
  // Where the sign changes no bit, this takes the spelling that is known to exist.
  bool isUnsigned = isa<AtomicMinOp, AtomicMaxOp>(op.getOperation())
                        ? readsUnsigned(op, type)
                        : isa<AtomicAndOp, AtomicOrOp, AtomicXorOp>(op.getOperation());
  Values arguments = emitter.get(op->getOperands());
  arguments.push_back(policy);
  emitter.setResults(op, emitter.callIntrinsic(op.getInfo().intrinsic + (inUB ? ".S." : ".G.") +
                                                   threadTypeName(type, isUnsigned),
                                               emitter.convertType(type), arguments));
  return success();
}

/// All ops like `op` in its block, if `op` is the last of them.
template <typename SlotOp> SmallVector<SlotOp> groupEndingAt(SlotOp op) {
  for (Operation *later = op->getNextNode(); later; later = later->getNextNode())
    if (isa<SlotOp>(later))
      return {};
  return llvm::to_vector(op->getBlock()->template getOps<SlotOp>());
}

/// Empty assembly whose outputs are pinned to the slots' registers, and tied to the `inputs` if there are
/// any. One statement holds the whole group, so that the register allocator cannot reuse a register part-way.
template <typename SlotOp>
llvm::Value *pinRegisters(Emitter &emitter, ArrayRef<SlotOp> group, ArrayRef<llvm::Value *> inputs) {
  SmallVector<std::string> constraints;
  SmallVector<llvm::Type *> words;
  for (SlotOp op : group) {
    int64_t slots = slotsOf(op.getValue().getType());
    constraints.push_back((slots == 2 ? "={TPERL" : "={TPER") +
                          std::to_string((firstKeptRegister + op.getSlot()) / slots) + "}");
    words.push_back(emitter.builder.getIntNTy(32 * slots));
  }
  for (size_t output = 0; output < inputs.size(); ++output)
    constraints.push_back(std::to_string(output));
  auto *type =
      llvm::FunctionType::get(emitter.packTypes(words), ArrayRef(words).take_front(inputs.size()), false);
  return emitter.builder.CreateCall(
      llvm::InlineAsm::get(type, "", llvm::join(constraints, ","), /*hasSideEffects=*/true), inputs);
}

void emitKeeps(Emitter &emitter, KeepOp last) {
  SmallVector<KeepOp> group = groupEndingAt(last);
  Values inputs;
  for (KeepOp op : group)
    inputs.push_back(emitter.toInteger(emitter.get(op.getValue()), 32 * slotsOf(op.getValue().getType())));
  if (!group.empty())
    pinRegisters<KeepOp>(emitter, group, inputs);
}

void emitResumes(Emitter &emitter, ResumeOp first) {
  if (emitter.get(first.getValue()))
    return;
  auto group = llvm::to_vector(first->getBlock()->getOps<ResumeOp>());
  llvm::Value *words = pinRegisters<ResumeOp>(emitter, group, {});
  for (auto [position, op] : llvm::enumerate(group))
    emitter.set(op.getValue(),
                fromInteger(emitter,
                            group.size() > 1 ? emitter.builder.CreateExtractValue(words, position) : words,
                            op.getType()));
}

} // namespace

void pto::markSimtEntry(Emitter &emitter, llvm::Function &function, func::FuncOp source) {
  function.setCallingConv(simtEntryConvention);
  function.setLinkage(llvm::Function::LinkOnceODRLinkage);
  function.setDSOLocal(false);
  function.addFnAttr(llvm::Attribute::NoInline);
  llvm::LLVMContext &context = function.getContext();
  int64_t threads = getMaxThreads(source);
  for (auto [name, count] :
       {std::pair("simt-max-threads", threads), {"simt-max-registers", registersPerThread(threads)}}) {
    llvm::Metadata *key = llvm::MDString::get(context, name),
                   *value = llvm::ConstantAsMetadata::get(emitter.builder.getInt32(count));
    function.addMetadata("annotation", *llvm::MDNode::get(context, {key, value}));
    // The module's list has them too, without their function, in the IR that Bisheng is known to take.
    emitter.module.getOrInsertNamedMetadata("hivm.annotations")
        ->addOperand(llvm::MDNode::getDistinct(context, {nullptr, key, value}));
  }
}

void pto::addThreadLowerings(LoweringTable &table) {
  table.add<GetBlockIdxOp, GetBlockNumOp>(emitBlockQuery);
  table.add<ShuffleIdxOp, ShuffleUpOp, ShuffleDownOp, ShuffleBflyOp>(emitLaneShuffle);
  table.add<ReduxAddOp, ReduxMaxOp, ReduxMinOp>(emitWarpReduction);
  table.add<AllocBufferOp>(emitBuffer);
  table.add<LdgOp>(emitGlobalLoad);
  table.add<StgOp>(emitGlobalStore);
  table.add<AtomicExchOp, AtomicAddOp, AtomicSubOp, AtomicMinOp, AtomicMaxOp, AtomicAndOp, AtomicOrOp,
            AtomicXorOp, AtomicCasOp>([](Emitter &emitter, auto op) {
    return emitAtomicCall(emitter, cast<Instruction>(op.getOperation()), l2Policy(emitter, op));
  });
  table.add<KeepOp>(emitKeeps);
  table.add<ResumeOp>(emitResumes);
}
