#include "pto/Transforms/Legalize/Passes.h"

#include "Expansions.h"
#include "pto/Analysis/Alignment.h"
#include "pto/Dialect/Physical/ArithmeticOps.h"
#include "pto/Dialect/Physical/CubeBase.h"
#include "pto/Dialect/Physical/LoadStoreOps.h"
#include "pto/Dialect/Physical/PredicateOps.h"
#include "pto/Dialect/Physical/ShuffleOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace pto {
#define GEN_PASS_DEF_EXPANDMISSINGOPS
#include "pto/Transforms/Legalize/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

namespace {

Value lastOperand(Operation *op) { return op->getOperands().back(); }

/// Runs `op` on other lanes of the same width, for ops whose result bits do not depend on the difference.
Value runOnLanes(VectorBuilder &builder, Operation *op, Type lane) {
  auto type = cast<VRegType>(op->getResult(0).getType());
  Operation *clone = op->clone();
  for (OpOperand &operand : clone->getOpOperands())
    if (operand.get().getType() == type)
      operand.set(builder.bitcast(operand.get(), lane));
  clone->getResult(0).setType(VRegType::get(lane));
  return builder.bitcast(builder.insert(clone)->getResult(0), type.getElementType());
}

/// Runs a bf16 op in f32, on the even and the odd lanes.
Value runInFloat(VectorBuilder &builder, Operation *op) {
  SmallVector<Value, 2> halves;
  for (unsigned half = 0; half < 2; ++half) {
    SmallVector<Value, 2> operands;
    for (Value operand : op->getOperands().drop_back())
      operands.push_back(builder.convert(operand, builder.getF32Type(), half));
    Value wide = builder.generic(op->getName().getStringRef(), operands, builder.allLanesOf(operands[0]));
    halves.push_back(builder.convert(wide, builder.getBF16Type(), half));
  }
  return builder.masked<VorOp>(halves, lastOperand(op));
}

template <typename BitOp> Value changeSignBit(VectorBuilder &builder, Operation *op, int64_t bits) {
  Type lane = builder.unsignedLane(16);
  Value input = builder.bitcast(op->getOperand(0), lane);
  return builder.bitcast(
      builder.masked<BitOp>({input, builder.splat(lane, builder.scalar(lane, bits))}, lastOperand(op)),
      builder.getBF16Type());
}

Value expandBFloat(VectorBuilder &builder, Operation *op) {
  auto operand = [&](unsigned index) { return op->getOperand(index); };
  auto splat = [&](unsigned index) { return builder.splat(builder.getBF16Type(), operand(index)); };
  return TypeSwitch<Operation *, Value>(op)
      .Case<VexpOp, VlnOp, VsqrtOp, VdivOp>([&](auto) { return runInFloat(builder, op); })
      .Case([&](VabsOp) { return changeSignBit<VandOp>(builder, op, 0x7FFF); })
      .Case([&](VnegOp) { return changeSignBit<VxorOp>(builder, op, 0x8000); })
      .Case([&](VmulsOp) { return builder.masked<VmulOp>({operand(0), splat(1)}, lastOperand(op)); })
      .Case([&](VaxpyOp) {
        return builder.masked<VmulaOp>({operand(1), operand(0), splat(2)}, lastOperand(op));
      })
      // vmaxs would let NaN through.
      .Case([&](VreluOp) {
        Value zero = builder.scalar(builder.getBF16Type(), 0);
        return builder.keepActive(operand(0),
                                  builder.compare(Comparison::Gt, operand(0), zero, lastOperand(op)));
      })
      .Case([&](VlreluOp) { return builder.masked<VpreluOp>({operand(0), splat(1)}, lastOperand(op)); })
      .Case([&](VpreluOp) {
        Value positive =
            builder.compare(Comparison::Gt, operand(0), builder.scalar(builder.getBF16Type(), 0));
        Value scaled = builder.lanewise<VmulOp>({operand(0), operand(1)});
        return builder.keepActive(builder.masked<VselOp>({operand(0), scaled}, positive), lastOperand(op));
      })
      .Default([](Operation *) { return Value(); });
}

/// 64-bit lanes as pairs of words with a carry between them.
template <typename LowOp, typename HighOp> Value expandWideSum(VectorBuilder &builder, Operation *op) {
  Type word = builder.unsignedLane(32), type = VRegType::get(word), maskType = lastOperand(op).getType();
  auto split = [&](Value vector) {
    Value words = builder.bitcast(vector, word);
    return builder.create<VdintlvOp>(type, type, words, words);
  };
  VdintlvOp left = split(op->getOperand(0)), right = split(op->getOperand(1));
  Value mask = builder.create<PdintlvB32Op>(maskType, maskType, lastOperand(op), lastOperand(op)).getLow();
  auto low = builder.create<LowOp>(type, maskType, left.getLow(), right.getLow(), mask);
  auto high = builder.create<HighOp>(type, maskType, left.getHigh(), right.getHigh(), low.getCarry(), mask);
  Value joined = builder.create<VintlvOp>(type, type, low.getResult(), high.getResult()).getLow();
  return builder.bitcast(joined, VectorBuilder::laneOf(op->getResult(0)));
}

/// 64-bit lanes as words. A lane's bit in the mask is that of its low word, so the high word gets a copy.
Value expandWideLogic(VectorBuilder &builder, Operation *op) {
  Value mask = lastOperand(op);
  Value lanes = builder.create<PdintlvB32Op>(mask.getType(), mask.getType(), mask, mask).getLow();
  op->getOpOperands().back().set(
      builder.create<PintlvB32Op>(mask.getType(), mask.getType(), lanes, lanes).getLow());
  return runOnLanes(builder, op, builder.unsignedLane(32));
}

/// There is no 8-bit multiplication. The low byte of a 16-bit product is the product of the low bytes, and a
/// second product puts that of the high bytes in its place.
Value multiplyBytes(VectorBuilder &builder, Value left, Value right) {
  Type byte = VectorBuilder::laneOf(left), pair = builder.unsignedLane(16);
  left = builder.bitcast(left, pair);
  right = builder.bitcast(right, pair);
  Value even = builder.lanewise<VmulOp>({left, right});
  Value odd = builder.lanewise<VmulOp>(
      {builder.lanewise<VshrsOp>({left, builder.shiftCount(8)}),
       builder.lanewise<VandOp>({right, builder.splat(pair, builder.scalar(pair, 0xFF00))})});
  Value evenBytes = builder.create<PbitcastOp>(VRegType::get(byte).getMaskType(), builder.allLanesOf(left));
  return builder.masked<VselOp>({builder.bitcast(even, byte), builder.bitcast(odd, byte)}, evenBytes);
}

Value expandByteProduct(VectorBuilder &builder, Operation *op, Type lane) {
  if (auto sum = dyn_cast<VmulaOp>(op))
    return builder.masked<VaddOp>({sum.getAcc(), multiplyBytes(builder, sum.getLhs(), sum.getRhs())},
                                  sum.getMask());
  Value factor = isa<VmulsOp>(op) ? builder.splat(lane, op->getOperand(1)) : op->getOperand(1);
  return builder.keepActive(multiplyBytes(builder, op->getOperand(0), factor), lastOperand(op));
}

/// The unsigned low words and the signed high words of 64-bit lanes, or of a scalar in every lane.
std::pair<Value, Value> wordsOf(VectorBuilder &builder, Value wide) {
  Type low = builder.unsignedLane(32), high = builder.signedLane(32);
  if (isa<VRegType>(wide.getType())) {
    Value words = builder.bitcast(wide, low);
    auto halves = builder.create<VdintlvOp>(words.getType(), words.getType(), words, words);
    return {halves.getLow(), builder.bitcast(halves.getHigh(), high)};
  }
  wide = builder.signless(wide);
  return {builder.splat(low, builder.i32(wide)), builder.splat(high, builder.i32(builder.shr(wide, 32)))};
}

/// The high words decide, unless they are equal. In the masks, the bit of a lane's low word stands for it.
Value expandWideComparison(VectorBuilder &builder, Comparison comparison, Value left, Value right,
                           Value mask) {
  using enum Comparison;
  auto type = cast<MaskType>(mask.getType());
  auto [leftLow, leftHigh] = wordsOf(builder, left);
  auto [rightLow, rightHigh] = wordsOf(builder, right);
  Value active = builder.create<PdintlvB32Op>(type, type, mask, mask).getLow();
  Value holds =
      builder.compare(comparison, leftLow, rightLow, builder.compare(Eq, leftHigh, rightHigh, active));
  if (comparison != Eq) {
    Comparison strict = comparison == Le ? Lt : comparison == Ge ? Gt : comparison;
    holds = builder.masked<PorOp>({holds, builder.compare(strict, leftHigh, rightHigh, active)}, active);
  }
  return builder.create<PintlvB32Op>(type, type, holds, builder.pattern(type, MaskPattern::None)).getLow();
}

/// Only lt, gt and, between vectors, eq are on record for every type and every version of CANN.
Value expandComparison(VectorBuilder &builder, Comparison comparison, Value left, Value right, Value mask) {
  using enum Comparison;
  Type lane = VectorBuilder::laneOf(left);
  bool withScalar = !isa<VRegType>(right.getType());
  if (lane.isInteger(64))
    return expandWideComparison(builder, comparison, left, right, mask);
  if (comparison == Lt || comparison == Gt)
    return {};
  if (!withScalar && (comparison == Eq || (lane.isUnsignedInteger(16) && comparison != Ge)))
    return {};
  auto holds = [&](Comparison other) { return builder.compare(other, left, right, mask); };
  if (comparison == Ne || (lane.isInteger() && comparison != Eq))
    return builder.masked<PnotOp>(holds(comparison == Ne ? Eq : comparison == Le ? Gt : Lt), mask);
  // A NaN fails every ordered comparison, so floats cannot use the complement.
  if (comparison != Eq)
    return builder.masked<PorOp>({holds(comparison == Le ? Lt : Gt), holds(Eq)}, mask);
  return builder.compare(Eq, left, builder.splat(lane, right), mask);
}

template <typename PairOp, typename HalfOp> Value halfOfPair(VectorBuilder &builder, HalfOp op) {
  return builder.create<PairOp>(op.getType(), op.getType(), op.getLhs(), op.getRhs())
      .getResult(static_cast<unsigned>(op.getPart()));
}

/// The replacement for `op`'s one result, or null if the op works as it is.
Value expansionOf(VectorBuilder &builder, Operation *op, Type lane) {
  if (Value expanded = lane.isBF16() ? expandBFloat(builder, op) : Value())
    return expanded;
  auto when = [](bool needed, function_ref<Value()> expand) { return needed ? expand() : Value(); };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](VaddOp) {
        return when(lane.isInteger(64), [&] { return expandWideSum<VaddcOp, VaddcsOp>(builder, op); });
      })
      .Case([&](VsubOp) {
        return when(lane.isInteger(64), [&] { return expandWideSum<VsubcOp, VsubcsOp>(builder, op); });
      })
      .Case<VandOp, VorOp, VxorOp, VnotOp, VselOp>([&](auto) {
        if (lane.isInteger(64))
          return expandWideLogic(builder, op);
        // The hardware has no vxor for floats, and no vor or vnot for bf16.
        return when((isa<VxorOp>(op) && isa<Float16Type, BFloat16Type, Float32Type>(lane)) ||
                        (isa<VorOp, VnotOp>(op) && lane.isBF16()),
                    [&] { return runOnLanes(builder, op, builder.unsignedLane(elementBits(lane))); });
      })
      .Case<VmulOp, VmulsOp, VmulaOp>(
          [&](auto) { return when(lane.isInteger(8), [&] { return expandByteProduct(builder, op, lane); }); })
      // The signed instruction holds the sign bit in place, which only lanes that are declared signed ask
      // for.
      .Case<VshlOp, VshlsOp>([&](auto) {
        return when(lane.isSignlessInteger(), [&] {
          return builder.lanewise(op->getName().stripDialect(), {op->getOperand(0), op->getOperand(1)},
                                  lastOperand(op));
        });
      })
      .Case([&](VdivOp quotient) {
        return when(lane.isInteger(), [&] {
          return expandIntegerDivision(builder, quotient.getLhs(), quotient.getRhs(), quotient.getMask());
        });
      })
      .Case([&](VabsOp abs) {
        return when(lane.isUnsignedInteger(),
                    [&] { return builder.keepActive(abs.getInput(), abs.getMask()); });
      })
      .Case([&](VreluOp relu) {
        return when(!llvm::is_contained({"f16", "f32", "s32"}, elementName(lane)), [&] {
          return builder.masked<VmaxsOp>({relu.getInput(), builder.scalar(lane, 0)}, relu.getMask());
        });
      })
      .Case<VcmpOp, VcmpsOp>([&](auto compare) {
        return expandComparison(builder, compare.getCmpMode(), op->getOperand(0), op->getOperand(1),
                                compare.getMask());
      })
      .Case([&](VcvtOp convert) {
        return when(!convert.hasInstruction(), [&] { return composeConversion(builder, convert); });
      })
      .Case([&](VmulscvtOp fused) {
        return when(fused.getRnd() != Rounding::NearestAway, [&] {
          Value product = builder.lanewise<VmulsOp>({fused.getInput(), fused.getScalar()});
          return builder.convert(product, builder.getF16Type(), static_cast<unsigned>(fused.getPart()),
                                 fused.getMask(), fused.getRnd());
        });
      })
      // The f32 overload of vselr is declared on integers anyway.
      .Case([&](VselrOp) {
        return when(lane.isF32(), [&] { return runOnLanes(builder, op, builder.getI32Type()); });
      })
      .Case([&](VgatherbOp gather) {
        return when(gather.getType().getLanes() != 64, [&] {
          Value words =
              builder.create<VgatherbOp>(TypeRange(VRegType::get(builder.getI32Type())), op->getOperands());
          return builder.bitcast(words, gather.getType().getElementType());
        });
      })
      .Case([&](Vselrv2Op) -> Value {
        return builder.create<VselrOp>(op->getResultTypes(), op->getOperands());
      })
      .Case([&](Vintlvv2Op half) { return halfOfPair<VintlvOp>(builder, half); })
      .Case([&](Vdintlvv2Op half) { return halfOfPair<VdintlvOp>(builder, half); })
      .Default([](Operation *) { return Value(); });
}

