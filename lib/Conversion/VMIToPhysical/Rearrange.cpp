// Ops that move elements: broadcasts of vectors, lane selection and interleaving.
#include "Lowering.h"
#include "Shuffles.h"

using namespace mlir;

namespace pto::vmi {

/// The one option of an op that is built on `pickElements`.
static Options pickingOptions(Operation *op) {
  Value source = op->getOperand(0);
  unsigned length = lengthOf(op->getResult(0));
  Layout results = Layout::dense(length, maxWidth);
  return {
      {Layout::dense(lengthOf(source), widthOf(source.getType())), results, {results.numRegisters(length)}}};
}

/// Nothing if each element is repeated a number of times that is not a power of two.
static std::optional<unsigned> repeatBits(Operation *op) {
  unsigned groups = lengthOf(op->getOperand(0)), repeats = lengthOf(op->getResult(0)) / groups;
  return groups == 1 || std::has_single_bit(repeats) ? std::optional(layout::indexBits(repeats))
                                                     : std::nullopt;
}

static Options broadcastOptions(Operation *op, ScopeFacts &facts) {
  std::optional<unsigned> shift = repeatBits(op);
  if (!shift)
    return pickingOptions(op);
  unsigned length = lengthOf(op->getResult(0));
  Width width = widthOf(op->getResult(0).getType());
  Options options;
  for (Layout from : facts.candidates(lengthOf(op->getOperand(0)), width))
    for (Layout to : facts.candidates(length, width))
      options.push_back({from, to, layout::selectCost(from, to, length, *shift)});
  return options;
}

static void lowerBroadcast(Operation *op, const Option &option, Lowering &lowering) {
  Registers source = lowering.get(op->getOperand(0), option.operands);
  unsigned length = lengthOf(op->getResult(0));
  std::optional<unsigned> shift = repeatBits(op);
  lowering.set(op->getResult(0),
               shift ? spreadElements(lowering.emit, source, option.results, length, *shift)
                     : pickElements(lowering.emit, source, length, {length / source.length, 1, 0}));
}

const Rule broadcastRule{broadcastOptions, lowerBroadcast};

static Options selectLanesOptions(Operation *op, ScopeFacts &facts) {
  unsigned sourceLength = lengthOf(op->getOperand(0)), length = lengthOf(op->getResult(0));
  Width width = widthOf(op->getResult(0).getType());
  Layout source = Layout::dense(sourceLength, width);
  Options options;
  for (Layout layout : facts.candidates(length, width))
    options.push_back(
        {source, layout, {layout.numRegisters(length) * ((3 * source.numRegisters(sourceLength)) - 2)}});
  return options;
}

static void lowerSelectLanes(Operation *op, const Option &option, Lowering &lowering) {
  VectorBuilder &emit = lowering.emit;
  Registers source = lowering.get(op->getOperand(0), option.operands);
  Registers result = lowering.get(op->getOperand(1), option.results);
  Width width = widthOf(op->getResult(0).getType());
  // An 8-bit index reaches no further than the first register.
  unsigned reachable = width == 0 ? 1 : source.values.size();
  for (Value &value : result.values)
    value = lookUp(emit, source, emit.bitcast(value, emit.unsignedType(width)), 0, reachable);
  lowering.set(op->getResult(0), std::move(result));
}

const Rule selectLanesRule{.options = selectLanesOptions, .lower = lowerSelectLanes, .operandLikeResults = 1};

// A pair of vectors is one of twice the length: zipped on one side of the op, and end to end on the other.
// For a power of two, both are only ways to number the same elements, and the op is a change of layout.

static Options interleaveOptions(Operation *op, ScopeFacts &facts) {
  unsigned length = lengthOf(op->getResult(0));
  if (!std::has_single_bit(length))
    return pickingOptions(op);
  Width width = widthOf(op->getResult(0).getType());
  SmallVector<Layout, 8> layouts = facts.candidates(length, width);
  Options options;
  for (Layout from : layouts)
    for (Layout to : layouts) {
      const layout::ShufflePlan &plan = isa<InterleaveOp>(op)
                                            ? facts.shuffle(from.withLowBits(1), to, 2 * length, width)
                                            : facts.shuffle(from, to.withLowBits(1), 2 * length, width);
      options.push_back({from, to, plan.cost});
    }
  return options;
}

/// Elements `first`, `first + 2`, ... of `lhs` followed by `rhs`.
static Registers pickAlternate(VectorBuilder &emit, const Registers &lhs, const Registers &rhs,
                               unsigned first) {
  unsigned length = lhs.length;
  Registers result = pickElements(emit, lhs, length, {.inner = 2, .base = first});
  Registers rest = pickElements(emit, rhs, length, {.inner = 2, .base = int64_t{first} - length});
  for (auto [reg, value] : llvm::enumerate(result.values)) {
    Value inLhs = looseLanes(emit, result.layout, reg, [&](unsigned i) { return (2 * i) + first < length; });
    value = emit.select(inLhs, value, rest.values[reg]);
  }
  return result;
}

static void lowerInterleave(Operation *op, const Option &option, Lowering &lowering) {
  VectorBuilder &emit = lowering.emit;
  Registers lhs = lowering.get(op->getOperand(0), option.operands);
  Registers rhs = lowering.get(op->getOperand(1), option.operands);
  unsigned length = lhs.length;
  bool regular = std::has_single_bit(length);
  std::pair<Registers, Registers> results;
  if (isa<InterleaveOp>(op) && regular) {
    results = unzip(lowering.shuffle(zip(lhs, rhs), option.results), layout::indexBits(length));
  } else if (isa<InterleaveOp>(op)) {
    Registers zipped =
        lowering.shuffle(zip(lhs, rhs), Layout::dense(2 * length, widthOf(op->getResult(0).getType())));
    results = {pickElements(emit, zipped, length, {}), pickElements(emit, zipped, length, {.base = length})};
  } else if (regular) {
    lhs.length *= 2;
    lhs.values.append(rhs.values);
    results = unzip(lowering.shuffle(lhs, option.results.withLowBits(1)), 0);
  } else {
    results = {pickAlternate(emit, lhs, rhs, 0), pickAlternate(emit, lhs, rhs, 1)};
  }
  lowering.set(op->getResult(0), std::move(results.first));
  lowering.set(op->getResult(1), std::move(results.second));
}

const Rule interleaveRule{interleaveOptions, lowerInterleave};

/// In order, the two vectors have the same first registers.
static Options resizeOptions(Operation *op, ScopeFacts &) {
  Width width = widthOf(op->getResult(0).getType());
  return {
      {Layout::dense(lengthOf(op->getOperand(0)), width), Layout::dense(lengthOf(op->getResult(0)), width)}};
}

static void lowerResize(Operation *op, const Option &option, Lowering &lowering) {
  Registers result{option.results, lengthOf(op->getResult(0)),
                   lowering.get(op->getOperand(0), option.operands).values};
  result.values.resize(result.layout.numRegisters(result.length), Value(result.values.front()));
  lowering.set(op->getResult(0), std::move(result));
}

const Rule resizeRule{resizeOptions, lowerResize};

} // namespace pto::vmi
