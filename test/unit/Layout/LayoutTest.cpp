#include "pto/Layout/Reduction.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

using namespace pto::layout;

namespace {

/// A register as the number at each byte position.
using Register = std::array<int64_t, registerBytes>;
constexpr int64_t junk = int64_t{1} << 40;

std::vector<Register> place(Layout layout, unsigned length) {
  Register empty;
  empty.fill(junk);
  std::vector<Register> registers(layout.numRegisters(length), empty);
  for (unsigned index = 0; index < length; ++index)
    registers.at(layout.registerOf(index))[layout.byteOf(index)] = index;
  return registers;
}

/// Runs a step the way the instruction set defines `vintlv` and `vdintlv`.
std::vector<Register> execute(ShuffleStep step, Layout before, unsigned length,
                              const std::vector<Register> &in) {
  std::vector<Register> out(step.apply(before).numRegisters(length));
  step.forEachInstruction(before, length, [&](ShuffleStep::Operands operands) {
    std::array<Register, 2> sources{in.at(operands.lhs), in.at(operands.rhs)}, results{};
    for (unsigned at = 0; at < 2 * registerBytes; ++at) {
      unsigned lane = at >> step.width, byte = ((lane / 2) << step.width) + (at % (1U << step.width));
      if (step.interleave)
        results[at / registerBytes][at % registerBytes] = sources[lane % 2][byte];
      else
        results[lane % 2][byte] = sources[at / registerBytes][at % registerBytes];
    }
    out.at(operands.low) = results[0];
    if (operands.high)
      out.at(*operands.high) = results[1];
  });
  return out;
}

Layout randomLayout(std::mt19937 &random, unsigned length) {
  std::vector<int> bits(indexBits(length) + numSlots, pad);
  std::iota(bits.begin(), bits.begin() + indexBits(length), 0);
  std::ranges::shuffle(bits, random);
  Layout layout;
  for (unsigned slot = 0; slot < numSlots; ++slot)
    layout = layout.with(slot, bits[slot]);
  return layout;
}

TEST(Layout, PrintsLanesAndRegisters) {
  EXPECT_EQ(Layout::dense(256, 2).str(256, 2), "lanes [0 1 2 3 4 5], registers [6 7]");
  EXPECT_EQ(Layout::dense(256, 2, 1).str(256, 2), "lanes [1 2 3 4 5 6], registers [0 7]");
  EXPECT_EQ(Layout::dense(64, 2).str(64, 0), "lanes [_ _ 0 1 2 3 4 5], registers []");
  EXPECT_EQ(Layout().str(6, 2), "lanes [_ _ _ _ _ _], registers [0 1 2]");
}

TEST(Layout, WideningSplitsEvenFromOdd) {
  EXPECT_EQ(Layout::dense(256, 1).widened(2), Layout::dense(256, 2, 1));
  EXPECT_EQ(Layout::dense(256, 0).widened(2), Layout::dense(256, 2, 2));
  EXPECT_EQ(Layout::dense(256, 2).widened(2), Layout::dense(256, 2));
}

TEST(Layout, RisesEvenlyUnlessBitsAreSkippedOrPadded) {
  EXPECT_TRUE(Layout().risesEvenly());
  EXPECT_TRUE(Layout::dense(6, 2).risesEvenly());
  EXPECT_TRUE(Layout::dense(256, 2, 2).risesEvenly());
  EXPECT_FALSE(Layout::dense(256, 2).with(7, 7).risesEvenly());
  EXPECT_FALSE(Layout().with(5, 0).risesEvenly());
}

TEST(Layout, GivesEachElementOnePlaceAndNoRegisterIsEmpty) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    unsigned length = 1 + (random() % 700);
    Layout layout = randomLayout(random, length);
    std::vector<Register> registers = place(layout, length);
    unsigned found = 0;
    for (unsigned reg = 0; reg < registers.size(); ++reg) {
      ASSERT_EQ(registers[reg][0], layout.firstIndex(reg));
      for (unsigned byte = 0; byte < registerBytes; ++byte) {
        unsigned index = layout.firstIndex(reg) + layout.indexAt(byte).value_or(length);
        ASSERT_EQ(registers[reg][byte], index < length ? index : junk);
        found += index < length;
      }
    }
    EXPECT_EQ(found, length);
  }
}

