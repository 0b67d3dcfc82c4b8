// Copies between a view of GM and a vec or mat tile.
#include "Lowerings.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Physical/CubeLoadOps.h"
#include "pto/Dialect/Physical/DMAOps.h"

using namespace mlir;
using namespace pto;
using Kind = TileLines::Kind;

namespace {

class GlobalCopy {
public:
  GlobalCopy(Operation *op, Value view, Value tile)
      : op(op), builder(op), view(View::of(view)), tile(Tile::of(tile)) {}

  LogicalResult lower();

private:
  LogicalResult copy();
  void choosePadding(TLoadOp load);
  void setAtomicAdd();
  LogicalResult copyScales();
  void copyStrips(const ViewStrips &strips);
  void cutIntoStrips(const ViewLines &lines);
  void loadFractals(Value from, Value to, Axis lines, Axis along, int64_t stripPitch);
  void copyLines(Value global, Value local, Axis lines, Axis along, int64_t localPitch);
  void copyBursts(Value global, Value local, Axis bursts, Value length, int64_t localPitch,
                  int64_t mostBursts);

  Operation *op;
  ScalarBuilder builder;
  View view;
  TileLines tile;
  /// Null where a load does not pad.
  Value padValue, leftPadding, rightPadding;
};

} // namespace

/// `bursts.count` runs of `length` elements, which lie `localPitch` elements apart in the tile.
void GlobalCopy::copyBursts(Value global, Value local, Axis bursts, Value length, int64_t localPitch,
                            int64_t mostBursts) {
  if (knownNumber(bursts.stride) == localPitch && knownNumber(length) == localPitch && !leftPadding) {
    length = builder.mul(bursts.count, localPitch);
    bursts = {builder.index(1), length};
    localPitch *= mostBursts;
  }
  int64_t elementBytes = elementBits(pointeeOf(local)) / 8;
  auto bytes = [&](IntOperand elements) { return builder.i64(builder.mul(elements, elementBytes)); };
  // The element type only sets the unit of padding.
  Type unit = builder.getIntegerType(std::min<int64_t>(32, 8 * elementBytes));
  forEachBatch(builder, bursts.count, mostBursts, [&](Value first, Value count) {
    Value gm = builder.castPointer(builder.advance(global, builder.mul(first, bursts.stride)), unit);
    Value chip = builder.castPointer(builder.advance(local, builder.mul(first, localPitch)), unit);
    bool isSingle = knownNumber(count) == 1;
    Value gmStride = bytes(isSingle ? length : bursts.stride), burst = bytes(length);
    Value chipStride = isSingle ? builder.alignUp(burst, blockBytes) : bytes(localPitch);
    count = builder.i64(count);
    ValueRange none;
    if (isa<TStoreOp>(op))
      builder.create<MteUbGmOp>(chip, gm, burst, count, chipStride, gmStride, Value(), none, none, none);
    else if (tile.type.getSpace() == Space::L1)
      builder.create<MteGmL1Op>(gm, chip, burst, count, gmStride, chipStride, none);
    else
      builder.create<MteGmUbOp>(gm, chip, builder.i64(0), burst, count, gmStride, chipStride, none, none,
                                none, padValue, leftPadding, rightPadding);
  });
}

/// Lines that stay lines. Where the view's elements do not lie side by side, each is a burst of its own.
void GlobalCopy::copyLines(Value global, Value local, Axis lines, Axis along, int64_t localPitch) {
  builder.when(arePositive(builder, {lines.count, along.count}), [&] {
    either(
        builder, isDense(builder, along),
        [&] { copyBursts(global, local, lines, along.count, localPitch, tile.mostLines()); },
        [&] {
          builder.forEach(0, lines.count, 1, [&](Value line) {
            copyBursts(builder.advance(global, builder.mul(line, lines.stride)),
                       builder.advance(local, builder.mul(line, localPitch)), along, builder.index(1), 1,
                       tile.longestLine());
          });
        });
  });
}

