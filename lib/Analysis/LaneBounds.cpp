#include "LaneBounds.h"

#include "pto/Dialect/Core/Caps.h"
#include "pto/Dialect/Physical/ArithmeticOps.h"
#include "pto/Dialect/Physical/LoadStoreOps.h"
#include "pto/Dialect/Physical/PredicateOps.h"
#include "pto/Dialect/Physical/ShuffleOps.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace pto {

static bool isCountedMask(Operation *op) { return isa_and_nonnull<PltB8Op, PltB16Op, PltB32Op>(op); }

/// The count of a `plt`, which is often what is left of the one in the trip before.
static std::optional<Affine> ceilingOfCount(ScalarAnalysis &scalars, Operation *op, int64_t lanes) {
  Value count = op->getOperand(0);
  auto carried = dyn_cast<BlockArgument>(count);
  auto loop = carried ? dyn_cast<scf::ForOp>(carried.getOwner()->getParentOp()) : nullptr;
  OpOperand *next = loop ? loop.getTiedLoopYieldedValue(carried) : nullptr;
  bool countsDown = next && next->get() == op->getResult(1) && loopOfTripTerm(loop.getInductionVar());
  if (countsDown)
    count = loop.getTiedLoopInit(carried)->get();
  // The hardware would take a negative count for a large one.
  if (scalars.rangeOf(count).least < 0)
    return std::nullopt;
  if (!countsDown)
    return scalars.ceilingOf(scalars.affineOf(count));
  Interval trips{0, std::max<int64_t>(scalars.tripsOf(loop).greatest - 1, 0)};
  return scalars.affineOf(count).add({.terms = {{loop.getInductionVar(), 1, trips}}}, -lanes);
}

Prefix activePrefixOf(KnownLanes &known, Value mask, unsigned laneBytes) {
  KnownMask bits = known.mask(mask);
  ByteSet active = bits.maybeActive(laneBytes);
  Prefix prefix;
  while (prefix.most && !active[prefix.most - 1])
    prefix.most -= laneBytes;
  Operation *op = registerOf(mask).getDefiningOp();
  if (!bits.isConstant() && isCountedMask(op) && laneBytesOf(op->getResult(0)) == laneBytes)
    if (std::optional<Affine> count = ceilingOfCount(known.scalars, op, registerBytes / laneBytes)) {
      prefix.ceiling = Affine().add(*count, laneBytes);
      prefix.most = std::clamp<int64_t>(prefix.ceiling->span().greatest, 0, prefix.most);
    }
  return prefix;
}

Prefix usedPrefixOf(KnownLanes &known, Value vector) {
  std::optional<Prefix> used;
  auto include = [&](const Prefix &prefix) {
    if (!used || (used->ceiling && prefix.ceiling && used->ceiling->distanceTo(*prefix.ceiling) == 0))
      used = Prefix{std::max(used ? used->most : 0, prefix.most), prefix.ceiling};
    else
      used = Prefix{std::max(used->most, prefix.most)};
  };
  // The values whose bytes come from the same bytes of `vector`, give or take a lane.
  llvm::SmallSetVector<Value, 8> derived;
  derived.insert(vector);
  for (size_t next = 0; next < derived.size(); ++next) {
    if (caps::followedLanes.isExceededBy(next, vector.getLoc()))
      return {};
    for (OpOperand &use : derived[next].getUses()) {
      Operation *op = use.getOwner();
      auto store = dyn_cast<VstsOp>(op);
      std::optional<StoreShape> shape = store ? StoreShape::of(store.getDistOrDefault()) : std::nullopt;
      bool passesLanesOn = isRegisterCast(op) || isLanewise(op) || isa<VcvtOp, VselOp>(op);
      bool obeysMask = (shape && !shape->isOnePoint) || isLanewise(op) || isa<VcmpOp, VcmpsOp>(op) ||
                       op->hasTrait<ReducesLanes>() || (isa<VselOp>(op) && use.getOperandNumber() == 0);
      Prefix prefix;
      if (obeysMask)
        prefix =
            activePrefixOf(known, maskOperandOf(op).get(), shape ? shape->laneBytes : laneBytesOf(use.get()));
      else if (auto spread = dyn_cast<VdupOp>(op);
               shape || (spread && spread.getPosition() != Position::Highest))
        prefix.most = laneBytesOf(use.get());
      if (prefix.most < registerBytes || prefix.ceiling)
        include(prefix);
      else if (passesLanesOn)
        derived.insert(op->getResult(0));
      else
        return {};
    }
  }
  if (!used)
    return {};
  // An op on wider lanes, or a conversion, mixes the bytes of a word.
  if (used->ceiling &&
      llvm::any_of(derived, [&](Value value) { return laneBytesOf(value) != laneBytesOf(vector); }) &&
      (used->ceiling->constant % 4 ||
       llvm::any_of(used->ceiling->terms, [](const auto &term) { return term.factor % 4; })))
    used->ceiling->constant += 3;
  used->most = static_cast<int64_t>(llvm::alignTo(used->most, sizeof(uint64_t)));
  return *used;
}

std::optional<uint64_t> boundOfLanes(KnownLanes &known, Value value, unsigned laneBytes, unsigned depth) {
  constexpr unsigned boundBits = 20;
  auto ifSmall = [&](uint64_t bound) {
    return llvm::isUIntN(std::min(8 * laneBytes - 1, boundBits), bound) ? std::optional(bound) : std::nullopt;
  };
  if (!isa<VRegType>(value.getType())) {
    if (std::optional<APInt> bits = constantBits(value))
      return bits->isNegative() ? std::nullopt : ifSmall(bits->getLimitedValue());
    return value.getType().isSignlessInteger()
               ? ifSmall(known.scalars.boundsOf(value).umax().getLimitedValue())
               : std::nullopt;
  }
  if (const ConstantVector *lanes = known.vector(value)) {
    uint64_t greatest = 0;
    for (unsigned at = 0; at < registerBytes; at += laneBytes)
      greatest = std::max<uint64_t>(greatest, lanes->lane(at, laneBytes));
    return ifSmall(greatest);
  }
  value = registerOf(value);
  Operation *op = value.getDefiningOp();
  if (!isa_and_nonnull<VbrOp, VciOp, VaddOp, VaddsOp, VmulOp, VmulsOp, VandOp, VminOp, VminsOp>(op) ||
      !VectorBuilder::laneOf(value).isInteger(8 * laneBytes) ||
      caps::indexDepth.isExceededBy(depth, op->getLoc()))
    return std::nullopt;
  // A mask only turns lanes to zero.
  std::optional<uint64_t> left = boundOfLanes(known, op->getOperand(0), laneBytes, depth + 1);
  if (isa<VbrOp, VciOp>(op))
    return left && isa<VciOp>(op) ? ifSmall(*left + registerBytes / laneBytes - 1) : left;
  std::optional<uint64_t> right = boundOfLanes(known, op->getOperand(1), laneBytes, depth + 1);
  bool takesLesser = isa<VandOp, VminOp, VminsOp>(op);
  if (!left || !right)
    return isa<VandOp>(op) || (takesLesser && VectorBuilder::laneOf(value).isUnsignedInteger())
               ? (left ? left : right)
               : std::nullopt;
  return takesLesser ? std::min(left, right)
                     : ifSmall(isa<VaddOp, VaddsOp>(op) ? *left + *right : *left * *right);
}

} // namespace pto
