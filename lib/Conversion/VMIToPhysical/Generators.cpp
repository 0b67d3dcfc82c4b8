// Splats, ramps and masks. They depend on scalars alone, so they are built in whatever layout a use wants.
#include "LanePatterns.h"
#include "Lowering.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "pto/Dialect/Core/StructureOps.h"

using namespace mlir;

namespace pto::vmi {

bool isGenerated(Value value) {
  Operation *op = value.getDefiningOp();
  return op && (isa<IotaOp, CreateMaskOp, CreateGroupMaskOp, ConstantMaskOp, UndefOp>(op) ||
                (isa<BroadcastOp>(op) && !isLogical(op->getOperand(0).getType())));
}

/// The length of the runs that `op`, a generator, repeats itself in.
static unsigned periodOf(Operation *op) {
  unsigned groups = 1;
  if (auto mask = dyn_cast<CreateGroupMaskOp>(op))
    groups = mask.getNumGroups();
  else if (auto iota = dyn_cast<IotaOp>(op))
    groups = iota.getGroup().value_or(1);
  return groups == 1 ? IndexMap::endless : lengthOf(op->getResult(0)) / groups;
}

std::optional<unsigned> activePrefix(Value mask) {
  Operation *op = mask.getDefiningOp();
  int64_t length = lengthOf(mask);
  if (auto constant = dyn_cast_or_null<ConstantMaskOp>(op)) {
    auto lanes = constant.getValue().getValues<bool>();
    auto end = llvm::find(lanes, false);
    return std::find(end, lanes.end(), true) == lanes.end() ? std::optional<unsigned>(end - lanes.begin())
                                                            : std::nullopt;
  }
  if (!isa_and_nonnull<CreateMaskOp, CreateGroupMaskOp>(op))
    return std::nullopt;
  std::optional<int64_t> count = constantOf(op->getOperand(0));
  if (count && *count >= periodOf(op))
    return length;
  if (count && (*count <= 0 || periodOf(op) == IndexMap::endless))
    return std::clamp<int64_t>(*count, 0, length);
  return std::nullopt;
}

std::function<bool(unsigned)> constantLanes(Value mask) {
  Operation *op = mask.getDefiningOp();
  if (auto constant = dyn_cast_or_null<ConstantMaskOp>(op))
    return [lanes = constant.getValue()](unsigned index) { return lanes.getValues<bool>()[index]; };
  if (isa_and_nonnull<CreateMaskOp, CreateGroupMaskOp>(op))
    if (std::optional<int64_t> count = constantOf(op->getOperand(0)))
      return [limit = *count, period = periodOf(op)](unsigned index) { return index % period < limit; };
  return nullptr;
}

/// Builds each register with `build` from `map` in lanes of `width`, or of 32 bits if that takes a division.
/// If `layout` has no room for such lanes, it builds them in order and shuffles.
static Registers buildFromIndices(Lowering &lowering, IndexMap map, Layout layout, unsigned length,
                                  Width width, function_ref<Value(Value indices)> build) {
  auto withRoomFor = [&](Width lane) {
    return layout.width() >= lane ? layout : Layout::dense(length, lane);
  };
  Layout narrow = withRoomFor(width);
  if (!llvm::all_of(llvm::seq(narrow.numRegisters(length)),
                    [&](unsigned reg) { return map.isLinearIn(narrow, reg, length); }))
    width = maxWidth;
  Registers result{withRoomFor(width), length};
  for (unsigned reg = 0; reg < result.layout.numRegisters(length); ++reg)
    result.values.push_back(build(mapIndices(lowering.emit, map, result.layout, reg, length, width)));
  return lowering.shuffle(result, layout);
}

static Registers generateRunTimeMask(Operation *op, Layout layout, Lowering &lowering) {
  VectorBuilder &emit = lowering.emit;
  unsigned length = lengthOf(op->getResult(0)), period = periodOf(op);
  auto integer = [&](int64_t number) { return emit.integer(number, 32); };
  Value count = emit.max(op->getOperand(0), emit.index(0));
  count = emit.i32(emit.min(count, length));

  if (period != IndexMap::endless || !layout.risesEvenly()) {
    // A byte cannot hold every count.
    Width width = std::max(layout.width(), 1U);
    return buildFromIndices(lowering, {period}, layout, length, width, [&](Value indices) {
      return emit.compare(Comparison::Lt, indices,
                          emit.castUnsigned(count, emit.getIntegerType(8U << widthOf(indices.getType()))));
    });
  }
  Registers result{layout, length};
  result.exact = true;
  Width width = layout.width();
  int step = std::max(layout[width], 0), lanes = 1 << std::popcount(layout.laneBits());
  for (unsigned reg = 0; reg < layout.numRegisters(length); ++reg) {
    Value active = count;
    if (int64_t bias = (1 << step) - 1 - int64_t{layout.firstIndex(reg)})
      active = emit.max(emit.add(active, integer(bias)), integer(0));
    if (step)
      active = emit.shr(active, integer(step));
    if (lanes < static_cast<int>(layout::registerBytes >> width))
      active = emit.min(active, integer(lanes));
    result.values.push_back(emit.firstLanes(active, width));
  }
  return result;
}

/// Whether each register of the ramp is one `vci`.
static bool takesOnlyRamps(IotaOp op, Layout layout) {
  Width width = widthOf(op.getType());
  return layout == Layout::dense(lengthOf(op), width) && periodOf(op) % (layout::registerBytes >> width) == 0;
}

static Registers generateIntegerRamp(IotaOp op, Layout layout, Lowering &lowering) {
  VectorBuilder &emit = lowering.emit;
  unsigned length = lengthOf(op), period = periodOf(op);
  Type element = storageOf(op);
  Width width = widthOf(element);
  Value base = emit.signless(op.getBase());
  int64_t lanes = layout::registerBytes >> width;

  if (takesOnlyRamps(op, layout)) {
    Registers result{layout, length};
    for (unsigned reg = 0; reg < layout.numRegisters(length); ++reg) {
      int64_t first = layout.firstIndex(reg) % period;
      // The hardware's falling ramp ends at its base.
      int64_t offset = op.isDescending() ? -first - (lanes - 1) : first;
      result.values.push_back(emit.bitcast(emit.ramp(emit.add(base, offset), op.isDescending()), element));
    }
    return result;
  }
  return buildFromIndices(lowering, {period}, layout, length, width, [&](Value indices) {
    return emit.lanewise(op.isDescending() ? "vsub" : "vadd",
                         {emit.splat(element, base), emit.bitcast(indices, element)});
  });
}

static Registers generateFloatRamp(IotaOp op, Layout layout, Lowering &lowering) {
  VectorBuilder &emit = lowering.emit;
  auto element = cast<FloatType>(storageOf(op));
  Registers result{Layout::dense(lengthOf(op), widthOf(element)), lengthOf(op)};
  for (unsigned reg = 0; reg < result.layout.numRegisters(result.length); ++reg) {
    if (reg == 0 && !op.isDescending()) {
      result.values.push_back(emit.ramp(op.getBase(), false));
      continue;
    }
    // The base comes last, so that it is rounded with the whole index and only once.
    Value indices = emit.ramp(emit.real(0, element), false);
    if (reg != 0)
      indices = emit.lanewise("vadds", {indices, emit.real(result.layout.firstIndex(reg), element)});
    result.values.push_back(
        emit.lanewise(op.isDescending() ? "vsub" : "vadd", {emit.splat(element, op.getBase()), indices}));
  }
  return lowering.shuffle(result, layout);
}

Cost generationCost(Value value, Layout layout) {
  Operation *op = value.getDefiningOp();
  unsigned length = lengthOf(value), registers = layout.numRegisters(length), period = periodOf(op);
  if (isa<BroadcastOp, UndefOp>(op) || activePrefix(value) == length)
    return {};
  if (activePrefix(value))
    return {0, prefixCost(layout)};

  // Registers that start at the same place in their groups are equal.
  unsigned distinct = std::has_single_bit(period) && period < length
                          ? 1U << std::popcount((period - 1) & ~layout.laneBits())
                          : registers;
  constexpr unsigned indexCost = 2;
  Cost cost{distinct, indexCost + distinct};
  if (auto iota = dyn_cast<IotaOp>(op);
      iota ? takesOnlyRamps(iota, layout) : period >= length && layout.risesEvenly())
    cost.setup = 0;
  bool isConstant = op->getNumOperands() == 0 || matchPattern(op->getOperand(0), m_Constant());
  return isConstant ? Cost{0, cost.each + cost.setup} : cost;
}

Registers generate(Value value, Layout layout, Lowering &lowering) {
  Operation *op = value.getDefiningOp();
  if (auto iota = dyn_cast<IotaOp>(op))
    return isa<FloatType>(storageOf(value)) ? generateFloatRamp(iota, layout, lowering)
                                            : generateIntegerRamp(iota, layout, lowering);
  VectorBuilder &emit = lowering.emit;
  unsigned length = lengthOf(value), count = layout.numRegisters(length);
  Registers result{layout, length};
  if (isa<BroadcastOp>(op)) {
    result.values.assign(count, emit.splat(storageOf(value), op->getOperand(0)));
  } else if (isa<UndefOp>(op)) {
    Type type = elementWidthOf(value) ? Type(VRegType::get(storageOf(value))) : emit.maskType(layout.width());
    result.values.assign(count, emit.compute("undef", type, {})->getResult(0));
  } else if (activePrefix(value) == length) {
    result.values.assign(count, emit.allTrue(layout.width()));
  } else if (std::function<bool(unsigned)> lanes = constantLanes(value)) {
    for (unsigned reg = 0; reg < count; ++reg)
      result.values.push_back(looseLanes(emit, layout, reg, [&](unsigned index) {
        return index < length ? std::optional(lanes(index)) : std::nullopt;
      }));
  } else {
    return generateRunTimeMask(op, layout, lowering);
  }
  return result;
}

} // namespace pto::vmi