void GlobalCopy::loadFractals(Value from, Value to, Axis lines, Axis along, int64_t stripPitch) {
  int64_t elementBytes = elementBits(pointeeOf(to)) / 8;
  Type unit = builder.getIntegerType(8 * elementBytes);
  auto load = [&](FractalMode mode, Value source, Value destination, IntOperand count, Value stride) {
    Value zero = builder.i64(0), one = builder.i64(1);
    builder.create<MteGmL1FracOp>(builder.castPointer(source, unit), builder.castPointer(destination, unit),
                                  mode, builder.i64(count), builder.i64(along.count),
                                  builder.i64(builder.mul(stride, elementBytes)), Value(), one, one,
                                  builder.i64(stripPitch), zero, zero, builder.boolean(false));
  };
  auto loadLineByLine = [&] {
    builder.forEach(0, lines.count, 1, [&](Value line) {
      load(FractalMode::dn2nz, builder.advance(from, builder.mul(line, lines.stride)),
           builder.advanceBytes(to, builder.mul(line, blockBytes)), 1, along.stride);
    });
  };
  builder.when(arePositive(builder, {lines.count, along.count}), [&] {
    either(
        builder, isDense(builder, along),
        [&] { load(FractalMode::nd2nz, from, to, lines.count, lines.stride); },
        [&] {
          either(
              builder, isDense(builder, lines),
              [&] { load(FractalMode::dn2nz, from, to, lines.count, along.stride); }, loadLineByLine);
        });
  });
}

/// A plain matrix in GM, and a tile in strips.
void GlobalCopy::cutIntoStrips(const ViewLines &lines) {
  Value length = builder.min(lines.along.count, tile.length);
  int64_t width = tile.stripWidth();
  lines.forEachRun(builder, tile.count, [&](Value start, Value firstLine, Axis run) {
    if (tile.type.getSpace() == Space::L1)
      return loadFractals(start, tile.at(builder, firstLine, 0), run, {length, lines.along.stride},
                          tile.pitch);
    builder.forEach(0, length, width, [&](Value position) {
      copyLines(builder.advance(start, builder.mul(position, lines.along.stride)),
                tile.at(builder, firstLine, position), run,
                {builder.min(builder.sub(length, position), width), lines.along.stride}, width);
    });
  });
}

/// Both ends are in strips, which move whole.
void GlobalCopy::copyStrips(const ViewStrips &source) {
  int64_t width = tile.stripWidth();
  const Axis &along = source.lines.along, &inner = source.lines.across.front();
  bool areDense = source.lines.across.size() == 1 && knownNumber(along.stride) == 1 &&
                  (knownNumber(inner.stride) == width || knownNumber(inner.count) == 1);
  source.strips.forEachRun(
      builder, builder.ceilDiv(tile.length, width), [&](Value start, Value first, Axis run) {
        if (areDense) {
          Value length = builder.mul(builder.min(inner.count, tile.count), width);
          return builder.when(arePositive(builder, {run.count, length}), [&] {
            copyBursts(start, tile.at(builder, 0, builder.mul(first, width)), run, length, tile.pitch * width,
                       llvm::divideCeilSigned(tile.longestLine(), width));
          });
        }
        builder.forEach(0, run.count, 1, [&](Value strip) {
          ViewLines lines = source.lines;
          lines.pointer = builder.advance(start, builder.mul(strip, run.stride));
          Value position = builder.mul(builder.add(first, strip), width);
          lines.forEachRun(builder, tile.count, [&](Value from, Value firstLine, Axis part) {
            copyLines(from, tile.at(builder, firstLine, position), part, along, width);
          });
        });
      });
}

/// MX scales lie in GM either in their boxes, or as a plain matrix, which only a load to L1 can pack.
LogicalResult GlobalCopy::copyScales() {
  if (view.layout != ViewLayout::ND && view.layout != ViewLayout::DN) {
    // A view of rank 2 gives the matrix's extents, and one of rank 5 is [1, lines / 16, scales / 2, 16, 2].
    size_t rank = view.shape.size();
    Value groups = builder.ceilDiv(tile.count, fractalRows);
    Value length = builder.mul(builder.alignUp(tile.length, 2), fractalRows), stride = length;
    if (rank == 2) {
      // Where the strides tell how long the whole tensor's lines are, the view may be a window of it.
      size_t along = tile.areRows ? 1 : 0;
      Value whole = knownNumber(view.strides[along]) == 1 ? view.strides[1 - along] : view.shape[along];
      stride = builder.mul(builder.alignUp(whole, 2), fractalRows);
    }
    if (rank == 5 && knownNumber(view.shape[4]) == 2)
      stride = view.strides[1];
    builder.when(arePositive(builder, {groups, length}), [&] {
      copyBursts(view.pointer, tile.pointer, {groups, stride}, length, fractalRows * tile.pitch,
                 tile.mostLines());
    });
    return success();
  }

  FailureOr<ViewLines> lines = ViewLines::of(builder, op, view, tile);
  if (failed(lines))
    return failure();
  if (tile.type.getSpace() != Space::L1 || lines->across.size() != 1 ||
      knownNumber(lines->along.stride) != 1 || knownNumber(lines->across[0].stride).value_or(0) % 2)
    return op->emitOpError()
           << "packs MX scales only into a mat tile, and from a matrix in which each "
           << (tile.areRows ? "row" : "column")
           << " is dense and starts at an even offset; if they are packed already, give the view "
              "the layout "
           << (tile.areRows ? "mx_a_zz" : "mx_b_nn");
  // As 16-bit pairs, the boxes are the NZ form of the transposed matrix.
  Axis pairs{builder.ceilDiv(builder.min(lines->along.count, tile.length), 2), builder.index(1)};
  Axis across{builder.min(lines->across[0].count, tile.count), builder.div(lines->across[0].stride, 2)};
  loadFractals(builder.castPointer(view.pointer, builder.getI16Type()),
               builder.castPointer(tile.pointer, builder.getI16Type()), pairs, across, tile.pitch / 2);
  return success();
}

