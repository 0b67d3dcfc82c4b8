// Peepholes, in one forward walk. Each gives the same bits in every lane.
#include "pto/Optimizer/Passes.h"

#include "Loops.h"
#include "Scopes.h"
#include "pto/Analysis/KnownLanes.h"
#include "pto/Analysis/Scalars.h"
#include "pto/Dialect/Physical/ArithmeticOps.h"
#include "pto/Dialect/Physical/PredicateOps.h"
#include "pto/Dialect/Physical/ShuffleOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

namespace pto {
#define GEN_PASS_DEF_COMBINE
#include "pto/Optimizer/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;
using namespace pto::opt;

namespace {

class Combiner {
public:
  explicit Combiner(VecScopeOp scope) : builder(scope) {}

  void visit(Operation *op) {
    if (op->getNumResults() == 0 || op->getNumRegions() || isRegisterCast(op) ||
        !isa<VRegType, MaskType>(op->getResult(0).getType()))
      return;
    builder.setInsertionPoint(op);
    builder.setLoc(op->getLoc());
    if (op->getNumResults() > 1)
      return combinePair(op);
    Operation *before = op->getPrevNode();
    Value better = isa<MaskType>(op->getResult(0).getType()) ? combineMask(op) : combineVector(op);
    if (!better)
      return rememberConstant(op);
    bool isNew = better.getDefiningOp() == op->getPrevNode() && op->getPrevNode() != before;
    replacements.replace(op, better);
    if (isNew)
      visit(better.getDefiningOp());
  }

private:
  //===--- Masks ---===//

  Value combineMask(Operation *op) {
    KnownMask result = known.mask(op->getResult(0));
    if (result.isConstant() && op->getNumOperands() && isSimpleMask(result.surely))
      return buildSimpleMask(builder, result.surely);
    if (auto compare = dyn_cast<VcmpOp>(op))
      return compareWithScalar(compare);
    if (!isa<PandOp>(op))
      return {};
    for (Value kept : op->getOperands()) {
      ByteSet needed = known.mask(kept).maybe;
      if (llvm::all_of(op->getOperands(), [&](Value other) {
            return registerOf(other) == registerOf(kept) || isSubset(needed, known.mask(other).surely);
          }))
        return kept;
    }
    return {};
  }

  /// Only lt and gt have a scalar form.
  Value compareWithScalar(VcmpOp op) {
    using enum Comparison;
    Comparison mode = op.getCmpMode();
    if (mode != Lt && mode != Gt)
      return {};
    if (Value scalar = scalarOf(op.getSrc1()))
      return builder.compare(mode, op.getSrc0(), scalar, op.getMask());
    if (Value scalar = scalarOf(op.getSrc0()))
      return builder.compare(mode == Lt ? Gt : Lt, op.getSrc1(), scalar, op.getMask());
    return {};
  }

  void combinePair(Operation *op) {
    if (isa<PltB8Op, PltB16Op, PltB32Op>(op))
      return foldCount(op);
    if (!isa<VintlvOp, VdintlvOp>(op))
      return;
    Value low = registerOf(op->getOperand(0)), high = registerOf(op->getOperand(1));
    Operation *inverse = low.getDefiningOp();
    if (isa_and_nonnull<VintlvOp, VdintlvOp>(inverse) && inverse->getName() != op->getName() &&
        low == inverse->getResult(0) && high == inverse->getResult(1) &&
        laneBytesOf(low) == laneBytesOf(op->getOperand(0)))
      replacements.replace(op, inverse->getOperands());
  }

  void foldCount(Operation *op) {
    Value count = op->getOperand(0);
    unsigned laneBytes = laneBytesOf(op->getResult(0));
    KnownMask mask = known.mask(op->getResult(0));
    if (!mask.isConstant() && !neverRunsOut(op, registerBytes / laneBytes))
      return;
    ByteSet bits = mask.isConstant() ? mask.surely : laneStarts(laneBytes);
    Value left =
        builder.createOrFold<arith::SubIOp>(count, builder.create<arith::ConstantIntOp>(bits.count(), 32));
    replacements.replace(op, {buildSimpleMask(builder, bits), left});
  }

  /// Whether the count of a `plt` is at least `lanes` each time. The usual loop starts with the number of
  /// elements, and hands what is left to its next iteration.
  bool neverRunsOut(Operation *op, uint64_t lanes) {
    auto carried = dyn_cast<BlockArgument>(op->getOperand(0));
    auto loop = carried ? dyn_cast<scf::ForOp>(carried.getOwner()->getParentOp()) : scf::ForOp();
    OpOperand *next = loop ? loop.getTiedLoopYieldedValue(carried) : nullptr;
    bool countsDown = next && next->get() == op->getResult(1);
    int64_t least =
        known.scalars.rangeOf(countsDown ? loop.getTiedLoopInit(carried)->get() : op->getOperand(0)).least;
    return least > 0 && least / lanes >= (countsDown ? tripCountOf(loop).value_or(UINT64_MAX) : 1);
  }

