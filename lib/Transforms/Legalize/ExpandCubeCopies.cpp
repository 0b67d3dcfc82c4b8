// The cube core's part of pto-expand-copies.
#include "CopyLoops.h"
#include "pto/Dialect/Physical/CubeComputeOps.h"
#include "pto/Dialect/Physical/CubeLoadOps.h"
#include "pto/Dialect/Physical/SyncOps.h"
#include "pto/Target/Copies.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace pto;

template <typename CopyOp>
static void expandLoopedCopy(CopyOp op, function_ref<void(ScalarBuilder &, Value, Value)> emitCopy) {
  ScalarBuilder builder(op);
  SmallVector<CopyLoop> loops;
  for (ValueRange rest = op.getLoops(); !rest.empty(); rest = rest.drop_front(3))
    loops.push_back({rest[0], rest[1], rest[2]});
  emitInScalarLoops(builder, loops, op.getSource(), op.getDestination(),
                    [&](Value from, Value to) { emitCopy(builder, from, to); });
  op.erase();
}

static void expandGmToL1(MteGmL1Op op, bool loopCountsAreSet) {
  if (loopCountsAreSet) {
    ScalarBuilder builder(op);
    builder.create<SetLoopSizeOutToL1Op>(builder.i64(chip::singleTripLoops));
  }
  expandLoopedCopy(op, [&](ScalarBuilder &builder, Value from, Value to) {
    builder.create<CopyGmToCbufOp>(from, to, op.getNBurst(), op.getLenBurst(), op.getNburstSrcStride(),
                                   op.getNburstDstStride());
  });
}

static void expandL1ToUb(MteL1UbOp op) {
  expandLoopedCopy(op, [&](ScalarBuilder &builder, Value from, Value to) {
    builder.create<CopyCbufToUbufOp>(from, to, builder.i64(0), op.getNBurst(), op.getLenBurst(),
                                     op.getNburstSrcStride(), op.getNburstDstStride());
  });
}

static void expandBiasLoad(MteL1BtOp op) {
  ScalarBuilder builder(op);
  Value widens = builder.boolean(pointeeOf(op.getSource()).isF16());
  // The table is written two blocks at a time. A mad reads whole pairs too, so one row may be rounded up.
  Value length = op.getLenBurst();
  if (pointeeBytes(op.getSource()) == sizeof(float) && knownNumber(op.getNBurst()) == 1)
    length = builder.alignUp(length, 2);
  builder.create<CopyCbufToBtOp>(op.getSource(), op.getDestination(), widens, op.getNBurst(), length,
                                 op.getSrcGap(), op.getDstGap());
  op.erase();
}

static void expandFractalLoad(MteGmL1FracOp op) {
  ScalarBuilder builder(op);
  Value zero = builder.i64(0);
  builder.create<SetMte2NzGroupOp>(op.getGroupCount(), op.getDstLoop2Stride(), op.getDstLoop3Stride(),
                                   op.getDstLoop4Stride());
  Value outerStride = op.getSrcOuterStride();
  SmallVector<Value> operands{
      op.getSource(),      op.getDestination(), zero,           op.getSrcInnerStride(),
      op.getL2CacheCtrl(), op.getNValue(),      op.getDValue(), outerStride ? outerStride : zero,
      op.getSmallc0En()};
  if (op.getMode() == FractalMode::nd2nz)
    builder.create<CopyGmToCbufMultiNd2NzOp>(TypeRange(), operands);
  else
    builder.create<CopyGmToCbufMultiDn2NzOp>(TypeRange(), operands);
  op.erase();
}

/// A transposing load moves squares, and so pads m or n to several fractals. A mad with the unpadded extent
/// expects no such gaps. So each square's worth of k is loaded on its own, over the padding of the last.
static void transposeWithoutGaps(ScalarBuilder &builder, Operation *op, ValueRange controls,
                                 Value outerFractals, int64_t fractalsPerSquare) {
  constexpr int64_t fractalBytes = int64_t{fractalRows} * blockBytes;
  builder.forEach(0, builder.div(controls[2], fractalsPerSquare), 1, [&](Value square) {
    Value to = builder.advanceBytes(op->getOperand(1),
                                    builder.mul(builder.mul(square, outerFractals), fractalBytes));
    Value firstRow = builder.add(controls[0], builder.mul(square, fractalsPerSquare));
    Value rows = builder.i64(fractalsPerSquare);
    builder.clone(*op)->setOperands(
        {op->getOperand(0), to, firstRow, controls[1], rows, controls[3], controls[4], controls[5]});
    builder.create<BarrierOp>(Pipe::MTE1);
  });
}

