#include "Expand.h"

#include "pto/Analysis/Alignment.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace pto::vmi {

/// Gives `op` results of `element`, and converts them back for its users.
static void computeIn(Operation *op, Type element, bool saturates = false) {
  VectorBuilder builder(op);
  builder.setInsertionPointAfter(op);
  Value result = op->getResult(0);
  Type wanted = elementOf(result);
  SmallVector<OpOperand *> uses(llvm::make_pointer_range(result.getUses()));
  result.setType(builder.vectorOf(element, result));
  Value converted = convertInSteps(builder, result, wanted, saturates);
  for (OpOperand *use : uses)
    use->set(converted);
}

static void widenToF32(OpOperand &operand) {
  VectorBuilder builder(operand.getOwner());
  operand.set(convertInSteps(builder, operand.get(), builder.getF32Type()));
}

/// For ops whose instruction has no mask, or reads it in the lanes of its input.
static void applyMaskAfter(Operation *op, MutableOperandRange mask) {
  if (mask.empty())
    return;
  VectorBuilder builder(op);
  builder.setInsertionPointAfter(op);
  for (Value result : op->getResults()) {
    Value bits = builder.bitcast(result, storageOf(result));
    Value masked = builder.apply<SelectOp>({mask[0].get(), bits, builder.splatLike(bits, 0)});
    result.replaceAllUsesExcept(builder.bitcast(masked, elementOf(result)),
                                (bits == result ? masked : bits).getDefiningOp());
  }
  mask.clear();
}

static void replace(Operation *op, Value replacement) {
  op->getResult(0).replaceAllUsesWith(replacement);
  op->erase();
}

static void expandConvert(ConvertOp op) {
  if (convertsDirectly(elementOf(op.getSource()), elementOf(op.getType()), op.saturates()))
    return;
  VectorBuilder builder(op);
  replace(op,
          convertInSteps(builder, op.getSource(), elementOf(op.getType()), op.saturates(), op.getRounding()));
}

/// Only a whole, ungrouped ramp of f16 or f32 has an instruction.
static void expandIota(IotaOp op) {
  Type element = elementOf(op.getType());
  if (element.isInteger() || (!element.isBF16() && op.getGroup().value_or(1) == 1))
    return;
  VectorBuilder builder(op);
  Type word = builder.getIntegerType(32, /*isSigned=*/true);
  Value indices =
      builder.create<IotaOp>(builder.vectorOf(word, op), builder.i32(0), nullptr, op.getGroupAttr());
  indices = convertInSteps(builder, indices, element);
  Value base = builder.make<BroadcastOp>(op.getType(), op.getBase());
  replace(op,
          op.isDescending() ? builder.apply<SubOp>({base, indices}) : builder.apply<AddOp>({base, indices}));
}

/// Offsets count as unsigned, and must be at least as wide as the elements.
static void widenOffsets(OpOperand &offsets, Width width) {
  if (widthOf(offsets.get().getType()) >= width)
    return;
  VectorBuilder builder(offsets.getOwner());
  Value bits = builder.bitcast(offsets.get(), builder.getIntegerType(16, /*isSigned=*/false));
  offsets.set(convertInSteps(builder, bits, builder.getIntegerType(32, /*isSigned=*/false)));
}

static void expandGatherBytes(GatherBytesOp op) {
  VectorBuilder builder(op);
  Width width = widthOf(op.getType());
  Value offsets = op.getOffsets();
  offsets = builder.bitcast(offsets, builder.getIntegerType(laneBits(offsets.getType()), /*isSigned=*/false));
  if (width > 0)
    offsets = builder.apply<ShrScalarOp>(offsets, width);
  if (unsigned blocks = lengthOf(offsets); blocks != lengthOf(op)) {
    Type type = builder.vectorOf(elementOf(offsets), op);
    NamedAttribute group = builder.groupsOf(blocks);
    offsets = builder.apply<AddOp>({builder.make<BroadcastOp>(type, offsets, group),
                                    builder.make<IotaOp>(type, builder.scalar(elementOf(type), 0), group)});
  }
  Value gathered = builder.make<GatherOp>(op.getType(), {op.getSource(), offsets, op.getMask()});
  widenOffsets(gathered.getDefiningOp()->getOpOperand(1), width);
  replace(op, gathered);
}

