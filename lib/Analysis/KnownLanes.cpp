#include "pto/Analysis/KnownLanes.h"

#include "pto/Dialect/Core/Caps.h"
#include "pto/Dialect/Physical/ArithmeticOps.h"
#include "pto/Dialect/Physical/PredicateOps.h"
#include "pto/Dialect/Physical/ShuffleOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace pto {

ByteSet firstBytes(uint64_t count) { return count >= registerBytes ? ~ByteSet() : ~(~ByteSet() << count); }

static ByteSet everyNthByte(unsigned stride) {
  ByteSet bits(1);
  for (; stride < registerBytes; stride *= 2)
    bits |= bits << stride;
  return bits;
}

const ByteSet &laneStarts(unsigned laneBytes) {
  static const ByteSet starts[] = {everyNthByte(1), everyNthByte(2), everyNthByte(4), everyNthByte(8)};
  return starts[llvm::Log2_32(laneBytes)];
}

ByteSet wholeLanes(ByteSet bytes, unsigned laneBytes) {
  for (unsigned shift = 1; shift < laneBytes; shift *= 2)
    bytes |= bytes >> shift;
  bytes &= laneStarts(laneBytes);
  for (unsigned shift = 1; shift < laneBytes; shift *= 2)
    bytes |= bytes << shift;
  return bytes;
}

int64_t ConstantVector::lane(unsigned at, unsigned laneBytes, bool isSigned) const {
  uint64_t bits = 0;
  for (unsigned byte = 0; byte < laneBytes; ++byte)
    bits |= uint64_t{bytes[at + byte]} << 8 * byte;
  return isSigned ? llvm::SignExtend64(bits, 8 * laneBytes) : static_cast<int64_t>(bits);
}

void ConstantVector::setLane(unsigned at, unsigned laneBytes, uint64_t bits) {
  for (unsigned byte = 0; byte < laneBytes; ++byte)
    bytes[at + byte] = bits >> 8 * byte;
}

bool ConstantVector::isSplat(unsigned laneBytes) const {
  return std::equal(bytes.begin() + laneBytes, bytes.end(), bytes.begin());
}

//===--- Masks ---===//

static ByteSet firstLanes(uint64_t count, unsigned laneBytes) {
  return firstBytes(count * laneBytes) & laneStarts(laneBytes);
}

static ByteSet patternBits(MaskPattern pattern, unsigned laneBytes) {
  using enum MaskPattern;
  switch (pattern) {
  case All:
    return laneStarts(laneBytes);
  case None:
    return {};
  case M3:
    return everyNthByte(3 * laneBytes);
  case M4:
    return everyNthByte(4 * laneBytes);
  case H:
  case Q:
    return firstBytes(registerBytes / (pattern == H ? 2 : 4)) & laneStarts(laneBytes);
  default:
    auto code = static_cast<unsigned>(pattern);
    return firstLanes(pattern <= VL4 ? code : 4U << (code - static_cast<unsigned>(VL4)), laneBytes);
  }
}

/// The bytes in a lane, if `bits` are the first lanes of a mask.
static std::optional<unsigned> prefixGranularity(const ByteSet &bits) {
  for (unsigned laneBytes : {4, 2, 1})
    if (bits == firstLanes(bits.count(), laneBytes))
      return laneBytes;
  return std::nullopt;
}

bool isSimpleMask(const ByteSet &bits) { return prefixGranularity(bits).has_value(); }

Value buildSimpleMask(VectorBuilder &builder, const ByteSet &bits) {
  using enum MaskPattern;
  unsigned laneBytes = prefixGranularity(bits).value_or(1);
  auto type = MaskType::get(builder.getContext(), Granularity{8 * laneBytes});
  for (MaskPattern pattern : {All, None, VL1, VL2, VL3, VL4, VL8, VL16, VL32, VL64, VL128})
    if (patternBits(pattern, laneBytes) == bits)
      return builder.pattern(type, pattern);
  Value count = builder.create<arith::ConstantIntOp>(bits.count(), 32);
  if (laneBytes == 1)
    return builder.create<PltB8Op>(type, count.getType(), count).getMask();
  if (laneBytes == 2)
    return builder.create<PltB16Op>(type, count.getType(), count).getMask();
  return builder.create<PltB32Op>(type, count.getType(), count).getMask();
}

static KnownMask operator&(const KnownMask &a, const KnownMask &b) {
  return {a.surely & b.surely, a.maybe & b.maybe};
}
static KnownMask operator|(const KnownMask &a, const KnownMask &b) {
  return {a.surely | b.surely, a.maybe | b.maybe};
}
static KnownMask operator~(const KnownMask &a) { return {~a.maybe, ~a.surely}; }

