// Reductions and histograms.
#include "Access.h"
#include "Lowering.h"
#include "Shuffles.h"

#include "pto/Dialect/Core/Caps.h"
#include "pto/Layout/Reduction.h"

using namespace mlir;
using pto::layout::LaneReduction;
using pto::layout::ReductionPlan;
using pto::layout::ReductionState;

namespace pto::vmi {
namespace {

struct ReductionShape {
  explicit ReductionShape(Operation *op)
      : length(lengthOf(op->getOperand(0))), groups(lengthOf(op->getResult(0))), groupSize(length / groups),
        width(widthOf(op->getOperand(0).getType())) {}

  /// If not, the groups are first moved apart, until each starts at a multiple of a power of two.
  bool isRegular() const { return groups == 1 || std::has_single_bit(groupSize); }
  ReductionState stateIn(Layout layout) const {
    unsigned bits = layout::indexBits(groupSize), spaced = groups << bits;
    return isRegular() ? ReductionState{layout, length, bits}
                       : ReductionState{Layout::dense(spaced, maxWidth), spaced, bits};
  }

  unsigned length, groups, groupSize;
  Width width;
};

class Reducer {
public:
  Reducer(Operation *op, Lowering &lowering)
      : op(op), lowering(lowering), emit(lowering.emit), shape(op), element(storageOf(op->getOperand(0))),
        kind(mnemonicOf(op).take_back(3)) {}

  Registers run(const Option &option) {
    ReductionState state = shape.stateIn(option.operands);
    ReductionPlan plan =
        planReduction(state, shape.width, LaneReduction{option.method}).value_or(ReductionPlan{});
    data = lowering.get(op->getOperand(0), option.operands);
    groupBits = state.groupBits;

    // Junk in the padding, or in groups past the last, does no harm before the lane reduction.
    Value mask = op->getOperand(1);
    if (activePrefix(mask) != shape.length || (shape.isRegular() && !std::has_single_bit(shape.groupSize)))
      masks = lowering.getExactMask(mask, data.layout, shape.width);
    if (!shape.isRegular())
      spaceGroups(state);
    if (!plan.halvings.empty() || plan.last == LaneReduction::None || !foldedMasksAgree())
      neutralise();

    fold();
    for (layout::ShuffleStep step : plan.halvings) {
      data = runStep(emit, data, step);
      fold();
    }
    if (plan.last == LaneReduction::None)
      return data;
    if (masks.empty())
      masks.assign(data.values.size(),
                   exactLanes(emit, data.layout, 0, shape.width, [](unsigned) { return true; }));
    return plan.last == LaneReduction::Blocks ? reduceBlocks(plan.result) : reduceWhole();
  }

private:
  ReductionState state() const { return {data.layout, data.length, groupBits}; }

  Value identity() {
    if (kind == "add")
      return emit.splatBits(0, element);
    if (kind == "mul")
      return element.isInteger() ? emit.splatBits(1, element) : emit.splat(element, emit.real(1, element));
    bool lowest = kind == "max";
    unsigned bits = element.getIntOrFloatBitWidth();
    APInt value = lowest ? APInt::getMinValue(bits) : APInt::getMaxValue(bits);
    if (auto real = dyn_cast<FloatType>(element))
      value = APFloat::getInf(real.getFloatSemantics(), lowest).bitcastToAPInt();
    else if (element.isSignedInteger())
      value.flipBit(bits - 1);
    return emit.splatBits(value.getSExtValue(), element);
  }

  /// Gives inactive lanes a value that changes no result, so that the masks are no longer needed.
  void neutralise() {
    for (auto [value, mask] : llvm::zip(data.values, masks))
      value = emit.select(mask, value, identity());
    masks.clear();
  }

  void spaceGroups(ReductionState spaced) {
    neutralise();
    unsigned pitch = 1U << groupBits;
    data = pickElements(emit, data, spaced.length, {pitch, shape.groupSize});
    for (unsigned reg = 0; reg < data.values.size(); ++reg)
      masks.push_back(exactLanes(emit, data.layout, reg, shape.width,
                                 [&](unsigned i) { return i % pitch < shape.groupSize; }));
  }

  /// Whether the registers that `fold` combines have equal masks, which can then wait for the lane reduction.
  bool foldedMasksAgree() const {
    return llvm::all_of(llvm::seq<unsigned>(masks.size()), [&](unsigned reg) {
      return masks[reg] ==
             masks[data.layout.registerOf(data.layout.firstIndex(reg) & ~state().foldableBits())];
    });
  }

  /// Combines registers that hold parts of the same groups, as a tree.
  void fold() {
    std::string combine = ("v" + kind).str();
    while (unsigned foldable = state().foldableBits()) {
      unsigned bit = 1U << std::countr_zero(foldable);
      ReductionState next = state().without(bit);
      Registers folded{next.layout, next.length};
      SmallVector<Value, 4> foldedMasks;
      for (auto [reg, value] : llvm::enumerate(data.values)) {
        unsigned first = data.layout.firstIndex(reg), partner = first | bit;
        if (first == partner)
          continue;
        folded.values.push_back(partner < data.length
                                    ? emit.lanewise(combine,
                                                    {value, data.values[data.layout.registerOf(partner)]},
                                                    masks.empty() ? Value() : masks[reg])
                                    : value);
        if (!masks.empty())
          foldedMasks.push_back(masks[reg]);
      }
      data = std::move(folded);
      masks = std::move(foldedMasks);
      groupBits = next.groupBits;
    }
  }

  Registers reduceBlocks(Layout layout) {
    Registers result{layout, shape.groups};
    for (auto [value, mask] : llvm::zip_equal(data.values, masks))
      result.values.push_back(emit.lanewise(("vcg" + kind).str(), value, mask));
    return result;
  }