static void expandTakeLanes(TakeLanesOp op) {
  VectorBuilder builder(op);
  Value remaining = op.getRemaining(), length = builder.integer(lengthOf(op.getMask()), remaining.getType());
  Value count = builder.create<arith::IndexCastUIOp>(builder.getIndexType(), remaining);
  Value taken = builder.create<arith::MinUIOp>(remaining, length);
  op->replaceAllUsesWith(ValueRange{builder.make<CreateMaskOp>(op.getMask().getType(), count),
                                    builder.create<arith::SubIOp>(remaining, taken)});
  op.erase();
}

/// Whether each group that `op` makes of `load` can be one block, in registers that are filled by E2B loads.
static bool fillsBlocks(BroadcastOp op, LoadOp load, AlignmentAnalysis &alignment) {
  constexpr unsigned blocksPerRegister = layout::registerBytes / layout::blockBytes;
  Width width = widthOf(op.getType());
  unsigned groups = lengthOf(op.getValue()), groupBytes = (lengthOf(op) / groups) << width;
  Residue address = alignment.residueOf(load.getSource()) +
                    (alignment.residueOf(load.getOffset()) * Residue::of(1 << width));
  return width > 0 && std::has_single_bit(groupBytes) && groupBytes >= layout::blockBytes &&
         groups % blocksPerRegister == 0 && (!load.getStride() || constantOf(load.getStride()) == 1) &&
         address.zeros() >= llvm::Log2_32(blocksPerRegister << width);
}

/// A load that only feeds a broadcast into whole registers or blocks can broadcast by itself.
static void fuseBroadcast(BroadcastOp op, AlignmentAnalysis &alignment) {
  auto load = op.getValue().getDefiningOp<LoadOp>();
  if (!load || !load->hasOneUse() || load.getBlockStride() || load.getMask() ||
      load.getDistMode().value_or("continuous") != "continuous")
    return;
  unsigned groups = lengthOf(op.getValue()), groupBytes = (lengthOf(op) / groups) << widthOf(op.getType());
  if (load.getGroup().value_or(groups) != groups ||
      (groups > 1 && groupBytes % layout::registerBytes != 0 && !fillsBlocks(op, load, alignment)))
    return;
  if (!load.getStride()) {
    load.getStrideMutable().assign(ScalarBuilder(load).integer(1, load.getOffset().getType()));
    load.setGroup(groups);
  }
  load.setDistMode("brc");
  load.getResult(0).setType(op.getType());
  replace(op, load.getResult(0));
}

/// Whether the lanes of `vector` that `mask` leaves out are known to be zero.
static bool isZeroOutside(Value vector, Value mask) {
  Operation *op = vector.getDefiningOp();
  if (auto select = dyn_cast_or_null<SelectOp>(op)) {
    auto rest = select.getFalseValue().getDefiningOp<BroadcastOp>();
    return select.getMask() == mask && rest &&
           (matchPattern(rest.getValue(), m_Zero()) || matchPattern(rest.getValue(), m_PosZeroFloat()));
  }
  return op && (op->hasTrait<Lanewise>() || isa<ExpDifOp>(op)) && op->getOperands().back() == mask;
}

static void expandReduction(Operation *op) {
  // A mask costs a select in most layouts.
  if (Value mask = op->getOperand(1); isa<ReduceAddOp>(op) && isZeroOutside(op->getOperand(0), mask))
    op->setOperand(1, VectorBuilder(op).allLanesOf(mask));
  // No instruction reduces bf16 or bytes.
  Type element = elementOf(op->getResult(0));
  if (!element.isBF16() && !element.isInteger(8))
    return;
  VectorBuilder builder(op);
  Type wide =
      element.isBF16() ? Type(builder.getF32Type()) : builder.getIntegerType(16, element.isSignedInteger());
  op->setOperand(0, convertInSteps(builder, op->getOperand(0), wide));
  // With no active lane, the extreme is the limit of the wide type, which must become that of the narrow one.
  computeIn(op, wide, /*saturates=*/element.isSignedInteger() && isa<ReduceMaxOp, ReduceMinOp>(op));
}

