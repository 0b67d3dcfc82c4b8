// A thread has no memory that outlives its launch, only the registers that it keeps. So each section that
// uses a buffer from outside gets a copy of its own, which it fills from slots first and saves to them last.
// Bisheng turns the copy into registers wherever it can work out the offsets.
#include "pto/Transforms/Simt/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Physical/SimtMemoryOps.h"
#include "pto/Dialect/Physical/SimtOps.h"
#include "llvm/ADT/BitVector.h"

namespace pto {
#define GEN_PASS_DEF_KEEPTHREADBUFFERS
#include "pto/Transforms/Simt/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

namespace {

constexpr int64_t slotBytes = 4;

int64_t threadsOf(SectionSimtOp section) {
  return int64_t{section.getDimX()} * section.getDimY() * section.getDimZ();
}

/// A buffer that is made outside SIMT sections.
class OuterBuffer {
public:
  explicit OuterBuffer(AllocBufferOp buffer)
      : buffer(buffer), read(llvm::divideCeil(buffer.getBytes(), slotBytes)), written(read) {
    traceUses();
  }

  /// The buffer lives from the first to the last op of its block that is, or holds, a user. This may add a
  /// section, which other buffers must then pass through.
  void findEnds() {
    for (SectionSimtOp user : users) {
      Operation *holder = buffer->getBlock()->findAncestorOpInBlock(*user);
      first = !first || holder->isBeforeInBlock(first) ? holder : first;
      last = !last || last->isBeforeInBlock(holder) ? holder : last;
    }
    // A section in a loop or a branch cannot know whether there is anything to resume yet.
    if (first && !isa<SectionSimtOp>(first)) {
      auto [x, y, z] = SectionSimtOp(users.front()).getDims();
      first = OpBuilder(first).create<SectionSimtOp>(buffer.getLoc(), x, y, z);
      first->getRegion(0).emplaceBlock();
    }
  }

  /// Takes the slots that it needs from `nextSlot` on.
  LogicalResult moveIntoSections(int64_t &nextSlot) {
    if (users.empty())
      return success();
    if (scalarUser)
      return refuse(scalarUser,
                    "is outside SIMT sections, so it cannot use a buffer that belongs to threads");
    if (failed(findLifetime()))
      return failure();
    if (lifetime.size() > 1)
      llvm::append_range(words, (written &= read).set_bits());
    firstSlot = nextSlot;
    nextSlot += static_cast<int64_t>(words.size());
    if (nextSlot > keepSlots)
      return buffer.emitError() << "with this buffer each thread keeps " << nextSlot * slotBytes
                                << " bytes between SIMT sections, but its registers hold "
                                << keepSlots * slotBytes << "; keep the data in UB";
    for (SectionSimtOp section : lifetime)
      rewrite(section);
    for (Operation *op : llvm::reverse(outerAddresses))
      op->erase();
    return success();
  }

private:
  LogicalResult refuse(Operation *op, const Twine &reason) {
    InFlightDiagnostic error = op->emitOpError(reason);
    error.attachNote(buffer.getLoc()) << "the buffer is made here";
    return error;
  }

  /// Follows the pointers into the buffer, each with its offset in bytes if that is known.
  void traceUses() {
    outerAddresses.push_back(buffer);
    SmallVector<std::pair<Value, std::optional<uint64_t>>> pending{{buffer, 0}};
    while (!pending.empty()) {
      auto [pointer, offset] = pending.pop_back_val();
      uint64_t size = elementBits(cast<PtrType>(pointer.getType()).getElementType()) / 8;
      for (Operation *user : pointer.getUsers()) {
        auto section = user->getParentOfType<SectionSimtOp>();
        if (section)
          users.insert(section);
        std::optional<uint64_t> reached = offset;
        if (isa<AddPtrOp, LoadOp, LoadScalarOp, StoreOp, StoreScalarOp>(user)) {
          std::optional<int64_t> index = getConstantIntValue(user->getOperand(1));
          reached = offset && index ? std::optional(*offset + *index * size) : std::nullopt;
        }
        if (isa<AddPtrOp, CastPtrOp>(user) && isa<PtrType>(user->getResult(0).getType())) {
          pending.emplace_back(user->getResult(0), reached);
          if (!section)
            outerAddresses.push_back(user);
        } else if (section) {
          noteAccess(user, reached, size);
        } else {
          scalarUser = user;
        }
      }
    }
  }

  void noteAccess(Operation *user, std::optional<uint64_t> offset, uint64_t size) {
    bool loads = isa<LoadOp, LoadScalarOp>(user), stores = isa<StoreOp, StoreScalarOp>(user);
    uint64_t begin = 0, end = read.size();
    if (offset && (loads || stores)) {
      begin = std::min<uint64_t>(*offset / slotBytes, end);
      end = std::clamp<uint64_t>(llvm::divideCeil(*offset + size, slotBytes), begin, end);
    }
    if (!stores)
      read.set(begin, end);
    if (!loads)
      written.set(begin, end);
  }