  //===--- Vectors ---===//

  Value combineVector(Operation *op) {
    if (Value constant = foldConstant(op))
      return constant;
    if (auto select = dyn_cast<VselOp>(op))
      return combineSelect(select);
    if (auto spread = dyn_cast<VdupOp>(op))
      return spreadOfUniform(spread);
    if (!isLanewise(op))
      return {};
    if (Value kept = unchangedOperand(op))
      return zeroOutside(kept, maskOperandOf(op).get());
    if (Value fused = fuse(op))
      return fused;
    return withScalarOperand(op);
  }

  /// Index arithmetic often ends in a splat, or in the same lanes for each register of a long vector.
  Value foldConstant(Operation *op) {
    Value result = op->getResult(0);
    const ConstantVector *lanes = isa<VbrOp, VciOp, VdupOp>(op) ? nullptr : known.vector(result);
    if (!lanes)
      return {};
    if (std::optional<APInt> bits = known.uniformBits(result)) {
      Type lane = builder.getIntegerType(bits->getBitWidth());
      return builder.splat(lane, constant(lane, *bits));
    }
    return constants.lookup({op->getBlock(), llvm::toStringRef(lanes->bytes)});
  }

  /// For an op that stays.
  void rememberConstant(Operation *op) {
    Value result = op->getResult(0);
    if (const ConstantVector *lanes = isa<VRegType>(result.getType()) ? known.vector(result) : nullptr)
      constants.try_emplace({op->getBlock(), llvm::toStringRef(lanes->bytes)}, result);
  }

  Value constant(Type lane, const APInt &bits) {
    if (auto real = dyn_cast<FloatType>(lane))
      return builder.create<arith::ConstantFloatOp>(APFloat(real.getFloatSemantics(), bits), real);
    return builder.create<arith::ConstantOp>(
        builder.getIntegerAttr(builder.getIntegerType(bits.getBitWidth()), bits));
  }

  /// The scalar in every lane of `vector`, as an operand for an op on such lanes.
  Value scalarOf(Value vector) {
    Type lane = VectorBuilder::laneOf(vector);
    Value scalar = known.splatOf(vector);
    if (scalar && (scalar.getType() == lane ||
                   (lane.isInteger() && scalar.getType().isSignlessInteger(elementBits(lane)))))
      return scalar;
    std::optional<APInt> bits = known.uniformBits(vector);
    return bits ? constant(lane, *bits) : Value();
  }

  bool isZero(Value value) {
    std::optional<APInt> bits = known.uniformBits(value);
    return bits && bits->isZero();
  }

  /// Whether every lane that is active in `part` is active in `whole`.
  bool covers(Value whole, Value part) {
    return whole.getType() == part.getType() &&
           (registerOf(whole) == registerOf(part) || known.isAllTrue(whole));
  }

  Value combineSelect(VselOp op) {
    KnownMask mask = known.mask(op.getMask());
    if (known.isAllTrue(op.getMask()) || op.getSrc0() == op.getSrc1())
      return op.getSrc0();
    if (mask.maybe.none())
      return op.getSrc1();
    return isZero(op.getSrc1()) ? zeroOutside(op.getSrc0(), op.getMask()) : Value();
  }

  /// `vector` with zero where `mask` is clear, if that takes no extra instruction.
  Value zeroOutside(Value vector, Value mask) {
    if (known.isAllTrue(mask))
      return vector;
    Operation *producer = vector.getDefiningOp();
    if (!producer || !isLanewise(producer))
      return {};
    Value own = maskOperandOf(producer).get();
    if (covers(mask, own))
      return vector;
    if (!isOnlyFor(producer) || !covers(own, mask))
      return {};
    Operation *masked = builder.clone(*producer);
    maskOperandOf(masked).set(mask);
    return masked->getResult(0);
  }

  /// Whether `producer` dies if the current op absorbs it, and runs as often.
  bool isOnlyFor(Operation *producer) {
    return producer->getBlock() == builder.getBlock() && producer->hasOneUse();
  }

  /// The operand that `op` copies to its active lanes, if any. Float arithmetic may change a NaN or a
  /// subnormal, so it never counts.
  Value unchangedOperand(Operation *op) {
    if (isa<VandOp, VorOp>(op) && op->getOperand(0) == op->getOperand(1))
      return op->getOperand(0);
    if (!isa<VandOp, VorOp, VxorOp>(op) && !VectorBuilder::laneOf(op->getResult(0)).isInteger())
      return {};
    bool commutes = isa<VaddOp, VmulOp, VandOp, VorOp, VxorOp>(op);
    if (!commutes && !isa<VaddsOp, VmulsOp, VsubOp, VshlOp, VshrOp, VshlsOp, VshrsOp>(op))
      return {};
    for (unsigned kept = 0; kept < (commutes ? 2U : 1U); ++kept) {
      std::optional<APInt> other = known.uniformBits(op->getOperand(1 - kept));
      if (other && (isa<VandOp>(op)            ? other->isAllOnes()
                    : isa<VmulOp, VmulsOp>(op) ? other->isOne()
                                               : other->isZero()))
        return op->getOperand(kept);
    }
    return {};
  }