  Registers reduceWhole() {
    Registers result{Layout(), shape.groups};
    unsigned groupLanes = data.layout.laneBits() & ~state().pendingBits();
    // Sums of narrow integers come back twice as wide, and their low half is the wrapped sum.
    Type sum = element;
    if (auto integer = dyn_cast<IntegerType>(element); integer && kind == "add" && shape.width < maxWidth)
      sum = integer.scaleElementBitwidth(2);
    for (unsigned group = 0; group < shape.groups; ++group) {
      unsigned first = group << groupBits, reg = data.layout.registerOf(first);
      Value mask = masks[reg];
      if (groupLanes) {
        Value own = exactLanes(emit, data.layout, 0, shape.width,
                               [&](unsigned i) { return ((i ^ first) & groupLanes) == 0; });
        mask = emit.both(mask, own, shape.width);
      }
      Value reduced =
          emit.compute(mnemonicOf(op), VRegType::get(sum), {data.values[reg], mask})->getResult(0);
      result.values.push_back(emit.bitcast(reduced, element));
    }
    return result;
  }

  Operation *op;
  Lowering &lowering;
  VectorBuilder &emit;
  ReductionShape shape;
  Type element;
  /// "add", "mul", "max" or "min".
  StringRef kind;
  Registers data;
  /// One for each register of `data`, or none if all its elements count.
  SmallVector<Value, 4> masks;
  unsigned groupBits = 0;
};

} // namespace

static Options reduceOptions(Operation *op, ScopeFacts &facts) {
  ReductionShape shape(op);
  SmallVector<Layout, 8> layouts = facts.candidates(shape.length, shape.width);
  bool hasFixedOrder = op->hasAttr("fixed_order");
  if (hasFixedOrder)
    layouts = {Layout::dense(shape.length, shape.width)};
  else if (!shape.isRegular())
    layouts.truncate(1);
  std::optional<unsigned> prefix = activePrefix(op->getOperand(1));
  bool masked = prefix != shape.length, splitsGroups = !prefix || *prefix % shape.groupSize != 0;
  Options options;
  for (Layout layout : layouts)
    for (LaneReduction last : {LaneReduction::Whole, LaneReduction::Blocks, LaneReduction::None}) {
      if (last == LaneReduction::Whole && caps::wholeRegisterResults.isExceededBy(shape.groups, op->getLoc()))
        continue;
      // No instruction multiplies across lanes.
      if (last != LaneReduction::None && isa<ReduceMulOp>(op))
        continue;
      std::optional<ReductionPlan> plan = planReduction(shape.stateIn(layout), shape.width, last);
      if (!plan)
        continue;
      if ((masked && !plan->halvings.empty()) || (splitsGroups && shape.stateIn(layout).foldableBits()))
        plan->cost += {layout.numRegisters(shape.length), 1, 1};
      // The plainest option stays. Of the others, keep only the cheapest between each pair of layouts.
      if (llvm::none_of(options, [&](const Option &other) {
            return other.operands == layout && other.results == plan->result &&
                   other.cost.each <= plan->cost.each && other.cost.depth <= plan->cost.depth;
          }))
        options.push_back({layout, plan->result, plan->cost, static_cast<uint8_t>(last)});
    }
  if (hasFixedOrder)
    return {*llvm::min_element(options,
                               [](const Option &a, const Option &b) { return a.cost.each < b.cost.each; })};
  return options;
}

static void lowerReduce(Operation *op, const Option &option, Lowering &lowering) {
  lowering.set(op->getResult(0), Reducer(op, lowering).run(option));
}

static void proposeReduced(Operation *op, ScopeFacts &facts) {
  ReductionShape shape(op);
  if (shape.groups == 1)
    return;
  // With a block for each group, elementwise ops and one vcg* do all the work.
  if (shape.isRegular() && shape.groups >= layout::registerBytes / layout::blockBytes &&
      shape.groupSize << shape.width > layout::blockBytes)
    facts.propose(shape.length, blockForEachRow(shape.length, shape.groupSize, shape.width));
  for (const Option &option : reduceOptions(op, facts))
    facts.propose(shape.groups, option.results);
}

const Rule reduceRule{reduceOptions, lowerReduce, proposeReduced};

/// The order of the samples does not matter, so they may be in any layout.
static Options histogramOptions(Operation *op, ScopeFacts &facts) {
  unsigned samples = lengthOf(op->getOperand(1)), bins = lengthOf(op->getResult(0));
  Layout counts = Layout::dense(bins, 1);
  Options options;
  for (Layout layout : facts.candidates(samples, 0))
    options.push_back({layout, counts, {layout.numRegisters(samples) * counts.numRegisters(bins)}});
  return options;
}

static void lowerHistogram(Operation *op, const Option &option, Lowering &lowering) {
  VectorBuilder &emit = lowering.emit;
  Registers counts = lowering.get(op->getOperand(0), option.results);
  Registers samples = lowering.get(op->getOperand(1), option.operands);
  SmallVector<Value, 4> masks = lowering.getExactMask(op->getOperand(2), samples.layout, 0);
  StringRef mnemonic = isa<HistogramOp>(op) ? "dhistv2" : "chistv2";
  for (auto [sample, mask] : llvm::zip_equal(samples.values, masks))
    for (auto [half, count] : llvm::enumerate(counts.values))
      count = emit.compute(mnemonic, count.getType(),
                           {count, sample, mask, emit.integer(static_cast<int64_t>(half), 32)})
                  ->getResult(0);
  lowering.set(op->getResult(0), std::move(counts));
}

const Rule histogramRule{.options = histogramOptions, .lower = lowerHistogram, .operandLikeResults = 0};

} // namespace pto::vmi
