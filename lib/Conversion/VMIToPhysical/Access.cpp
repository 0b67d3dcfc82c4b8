#include "Access.h"

#include "pto/Analysis/Scalars.h"
#include "pto/Target/VectorUnit.h"

using namespace mlir;
using pto::layout::firstBlockSlot;
using pto::layout::numSlots;

namespace pto::vmi {

unsigned numWindows(Width width) { return width == maxWidth ? 1 : ubBytes >> (width + 16); }

Layout blockForEachRow(unsigned length, unsigned rowLength, Width width) {
  Layout layout = Layout::dense(std::min(rowLength, blockBytes >> width), width);
  for (unsigned slot = firstBlockSlot, bit = std::countr_zero(rowLength);
       slot < numSlots && 1U << bit < length; ++slot, ++bit)
    layout = layout.with(slot, static_cast<int>(bit));
  return layout;
}

template <typename Op>
void Access::read(Op op, OpOperand &pointerUse, ValueRange vectors, ScopeFacts &facts) {
  pointer = pointerUse.get();
  offset = op.getOffset();
  repeatStride = op.getRepeatStride();
  isPaired = vectors.size() == 2;
  length = lengthOf(vectors[0]) * vectors.size();
  width = widthOf(vectors[0].getType());
  mask = op.getMask();
  if (mask && activePrefix(mask) == lengthOf(mask))
    mask = {};
  // A load with a mask still fills every register.
  if (!mask || isStore)
    prefix = mask ? activePrefix(mask) : lengthOf(vectors[0]);
  if (prefix) {
    *prefix *= vectors.size();
  } else if (auto first = mask.getDefiningOp<CreateMaskOp>(); first && isStore && !isPaired) {
    runTimePrefix = first.getActiveLanes();
    runTimePrefixBytes = facts.residueOf(first.getActiveLanesMutable()) * Residue::of(1 << width);
  }
  baseBytes =
      facts.residueOf(pointerUse) + (facts.residueOf(op.getOffsetMutable()) * Residue::of(1 << width));
  elements.inner = op.getDistMode() == "brc" ? 0 : 1;

  Value stride = op.getStride() ? Value(op.getStride()) : op.getBlockStride();
  unsigned period = op.getStride() ? length / op.getGroup().value_or(1) : blockBytes >> width;
  if (!stride || period >= length)
    return;
  if (std::optional<int64_t> known = constantOf(stride)) {
    // No larger stride stays within UB, and this keeps products of it in range.
    elements.outer =
        op.getStride() ? static_cast<int32_t>(*known) : int64_t{static_cast<uint16_t>(*known)} * period;
    if (elements.outer == period && (elements.inner == 1 || period == 1))
      elements = {};
    else
      elements.period = period;
    return;
  }
  elements.period = period;
  runTimeStride = stride;
  mayDescend = op.getStride() && ScalarAnalysis().rangeOf(stride).least < 0;
  strideBytes = op.getStride() ? facts.residueOf(op.getStrideMutable()[0]) * Residue::of(1 << width)
                               : Residue{firstBlockSlot, 0};
}

Access::Access(Operation *op, ScopeFacts &facts) : isStore(isa<StoreOp>(op)) {
  if (auto store = dyn_cast<StoreOp>(op))
    read(store, store.getDestinationMutable(), store.getValues(), facts);
  else
    read(cast<LoadOp>(op), op->getOpOperand(0), op->getResults(), facts);
}

Distance Access::distanceTo(unsigned index) const {
  return {runTimeStride ? index / elements.period : 0, elements(index)};
}

Residue Access::bytesOf(Distance distance) const {
  return (strideBytes * Residue::of(distance.rows)) + Residue::of(distance.elements * (1 << width));
}

std::optional<Layout> Access::rowBlockLayout() const {
  unsigned period = elements.period;
  if (period >= length || elements.inner == 0 || !std::has_single_bit(period) ||
      period << width >= layout::registerBytes)
    return std::nullopt;
  return blockForEachRow(length, period, width);
}

unsigned Access::anchorOf(Layout layout, unsigned reg) const {
  unsigned first = layout.firstIndex(reg);
  if (unsigned last = lastIndex(layout, reg); elements.outer < 0)
    return last - (last % elements.period);
  // Rows may overlap, so a later row can start below an element in the middle of this one.
  return elements.isLinearIn(layout, reg, length) ? first : first - (first % elements.period);
}

bool Access::hasShortOffsets(Layout layout, unsigned reg) const {
  int64_t furthest = std::max(elements(layout.firstIndex(reg)), elements(lastIndex(layout, reg)));
  int64_t rowLength = std::min(elements.period, length);
  return !runTimeStride && furthest + rowLength - elements(anchorOf(layout, reg)) + blockBytes <= UINT16_MAX;
}

Residue Access::anchorAddress(Layout layout, unsigned reg) const {
  Residue address = baseBytes + bytesOf(distanceTo(anchorOf(layout, reg)));
  // Rows that descend move it by some number of strides.
  return mayDescend ? address + (strideBytes * Residue{}) : address;
}

bool Access::isFull(Layout layout, unsigned reg) const {
  unsigned bits = layout.laneBits();
  return std::popcount(bits) + layout.width() == numSlots &&
         (layout.firstIndex(reg) | bits) < prefix.value_or(length);
}

/// A register in which each slot adds a fixed distance.
class Access::RegisterView {
public:
  RegisterView(const Access &access, Layout layout, unsigned reg)
      : layout(layout), first(layout.firstIndex(reg)), top(first | layout.laneBits()) {
    for (unsigned slot = 0; slot < numSlots; ++slot)
      if (unsigned index = first | layout::bitSet(layout[slot]); index != first && index < access.length)
        steps[slot] = access.distanceTo(index) - access.distanceTo(first);
    addressZeros = (access.baseBytes + access.bytesOf(access.distanceTo(first))).zeros();
    isAligned = addressZeros >= firstBlockSlot;
  }