/// Replaces a shape by the hardware's steps and strides, for a tile that fills its matrix in L1.
static void deriveControls(Operation *op, const OperandLoad &load, bool isReadUnpadded) {
  if (!load.hasShape())
    return;
  ScalarBuilder builder(op);
  // `extent` rounded up to a multiple of `multiple`, in units of `unit`.
  auto count = [&](Value extent, int64_t unit, int64_t multiple) -> Value {
    return builder.mul(builder.ceilDiv(extent, multiple), multiple / unit);
  };
  Value firstRow = load.controls[2], firstColumn = load.controls[3], outer = load.getOuter(), k = load.getK();
  if (load.kind != OperandLoad::Kind::Data) {
    Value blocks = count(k, scaleBlockLength, scaleBlockLength);
    op->setOperands({load.source, load.destination, firstRow, firstColumn,
                     count(outer, fractalRows, fractalRows), blocks, blocks, blocks});
    return;
  }

  unsigned columns = load.getFractalColumns(), square = std::max(columns, fractalRows);
  if (isFp4Pair(pointeeOf(load.source)))
    firstColumn = builder.div(firstColumn, 2);
  if (!load.transpose) {
    Value rows = count(outer, fractalRows, fractalRows);
    op->setOperands(
        {load.source, load.destination, firstRow, firstColumn, rows, count(k, columns, columns), rows, rows});
    return;
  }
  Value rows = count(k, fractalRows, square), padded = count(outer, fractalRows, square);
  SmallVector<Value> operands{
      load.source, load.destination, firstRow, firstColumn, rows, count(outer, columns, square), rows,
      padded};
  if (!isReadUnpadded || square == fractalRows)
    return op->setOperands(operands);
  Value unpadded = count(outer, fractalRows, fractalRows);
  builder.ifElse(
      builder.cmp(arith::CmpIPredicate::eq, padded, unpadded),
      [&] {
        builder.clone(*op)->setOperands(operands);
        return ScalarBuilder::Values();
      },
      [&] {
        transposeWithoutGaps(builder, op, ValueRange(operands).drop_front(2), unpadded, square / fractalRows);
        return ScalarBuilder::Values();
      });
  op->erase();
}

/// Extents with the same key take equally many fractals.
static OpFoldResult keyOfExtent(Value extent) {
  if (std::optional<int64_t> number = knownNumber(extent))
    return Builder(extent.getContext())
        .getI64IntegerAttr(llvm::divideCeilSigned(*number, int64_t{fractalRows}));
  return extent;
}

CubeCopyExpander::CubeCopyExpander(Operation *program) {
  auto noteOperand = [&](Value pointer, Value extent) {
    operands.insert(pointer);
    extentsByOperand.insert({pointer, keyOfExtent(extent)});
    extentsByType.insert({pointer.getType(), keyOfExtent(extent)});
  };
  program->walk([&](Operation *op) {
    TypeSwitch<Operation *>(op)
        .Case([&](SetLoopSizeOutToL1Op) { loopCountsAreSet = true; })
        .Case([&](MteGmL1Op copy) {
          bool isOneRow = knownNumber(copy.getNBurst()) == 1 && copy.getLoops().empty();
          int64_t &bytes = copiedBytes[copy.getDestination()];
          bytes = std::max(bytes, isOneRow ? knownNumber(copy.getLenBurst()).value_or(INT64_MAX) : INT64_MAX);
        })
        .Case([&](MteGmL1FracOp copy) { copiedBytes[copy.getDestination()] = INT64_MAX; })
        .Case<MadOp, MadAccOp, MadBiasOp, MadMxOp, MadMxAccOp, MadMxBiasOp>([&](auto mad) {
          noteOperand(mad.getLhs(), mad.getM());
          noteOperand(mad.getRhs(), mad.getN());
        });
  });
}

/// If no mad takes the same pointer value, the address must be computed twice, and any mad of its type
/// counts.
bool CubeCopyExpander::isReadWithExtent(Value pointer, Value extent) const {
  return operands.contains(pointer) ? extentsByOperand.contains({pointer, keyOfExtent(extent)})
                                    : extentsByType.contains({pointer.getType(), keyOfExtent(extent)});
}

bool CubeCopyExpander::lacksPadding(const OperandLoad &load) const {
  std::optional<int64_t> outer = knownNumber(load.getOuter()), k = knownNumber(load.getK());
  auto copied = copiedBytes.find(load.source);
  int64_t columns = load.getFractalColumns();
  return load.transpose && outer && k && *k > columns && columns > fractalRows &&
         llvm::alignTo(*outer, fractalRows) % columns && copied != copiedBytes.end() &&
         copied->second / blockBytes / *k < llvm::divideCeilSigned(*outer, columns);
}

void CubeCopyExpander::expand(Operation *op) const {
  TypeSwitch<Operation *>(op)
      .Case([&](MteGmL1Op copy) { expandGmToL1(copy, loopCountsAreSet); })
      .Case<MteL1UbOp>(&expandL1ToUb)
      .Case<MteL1BtOp>(&expandBiasLoad)
      .Case<MteGmL1FracOp>(&expandFractalLoad)
      .Case<MteL1L0aOp, MteL1L0bOp, MteL1L0aMxOp, MteL1L0bMxOp, LoadCbufToCaOp, LoadCbufToCbOp,
            LoadCbufToCaMxOp, LoadCbufToCbMxOp>(
          [&](auto load) {
            OperandLoad parts = load.getParts();
            bool isReadUnpadded = parts.hasShape() && isReadWithExtent(parts.destination, parts.getOuter());
            // Such bytes are no matrix of this shape. Their author has laid them out for the instruction
            // itself.
            if (isReadUnpadded && lacksPadding(parts)) {
              emitWarning(load.getLoc())
                  << "this transposing load pads " << (parts.isLeft() ? "m" : "n") << " to a multiple of "
                  << parts.getFractalColumns()
                  << ", but its tile was copied to L1 without that padding, so the mad reads "
                     "later columns as part of k; load the tile with pto.mte_gm_l1_frac";
              isReadUnpadded = false;
            }
            deriveControls(load, parts, isReadUnpadded);
          });
}
