#include "Shuffles.h"

using namespace mlir;

namespace pto::vmi {

Registers runStep(VectorBuilder &emit, const Registers &source, layout::ShuffleStep step) {
  Registers result{step.apply(source.layout), source.length};
  result.values.resize(result.layout.numRegisters(result.length));
  step.forEachInstruction(source.layout, source.length, [&](layout::ShuffleStep::Operands at) {
    auto [low, high] =
        emit.interleave(step.interleave, source.values[at.lhs], source.values[at.rhs], step.width);
    result.values[at.low] = low;
    if (at.high)
      result.values[*at.high] = high;
  });
  return result;
}

static Registers shuffleMaskAsVector(VectorBuilder &emit, Registers mask, Layout target) {
  Type element = emit.unsignedType(std::min(mask.layout.width(), target.width()));
  for (Value &value : mask.values)
    value = emit.select(value, emit.splatBits(1, element), emit.splatBits(0, element));
  Registers result = spreadElements(emit, mask, target, mask.length, 0);
  for (Value &value : result.values)
    value = emit.compare(Comparison::Gt, value, 0);
  return result;
}

Registers runShuffle(VectorBuilder &emit, const Registers &source, Layout target,
                     const layout::ShufflePlan &plan) {
  if (plan.selects)
    return source.isMask() ? shuffleMaskAsVector(emit, source, target)
                           : spreadElements(emit, source, target, source.length, 0);
  Registers result = source;
  for (layout::ShuffleStep step : plan.steps)
    result = runStep(emit, result, step);
  return result;
}

/// Reads `source` at the lane `first` plus the weights of each position's slots.
static Value readLanes(VectorBuilder &emit, Value source, const SlotWeights &weights, unsigned first) {
  Width width = widthOf(source.getType());
  bool inPlace = first == 0, uniform = first == 0;
  for (unsigned slot = width; slot < layout::numSlots; ++slot) {
    inPlace &= !weights[slot] || weights[slot] == 1 << (slot - width);
    uniform &= weights[slot].value_or(0) == 0;
  }
  if (inPlace)
    return source;
  if (uniform)
    return emit.lanewise("vdup", source);
  return emit.permute(source, weighSlots(emit, weights, first, width));
}

Registers spreadElements(VectorBuilder &emit, const Registers &source, Layout target, unsigned length,
                         unsigned shift) {
  Width width = widthOf(source.values.front().getType());
  // The source's register bits that are lane bits here. Each doubles the registers that feed a result.
  unsigned merged = (target.laneBits() >> shift) & ~source.layout.laneBits();
  SlotWeights weights;
  for (unsigned slot = width; slot < layout::numSlots; ++slot) {
    unsigned bit = layout::bitSet(target[slot]);
    if (bit)
      weights[slot] = source.layout.byteOf(bit >> shift) >> width;
  }

  auto build = [&](auto &self, unsigned first, unsigned bits) -> Value {
    if (bits == 0)
      return readLanes(emit, source.values[source.layout.registerOf(first)], weights,
                       source.layout.byteOf(first) >> width);
    unsigned top = std::bit_floor(bits);
    Value clear = self(self, first, bits ^ top);
    if ((first | top) >= source.length)
      return clear;
    Value isClear = looseLanes(emit, target, 0, [&](unsigned index) { return !((index >> shift) & top); });
    return emit.select(isClear, clear, self(self, first | top, bits ^ top));
  };
  Registers result{target, length};
  llvm::SmallDenseMap<unsigned, Value> built;
  for (unsigned reg = 0; reg < target.numRegisters(length); ++reg) {
    unsigned first = target.firstIndex(reg) >> shift;
    Value &value = built[first];
    if (!value)
      value = build(build, first, merged);
    result.values.push_back(value);
  }
  return result;
}

Value lookUp(VectorBuilder &emit, const Registers &source, Value indices, unsigned begin, unsigned end) {
  int64_t lanes = layout::registerBytes >> widthOf(source.values.front().getType());
  Value within =
      end == 1 ? indices : emit.lanewise("vand", {indices, emit.splatBits(lanes - 1, elementOf(indices))});
  Value result = emit.permute(source.values[begin], within);
  for (unsigned reg = begin + 1; reg < end; ++reg)
    result = emit.select(emit.compare(Comparison::Gt, indices, (reg * lanes) - 1),
                         emit.permute(source.values[reg], within), result);
  return result;
}

Registers pickElements(VectorBuilder &emit, const Registers &source, unsigned length, IndexMap map) {
  Registers result{Layout::dense(length, maxWidth), length};
  for (unsigned reg = 0; reg < result.layout.numRegisters(length); ++reg) {
    unsigned first = result.layout.firstIndex(reg), end = std::min(result.layout.firstIndex(reg + 1), length);
    unsigned lowest = source.values.size() - 1, highest = 0;
    bool inPlace = true;
    for (unsigned index = first; index < end; ++index) {
      int64_t from = map(index);
      if (from < 0 || from >= source.length)
        continue;
      lowest = std::min(lowest, source.layout.registerOf(from));
      highest = std::max(highest, source.layout.registerOf(from));
      inPlace &= source.layout.byteOf(from) == result.layout.byteOf(index);
    }
    if (inPlace && lowest >= highest)
      result.values.push_back(source.values[lowest]);
    else
      result.values.push_back(lookUp(
          emit, source, mapIndices(emit, map, result.layout, reg, length, maxWidth), lowest, highest + 1));
  }
  return result;
}

Registers zip(const Registers &even, const Registers &odd) {
  Registers result{even.layout.withLowBits(1), 2 * even.length};
  for (auto [first, second] : llvm::zip_equal(even.values, odd.values))
    result.values.append({first, second});
  return result;
}

std::pair<Registers, Registers> unzip(const Registers &both, unsigned bit) {
  Registers clear{both.layout.withoutBits(1U << bit), both.length / 2}, set = clear;
  for (auto [reg, value] : llvm::enumerate(both.values))
    ((both.layout.firstIndex(reg) >> bit) & 1 ? set : clear).values.push_back(value);
  return {clear, set};
}

} // namespace pto::vmi
