// The cube core's part of pto-expand-copies.
#include "CopyLoops.h"
#include "pto/Dialect/Physical/CubeLoadOps.h"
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

static void expandGmToL1(MteGmL1Op op) {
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
  builder.create<CopyCbufToBtOp>(op.getSource(), op.getDestination(), widens, op.getNBurst(),
                                 op.getLenBurst(), op.getSrcGap(), op.getDstGap());
  op.erase();
}

static void expandFractalLoad(MteGmL1FracOp op) {
  ScalarBuilder builder(op);
  Value zero = builder.i64(0), placement = zero;
  for (Value field :
       {op.getDstLoop4Stride(), op.getDstLoop3Stride(), op.getDstLoop2Stride(), op.getGroupCount()})
    placement = builder.bitOr(builder.shl(placement, 16), field);
  builder.create<SetMte2NzParaOp>(placement);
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

/// Replaces a shape by the hardware's steps and strides, for a tile that fills its matrix in L1.
static void deriveControls(Operation *op, const OperandLoad &load) {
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
  if (std::optional<int64_t> extent = knownNumber(outer);
      extent && llvm::alignTo(*extent, fractalRows) % square && knownNumber(k).value_or(INT64_MAX) > square)
    emitWarning(op->getLoc()) << "a transposing load of " << pointeeOf(load.source) << " pads "
                              << (load.isLeft() ? "m" : "n") << " from " << *extent << " to "
                              << llvm::alignTo(*extent, square)
                              << "; give both this op and the mad the padded extent";
  Value rows = count(k, fractalRows, square);
  op->setOperands({load.source, load.destination, firstRow, firstColumn, rows, count(outer, columns, square),
                   rows, count(outer, fractalRows, square)});
}

void pto::expandCubeCopy(Operation *op) {
  TypeSwitch<Operation *>(op)
      .Case<MteGmL1Op>(&expandGmToL1)
      .Case<MteL1UbOp>(&expandL1ToUb)
      .Case<MteL1BtOp>(&expandBiasLoad)
      .Case<MteGmL1FracOp>(&expandFractalLoad)
      .Case<MteL1L0aOp, MteL1L0bOp, MteL1L0aMxOp, MteL1L0bMxOp, LoadCbufToCaOp, LoadCbufToCbOp,
            LoadCbufToCaMxOp, LoadCbufToCbMxOp>([](auto load) { deriveControls(load, load.getParts()); });
}
