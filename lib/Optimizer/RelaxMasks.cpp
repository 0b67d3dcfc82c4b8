// Works out, from the stores backward, which bytes of each vector and which bits of each mask matter.
#include "pto/Optimizer/Passes.h"

#include "Memory.h"
#include "Scopes.h"
#include "pto/Dialect/Core/Caps.h"
#include "pto/Dialect/Physical/ArithmeticOps.h"
#include "pto/Dialect/Physical/ShuffleOps.h"
#include "llvm/ADT/MapVector.h"

namespace pto {
#define GEN_PASS_DEF_RELAXMASKS
#include "pto/Optimizer/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;
using namespace pto::opt;

namespace {

struct Demand {
  ByteSet bytes = ~ByteSet();
  /// If set, just those of the bytes matter whose lane, of `laneBytes`, is active in this mask.
  Value mask = {};
  unsigned laneBytes = 0;

  void include(const Demand &other) {
    bytes |= other.bytes;
    if (mask != other.mask || laneBytes != other.laneBytes)
      mask = nullptr;
  }

  /// What an op on lanes of `width` needs of its operands to meet this.
  Demand widened(unsigned width) const {
    return {wholeLanes(bytes, width), laneBytes >= width ? mask : Value(), laneBytes};
  }
};

/// The uses of one constant mask, and the bits that any of them reads.
struct MaskUses {
  ByteSet bits, read;
  SmallVector<OpOperand *> operands;
  bool hasMoved = false;

  bool accepts(const ByteSet &other) const { return ((bits ^ other) & read).none(); }
  void absorb(MaskUses &other) {
    read |= other.read;
    operands.append(std::exchange(other.operands, {}));
    hasMoved = true;
  }
};

class MaskRelaxer {
public:
  explicit MaskRelaxer(VecScopeOp scope) : scope(scope) {}

  void run() {
    visit(scope.getBody().front());
    shareConstants();
  }

private:
  void visit(Block &block) {
    for (Operation &op : llvm::reverse(block)) {
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          visit(inner);
      if (!isRegisterCast(&op))
        visit(&op);
    }
  }

  void visit(Operation *op) {
    if (auto store = dyn_cast<VstsOp>(op))
      if (std::optional<StoreShape> shape = StoreShape::of(store.getDistOrDefault()))
        return visitStore(store, *shape);
    if (isa<VcmpOp, VcmpsOp>(op) || op->hasTrait<ReducesLanes>())
      return visitMasked(op, {}, laneBytesOf(op->getOperand(0)));
    if (auto pair = dyn_cast<Vstsx2Op>(op)) {
      need(pair.getLow(), {});
      need(pair.getHigh(), {});
      return read(maskOperandOf(op), laneStarts(laneBytesOf(pair.getMask())));
    }
    if (isLanewise(op) || isa<VselOp, VcvtOp, VdupOp>(op)) {
      if (auto found = demands.find(op->getResult(0)); found != demands.end())
        visitComputation(op, Demand(found->second));
      return;
    }
    for (OpOperand &operand : op->getOpOperands())
      if (isa<MaskType>(operand.get().getType()))
        read(operand, ~ByteSet());
      else
        need(operand.get(), {});
  }

  void visitComputation(Operation *op, const Demand &demand) {
    if (Value same = equivalentOperand(op, demand)) {
      need(same, demand);
      return replacements.replace(op, same);
    }
    unsigned laneBytes = laneBytesOf(op->getResult(0));
    if (isa<VcvtOp>(op)) {
      // Four-bit floats go in pairs, so no conversion stays within less than a word.
      unsigned inputBytes = laneBytesOf(op->getOperand(0));
      Demand words{wholeLanes(demand.bytes, std::max({laneBytes, inputBytes, 4U}))};
      // The even lane's bit of the mask lets its odd neighbour into the pair too.
      if (isa<F4E1M2x2Type, F4E2M1x2Type>(VectorBuilder::laneOf(op->getResult(0))))
        need(op->getOperand(0), words);
      return visitMasked(op, words, inputBytes);
    }
    Demand lanes = demand.widened(laneBytes);
    if (auto select = dyn_cast<VselOp>(op)) {
      need(select.getSrc0(), within(demand, select.getMask(), laneBytes));
      lanes.bytes = demand.bytes & ~known.mask(select.getMask()).surelyActive(laneBytes);
      need(select.getSrc1(), lanes);
    } else if (auto spread = dyn_cast<VdupOp>(op)) {
      need(spread.getInput(),
           spread.getPosition() == Position::Highest ? Demand() : Demand{firstBytes(laneBytes)});
    } else {
      if (isActive(lanes, maskOperandOf(op).get(), laneBytes) &&
          !known.mask(maskOperandOf(op).get()).isConstant())
        needless.push_back(&maskOperandOf(op));
      return visitMasked(op, lanes, laneBytes);
    }
    read(maskOperandOf(op), wholeLanes(demand.bytes, laneBytes) & laneStarts(laneBytes));
  }

  /// For an op that reads just the active ones among `lanes` of its operands.
  void visitMasked(Operation *op, const Demand &lanes, unsigned laneBytes) {
    Demand active = within(lanes, maskOperandOf(op).get(), laneBytes);
    for (Value operand : op->getOperands().drop_back())
      need(operand, active);
    read(maskOperandOf(op), lanes.bytes & laneStarts(laneBytes));
  }

