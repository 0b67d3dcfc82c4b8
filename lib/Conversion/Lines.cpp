#include "pto/Conversion/Lines.h"

#include "pto/Dialect/Core/ScalarOps.h"

using namespace mlir;
using namespace pto;
using Predicate = arith::CmpIPredicate;

//===--- Tiles ---===//

TileLines::TileLines(const Tile &tile)
    : type(tile.type), areRows(linesAreRows(type.getArrangement())), pointer(tile.pointer),
      pitch(tile.pitch) {
  setExtents(tile.validRows, tile.validCols);
  Arrangement arrangement = type.getArrangement();
  if (arrangement == Arrangement::NZ || arrangement == Arrangement::ZN)
    kind = Kind::Strips;
  else
    kind = type.isBoxed() && (type.getRows() > 1 || !areRows) ? Kind::Scales : Kind::Plain;
}

void TileLines::setExtents(Value rows, Value columns) {
  count = areRows ? rows : columns;
  length = areRows ? columns : rows;
}

Value TileLines::at(ScalarBuilder &builder, IntOperand line, IntOperand position) const {
  if (kind == Kind::Plain)
    return builder.advance(pointer, builder.add(builder.mul(line, pitch), position));
  int64_t width = kind == Kind::Strips ? stripWidth() : 2;
  Value box = builder.div(position, width), offset = builder.rem(position, width);
  if (kind == Kind::Strips)
    return builder.advance(
        pointer, builder.add(builder.mul(builder.add(builder.mul(box, pitch), line), width), offset));
  offset = builder.add(offset, builder.mul(builder.rem(line, fractalRows), width));
  offset = builder.add(offset, builder.mul(builder.div(line, fractalRows), fractalRows * pitch));
  return builder.advance(pointer, builder.add(offset, builder.mul(box, scaleBoxBytes)));
}

void TileLines::skipTo(ScalarBuilder &builder, IntOperand row, IntOperand column) {
  pointer = areRows ? at(builder, row, column) : at(builder, column, row);
}

std::optional<int64_t> pto::knownAddress(Value pointer) {
  uint64_t offset = 0;
  while (isa<PtrType>(pointer.getType())) {
    if (auto cast = pointer.getDefiningOp<CastPtrOp>()) {
      pointer = cast.getInput();
      continue;
    }
    auto sum = pointer.getDefiningOp<AddPtrOp>();
    std::optional<int64_t> elements = sum ? knownNumber(sum.getOffset()) : std::nullopt;
    if (!elements)
      return std::nullopt;
    offset += static_cast<uint64_t>(*elements) * (elementBits(pointeeOf(pointer)) / 8);
    pointer = sum.getPtr();
  }
  std::optional<int64_t> base = knownNumber(pointer);
  return base ? std::optional<int64_t>(*base + offset) : std::nullopt;
}

LogicalResult TileLines::checkAligned(Operation *op) const {
  int64_t unit = type.getSpace() == Space::L0C ? 2 * blockBytes : blockBytes;
  if (int64_t past = knownAddress(pointer).value_or(0) % unit)
    return op->emitOpError() << "moves whole blocks of " << unit << " bytes, but its window of a "
                             << nameOf(type.getArrangement()) << " " << describe(type) << " starts " << past
                             << " bytes into one; start at a " << (areRows ? "column" : "row")
                             << " that is a multiple of " << unit / elementBytes();
  return success();
}

//===--- Views ---===//

/// Drops the axes of one element, and joins those that continue each other.
static SmallVector<Axis, 4> simplify(ScalarBuilder &builder, ArrayRef<Axis> axes) {
  SmallVector<Axis, 4> joined;
  for (const Axis &axis : axes) {
    if (knownNumber(axis.count) == 1)
      continue;
    std::optional<int64_t> outer = joined.empty() ? std::nullopt : knownNumber(joined.back().stride);
    if (outer && outer == knownNumber(builder.mul(axis.count, axis.stride)))
      joined.back() = {builder.mul(joined.back().count, axis.count), axis.stride};
    else
      joined.push_back(axis);
  }
  if (joined.empty())
    joined.push_back({builder.index(1), builder.index(1)});
  return joined;
}

static SmallVector<Axis, 5> axesOf(const View &view) {
  SmallVector<Axis, 5> axes;
  for (auto [count, stride] : llvm::zip(view.shape, view.strides))
    axes.push_back({count, stride});
  return axes;
}

static Value product(ScalarBuilder &builder, ArrayRef<Axis> axes) {
  Value total = builder.index(1);
  for (const Axis &axis : axes)
    total = builder.mul(total, axis.count);
  return total;
}

