#include "pto/Layout/Reduction.h"

namespace pto::layout {

ReductionState ReductionState::without(unsigned bits) const {
  return {layout.withoutBits(bits), squeezedLength(length, bits), groupBits - std::popcount(bits)};
}

/// Whether the lanes of each block belong to one group, and no two blocks to the same one.
static bool hasGroupPerBlock(ReductionState state) {
  unsigned pending = state.pendingBits();
  return state.layout.slotsOf(pending) < blockBytes && state.layout.slotsOf(~pending) % blockBytes == 0;
}

std::optional<ReductionPlan> planReduction(ReductionState state, Width element, LaneReduction last) {
  ReductionPlan plan{.last = last};
  auto registers = [&] { return state.layout.numRegisters(state.length); };
  while (true) {
    unsigned before = registers();
    plan.cost.depth += std::popcount(state.foldableBits());
    state = state.without(state.foldableBits());
    plan.cost.each += before - registers();
    if (state.groupBits == 0) {
      plan.last = LaneReduction::None;
      plan.result = state.layout;
      return plan;
    }
    ReductionState done = state.without(state.pendingBits());
    if (last == LaneReduction::Whole) {
      unsigned groupsPerRegister = 1U << std::popcount(done.layout.laneBits());
      // Only one of the two ports takes these.
      plan.cost +=
          {done.length, groupsPerRegister == 1 ? 0 : groupsPerRegister, wholeReductionDepth, done.length};
      return plan;
    }
    if (last == LaneReduction::Blocks && hasGroupPerBlock(state)) {
      for (unsigned slot = firstBlockSlot; slot < numSlots; ++slot)
        plan.result = plan.result.with(slot - firstBlockSlot + element, done.layout[slot]);
      plan.cost += {registers(), 0, blockReductionDepth};
      return plan;
    }

    Width width = state.layout.width();
    if (bitSet(state.layout[width]) & ~state.pendingBits())
      return std::nullopt;
    // Another register, if there is one, fills the half that this frees.
    int next = std::countr_one(state.layout.laneBits());
    ShuffleStep step{false, width, bitSet(next) < state.length ? next : pad};
    plan.halvings.push_back(step);
    plan.cost += step.cost(state.layout, state.length);
    state.layout = step.apply(state.layout);
  }
}

} // namespace pto::layout