LogicalResult GlobalCopy::copy() {
  if (tile.kind == Kind::Scales)
    return copyScales();
  if (std::optional<ViewStrips> strips = ViewStrips::of(builder, view, tile)) {
    copyStrips(*strips);
    return success();
  }
  FailureOr<ViewLines> lines = ViewLines::of(builder, op, view, tile);
  if (failed(lines))
    return failure();
  if (tile.kind == Kind::Strips) {
    cutIntoStrips(*lines);
    return success();
  }

  Value length = builder.min(lines->along.count, tile.length);
  // Lines that do not start at blocks can only move back to back.
  if (tile.pitch * tile.elementBytes() % blockBytes && tile.mostLines() > 1 && knownNumber(tile.count) != 1) {
    bool isWhole = tile.pitch == 1 || knownNumber(length) == tile.pitch;
    if (!isWhole || lines->across.size() > 1 || knownNumber(isDense(builder, lines->along)).value_or(0) == 0)
      return op->emitOpError() << "can move a " << describe(tile.type) << " only in whole, dense "
                               << (tile.areRows ? "rows" : "columns") << ", since one takes "
                               << tile.pitch * tile.elementBytes() << " bytes; make that a multiple of 32";
  }
  if (leftPadding)
    length = builder.min(
        length, builder.sub(tile.longestLine(), builder.index(builder.add(leftPadding, rightPadding))));
  lines->forEachRun(builder, tile.count, [&](Value start, Value firstLine, Axis run) {
    copyLines(start, tile.at(builder, firstLine, 0), run, {length, lines->along.stride}, tile.pitch);
  });
  return success();
}

void GlobalCopy::choosePadding(TLoadOp load) {
  Type element = tile.type.getElementType();
  Type unit = builder.getIntegerType(std::min(32U, elementBits(element)));
  if (load.getPadValue())
    padValue = builder.bitcastScalar(load.getPadValue(), unit);
  else if (tile.type.getPad() != Pad::None)
    padValue = builder.integer(static_cast<int64_t>(padBits(element, tile.type.getPad())), unit);
  if (!load.getLeftPaddingNum() && !load.getRightPaddingNum())
    return;
  auto countOf = [&](Value given) { return given ? builder.i64(builder.signless(given)) : builder.i64(0); };
  leftPadding = countOf(load.getLeftPaddingNum());
  rightPadding = countOf(load.getRightPaddingNum());
  if (!padValue)
    padValue = builder.integer(0, unit);
}

void GlobalCopy::setAtomicAdd() {
  StringRef name = elementName(view.elementType);
  builder.create(OperationState(op->getLoc(), ("pto.set_atomic_" + name).str()));
  builder.create<SetAtomicAddOp>();
}

LogicalResult GlobalCopy::lower() {
  if (isa<TStoreOp>(op) && tile.type.getSpace() == Space::L1)
    return op->emitOpError("has no path from L1 to GM on the A5");
  if (failed(tile.checkAligned(op)))
    return failure();
  if (auto load = dyn_cast<TLoadOp>(op); load && tile.type.getSpace() == Space::UB) {
    if (load.getPadMode() == PadMode::FirstElement && (load.getLeftPaddingNum() || load.getRightPaddingNum()))
      return op->emitOpError("pads with a value, not with PadFirstElem");
    choosePadding(load);
  }
  auto store = dyn_cast<TStoreOp>(op);
  bool isAtomic = store && store.getAtomicType() == AtomicType::Add;
  if (isAtomic)
    setAtomicAdd();
  LogicalResult result = copy();
  if (isAtomic)
    builder.create<SetAtomicNoneOp>();
  return result;
}

LogicalResult pto::lowerGlobalCopy(Operation *op, Value view, Value tile) {
  return GlobalCopy(op, view, tile).lower();
}