  /// A lane of a register whose lanes are all alike.
  Value spreadOfUniform(VdupOp op) {
    auto inner = op.getInput().getDefiningOp<VdupOp>();
    bool isUniform = isa<VRegType>(op.getInput().getType()) &&
                     (known.splatOf(op.getInput()) || (inner && known.isAllTrue(inner.getMask())));
    return isUniform ? zeroOutside(op.getInput(), op.getMask()) : Value();
  }

  /// The `Op` that makes operand `index` of `op`, if the two can become one instruction.
  template <typename Op> Op fusible(Operation *op, unsigned index) {
    auto producer = op->getOperand(index).getDefiningOp<Op>();
    return producer && isOnlyFor(producer) && covers(producer.getMask(), maskOperandOf(op).get()) ? producer
                                                                                                  : Op();
  }

  /// Only fusions that round as often as the separate ops.
  Value fuse(Operation *op) {
    Type type = op->getResult(0).getType(), lane = VectorBuilder::laneOf(op->getResult(0));
    Value mask = maskOperandOf(op).get();
    if (isa<VexpOp>(op) && lane.isF32())
      if (auto difference = fusible<VsubOp>(op, 0))
        return builder.create<VexpdifOp>(type, difference.getLhs(), difference.getRhs(), mask, Parity::Odd);
    if (isa<VaddOp>(op) && (lane.isInteger(16) || lane.isInteger(32)))
      for (unsigned index : {0, 1})
        if (auto product = fusible<VmulOp>(op, index))
          return builder.masked<VmulaOp>({op->getOperand(1 - index), product.getLhs(), product.getRhs()},
                                         mask);
    return {};
  }

  bool mayBeNaN(Value vector) {
    auto real = dyn_cast<FloatType>(VectorBuilder::laneOf(vector));
    std::optional<APInt> bits = real ? known.uniformBits(vector) : std::nullopt;
    return real && (!bits || APFloat(real.getFloatSemantics(), *bits).isNaN());
  }

  /// Of two NaNs, the order of the operands decides which comes out.
  template <typename WithScalar> Value commutativeWithScalar(Operation *op) {
    for (unsigned index : {1, 0})
      if (Value scalar =
              index == 0 && mayBeNaN(op->getOperand(0)) ? Value() : scalarOf(op->getOperand(index)))
        return builder.masked<WithScalar>({op->getOperand(1 - index), scalar}, op->getOperand(2));
    return {};
  }

  template <typename WithScalar> Value shiftWithScalar(Operation *op) {
    std::optional<APInt> count = known.uniformBits(op->getOperand(1));
    if (!count || count->uge(count->getBitWidth()))
      return {};
    return builder.masked<WithScalar>(
        {op->getOperand(0), builder.shiftCount(static_cast<int64_t>(count->getZExtValue()))},
        op->getOperand(2));
  }

  Value subtractConstant(VsubOp op, Type lane) {
    std::optional<APInt> bits = known.uniformBits(op.getRhs());
    if (!bits)
      return {};
    if (lane.isInteger())
      bits->negate();
    else if (mayBeNaN(op.getRhs()))
      return {};
    else
      bits->flipBit(bits->getBitWidth() - 1);
    return builder.masked<VaddsOp>({op.getLhs(), constant(lane, *bits)}, op.getMask());
  }

  Value withScalarOperand(Operation *op) {
    Type lane = VectorBuilder::laneOf(op->getResult(0));
    // vmuls does not work for bf16.
    if (isa<VmulOp>(op) && lane.isBF16())
      return {};
    return TypeSwitch<Operation *, Value>(op)
        .Case([&](VaddOp) { return commutativeWithScalar<VaddsOp>(op); })
        .Case([&](VmulOp) { return commutativeWithScalar<VmulsOp>(op); })
        .Case([&](VmaxOp) { return commutativeWithScalar<VmaxsOp>(op); })
        .Case([&](VminOp) { return commutativeWithScalar<VminsOp>(op); })
        .Case([&](VshlOp) { return shiftWithScalar<VshlsOp>(op); })
        .Case([&](VshrOp) { return shiftWithScalar<VshrsOp>(op); })
        .Case([&](VsubOp difference) { return subtractConstant(difference, lane); })
        .Default([](Operation *) { return Value(); });
  }

  Replacements replacements;
  VectorBuilder builder;
  KnownLanes known;
  /// The first value in each block with given contents.
  DenseMap<std::pair<Block *, StringRef>, Value> constants;
};

struct Combine : pto::impl::CombineBase<Combine> {
  void runOnOperation() override {
    forEachScope(getOperation(), [](VecScopeOp scope) {
      Combiner combiner(scope);
      forEachOp(scope, [&](Operation *op) { combiner.visit(op); });
    });
  }
};

} // namespace
