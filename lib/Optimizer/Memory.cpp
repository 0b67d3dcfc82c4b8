#include "Memory.h"

#include "Scopes.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Physical/ArithmeticOps.h"
#include "pto/Dialect/Physical/ShuffleOps.h"
#include "pto/Dialect/Physical/SyncOps.h"
#include "pto/Transforms/IntegerRange.h"

using namespace mlir;

namespace pto::opt {

void Address::add(const Address &other, uint32_t factor) {
  constant += other.constant * factor;
  isWide &= other.isWide;
  for (const Term &term : other.terms) {
    auto *at = llvm::partition_point(
        terms, [&](const Term &own) { return std::less()(own.value.getImpl(), term.value.getImpl()); });
    if (at == terms.end() || at->value != term.value)
      at = terms.insert(at, {term.value, 0, term.bounds});
    at->factor += term.factor * factor;
    if (at->factor == 0)
      terms.erase(at);
  }
}

std::optional<int32_t> Address::distanceTo(const Address &other) const {
  return terms == other.terms ? std::optional(static_cast<int32_t>(other.constant - constant)) : std::nullopt;
}

bool mayOverlap(const Footprint &a, const Footprint &b, Operation *loop) {
  if (!a.start || !b.start)
    return true;
  // The range of b's start less a's.
  int64_t least = static_cast<int32_t>(b.start->constant - a.start->constant), greatest = least;
  auto accumulate = [&](const Address &own, const Address &other, int64_t sign) {
    for (const Address::Term &term : own.terms) {
      if (llvm::is_contained(other.terms, term) && !(loop && isDefinedIn(term.value, loop)))
        continue;
      if (!term.bounds)
        return false;
      int64_t factor = sign * static_cast<int32_t>(term.factor);
      least += std::min(factor * term.bounds->first, factor * term.bounds->second);
      greatest += std::max(factor * term.bounds->first, factor * term.bounds->second);
    }
    return true;
  };
  if (!accumulate(*b.start, *a.start, 1) || !accumulate(*a.start, *b.start, -1) || !llvm::isInt<31>(least) ||
      !llvm::isInt<31>(greatest))
    return true;
  return least < int64_t{a.bytes} && greatest > -int64_t{b.bytes};
}

std::optional<OffsetOperands> OffsetOperands::of(Operation *op) {
  if (!isa<VldsOp, Vldsx2Op, VstsOp, Vstsx2Op>(op))
    return std::nullopt;
  unsigned at = isa<Vstsx2Op>(op) ? 2 : isa<VstsOp>(op) ? 1 : 0;
  return OffsetOperands{op->getOpOperand(at), op->getOpOperand(at + 1)};
}

unsigned OffsetOperands::elementBytes() const { return pointeeBytes(pointer.get()); }

uint32_t MemoryAnalysis::bytesStored(VstsOp op) {
  std::optional<StoreShape> shape = StoreShape::of(op.getDistOrDefault());
  if (!shape)
    return registerBytes;
  if (shape->isOnePoint)
    return shape->storedBytes;
  ByteSet active = known.mask(op.getMask()).maybeActive(shape->laneBytes);
  size_t extent = isSubset(active, firstBytes(active.count())) ? active.count() : registerBytes;
  return extent / shape->laneBytes * shape->storedBytes;
}

/// The bits that hold an address or a part of one; 0 for a type that cannot.
static unsigned addressBitsOf(Type type) {
  return isa<PtrType, IndexType>(type) ? 64 : type.isInteger() ? type.getIntOrFloatBitWidth() : 0;
}

std::optional<Address> MemoryAnalysis::expand(Operation *op, unsigned depth) {
  if (auto append = dyn_cast<VstusOp>(op); append && pointeeBytes(append.getBase())) {
    Address next = addressOf(append.getBase(), depth);
    next.add(addressOf(append.getOffset(), depth), pointeeBytes(append.getBase()));
    next.isWide = false;
    return next;
  }
  if (op->getNumResults() != 1 ||
      !llvm::all_of(op->getOperandTypes(), [](Type type) { return addressBitsOf(type) >= 32; }))
    return std::nullopt;
  auto sum = [&](uint32_t first, uint32_t second = 0) {
    Address address{.isWide = addressBitsOf(op->getOperand(0).getType()) == 64};
    address.add(addressOf(op->getOperand(0), depth), first);
    if (second)
      address.add(addressOf(op->getOperand(1), depth), second);
    return address;
  };
  if (isa<CastPtrOp, PtrToIntOp, IntToPtrOp, arith::IndexCastOp, arith::IndexCastUIOp, arith::ExtSIOp,
          arith::ExtUIOp, arith::TruncIOp>(op))
    return sum(1);
  if (isa<AddPtrOp>(op) && pointeeBytes(op->getResult(0)))
    return sum(1, pointeeBytes(op->getResult(0)));
  if (isa<arith::AddIOp, arith::SubIOp>(op))
    return sum(1, isa<arith::AddIOp>(op) ? 1 : -1);
  // Folding puts a constant on the right.
  std::optional<APInt> right =
      isa<arith::MulIOp, arith::ShLIOp>(op) ? constantBits(op->getOperand(1)) : std::nullopt;
  if (right && isa<arith::MulIOp>(op))
    return sum(right->getLoBits(32).getZExtValue());
  if (right && right->ult(32))
    return sum(1U << right->getZExtValue());
  return std::nullopt;
}

Address MemoryAnalysis::addressOf(Value value, unsigned depth) {
  constexpr unsigned deepest = 16, mostTerms = 6, boundBits = 24;
  if (std::optional<APInt> bits = constantBits(value))
    return {.constant = static_cast<uint32_t>(bits->getLoBits(32).getZExtValue()),
            .isWide = bits->isSignedIntN(32)};
  if (auto found = addresses.find(value); found != addresses.end())
    return found->second;
  Operation *op = value.getDefiningOp();
  std::optional<Address> address = op && depth < deepest ? expand(op, depth + 1) : std::nullopt;
  if (address && address->terms.size() <= mostTerms)
    return addresses[value] = *address;

  Address::Term term{value, 1, std::nullopt};
  if (value.getType().isSignlessIntOrIndex())
    if (ConstantIntRanges range = rangeOf(value);
        range.smin().isSignedIntN(boundBits) && range.smax().isSignedIntN(boundBits))
      term.bounds.emplace(range.smin().getSExtValue(), range.smax().getSExtValue());
  return addresses[value] = Address{.terms = {term}};
}

Footprint MemoryAnalysis::blockFootprint(Value pointer, Value blockStride, Value repeatStride, bool writes) {
  Footprint footprint{.reads = !writes, .writes = writes};
  std::optional<APInt> stride = constantBits(blockStride), skipped = constantBits(repeatStride);
  if (!stride || !skipped)
    return footprint;
  // From the pointer on, which holds for the post-update form too.
  footprint.start = addressOf(pointer);
  footprint.bytes =
      (skipped->getZExtValue() + 1) * blockBytes + stride->getZExtValue() * (registerBytes - blockBytes);
  return footprint;
}

/// A stream holds back less than a block, just below its address.
std::optional<Footprint> MemoryAnalysis::streamFootprint(Operation *op) {
  auto around = [](Address start, uint32_t bytes, bool writes) {
    start.constant -= blockBytes;
    return Footprint{!writes, writes, start, blockBytes + bytes, true};
  };
  if (isa<VldasOp, VldusOp>(op))
    return around(addressOf(op->getOperand(0)), registerBytes + blockBytes, false);
  if (auto append = dyn_cast<VstusOp>(op))
    return around(addressOf(append.getBase()), registerBytes, true);
  if (auto flush = dyn_cast<VstasOp>(op);
      flush && !isPostUpdate(op) && pointeeBytes(flush.getDestination())) {
    Address end = addressOf(flush.getDestination());
    end.add(addressOf(flush.getOffset()), pointeeBytes(flush.getDestination()));
    return around(end, 0, true);
  }
  return isa<InitAlignOp>(op) ? std::optional(Footprint{.usesStream = true}) : std::nullopt;
}

/// A number that no lane of `value`, a vector or a scalar of integers, exceeds. Each lane is also at least
/// zero, whether or not it is signed, so no step on the way has wrapped.
static std::optional<uint64_t> boundOfLanes(KnownLanes &known, Value value, unsigned laneBytes,
                                            unsigned depth = 0) {
  constexpr unsigned deepest = 4, boundBits = 20;
  auto ifSmall = [&](uint64_t bound) {
    return llvm::isUIntN(std::min(8 * laneBytes - 1, boundBits), bound) ? std::optional(bound) : std::nullopt;
  };
  if (!isa<VRegType>(value.getType())) {
    if (std::optional<APInt> bits = constantBits(value))
      return bits->isNegative() ? std::nullopt : ifSmall(bits->getLimitedValue());
    return value.getType().isSignlessInteger() ? ifSmall(rangeOf(value).umax().getLimitedValue())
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
  if (depth == deepest || !isa_and_nonnull<VbrOp, VciOp, VaddOp, VaddsOp, VmulOp, VmulsOp, VandOp>(op) ||
      !VectorBuilder::laneOf(value).isInteger(8 * laneBytes))
    return std::nullopt;
  // A mask only turns lanes to zero.
  std::optional<uint64_t> left = boundOfLanes(known, op->getOperand(0), laneBytes, depth + 1);
  if (isa<VbrOp, VciOp>(op))
    return left && isa<VciOp>(op) ? ifSmall(*left + registerBytes / laneBytes - 1) : left;
  std::optional<uint64_t> right = boundOfLanes(known, op->getOperand(1), laneBytes, depth + 1);
  if (!left || !right)
    return isa<VandOp>(op) ? (left ? left : right) : std::nullopt;
  return isa<VandOp>(op) ? std::min(left, right)
                         : ifSmall(isa<VaddOp, VaddsOp>(op) ? *left + *right : *left * *right);
}

Footprint MemoryAnalysis::footprintOf(Operation *op) {
  if (isa<Vgather2Op, VscatterOp>(op)) {
    bool writes = isa<VscatterOp>(op);
    Value pointer = op->getOperand(writes), indices = op->getOperand(writes + 1);
    std::optional<uint64_t> last = boundOfLanes(known, indices, laneBytesOf(indices));
    return {!writes, writes, last ? std::optional(addressOf(pointer)) : std::nullopt,
            static_cast<uint32_t>(last.value_or(0) + 1) * pointeeBytes(pointer)};
  }
  if (std::optional<OffsetOperands> operands = OffsetOperands::of(op)) {
    bool writes = isa<VstsOp, Vstsx2Op>(op);
    Address start = addressOf(operands->pointer.get());
    if (!isPostUpdate(op))
      start.add(addressOf(operands->offset.get()), operands->elementBytes());
    return {!writes, writes, start,
            isa<VldsOp>(op)   ? bytesLoaded(cast<VldsOp>(op).getDist())
            : isa<VstsOp>(op) ? bytesStored(cast<VstsOp>(op))
                              : 2 * registerBytes};
  }
  if (auto load = dyn_cast<VsldbOp>(op))
    return blockFootprint(load.getSource(), load.getBlockStride(), load.getRepeatStride(), false);
  if (auto store = dyn_cast<VsstbOp>(op))
    return blockFootprint(store.getDestination(), store.getBlockStride(), store.getRepeatStride(), true);
  if (isa<LoadOp, LoadScalarOp, StoreOp, StoreScalarOp>(op) &&
      cast<PtrType>(op->getOperand(0).getType()).getSpace() == Space::UB) {
    bool writes = op->getNumResults() == 0;
    uint32_t bytes = pointeeBytes(op->getOperand(0));
    Address start = addressOf(op->getOperand(0));
    start.add(addressOf(op->getOperand(1)), bytes);
    // Other sizes are padded.
    return {!writes, writes, llvm::has_single_bit(bytes) ? std::optional(start) : std::nullopt, bytes};
  }
  if (isa<Vgather2BcOp, VgatherbOp, PldsOp, PldiOp, LoadOp, LoadScalarOp>(op))
    return {.reads = true};
  if (op->getNumRegions() || isMemoryEffectFree(op))
    return {};
  return streamFootprint(op).value_or(
      Footprint{.reads = true, .writes = true, .usesStream = !isa<MemBarOp>(op)});
}

} // namespace pto::opt