FailureOr<ViewLines> ViewLines::of(ScalarBuilder &builder, Operation *op, const View &view,
                                   const TileLines &tile) {
  if (view.layout == ViewLayout::NZ)
    return op->emitOpError()
           << "needs an NZ tile, and a view whose last extent is the width of its boxes, for "
              "the layout nz; not a "
           << nameOf(tile.type.getArrangement()) << " " << describe(tile.type);
  SmallVector<Axis, 5> axes = axesOf(view);
  for (const Axis &axis : axes)
    if (knownNumber(axis.stride).value_or(0) < 0)
      return op->emitOpError("cannot move a view with a negative stride");
  Axis single{builder.index(1), builder.index(1)};

  // A vector is one whichever way it points.
  if (llvm::count_if(axes, [](const Axis &axis) { return knownNumber(axis.count) != 1; }) <= 1) {
    Axis only = simplify(builder, axes).front();
    if (tile.mostLines() == 1)
      return ViewLines{view.pointer, {single}, only};
    if (knownNumber(tile.length) == 1)
      return ViewLines{view.pointer, {only}, single};
  }

  if (axes.size() == 1)
    axes.insert(axes.begin(), single);
  SmallVector<Axis, 4> flat = simplify(builder, axes);
  if (!tile.areRows)
    std::swap(axes.back(), axes[axes.size() - 2]);
  ViewLines lines{view.pointer, simplify(builder, ArrayRef(axes).drop_back()), axes.back()};

  std::optional<int64_t> elements = knownNumber(product(builder, axes)), length = knownNumber(tile.length);
  if (!elements || !*elements || elements != knownNumber(builder.mul(tile.count, tile.length)) ||
      length == knownNumber(lines.along.count))
    return lines;
  // The view has the tile's elements in another shape.
  if (flat.size() != 1)
    return op->emitOpError() << "cannot match the " << *knownNumber(tile.rows()) << "x"
                             << *knownNumber(tile.columns()) << " valid elements of a " << describe(tile.type)
                             << " with a view of another shape that has gaps in it";
  Axis columns{tile.columns(), flat[0].stride},
      rows{tile.rows(), builder.mul(tile.columns(), flat[0].stride)};
  return tile.areRows ? ViewLines{view.pointer, {rows}, columns} : ViewLines{view.pointer, {columns}, rows};
}

void ViewLines::forEachRun(ScalarBuilder &builder, Value most,
                           function_ref<void(Value, Value, Axis)> body) const {
  const Axis &inner = across.back();
  if (across.size() == 1)
    return body(pointer, builder.index(0), {builder.min(inner.count, most), inner.stride});
  ArrayRef<Axis> outer = ArrayRef(across).drop_back();
  Value runs = builder.min(product(builder, outer), builder.ceilDiv(most, builder.max(inner.count, 1)));
  builder.forEach(0, runs, 1, [&](Value run) {
    Value offset = builder.index(0), rest = run;
    for (const Axis &axis : llvm::reverse(outer.drop_front())) {
      Value count = builder.max(axis.count, 1);
      offset = builder.add(offset, builder.mul(builder.rem(rest, count), axis.stride));
      rest = builder.div(rest, count);
    }
    offset = builder.add(offset, builder.mul(rest, outer.front().stride));
    Value first = builder.mul(run, inner.count);
    body(builder.advance(pointer, offset), first,
         {builder.min(inner.count, builder.sub(most, first)), inner.stride});
  });
}

std::optional<ViewStrips> ViewStrips::of(ScalarBuilder &builder, const View &view, const TileLines &tile) {
  SmallVector<Axis, 5> axes = axesOf(view);
  if (tile.kind != TileLines::Kind::Strips || axes.size() < 3)
    return std::nullopt;
  // The axes are: strips (one or two), lines (one or two), and the elements of a line within one strip.
  ArrayRef<Axis> strips = ArrayRef(axes).drop_back(axes.size() == 3 ? 2 : 3);
  ArrayRef<Axis> lines = ArrayRef(axes).drop_front(strips.size()).drop_back();
  std::optional<int64_t> width = knownNumber(axes.back().count);
  // The fixpipe decides how wide the strips of a result are.
  bool fits = tile.type.getSpace() == Space::L0C ? width.has_value() : width == tile.stripWidth();
  // Without a layout, only such a view can be meant if its lines are too short for the tile.
  bool isImplied = !view.layout && axes.size() == 5 && width && *width < tile.longestLine() &&
                   *width <= 2 * fractalRows && knownNumber(product(builder, strips)) != 1;
  if (!fits || (view.layout != ViewLayout::NZ && !isImplied))
    return std::nullopt;
  return ViewStrips{{view.pointer, simplify(builder, strips), axes.back()},
                    {view.pointer, simplify(builder, lines), axes.back()}};
}

//===--- Control flow ---===//

Value pto::arePositive(ScalarBuilder &builder, ArrayRef<Value> extents) {
  Value all = builder.boolean(true);
  for (Value extent : extents)
    all = builder.bitAnd(all, builder.cmp(Predicate::sgt, extent, 0));
  return all;
}

Value pto::isDense(ScalarBuilder &builder, const Axis &axis) {
  return knownNumber(axis.count) == 1 ? builder.boolean(true) : builder.cmp(Predicate::eq, axis.stride, 1);
}

void pto::either(ScalarBuilder &builder, Value condition, function_ref<void()> yes, function_ref<void()> no) {
  auto withoutResults = [](function_ref<void()> body) {
    return [body] {
      body();
      return ScalarBuilder::Values();
    };
  };
  builder.ifElse(condition, withoutResults(yes), withoutResults(no));
}

void pto::forEachBatch(ScalarBuilder &builder, Value count, int64_t most,
                       function_ref<void(Value, Value)> body) {
  // The vendor's manual allows 4,095 bursts. A multiple of 32 keeps each batch aligned, however short a burst
  // is.
  constexpr int64_t mostBursts = 4095, batch = mostBursts / blockBytes * blockBytes;
  if (knownNumber(count).value_or(most) <= mostBursts)
    return body(builder.index(0), count);
  builder.forEach(0, count, batch,
                  [&](Value first) { body(first, builder.min(builder.sub(count, first), batch)); });
}