TEST(Shuffle, UsesTheKnownShortSequences) {
  auto cost = [](Layout from, Layout to) { return planShuffle(from, to, 256, 2).cost.each; };
  EXPECT_EQ(cost(Layout::dense(256, 2), Layout::dense(256, 2)), 0U);
  EXPECT_EQ(cost(Layout::dense(256, 2), Layout::dense(256, 2, 1)), 2U);
  EXPECT_EQ(cost(Layout::dense(256, 2, 2), Layout::dense(256, 2)), 4U);
  EXPECT_EQ(planShuffle(Layout::dense(256, 2), Layout::dense(256, 0), 256, 0).cost.each, 3U);
}

TEST(Shuffle, SelectsWhereInterleavingCannot) {
  Layout blocks(Layout::Slots{pad, pad, 0, 1, 2, 5, 6, 7});
  ShufflePlan plan = planShuffle(Layout::dense(256, 2), blocks, 256, 2);
  EXPECT_TRUE(plan.selects);
  EXPECT_EQ(plan.cost.each, 4U * (4 + 3));
}

TEST(Shuffle, SelectsWhereAChainOfInterleavesIsSlower) {
  EXPECT_FALSE(planShuffle(Layout::dense(8, 1), Layout::dense(8, 2), 8, 0).selects);
  ShufflePlan plan = planShuffle(Layout::dense(8, 0), Layout::dense(8, 2), 8, 0);
  EXPECT_TRUE(plan.selects);
  EXPECT_EQ(plan.cost.each, 1U);
}

TEST(Shuffle, StepsPutEveryElementInItsPlace) {
  std::mt19937 random(2);
  int stepped = 0;
  for (int trial = 0; trial < 1500; ++trial) {
    unsigned length = 1 + (random() % 1100);
    Width element = random() % 3;
    auto pick = [&] { return Layout::dense(length, element + (random() % (3 - element)), random() % 3); };
    Layout current = pick(), to = pick();
    ShufflePlan plan = planShuffle(current, to, length, element);
    if (plan.selects)
      continue;
    stepped += !plan.steps.empty();
    std::vector<Register> registers = place(current, length);
    for (ShuffleStep step : plan.steps) {
      ASSERT_GE(step.width, element);
      registers = execute(step, current, length, registers);
      current = step.apply(current);
    }
    for (unsigned index = 0; index < length; ++index)
      ASSERT_EQ(registers.at(to.registerOf(index))[to.byteOf(index)], index);
  }
  EXPECT_GT(stepped, 700);
}

TEST(Reduction, FoldsRegistersAndThenReducesBlocks) {
  ReductionPlan plan =
      planReduction({Layout::dense(256, 2, 2), 256, 5}, 2, LaneReduction::Blocks).value_or(ReductionPlan{});
  EXPECT_TRUE(plan.halvings.empty());
  EXPECT_EQ(plan.cost.each, 4U);
  EXPECT_EQ(plan.result, Layout::dense(8, 2));
}

TEST(Reduction, GivesEachWholeRegisterResultItsOwnRegister) {
  ReductionPlan plan =
      planReduction({Layout::dense(384, 2), 384, 6}, 2, LaneReduction::Whole).value_or(ReductionPlan{});
  EXPECT_EQ(plan.cost.each, 6U);
  EXPECT_EQ(plan.result, Layout());
}

TEST(Reduction, CannotHalveAcrossGroups) {
  Layout groupsFirst(Layout::Slots{pad, pad, 3, 4, 5, 0, 1, 2});
  EXPECT_FALSE(planReduction({groupsFirst, 64, 3}, 2, LaneReduction::Blocks));
}

TEST(Reduction, HalvingAlwaysFinishesFromADenseLayout) {
  for (Width width = 0; width <= maxWidth; ++width)
    for (unsigned groupBits = 0; groupBits <= 9; ++groupBits)
      for (unsigned groups : {1U, 3U, 8U}) {
        unsigned length = groups << groupBits;
        EXPECT_TRUE(
            planReduction({Layout::dense(length, width), length, groupBits}, width, LaneReduction::None));
      }
}

} // namespace
