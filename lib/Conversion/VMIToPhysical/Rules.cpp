#include "Rules.h"

#include "pto/Dialect/Core/Caps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace pto::vmi {

void ScopeFacts::propose(unsigned length, Layout layout) {
  // A layout that spreads a vector over more registers than this would spill.
  constexpr unsigned maxSparseRegisters = 16;
  unsigned maxRegisters =
      std::max(maxSparseRegisters, 2 * Layout::dense(length, maxWidth).numRegisters(length));
  SmallVector<Layout, 8> &layouts = layoutsByLength[length];
  if (!llvm::is_contained(layouts, layout) && layout.numRegisters(length) <= maxRegisters &&
      !caps::candidateLayouts.isExceededBy(layouts.size() + 1, scopeLocation))
    layouts.push_back(layout);
}

void ScopeFacts::proposeUsualLayouts(unsigned length, Width width) {
  constexpr unsigned maxDeinterleavedBits = 2;
  for (; width <= maxWidth; ++width)
    for (unsigned first = 0; first <= maxDeinterleavedBits; ++first)
      if (first == 0 || first + layout::numSlots - width <= layout::indexBits(length))
        propose(length, Layout::dense(length, width, first));
}

SmallVector<Layout, 8> ScopeFacts::candidates(unsigned length, Width width) const {
  SmallVector<Layout, 8> result{Layout::dense(length, width)};
  if (auto found = layoutsByLength.find(length); found != layoutsByLength.end())
    for (Layout layout : found->second)
      if (layout.width() >= width && layout != result.front())
        result.push_back(layout);
  return result;
}

const layout::ShufflePlan &ScopeFacts::shuffle(Layout from, Layout to, unsigned length,
                                               std::optional<Width> element) {
  auto [entry, isNew] = shuffles.try_emplace({from.key(), to.key(), length, element});
  if (isNew)
    entry->second = layout::planShuffle(from, to, length, element);
  return entry->second;
}

Residue ScopeFacts::residueOf(OpOperand &use) {
  auto [entry, isNew] = residues.try_emplace(&use);
  if (isNew)
    entry->second = alignment.residueOf(use.get());
  return entry->second;
}

const Rule *ruleFor(Operation *op) {
  if (isLanewise(op))
    return nullptr;
  return TypeSwitch<Operation *, const Rule *>(op)
      .Case([](LoadOp) { return &loadRule; })
      .Case([](StoreOp) { return &storeRule; })
      .Case([](LoadMaskOp) { return &loadMaskRule; })
      .Case([](StoreMaskOp) { return &storeMaskRule; })
      .Case<GatherOp, ScatterOp>([](auto) { return &gatherScatterRule; })
      .Case<ConvertOp, ExpDifOp>([](auto) { return &convertRule; })
      .Case([](InterpretCastOp) { return &reinterpretRule; })
      .Case([](ResizeOp) { return &resizeRule; })
      .Case<ReduceAddOp, ReduceMulOp, ReduceMaxOp, ReduceMinOp>([](auto) { return &reduceRule; })
      .Case<HistogramOp, CumulativeHistogramOp>([](auto) { return &histogramRule; })
      .Case([](BroadcastOp broadcast) { return isGenerated(broadcast) ? nullptr : &broadcastRule; })
      .Case([](SelectLanesOp) { return &selectLanesRule; })
      .Case<InterleaveOp, DeinterleaveOp>([](auto) { return &interleaveRule; })
      .Default([](Operation *) { return nullptr; });
}

} // namespace pto::vmi
