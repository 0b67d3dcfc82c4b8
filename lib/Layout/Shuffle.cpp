#include "pto/Layout/Shuffle.h"

#include <algorithm>

namespace pto::layout {

Layout ShuffleStep::apply(Layout before) const {
  uint64_t slots = before.key(), moving = ~uint64_t{0} << (8 * width),
           entering = static_cast<uint8_t>(pushed);
  static_assert(std::endian::native == std::endian::little, "slot 0 must be the key's low byte");
  uint64_t moved = interleave ? ((slots & moving) << 8) | (entering << (8 * width))
                              : ((slots >> 8) & moving) | (entering << (8 * (numSlots - 1)));
  return Layout(std::bit_cast<Layout::Slots>((slots & ~moving) | moved));
}

unsigned ShuffleStep::numInstructions(Layout before, unsigned length) const {
  return squeezedLength(length, before.laneBits() | bitSet(pushed));
}

Cost ShuffleStep::cost(Layout before, unsigned length) const {
  unsigned count = numInstructions(before, length);
  return {.each = count, .depth = crossingDepth, .stalls = count};
}

void ShuffleStep::forEachInstruction(Layout before, unsigned length,
                                     llvm::function_ref<void(Operands)> emit) const {
  Layout after = apply(before);
  for (unsigned pair = 0, end = numInstructions(before, length); pair < end; ++pair) {
    unsigned first = spread(pair, before.laneBits() | bitSet(pushed));
    unsigned partner = first | bitSet(pushed), high = first | bitSet(popped(before));
    emit({before.registerOf(first), before.registerOf(partner < length ? partner : first),
          after.registerOf(first),
          high != first && high < length ? std::optional(after.registerOf(high)) : std::nullopt});
  }
}

Cost selectCost(Layout from, Layout to, unsigned length, unsigned shift) {
  // Registers that differ only in the bits shifted out are equal, and are built once.
  Layout target = to.withoutBits((1U << shift) - 1);
  unsigned sourceLength = ((length - 1) >> shift) + 1;
  unsigned results = target.numRegisters(sourceLength);
  unsigned selects = squeezedLength(sourceLength, target.laneBits() & from.laneBits());
  unsigned mergedBits = std::popcount(target.laneBits() & ~from.laneBits()), setup = 2 * mergedBits;
  if (from.laneBits())
    setup += 1 + (1U << std::popcount(from.laneBits() & ~target.laneBits()));
  return {(2 * selects) - results, setup, mergedBits + (from.laneBits() ? crossingDepth : 1)};
}

namespace {

/// Tries every sequence of step kinds. The bits that they push are left open as placeholders, and are read
/// off the target once everything else matches.
class ShuffleSearch {
public:
  ShuffleSearch(Layout from, Layout to, unsigned length, std::optional<Width> element)
      : from(from), to(to), length(length), element(element) {}

  std::optional<ShufflePlan> run() {
    for (unsigned depth = 1; depth <= maxSteps && !best; ++depth)
      extend(from, depth);
    return best;
  }

private:
  static constexpr unsigned maxSteps = 3;
  static constexpr int firstPlaceholder = 64;

  void extend(Layout current, unsigned remaining) {
    if (remaining == 0)
      return consider(current);
    for (Width width = element.value_or(0); width <= maxWidth; ++width)
      for (bool interleave : {false, true}) {
        steps.push_back({interleave, width, firstPlaceholder + static_cast<int>(steps.size())});
        extend(steps.back().apply(current), remaining - 1);
        steps.pop_back();
      }
  }

  void consider(Layout reached) {
    std::array<int, maxSteps> pushed{pad, pad, pad};
    for (unsigned slot = 0; slot < numSlots; ++slot) {
      if (reached[slot] >= firstPlaceholder)
        pushed[reached[slot] - firstPlaceholder] = to[slot];
      else if (reached[slot] != to[slot])
        return;
    }
    ShufflePlan plan{.steps = steps};
    Layout current = from;
    for (ShuffleStep &step : plan.steps) {
      step.pushed = pushed[step.pushed - firstPlaceholder];
      // A predicate instruction keeps only the lowest bit of each lane.
      if ((current.laneBits() & bitSet(step.pushed)) || (!element && step.width > current.width()))
        return;
      plan.cost += step.cost(current, length);
      current = step.apply(current);
    }
    if (!best || plan.cost.each < best->cost.each)
      best = plan;
  }

  Layout from, to;
  unsigned length;
  std::optional<Width> element;
  llvm::SmallVector<ShuffleStep, maxSteps> steps;
  std::optional<ShufflePlan> best;
};

} // namespace

ShufflePlan planShuffle(Layout from, Layout to, unsigned length, std::optional<Width> element) {
  if (from == to)
    return {};
  Cost selecting = selectCost(from, to, length);
  if (!element) // A mask is turned into a vector and back.
    selecting += {from.numRegisters(length) + to.numRegisters(length), 2, 2};
  std::optional<ShufflePlan> stepping = ShuffleSearch(from, to, length, element).run();
  auto time = [](Cost cost) { return cost.each + cost.setup + cost.stalls + cost.depth; };
  if (stepping && time(stepping->cost) <= time(selecting))
    return *stepping;
  return {.selects = true, .cost = selecting};
}

} // namespace pto::layout