KnownMask KnownLanes::mask(Value value, unsigned depth) {
  value = registerOf(value);
  if (auto found = masks.find(value); found != masks.end())
    return found->second;
  Operation *op = value.getDefiningOp();
  KnownMask known =
      op && !caps::laneDepth.isExceededBy(depth, value.getLoc()) ? computeMask(op, depth + 1) : KnownMask();
  return masks[value] = known;
}

KnownMask KnownLanes::computeMask(Operation *op, unsigned depth) {
  auto operand = [&](unsigned index) { return mask(op->getOperand(index), depth); };
  return TypeSwitch<Operation *, KnownMask>(op)
      .Case<PsetB8Op, PsetB16Op, PsetB32Op, PgeB8Op, PgeB16Op, PgeB32Op>([](auto set) {
        ByteSet bits = patternBits(set.getPattern(), laneBytesOf(set.getResult()));
        return KnownMask{bits, bits};
      })
      .Case<PltB8Op, PltB16Op, PltB32Op>([&](auto first) {
        unsigned laneBytes = laneBytesOf(first.getMask());
        Interval count = scalars.rangeOf(first.getScalar());
        if (count.least < 0)
          return KnownMask{{}, laneStarts(laneBytes)};
        return KnownMask{firstLanes(count.least, laneBytes), firstLanes(count.greatest, laneBytes)};
      })
      .Case([&](PandOp) { return operand(0) & operand(1) & operand(2); })
      .Case([&](PorOp) { return (operand(0) | operand(1)) & operand(2); })
      .Case([&](PxorOp) { return (operand(0) | operand(1)) & ~(operand(0) & operand(1)) & operand(2); })
      .Case([&](PnotOp) { return ~operand(0) & operand(1); })
      .Case([&](PselOp) { return (operand(0) & operand(2)) | (operand(1) & ~operand(2)); })
      .Case<VcmpOp, VcmpsOp>([&](auto test) { return compare(op, test.getCmpMode(), depth) & operand(2); })
      .Default([](Operation *) { return KnownMask(); });
}

KnownMask KnownLanes::compare(Operation *op, Comparison comparison, unsigned depth) {
  using enum Comparison;
  Type lane = VectorBuilder::laneOf(op->getOperand(0));
  unsigned laneBytes = laneBytesOf(op->getOperand(0));
  if (laneBytes > 4)
    return {};
  const ConstantVector *left = lane.isInteger() ? vector(op->getOperand(0), depth) : nullptr;
  std::optional<ConstantVector> right =
      left ? operandLanes(op->getOperand(1), laneBytes, depth) : std::nullopt;
  if (!right)
    return {{}, laneStarts(laneBytes)};
  ByteSet holds;
  for (unsigned at = 0; at < registerBytes; at += laneBytes) {
    int64_t a = left->lane(at, laneBytes, !lane.isUnsignedInteger()),
            b = right->lane(at, laneBytes, !lane.isUnsignedInteger());
    holds[at] = a == b  ? comparison == Eq || comparison == Le || comparison == Ge
                : a < b ? comparison == Ne || comparison == Lt || comparison == Le
                        : comparison == Ne || comparison == Gt || comparison == Ge;
  }
  return {holds, holds};
}

//===--- Vectors ---===//

const ConstantVector *KnownLanes::vector(Value value, unsigned depth) {
  value = registerOf(value);
  if (auto found = vectors.find(value); found != vectors.end())
    return found->second;
  Operation *op = value.getDefiningOp();
  std::optional<ConstantVector> lanes = op && op->getNumResults() == 1 &&
                                                !caps::laneDepth.isExceededBy(depth, value.getLoc()) &&
                                                laneBytesOf(value) <= 4
                                            ? computeVector(op, depth + 1)
                                            : std::nullopt;
  return vectors[value] = lanes ? new (storage) ConstantVector(*lanes) : nullptr;
}

std::optional<ConstantVector> KnownLanes::operandLanes(Value value, unsigned laneBytes, unsigned depth) {
  if (isa<VRegType>(value.getType())) {
    const ConstantVector *lanes = vector(value, depth);
    return lanes ? std::optional(*lanes) : std::nullopt;
  }
  std::optional<APInt> bits = constantBits(value);
  // A shift count may be wider than the lanes.
  if (!bits || !bits->isIntN(8 * laneBytes))
    return std::nullopt;
  ConstantVector lanes;
  for (unsigned at = 0; at < registerBytes; at += laneBytes)
    lanes.setLane(at, laneBytes, bits->getZExtValue());
  return lanes;
}