  /// Whether the slots in use in `[begin, end)` add `unit`, twice that, and so on.
  bool doubles(unsigned begin, unsigned end, Distance unit) const {
    return llvm::all_of(llvm::seq(begin, end), [&](unsigned slot) {
      return !steps[slot] || steps[slot] == unit * (1 << (slot - begin));
    });
  }
  bool usesAll(unsigned begin, unsigned end) const {
    return !llvm::is_contained(ArrayRef(steps).slice(begin, end - begin), std::nullopt);
  }
  /// Whether lanes of `width` are `stride` elements apart.
  bool isStrided(Width width, int64_t stride) const {
    return layout.width() >= width && doubles(width, numSlots, {0, stride});
  }
  /// Whether the slots from `width` up hold the index bits in order, so that the first lanes are the first
  /// elements.
  bool isInOrder(Width width) const { return layout == Layout::dense(layout.laneBits() + 1, width); }

  Layout layout;
  /// The lowest and highest index that the register has room for.
  unsigned first, top;
  std::array<std::optional<Distance>, numSlots> steps;
  unsigned addressZeros;
  bool isAligned;
};

bool Access::startsPair(Layout layout, unsigned reg) const {
  if (layout.laneBits() & 1 || reg % 2 != 0 || !std::has_single_bit(elements.period))
    return false;
  RegisterView view(*this, layout, reg);
  // An interleaving store ignores its mask.
  return view.isAligned && view.usesAll(width, numSlots) && view.isStrided(width, 2) &&
         prefix > view.top + 1 && distanceTo(view.first + 1) - distanceTo(view.first) == Distance{0, 1};
}

std::optional<Transfer> Access::alignedTransfer(const RegisterView &view) const {
  unsigned perBlock = blockBytes >> width;
  // Of the aligned loads, only the one of blocks takes a mask.
  bool readsAll = !isStore && !mask;
  for (Width lane = width; lane <= maxWidth; ++lane) {
    bool readsOwnBlocks =
        view.usesAll(lane, numSlots) && view.top < llvm::alignTo(length, view.isInOrder(lane) ? perBlock : 1);
    if (view.isStrided(lane, 1) && (isStore || (readsAll && readsOwnBlocks)))
      return Transfer{Transfer::Dense, lane};
  }

  if (!view.doubles(width, firstBlockSlot, {0, 1}))
    return std::nullopt;
  if (!isStore && view.doubles(firstBlockSlot, numSlots, {}))
    return Transfer{Transfer::Blocks, width};

  // A block is moved whole if any of its lanes is active.
  bool endsWithBlock = runTimePrefix ? runTimePrefixBytes.zeros() >= firstBlockSlot && length % perBlock == 0
                                     : prefix && *prefix % perBlock == 0;
  bool storesWholeBlocks = endsWithBlock && view.layout.slotsOf(perBlock - 1) == blockBytes - (1U << width);
  Distance stride = view.steps[firstBlockSlot].value_or(Distance{0, perBlock});
  // Nothing on record says that the hardware takes a negative stride.
  bool ascends = stride.elements >= 0 && (stride.rows == 0 || !mayDescend);
  if ((!isStore || storesWholeBlocks) && ascends && view.doubles(firstBlockSlot, numSlots, stride) &&
      bytesOf(stride).zeros() >= firstBlockSlot && stride.elements / perBlock <= INT16_MAX)
    return Transfer{Transfer::Blocks, width, stride};
  return std::nullopt;
}

std::optional<Transfer> Access::transferFor(Layout layout, unsigned reg) const {
  if (prefix && *prefix <= layout.firstIndex(reg))
    return Transfer{Transfer::None};
  if (startsPair(layout, reg & ~1U))
    return Transfer{reg % 2 == 0 ? Transfer::Pair : Transfer::None};

  bool isLinear = elements.isLinearIn(layout, reg, length);
  if (isLinear) {
    RegisterView view(*this, layout, reg);
    // A one-point store ignores its mask.
    if (view.doubles(0, numSlots, {}) && prefix)
      return Transfer{Transfer::Element};
    // It reads one element for each block, and needs no more alignment than those eight take.
    if (!isStore && !mask && width > 0 && view.addressZeros >= width + numSlots - firstBlockSlot &&
        view.doubles(0, firstBlockSlot, {}) && view.doubles(firstBlockSlot, numSlots, {0, 1}))
      return Transfer{Transfer::ElementPerBlock};
    if (std::optional<Transfer> transfer = view.isAligned ? alignedTransfer(view) : std::nullopt)
      return transfer;
    bool fills = view.usesAll(width, numSlots) && view.top < length;
    if (view.isInOrder(width) && view.isStrided(width, 1) &&
        (isStore ? prefix || runTimePrefix : fills && !mask))
      return Transfer{Transfer::Stream};
  }
  if (width < maxWidth && layout.width() > 0 && isLinear && hasShortOffsets(layout, reg))
    return Transfer{Transfer::Indexed, 1};
  return layout.width() == maxWidth ? std::optional(Transfer{Transfer::Indexed, maxWidth}) : std::nullopt;
}

std::optional<AccessPlan> Access::plan(Layout layout) const {
  AccessPlan plan;
  Transfer::Kind before = Transfer::None;
  // Depth counts only what a transfer takes beyond a plain one.
  auto takes = [&](unsigned depth) { plan.cost.depth = std::max(plan.cost.depth, depth); };
  for (unsigned reg = 0, count = layout.numRegisters(length); reg < count; ++reg) {
    std::optional<Transfer> transfer = transferFor(layout, reg);
    if (!transfer)
      return std::nullopt;
    bool sameKind = std::exchange(before, transfer->kind) == transfer->kind && reg > 0;
    auto moved = [&] { return distanceTo(layout.firstIndex(reg)) - distanceTo(layout.firstIndex(reg - 1)); };
    switch (transfer->kind) {
    case Transfer::None:
    case Transfer::Repeat:
      break;
    case Transfer::Element:
    case Transfer::ElementPerBlock:
      if (!isStore && sameKind && moved() == Distance{})
        transfer->kind = Transfer::Repeat;
      else
        plan.cost.each += 1;
      break;
    case Transfer::Pair:
      plan.cost.each += 1;
      plan.cost.stalls += isStore;
      takes(isStore);
      break;
    case Transfer::Dense:
    case Transfer::Blocks: {
      bool isStrided = transfer->blockStride != Distance{};
      plan.cost.each += 1;
      // A strided access takes no offset, so each needs its own address arithmetic.
      plan.cost.stalls += isStrided && !constantOf(offset);
      if (isStrided && !transfer->blockStride.rows)
        plan.cost.stalls +=
            vector_unit::bankTurns(transfer->blockStride.elements / (blockBytes >> width), isStore) - 1;
      if ((isStore || isStrided) && !isFull(layout, reg))
        plan.cost.setup = std::max(plan.cost.setup, prefixCost(layout));
      break;
    }
    case Transfer::Stream:
      transfer->continues = sameKind && moved() == Distance{0, layout.laneBits() + 1};
      plan.cost.each += transfer->continues ? 1 : 2;
      takes(layout::crossingDepth);
      break;
    case Transfer::Indexed:
      plan.cost.each += indexedCost * (hasShortOffsets(layout, reg) ? 1 : numWindows(width));
      takes(layout::indexedDepth);
      plan.cost.setup = 2 + (isFull(layout, reg) ? 1 : prefixCost(layout));
      break;
    }
    plan.transfers.push_back(*transfer);
  }
  return plan;
}

} // namespace pto::vmi