std::optional<Replacement> replacementOf(Operation *op) {
  VRegType data = isa<Instruction>(op) ? getDataType(op) : nullptr;
  if (!data)
    return std::nullopt;
  VectorBuilder builder(op);
  if (std::optional<Replacement> results = expandDistribution(builder, op))
    return results;
  if (std::optional<Replacement> results = expandReduction(builder, op))
    return results;
  Value result = op->getNumResults() == 1 ? expansionOf(builder, op, data.getElementType()) : nullptr;
  return result ? std::optional(Replacement{result}) : std::nullopt;
}

/// Marks a vgather2 or vscatter whose base, unlike the instruction's, may lie anywhere in a block.
constexpr StringLiteral anyBaseAttrName = "pto.any_base";

/// Moves the base to the start of its block, and the offsets the other way.
void alignBase(OpOperand &base, OpOperand &offsets, AlignmentAnalysis &alignment) {
  if (!base.getOwner()->removeAttr(anyBaseAttrName))
    return;
  Residue address = alignment.residueOf(base.get());
  VectorBuilder builder(base.getOwner());
  Value bytes = (1U << address.known) >= blockBytes ? builder.i64(address.low % blockBytes)
                                                    : builder.rem(builder.addressOf(base.get()), blockBytes);
  Value skew = builder.div(bytes, elementBits(pointeeOf(base.get())) / 8);
  if (knownNumber(skew) == 0)
    return;
  base.set(builder.advance(base.get(), builder.sub(0, builder.index(skew))));
  Type addend = builder.getIntegerType(elementBits(VectorBuilder::laneOf(offsets.get())));
  offsets.set(builder.lanewise<VaddsOp>({offsets.get(), builder.castUnsigned(skew, addend)}));
}

struct ExpandMissingOps : pto::impl::ExpandMissingOpsBase<ExpandMissingOps> {
  void runOnOperation() override {
    AlignmentAnalysis alignment;
    getOperation().walk([&](Block *block) {
      for (Operation &op : *block) {
        if (auto gather = dyn_cast<Vgather2Op>(op))
          alignBase(gather.getSourceMutable(), gather.getOffsetsMutable(), alignment);
        else if (auto scatter = dyn_cast<VscatterOp>(op))
          alignBase(scatter.getDestinationMutable(), scatter.getOffsetsMutable(), alignment);
      }
    });
    getOperation().walk([](Block *block) {
      for (auto next = block->begin(); next != block->end();) {
        Operation *op = &*next++, *before = op->getPrevNode();
        std::optional<Replacement> replacement = replacementOf(op);
        if (!replacement)
          continue;
        op->replaceAllUsesWith(*replacement);
        op->erase();
        // An expansion may use ops that need one themselves.
        next = before ? std::next(before->getIterator()) : block->begin();
      }
    });
  }
};

} // namespace
