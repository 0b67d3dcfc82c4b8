#include "LanePatterns.h"

using namespace mlir;

namespace pto::vmi {
namespace {

/// What each lane of a predicate must be. Lanes past the end of the list do not matter.
using WantedLanes = SmallVector<std::optional<bool>, layout::registerBytes>;

/// The lanes `[begin, end)`, where `begin` and `end` each have some leeway.
struct ActiveRun {
  unsigned minBegin, maxBegin, minEnd, maxEnd;
};

} // namespace

/// Nothing if an inactive lane lies between two active ones. There must be an active one.
static std::optional<ActiveRun> asOneRun(const WantedLanes &lanes, unsigned numLanes) {
  unsigned first = llvm::find(lanes, true) - lanes.begin();
  unsigned end = lanes.rend() - std::find(lanes.rbegin(), lanes.rend(), true);
  ActiveRun run{0, first, end, numLanes};
  for (auto [lane, wanted] : llvm::enumerate(lanes)) {
    if (wanted != false)
      continue;
    if (lane < first)
      run.minBegin = lane + 1;
    else if (lane < end)
      return std::nullopt;
    else
      run.maxEnd = std::min<unsigned>(run.maxEnd, lane);
  }
  return run;
}

/// The lanes modulo `period`, if those that meet agree.
static std::optional<WantedLanes> wrapAround(const WantedLanes &lanes, unsigned period) {
  WantedLanes wrapped(period);
  for (auto [lane, wanted] : llvm::enumerate(lanes)) {
    std::optional<bool> &merged = wrapped[lane % period];
    if (wanted && merged && wanted != merged)
      return std::nullopt;
    if (wanted)
      merged = wanted;
  }
  return wrapped;
}

static WantedLanes everyOther(const WantedLanes &lanes, unsigned first) {
  WantedLanes result;
  for (unsigned lane = first; lane < lanes.size(); lane += 2)
    result.push_back(lanes[lane]);
  return result;
}

/// The bits of the predicate between those of lanes of `width` are clear.
static Value buildPredicate(VectorBuilder &emit, const WantedLanes &lanes, Width width) {
  unsigned numLanes = layout::registerBytes >> width;
  // Prefer a power of two, which needs no scalar register.
  auto prefix = [&](unsigned least, unsigned most) {
    return emit.firstLanes(most == numLanes ? most : std::min(std::bit_ceil(least), most), width);
  };
  if (!llvm::is_contained(lanes, true))
    return emit.firstLanes(0U, width);
  std::optional<ActiveRun> run = asOneRun(lanes, numLanes);
  if (run && run->minBegin == 0)
    return prefix(run->minEnd, run->maxEnd);
  if (run)
    return emit.maskLogic("pxor", {prefix(run->minBegin, run->maxBegin), prefix(run->minEnd, run->maxEnd)},
                          width);

  WantedLanes even = everyOther(lanes, 0), odd = everyOther(lanes, 1);
  if (width < maxWidth && !llvm::is_contained(odd, true))
    return emit.castMask(buildPredicate(emit, even, width + 1), width);

  for (unsigned period = 2; period < numLanes; period *= 2) {
    std::optional<WantedLanes> wrapped = wrapAround(lanes, period);
    run = wrapped ? asOneRun(*wrapped, period) : std::nullopt;
    if (!run || (run->minBegin != 0 && run->maxEnd != period))
      continue;
    // Shifting the lane number to the top of the lane takes it modulo the period.
    unsigned shift = (8U << width) - std::countr_zero(period);
    Value phase = emit.shiftLeft(emit.laneNumbers(width), shift);
    return run->minBegin == 0 ? emit.compare(Comparison::Lt, phase, int64_t{run->minEnd} << shift)
                              : emit.compare(Comparison::Gt, phase, int64_t{run->maxBegin - 1} << shift);
  }
  return emit.interleave(true, buildPredicate(emit, even, width), buildPredicate(emit, odd, width), width)
      .first;
}

static Value selectLanes(VectorBuilder &emit, Layout layout, unsigned reg, Width width, LaneTest isActive,
                         std::optional<bool> inPadding) {
  WantedLanes lanes;
  unsigned first = layout.firstIndex(reg);
  for (unsigned byte = 0; byte < layout::registerBytes; byte += 1U << width) {
    std::optional<unsigned> offset = layout.indexAt(byte);
    lanes.push_back(offset ? isActive(first + *offset) : inPadding);
  }
  return llvm::is_contained(lanes, false) ? buildPredicate(emit, lanes, width) : emit.allTrue(width);
}

Value looseLanes(VectorBuilder &emit, Layout layout, unsigned reg, LaneTest isActive) {
  return selectLanes(emit, layout, reg, layout.width(), isActive, std::nullopt);
}

Value exactLanes(VectorBuilder &emit, Layout layout, unsigned reg, Width width, LaneTest isActive) {
  return selectLanes(emit, layout, reg, width, isActive, false);
}

Value lanesBelow(VectorBuilder &emit, Layout layout, unsigned reg, Width width, unsigned limit) {
  unsigned bits = layout.laneBits();
  if (std::popcount(bits) + width == layout::numSlots && (layout.firstIndex(reg) | bits) < limit)
    return emit.allTrue(width);
  return exactLanes(emit, layout, reg, width, [&](unsigned index) { return index < limit; });
}

unsigned prefixCost(Layout layout) { return layout.risesEvenly() ? 1 : 5; }

bool IndexMap::isLinearIn(Layout layout, unsigned reg, unsigned length) const {
  unsigned first = layout.firstIndex(reg), last = std::min(first | layout.laneBits(), length - 1);
  return std::has_single_bit(period) || first / period == last / period;
}

Value weighSlots(VectorBuilder &emit, const SlotWeights &weights, int64_t base, Width width) {
  Value sum;
  unsigned laneSize = 8U << width;
  for (unsigned begin = width, end; begin < layout::numSlots; begin = end) {
    end = begin + 1;
    int64_t weight = weights[begin].value_or(0);
    if (weight == 0)
      continue;
    // A run of slots whose weights double is one bit field of the lane number.
    while (end < layout::numSlots && (!weights[end] || weights[end] == weight * (1 << (end - begin))))
      ++end;
    unsigned above = end == layout::numSlots ? 0 : laneSize - (end - width);
    // Zeros follow the lowest field up, so moving it down less far multiplies it.
    unsigned scale =
        begin == width ? std::min<unsigned>(above, std::countr_zero(static_cast<uint64_t>(weight))) : 0;
    Value field =
        emit.shiftRight(emit.shiftLeft(emit.laneNumbers(width), above), above + begin - width - scale);
    Value term = emit.times(field, weight >> scale);
    sum = sum ? emit.lanewise("vadd", {sum, term}) : term;
  }
  return sum ? emit.plus(sum, base) : emit.splatBits(base, emit.unsignedType(width));
}

Value mapIndices(VectorBuilder &emit, IndexMap map, Layout layout, unsigned reg, unsigned length,
                 Width width) {
  if (map.isLinearIn(layout, reg, length)) {
    unsigned first = layout.firstIndex(reg);
    SlotWeights weights;
    for (unsigned slot = width; slot < layout::numSlots; ++slot)
      if (unsigned index = first | layout::bitSet(layout[slot]); index != first && index < length)
        weights[slot] = map(index) - map(first);
    return weighSlots(emit, weights, map(first), width);
  }
  // Multiplying by a rounded-up reciprocal divides exactly, and within 32 bits, for indices of this size.
  constexpr unsigned maxIndexBits = 14;
  unsigned shift = maxIndexBits + layout::indexBits(map.period);
  Value index = mapIndices(emit, {}, layout, reg, length, width);
  Value row = emit.shiftRight(emit.times(index, (int64_t{1} << shift) / map.period + 1), shift);
  Value result = emit.times(row, map.outer - (map.period * map.inner));
  if (map.inner != 0)
    result = emit.lanewise("vadd", {result, emit.times(index, map.inner)});
  return emit.plus(result, map.base);
}

} // namespace pto::vmi