  LogicalResult findLifetime() {
    SectionSimtOp model = users.front();
    auto visit = [&](Operation *op) -> WalkResult {
      if (isa<SimtLaunchOp, func::CallOp>(op))
        return refuse(
            op, "would lose a buffer that threads keep across it; only a pto.section.simt passes one on");
      auto section = dyn_cast<SectionSimtOp>(op);
      if (!section)
        return WalkResult::advance();
      if (threadsOf(section) != threadsOf(model))
        return refuse(op, "has " + Twine(threadsOf(section)) +
                              " threads, but a buffer that lives here belongs to " + Twine(threadsOf(model)));
      lifetime.push_back(section);
      return WalkResult::skip();
    };
    Block::iterator begin = first->getIterator(), end = std::next(last->getIterator());
    return failure(buffer->getBlock()->walk<WalkOrder::PreOrder>(begin, end, visit).wasInterrupted());
  }

  /// Makes `section` use a copy of its own, and returns that as words.
  Value makeCopy(SectionSimtOp section, ImplicitLocOpBuilder &builder) {
    Value copy = builder.create<AllocBufferOp>(PtrType::get(builder.getI32Type(), Space::Local), read.size());
    IRMapping inner;
    inner.map(buffer.getResult(), builder.create<CastPtrOp>(buffer.getType(), copy).getResult());
    for (Operation *address : llvm::drop_begin(outerAddresses))
      if (isDefinedBefore(address, section) && inner.contains(address->getOperand(0)))
        builder.clone(*address, inner);
    section.walk([&](Operation *op) {
      for (OpOperand &operand : op->getOpOperands())
        if (Value replacement = inner.lookupOrNull(operand.get()))
          operand.set(replacement);
    });
    return copy;
  }

  static bool isDefinedBefore(Operation *op, SectionSimtOp section) {
    Operation *holder = op->getBlock()->findAncestorOpInBlock(*section);
    return holder && op->isBeforeInBlock(holder);
  }

  void rewrite(SectionSimtOp section) {
    Block &body = section.getBodyRegion().front();
    auto entry = ImplicitLocOpBuilder::atBlockBegin(buffer.getLoc(), &body);
    auto exit = ImplicitLocOpBuilder::atBlockEnd(buffer.getLoc(), &body);
    bool resumes = section != first, keeps = section != last;
    Value copy = users.contains(section) ? makeCopy(section, entry) : Value();
    Type i32 = entry.getI32Type();
    // Everything for the entry comes first, since an empty body has one place for both.
    SmallVector<Value> carried;
    for (auto [number, word] : llvm::enumerate(words)) {
      carried.push_back(resumes ? entry.create<ResumeOp>(i32, firstSlot + number).getResult()
                                : entry.create<arith::ConstantIntOp>(0, i32).getResult());
      if (copy && resumes)
        entry.create<StoreOp>(copy, entry.create<arith::ConstantIndexOp>(word), carried.back());
    }
    for (auto [number, word] : llvm::enumerate(keeps ? ArrayRef(words) : ArrayRef<unsigned>())) {
      Value value =
          copy ? exit.create<LoadOp>(i32, copy, exit.create<arith::ConstantIndexOp>(word)).getResult()
               : carried[number];
      exit.create<KeepOp>(value, firstSlot + number);
    }
  }

  AllocBufferOp buffer;
  /// The buffer, and the pointers into it that are computed outside sections, each after its operand.
  SmallVector<Operation *> outerAddresses;
  SetVector<SectionSimtOp> users;
  Operation *scalarUser = nullptr, *first = nullptr, *last = nullptr;
  /// By 32-bit word. Only a word that is both is worth a slot.
  llvm::BitVector read, written;
  SmallVector<unsigned> words;
  int64_t firstSlot = 0;
  /// The sections that must carry the words, in source order.
  SmallVector<SectionSimtOp> lifetime;
};

LogicalResult keepBuffersOf(func::FuncOp function) {
  std::vector<OuterBuffer> buffers;
  Operation *namesSlot = nullptr;
  function.walk([&](Operation *op) {
    if (isa<AllocBufferOp>(op) && !op->getParentOfType<SectionSimtOp>())
      buffers.emplace_back(cast<AllocBufferOp>(op));
    else if (isa<KeepOp, ResumeOp>(op))
      namesSlot = op;
  });
  for (OuterBuffer &buffer : buffers)
    buffer.findEnds();
  int64_t slots = 0;
  for (OuterBuffer &buffer : buffers)
    if (failed(buffer.moveIntoSections(slots)))
      return failure();
  if (slots && namesSlot)
    return namesSlot->emitOpError(
        "cannot name slots in a function whose buffers live from one SIMT section to "
        "the next; put the value in such a buffer");
  return success();
}

struct KeepThreadBuffers : pto::impl::KeepThreadBuffersBase<KeepThreadBuffers> {
  void runOnOperation() override {
    for (ModuleOp module : getOperation().getOps<ModuleOp>())
      for (auto function : module.getOps<func::FuncOp>())
        if (failed(keepBuffersOf(function)))
          return signalPassFailure();
  }
};

} // namespace
