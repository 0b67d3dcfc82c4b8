#include "pto/Conversion/ToCpp.h"

#include "Writer.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Conversion/Lines.h"
#include "pto/Dialect/Physical/SyncOps.h"
#include "pto/Dialect/Tile/Computation.h"
#include "pto/Dialect/Tile/HandleOps.h"
#include "pto/Dialect/Tile/IndexingOps.h"
#include "pto/Dialect/Tile/MatrixOps.h"
#include "pto/Dialect/Tile/PipeOps.h"
#include "pto/Target/Architecture.h"
#include "pto/Target/Cube.h"
#include "pto/Transforms/PassBase.h"
#include "llvm/ADT/TypeSwitch.h"

namespace pto {
#define GEN_PASS_DEF_FITLIBRARYOPERANDS
#include "pto/Conversion/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

namespace {

/// Gives `operand` a new handle under the name of its old one.
void rebind(OpOperand &operand, function_ref<Value(ScalarBuilder &)> make) {
  ScalarBuilder builder(operand.getOwner());
  builder.setLoc(operand.get().getLoc());
  operand.set(make(builder));
}

/// The least of a view's extent and a valid extent, which is at most `most`.
Value commonExtent(ScalarBuilder &builder, Value inView, Value valid, int64_t most) {
  return inView == valid || knownNumber(inView) >= most ? valid : builder.min(inView, valid);
}

/// The library wants a view of exactly the tile's valid shape, whose layout says which axis is dense.
LogicalResult fitCopy(Operation *op, OpOperand &viewOperand, OpOperand &tileOperand) {
  ScalarBuilder builder(op);
  View view = View::of(viewOperand.get());
  Tile tile = Tile::of(tileOperand.get());
  TileLines lines(tile);
  auto remake = [&](ArrayRef<Value> shape, ArrayRef<Value> strides, ViewLayout layout) {
    SmallVector<int64_t> open(shape.size(), ShapedType::kDynamic);
    rebind(viewOperand, [&](ScalarBuilder &named) {
      return named.create<MakeTensorViewOp>(TensorViewType::get(op->getContext(), open, view.elementType),
                                            view.pointer, shape, strides,
                                            ViewLayoutAttr::get(op->getContext(), layout));
    });
    return success();
  };
  if (view.layout > ViewLayout::DN)
    return success();
  if (lines.kind == TileLines::Kind::Scales)
    return view.layout
               ? success()
               : remake(view.shape, view.strides, lines.areRows ? ViewLayout::MxLeft : ViewLayout::MxRight);
  if (ViewStrips::of(builder, view, lines))
    return remake(view.shape, view.strides, ViewLayout::NZ);

  FailureOr<ViewLines> source = ViewLines::of(builder, op, view, lines);
  if (failed(source))
    return failure();
  Axis along = source->along;
  SmallVector<Axis, 4> &axes = source->across;
  along.count = lines.length = commonExtent(builder, along.count, lines.length, lines.longestLine());
  if (axes.size() == 1)
    axes[0].count = lines.count = commonExtent(builder, axes[0].count, lines.count, lines.mostLines());
  if (knownNumber(along.count) == 1)
    along.stride = builder.index(1);
  bool isOneLine = knownNumber(axes.back().count) == 1;
  if (isOneLine)
    axes.back().stride = builder.index(lines.longestLine());

  // A stride that is known only at run time is taken to be what the view's layout promises.
  size_t denseAxis = view.strides.size() - (view.layout == ViewLayout::DN && view.strides.size() > 1 ? 2 : 1);
  bool statesOther = view.layout && view.strides[denseAxis] != along.stride;
  bool isTurned = knownNumber(along.stride) != 1 && ((!isOneLine && knownNumber(axes.back().stride) == 1) ||
                                                     knownNumber(along.stride) || statesOther);
  if (isTurned && isOneLine)
    axes.back().stride = builder.index(1);
  if (isTurned && knownNumber(axes.back().stride).value_or(1) != 1)
    return op->emitOpError(
        "moves a view in which neither rows nor columns are dense, which the tile library cannot do");
  // Only the cube core can turn a matrix on its way, into or out of NZ.
  if (isTurned && (tile.type.getSpace() == Space::UB || tile.type.getArrangement() != Arrangement::NZ))
    emitWarning(op->getLoc()) << "on a device the tile library moves a " << nameOf(tile.type.getArrangement())
                              << " " << describe(tile.type) << " only if the view's "
                              << (lines.areRows ? "rows" : "columns")
                              << " are dense; give the tile the view's layout";

  axes.insert(lines.areRows ? axes.end() : std::prev(axes.end()), along);
  if (lines.rows() != tile.validRows || lines.columns() != tile.validCols) {
    auto stated = [](Value extent, int64_t old) {
      return ShapedType::isDynamic(old) ? old : knownNumber(extent).value_or(ShapedType::kDynamic);
    };
    tile.validRows = lines.rows();
    tile.validCols = lines.columns();
    tile.type = tile.type.withShape(
        {tile.type.getRows(), tile.type.getCols()},
        {stated(tile.validRows, tile.type.getValidRows()), stated(tile.validCols, tile.type.getValidCols())});
    rebind(tileOperand, [&](ScalarBuilder &named) { return tile.bind(named); });
  }
  return remake(llvm::map_to_vector(axes, [](const Axis &axis) { return axis.count; }),
                llvm::map_to_vector(axes, [](const Axis &axis) { return axis.stride; }),
                lines.areRows != isTurned ? ViewLayout::ND : ViewLayout::DN);
}

/// The library wants a tile for the scales beside an operand.
void nameScales(TExtractScalesOp load) {
  using chip::elementsForScale;
  ScalarBuilder builder(load);
  Tile operand = Tile::of(load.getDst());
  bool isLeft = operand.type.getSpace() == Space::L0A;
  Extents shape{operand.type.getRows(), operand.type.getCols()};
  int64_t &depth = isLeft ? shape.cols : shape.rows;
  depth = llvm::alignTo(llvm::divideCeilSigned(depth, elementsForScale), 2);
  Tile scales = operand;
  scales.type = plainTileType(Space::Fixpipe, load.getSrc().getType().getElementType(), shape,
                              isLeft ? Arrangement::ZZ : Arrangement::NN);
  Value &validDepth = isLeft ? scales.validCols : scales.validRows;
  validDepth = builder.alignUp(builder.ceilDiv(validDepth, elementsForScale), 2);
  scales.pointer = builder.pointerAt(0, scales.type.getElementType(), Space::Fixpipe);
  scales.pitch = scales.type.getPitch();
  Value tile = scales.bind(builder);
  builder.create<TGetScaleAddrOp>(load.getDst(), tile);
  builder.create<TExtractOp>(load.getSrc(), load.getIndexRow(), load.getIndexCol(), tile, Value(), Value(),
                             ReluPreMode::None, AccToVecModeAttr());
  load.erase();
}

/// The library takes the pad value from the result's type.
void statePad(TFillPadOp op) {
  Tile tile = Tile::of(op.getDst());
  TileType type = tile.type;
  if (type.getSpace() != Space::UB || type.getPad() == op.getPad())
    return;
  tile.type = TileType::get(op.getContext(), type.getSpace(), type.getElementType(), type.getRows(),
                            type.getCols(), type.getValidRows(), type.getValidCols(), type.getMajor(),
                            type.getBoxMajor(), type.getFractal(), op.getPad(), type.getCompact());
  rebind(op.getDstMutable(), [&](ScalarBuilder &named) { return tile.bind(named); });
}

/// The library, or a function that is only declared, spreads the op's work over pipes of its own choosing, so
/// no flag can order it.
void isolate(Operation *op) {
  for (Operation *before : {op, op->getNextNode()})
    ScalarBuilder(before).create<BarrierOp>(Pipe::All);
}

LogicalResult checkTile(BindTileOp bound) {
  TileType type = bound.getType();
  int64_t lineBytes = static_cast<int64_t>(bound.getPitch()) * type.getElementBytes();
  if (!type.isBoxed() && lineBytes % blockBytes && (type.runsAcross() ? type.getRows() : type.getCols()) > 1)
    emitWarning(bound.getLoc()) << "a " << (type.runsAcross() ? "row" : "column") << " of this "
                                << describe(type) << " takes " << lineBytes
                                << " bytes, and the tile library refuses any but a multiple of "
                                << blockBytes;
  // The windows of a left tile are worked out for boxes that run down.
  const chip::Architecture &chip = architectureOf(bound);
  if (type.getSpace() == Space::L0A && chip.leftRunsAcross &&
      static_cast<int64_t>(bound.getPitch()) != type.getPitch())
    return emitError(bound.getLoc()) << "a subview of a left tile is not for the " << chip.name
                                     << "; fill a tile of its own with pto.textract";
  return success();
}

LogicalResult fit(Operation *op) {
  if (std::optional<Product> product = Product::of(op); product && product->lhsScale) {
    ScalarBuilder builder(op);
    builder.create<TGetScaleAddrOp>(product->lhs, product->lhsScale);
    builder.create<TGetScaleAddrOp>(product->rhs, product->rhsScale);
  }
  if (isa<TLoadOp, TPrefetchOp>(op))
    return fitCopy(op, op->getOpOperand(0), op->getOpOperand(1));
  if (isa<TStoreOp>(op))
    return fitCopy(op, op->getOpOperand(1), op->getOpOperand(0));
  if (auto bound = dyn_cast<BindTileOp>(op))
    return checkTile(bound);
  TypeSwitch<Operation *>(op)
      .Case([](TExtractScalesOp load) { nameScales(load); })
      .Case([](TClaimOp claim) { claim.erase(); })
      .Case([](TFillPadOp fill) { statePad(fill); })
      .Case<MGatherOp, MScatterOp, TPrintOp>(isolate)
      .Case([](func::CallOp call) {
        if (llvm::any_of(call.getOperandTypes(), cpp::isChipPointer))
          isolate(call);
      });
  return success();
}

struct FitLibraryOperands : pto::impl::FitLibraryOperandsBase<FitLibraryOperands> {
  void runOnOperation() override {
    if (getOperation().walk([](Operation *op) { return WalkResult(fit(op)); }).wasInterrupted())
      signalPassFailure();
  }
};

} // namespace

std::unique_ptr<Pass> pto::createFitLibraryOperands() { return std::make_unique<FitLibraryOperands>(); }