/// Finds each group's extreme, and then the least index among the lanes that hold it.
static void expandArgReduction(Operation *op) {
  VectorBuilder builder(op);
  Value source = op->getOperand(0), index = op->getOperand(1), mask = op->getOperand(2);
  Value result = op->getResult(0);
  NamedAttribute group = builder.groupsOf(lengthOf(result));
  Value extreme =
      builder.make(isa<ArgMaxOp>(op) ? ReduceMaxOp::getOperationName() : ReduceMinOp::getOperationName(),
                   builder.vectorOf(elementOf(source), result), {source, mask}, group);
  Value holders =
      builder.compareLanes(source, "eq", builder.make<BroadcastOp>(source.getType(), extreme, group), mask);
  // The extreme of a group with a NaN is NaN, which equals nothing.
  if (!elementOf(source).isInteger())
    holders = builder.make<OrOp>(mask.getType(), {holders, builder.compareLanes(source, "ne", source, mask)});
  Value least = builder.make<ReduceMinOp>(result.getType(), {index, holders}, group);
  replace(op, least);
  expandReduction(extreme.getDefiningOp());
  expandReduction(least.getDefiningOp());
}

static void expandOp(Operation *op, AlignmentAnalysis &alignment) {
  TypeSwitch<Operation *>(op)
      .Case(expandConvert)
      .Case(expandIota)
      .Case(expandGatherBytes)
      .Case(expandTakeLanes)
      .Case([&](BroadcastOp broadcast) { fuseBroadcast(broadcast, alignment); })
      .Case([](StoreOp store) {
        if (VectorBuilder builder(store); store.truncates())
          store->setOperand(
              0, convertInSteps(builder, store.getValues().front(), elementOf(store.getDestination())));
      })
      .Case([](GatherOp gather) { widenOffsets(gather.getOffsetsMutable(), widthOf(gather.getType())); })
      .Case([](ScatterOp scatter) {
        widenOffsets(scatter.getOffsetsMutable(), widthOf(scatter.getValue().getType()));
      })
      .Case<InterleaveOp, DeinterleaveOp>([](auto pair) { applyMaskAfter(pair, pair.getMaskMutable()); })
      .Case<LoadMaskOp, StoreMaskOp>([&](auto access) {
        ValueRange address = access->getOperands().drop_front(isa<StoreMaskOp>(op) ? 1 : 0);
        Residue bytes = alignment.residueOf(address[0]) + alignment.residueOf(address[1]);
        expandMaskAccess(access, bytes.zeros());
      })
      .Case<ArgMaxOp, ArgMinOp>(expandArgReduction)
      .Case([](LoadOp load) {
        if (load.getDistMode() == "unpack") {
          load.removeDistModeAttr();
          computeIn(load, elementOf(load.getSource()));
        }
      })
      .Case([](ExpDifOp exp) {
        if (elementOf(exp.getX()).isF16())
          applyMaskAfter(exp, exp.getMaskMutable());
        if (elementOf(exp.getX()).isBF16()) {
          widenToF32(exp.getXMutable());
          widenToF32(exp.getMaxMutable());
        }
      })
      .Case<ReduceAddOp, ReduceMulOp, ReduceMaxOp, ReduceMinOp>(expandReduction);
}

void expandOps(Operation *scope) {
  AlignmentAnalysis alignment;
  // The walk does not visit the ops that an expansion adds next to the current one.
  scope->walk([&](Operation *op) {
    if (isVMI(op) && !op->hasTrait<Lanewise>())
      expandOp(op, alignment);
  });
}

} // namespace pto::vmi