  void visitStore(VstsOp op, StoreShape shape) {
    const ByteSet &starts = laneStarts(shape.laneBytes);
    if (shape.isOnePoint) {
      need(op.getValue(), {firstBytes(shape.storedBytes)});
      return read(maskOperandOf(op), firstBytes(1));
    }
    need(op.getValue(), within({wholeLanes(starts, shape.storedBytes)}, op.getMask(), shape.laneBytes));
    read(maskOperandOf(op), starts);
  }

  /// The operand that equals `op`'s result wherever that matters, if any.
  Value equivalentOperand(Operation *op, const Demand &demand) {
    if (!isa<VselOp, VandOp, VorOp, VdupOp>(op))
      return {};
    Value mask = maskOperandOf(op).get(), first = op->getOperand(0), second = op->getOperand(1);
    unsigned laneBytes = laneBytesOf(op->getResult(0));
    if (!isActive(demand, mask, laneBytes))
      return isa<VselOp>(op) && (demand.bytes & known.mask(mask).maybeActive(laneBytes)).none() ? second
                                                                                                : Value();
    if (auto spread = dyn_cast<VdupOp>(op))
      return isa<VRegType>(first.getType()) && spread.getPosition() != Position::Highest &&
                     isSubset(demand.bytes, firstBytes(laneBytes))
                 ? first
                 : Value();
    if (isa<VselOp>(op) || first == second)
      return first;
    uint8_t neutral = isa<VandOp>(op) ? 0xFF : 0;
    return holds(second, neutral, demand.bytes)  ? first
           : holds(first, neutral, demand.bytes) ? second
                                                 : Value();
  }

  bool holds(Value vector, uint8_t byte, const ByteSet &where) {
    const ConstantVector *lanes = known.vector(vector);
    return lanes && llvm::all_of(llvm::seq(registerBytes),
                                 [&](unsigned at) { return !where[at] || lanes->bytes[at] == byte; });
  }

  /// Whether `mask` is set wherever `demand` looks.
  bool isActive(const Demand &demand, Value mask, unsigned laneBytes) {
    return (demand.mask == registerOf(mask) && demand.laneBytes == laneBytes) ||
           isSubset(demand.bytes, known.mask(mask).surelyActive(laneBytes));
  }

  Demand within(Demand demand, Value mask, unsigned laneBytes) {
    KnownMask bits = known.mask(mask);
    demand.bytes &= bits.maybeActive(laneBytes);
    return bits.isConstant() ? demand : Demand{demand.bytes, registerOf(mask), laneBytes};
  }

  void need(Value value, const Demand &demand) {
    if (!isa<VRegType>(value.getType()))
      return;
    if (auto [entry, isNew] = demands.try_emplace(registerOf(value), demand); !isNew)
      entry->second.include(demand);
  }

  void read(OpOperand &operand, const ByteSet &bits) {
    KnownMask mask = known.mask(operand.get());
    if (!mask.isConstant())
      return;
    MaskUses &uses = constants[registerOf(operand.get())];
    uses.bits = mask.surely;
    uses.read |= bits;
    uses.operands.push_back(&operand);
  }

  /// Serves all uses of a constant mask with another one that is needed anyway.
  void shareConstants() {
    SmallVector<MaskUses> groups;
    for (auto &entry : llvm::reverse(constants))
      groups.push_back(std::move(entry.second));

    // All ones is true at every granularity.
    MaskUses allOnes{~ByteSet()};
    auto takesAllOnes = [&](const MaskUses &uses) { return uses.accepts(allOnes.bits); };
    if (llvm::count_if(groups, takesAllOnes) > 1 ||
        (!needless.empty() && llvm::any_of(groups, takesAllOnes))) {
      for (MaskUses &uses : llvm::make_filter_range(groups, takesAllOnes))
        allOnes.absorb(uses);
      // That frees an op from waiting for its mask, and may make it invariant.
      for (OpOperand *operand : needless) {
        allOnes.read |= laneStarts(laneBytesOf(operand->get()));
        allOnes.operands.push_back(operand);
      }
      llvm::erase_if(groups, [](const MaskUses &uses) { return uses.operands.empty(); });
      groups.insert(groups.begin(), std::move(allOnes));
    }
    for (MaskUses &uses : groups)
      for (MaskUses &other :
           MutableArrayRef(groups).take_front(caps::sharedMasks.clamp(groups.size(), scope.getLoc())))
        if (&other != &uses && !other.operands.empty() && !uses.operands.empty() &&
            uses.accepts(other.bits) && isSimpleMask(other.bits))
          other.absorb(uses);

    VectorBuilder builder(&scope.getBody().front().front());
    for (const MaskUses &uses : groups) {
      if (!uses.hasMoved || uses.operands.empty())
        continue;
      Value mask = buildSimpleMask(builder, uses.bits);
      llvm::SmallDenseMap<Type, Value> casts;
      for (OpOperand *operand : uses.operands) {
        Value &cast = casts[operand->get().getType()];
        cast = cast ? cast : castTo(builder, mask, operand->get().getType());
        operand->set(cast);
      }
    }
  }

  Replacements replacements;
  VecScopeOp scope;
  KnownLanes known;
  DenseMap<Value, Demand> demands;
  llvm::MapVector<Value, MaskUses> constants;
  /// Run-time masks that clear only lanes that nothing reads.
  SmallVector<OpOperand *> needless;
};

struct RelaxMasks : pto::impl::RelaxMasksBase<RelaxMasks> {
  void runOnOperation() override {
    forEachScope(getOperation(), [](VecScopeOp scope) { MaskRelaxer(scope).run(); });
  }
};

} // namespace
