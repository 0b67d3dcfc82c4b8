// LLVM's instructions for addresses and memory, and those that move lanes and members about.
#include "Loader/Decoder.h"
#include "pto/Toolchain/HIVMText.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"
#include "llvm/Support/FormatVariadic.h"

namespace pto::sim {
namespace {

struct ScalarAccess {
  Space space;
  uint32_t bytes, alignment;
  /// Clears what lies above a narrow integer in its last byte.
  uint8_t lastByteMask;

  /// For `loadForSelect`: the condition under which the select takes the value.
  bool keptIf = false;

  static ScalarAccess of(Space space, llvm::Type *type) {
    unsigned bits = laneCountOf(type) * laneBitsOf(type);
    return {space, (bits + 7) / 8, laneBytesOf(type), static_cast<uint8_t>(0xFF >> (-bits % 8))};
  }

  Address address(const Call &call) const {
    Address address{space, call.arg(0)};
    call.checkAlignment(address, alignment);
    return address;
  }
};

Path scalarPath(const Call &call) { return call.thread.simt ? Path::Direct : Path::Scalar; }

void loadByPath(const Call &call, Path path) {
  const auto &access = call.data<ScalarAccess>();
  call.read(access.address(call), call.out(), access.bytes, path);
  call.out()[access.bytes - 1] &= access.lastByteMask;
}

void loadScalar(Call call) { loadByPath(call, scalarPath(call)); }

void loadForSelect(Call call) {
  bool isKept = (call.arg(1) & 1) == call.data<ScalarAccess>().keptIf;
  loadByPath(call, isKept ? Path::Direct : Path::Discarded);
}

/// Whether the load's one use is as a choice of a select, with no write between them. Threads often load past
/// their own data in this way, to spare a branch.
bool canAwaitSelect(const llvm::Instruction &load) {
  constexpr unsigned farthest = 32;
  const auto *select = load.hasOneUse() ? llvm::dyn_cast<llvm::SelectInst>(load.user_back()) : nullptr;
  if (!select || select->getCondition() == &load || select->getCondition()->getType()->isVectorTy() ||
      load.getFunction()->getCallingConv() != simtEntryConvention)
    return false;
  const llvm::Instruction *next = load.getNextNode();
  for (unsigned distance = 0; distance < farthest && next && next != select && !next->mayWriteToMemory();
       ++distance)
    next = next->getNextNode();
  return next == select;
}

void storeScalar(Call call) {
  const auto &access = call.data<ScalarAccess>();
  call.write(access.address(call), call.in(1), access.bytes, scalarPath(call));
}

struct Scaling {
  uint64_t scale;
  unsigned indexBits;
};

void addScaledIndex(Call call) {
  const auto &scaling = call.data<Scaling>();
  *call.out<uint64_t>() = call.arg(0) + llvm::SignExtend64(call.arg(1), scaling.indexBits) * scaling.scale;
}

void addOffset(Call call) { *call.out<uint64_t>() = call.arg(0) + call.data<uint64_t>(); }

struct Allocation {
  uint64_t elementBytes, alignment;
};

void allocateOnStack(Call call) {
  constexpr uint64_t stackBytes = 1 << 20;
  const auto &allocation = call.data<Allocation>();
  std::vector<std::byte> &stack = call.thread.stack;
  // No allocation is at the null address.
  uint64_t start = llvm::alignTo(std::max<size_t>(stack.size(), 1), allocation.alignment);
  uint64_t end = llvm::SaturatingMultiplyAdd(allocation.elementBytes, call.arg(0), start);
  if (end > stackBytes)
    return call.fail("stack-overflow",
                     llvm::formatv("allocas need more than {0} bytes of stack", stackBytes));
  stack.resize(end);
  if (call.core().cluster.checker) {
    call.thread.unwrittenStack.resize(start);
    call.thread.unwrittenStack.resize(end, 1);
  }
  *call.out<uint64_t>() = start;
}

struct Transfer {
  Space to, from;
  bool fills;
};

/// llvm.memcpy, llvm.memmove and llvm.memset.
void transferBytes(Call call) {
  const auto &transfer = call.data<Transfer>();
  uint64_t to = call.arg(0), from = call.arg(1), count = call.arg(2);
  for (uint64_t done = 0; done < count && call.charge(1); ++done) {
    uint64_t at = !transfer.fills && to > from ? count - 1 - done : done;
    auto byte = static_cast<uint8_t>(from);
    if (!transfer.fills)
      call.read({transfer.from, from + at}, &byte, 1, scalarPath(call));
    call.write({transfer.to, to + at}, &byte, 1, scalarPath(call));
  }
}

struct LaneLayout {
  uint32_t count, bytes;
};

void extractLane(Call call) {
  const auto &lanes = call.data<LaneLayout>();
  std::memcpy(call.out(), call.in(0) + call.arg(1) % lanes.count * lanes.bytes, lanes.bytes);
}

void insertLane(Call call) {
  const auto &lanes = call.data<LaneLayout>();
  std::memcpy(call.out() + call.arg(1) % lanes.count * lanes.bytes, call.in(0), lanes.bytes);
}

void selectWhole(Call call) { std::memcpy(call.out(), call.in(call.arg(0) ? 1 : 2), call.data<uint32_t>()); }

/// The constant of a 64-bit product that only addresses use. It joins their scale, and needs no instruction.
const llvm::ConstantInt *foldedFactorOf(const llvm::Value *value) {
  // Each use asks again, so a limit keeps loading linear.
  constexpr unsigned mostUses = 8;
  const auto *product = llvm::dyn_cast<llvm::BinaryOperator>(value);
  if (!product || product->getOpcode() != llvm::Instruction::Mul || !product->getType()->isIntegerTy(64) ||
      product->hasNUsesOrMore(mostUses + 1) ||
      !llvm::all_of(product->users(), llvm::IsaPred<llvm::GetElementPtrInst>))
    return nullptr;
  return llvm::dyn_cast<llvm::ConstantInt>(product->getOperand(1));
}

std::optional<Space> spaceOf(const llvm::Value *pointer) {
  unsigned space = pointer->getType()->getPointerAddressSpace();
  return space <= static_cast<unsigned>(Space::Fixpipe) ? std::optional(static_cast<Space>(space))
                                                        : std::nullopt;
}

} // namespace

void FunctionDecoder::emitPostponedLoads(const llvm::SelectInst &select) {
  for (const llvm::Value *choice : {select.getTrueValue(), select.getFalseValue()}) {
    Site *own = postponedLoads.lookup(choice);
    if (!own)
      continue;
    const llvm::Value *pointer = llvm::getLoadStorePointerOperand(choice);
    auto access = ScalarAccess::of(spaceOf(pointer).value_or(Space::Stack), choice->getType());
    access.keptIf = choice == select.getTrueValue();
    emit(loadForSelect, slotOf(choice), {slotOf(pointer), slotOf(select.getCondition())}, access).site = own;
  }
}

bool FunctionDecoder::decodeMemoryOp(const llvm::Instruction &instruction) {
  Slot result = slotOf(&instruction);
  auto operand = [&](unsigned index) { return slotOf(instruction.getOperand(index)); };
  const llvm::DataLayout &layout = parent.layout;

  if (foldedFactorOf(&instruction))
    return true;
  if (const auto *select = llvm::dyn_cast<llvm::SelectInst>(&instruction))
    emitPostponedLoads(*select);
  if (const llvm::Value *pointer = llvm::getLoadStorePointerOperand(&instruction)) {
    bool isLoad = llvm::isa<llvm::LoadInst>(instruction);
    llvm::Type *type = isLoad ? instruction.getType() : instruction.getOperand(0)->getType();
    std::optional<Space> space = spaceOf(pointer);
    if (!space || type->isStructTy() || (type->isVectorTy() && laneBitsOf(type) == 1))
      return false;
    auto access = ScalarAccess::of(*space, type);
    if (isLoad && canAwaitSelect(instruction))
      postponedLoads[&instruction] = site;
    else if (isLoad)
      emit(loadScalar, result, slotOf(pointer), access);
    else
      emit(storeScalar, 0, {slotOf(pointer), operand(0)}, access);
    function.communicates |= isLoad && instruction.isVolatile() && space == Space::GM;
  } else if (const auto *gep = llvm::dyn_cast<llvm::GEPOperator>(&instruction)) {
    if (gep->getType()->isVectorTy())
      return false;
    unsigned bits = layout.getIndexTypeSizeInBits(gep->getType());
    llvm::MapVector<llvm::Value *, llvm::APInt> scales;
    llvm::APInt offset(bits, 0);
    if (bits > 64 || !gep->collectOffset(layout, bits, scales, offset))
      return false;
    Slot base = operand(0);
    for (auto [index, scale] : scales) {
      Scaling scaling{static_cast<uint64_t>(scale.getSExtValue()), laneBitsOf(index->getType())};
      if (const llvm::ConstantInt *factor = foldedFactorOf(index)) {
        scaling.scale *= factor->getZExtValue();
        index = llvm::cast<llvm::Instruction>(index)->getOperand(0);
        addInput(index);
      }
      emit(addScaledIndex, result, {std::exchange(base, result), slotOf(index)}, scaling);
    }
    if (scales.empty() || !offset.isZero())
      emit(addOffset, result, base, offset.getSExtValue());
  } else if (const auto *alloca = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) {
    llvm::TypeSize size = layout.getTypeAllocSize(alloca->getAllocatedType());
    if (alloca->getAddressSpace() || size.isScalable())
      return false;
    if (site->scope)
      warn("in-vector-scope", "Bisheng cannot outline a vector scope that holds an alloca; move it outside");
    Instruction &allocation =
        emit(allocateOnStack, result, operand(0), Allocation{size, alloca->getAlign().value()});
    allocation.control = true;
    allocation.resultBytes = sizeof(uint64_t);
  } else if (const auto *memory = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) {
    bool fills = llvm::isa<llvm::MemSetInst>(memory);
    std::optional<Space> to = spaceOf(memory->getRawDest()),
                         from = fills ? to : spaceOf(memory->getArgOperand(1));
    if (!to || !from)
      return false;
    emit(transferBytes, 0, {operand(0), operand(1), operand(2)}, Transfer{*to, *from, fills});
  } else if (const auto *insert = llvm::dyn_cast<llvm::InsertValueInst>(&instruction)) {
    emitMove(result, spanOf(insert->getAggregateOperand()));
    emitMove(result + memberOffset(insert->getType(), insert->getIndices()),
             spanOf(insert->getInsertedValueOperand()));
  } else if (llvm::isa<llvm::ExtractElementInst, llvm::InsertElementInst>(instruction)) {
    const llvm::Value *vector = instruction.getOperand(0);
    LaneLayout lanes{laneCountOf(vector->getType()), laneBytesOf(vector->getType())};
    if (llvm::isa<llvm::ExtractElementInst>(instruction)) {
      emit(extractLane, result, {operand(0), operand(1)}, lanes);
    } else {
      emitMove(result, spanOf(vector));
      emit(insertLane, result, {operand(1), operand(2)}, lanes);
    }
  } else if (const auto *shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(&instruction)) {
    unsigned count = laneCountOf(shuffle->getOperand(0)->getType()), bytes = laneBytesOf(shuffle->getType());
    for (auto [lane, source] : llvm::enumerate(shuffle->getShuffleMask()))
      if (source >= 0)
        emitMove(result + lane * bytes, {operand(source / count) + source % count * bytes, bytes});
  } else if (llvm::isa<llvm::SelectInst>(instruction) &&
             !instruction.getOperand(0)->getType()->isVectorTy()) {
    emit(selectWhole, result, {operand(0), operand(1), operand(2)}, spanOf(&instruction).bytes);
  } else {
    return false;
  }
  return true;
}

} // namespace pto::sim