std::optional<ConstantVector> KnownLanes::computeVector(Operation *op, unsigned depth) {
  unsigned laneBytes = laneBytesOf(op->getResult(0));
  if (isa<VbrOp, VdupOp>(op)) {
    Value scalar = splatOf(op->getResult(0));
    return scalar ? operandLanes(scalar, laneBytes, depth) : std::nullopt;
  }
  if (auto select = dyn_cast<VselOp>(op)) {
    const ConstantVector *active = vector(select.getSrc0(), depth),
                         *inactive = active ? vector(select.getSrc1(), depth) : nullptr;
    KnownMask chosen = inactive ? mask(select.getMask(), depth) : KnownMask();
    if (!chosen.isConstant())
      return std::nullopt;
    ConstantVector lanes;
    for (unsigned at = 0; at < registerBytes; ++at)
      lanes.bytes[at] = (chosen.surely[at - at % laneBytes] ? active : inactive)->bytes[at];
    return lanes;
  }
  if (!VectorBuilder::laneOf(op->getResult(0)).isInteger())
    return std::nullopt;
  auto ramp = dyn_cast<VciOp>(op);
  if (!ramp)
    return computeBinary(op, depth);
  std::optional<APInt> base = constantBits(ramp.getIndex());
  if (!base)
    return std::nullopt;
  ConstantVector lanes;
  bool descends = ramp.getOrder() == Order::Desc;
  for (unsigned at = 0; at < registerBytes; at += laneBytes)
    lanes.setLane(at, laneBytes, base->getZExtValue() + (descends ? registerBytes - 1 - at : at) / laneBytes);
  return lanes;
}

using LaneFunction = int64_t (*)(int64_t, int64_t);

static LaneFunction laneFunctionOf(Operation *op) {
#define PTO_LANE(value)                                                                                      \
  [](auto) -> LaneFunction { return [](int64_t a, int64_t b) -> int64_t { return value; }; }
  return TypeSwitch<Operation *, LaneFunction>(op)
      .Case<VaddOp, VaddsOp>(PTO_LANE(a + b))
      .Case<VsubOp>(PTO_LANE(a - b))
      .Case<VmulOp, VmulsOp>(PTO_LANE(static_cast<uint64_t>(a) * b))
      .Case<VmaxOp, VmaxsOp>(PTO_LANE(std::max(a, b)))
      .Case<VminOp, VminsOp>(PTO_LANE(std::min(a, b)))
      .Case<VandOp>(PTO_LANE(a & b))
      .Case<VorOp>(PTO_LANE(a | b))
      .Case<VxorOp>(PTO_LANE(a ^ b))
      .Case<VshlOp, VshlsOp>(PTO_LANE(a << b))
      .Case<VshrOp, VshrsOp>(PTO_LANE(a >> b))
      .Default([](Operation *) -> LaneFunction { return nullptr; });
#undef PTO_LANE
}

std::optional<ConstantVector> KnownLanes::computeBinary(Operation *op, unsigned depth) {
  LaneFunction function = laneFunctionOf(op);
  unsigned laneBytes = laneBytesOf(op->getResult(0));
  const ConstantVector *left = function ? vector(op->getOperand(0), depth) : nullptr;
  std::optional<ConstantVector> right =
      left ? operandLanes(op->getOperand(1), laneBytes, depth) : std::nullopt;
  if (!right)
    return std::nullopt;
  KnownMask active = mask(op->getOperand(2), depth);
  if (!active.isConstant())
    return std::nullopt;
  bool isSigned = !VectorBuilder::laneOf(op->getResult(0)).isUnsignedInteger(),
       shifts = isa<VshlOp, VshlsOp, VshrOp, VshrsOp>(op);
  // A signed lane keeps its sign bit in a left shift.
  if (isSigned && isa<VshlOp, VshlsOp>(op))
    return std::nullopt;
  ConstantVector lanes;
  for (unsigned at = 0; at < registerBytes; at += laneBytes) {
    int64_t a = left->lane(at, laneBytes, isSigned), b = right->lane(at, laneBytes, isSigned);
    if (shifts && static_cast<uint64_t>(b) >= uint64_t{8} * laneBytes)
      return std::nullopt;
    lanes.setLane(at, laneBytes, active.surely[at] ? function(a, b) : 0);
  }
  return lanes;
}

Value KnownLanes::splatOf(Value value) {
  Value source = registerOf(value);
  Operation *op = source.getDefiningOp();
  if (!isa_and_nonnull<VbrOp, VdupOp>(op) || isa<VRegType>(op->getOperand(0).getType()) ||
      laneBytesOf(source) != laneBytesOf(value))
    return {};
  // Only a plain mask is examined, which keeps the depth of a query bounded.
  if (isa<VdupOp>(op) &&
      !isSubset(laneStarts(laneBytesOf(source)), mask(op->getOperand(1), caps::laneDepth.most).surely))
    return {};
  return op->getOperand(0);
}

std::optional<APInt> KnownLanes::uniformBits(Value value) {
  if (!isa<VRegType>(value.getType()))
    return constantBits(value);
  const ConstantVector *lanes = vector(value);
  unsigned laneBytes = laneBytesOf(value);
  if (!lanes || !lanes->isSplat(laneBytes))
    return std::nullopt;
  return APInt(8 * laneBytes, lanes->lane(0, laneBytes));
}

} // namespace pto
