// Moves between vec tiles that the loop generator of TileToVMI cannot describe: those of boxes and of 64-bit
// elements.
#include "Lowerings.h"
#include "pto/Dialect/Core/StructureOps.h"
#include "pto/Dialect/Physical/VectorBuilder.h"
#include "pto/Dialect/VMI/VMIOps.h"

using namespace mlir;
using namespace pto;

namespace {

/// The elements of one row or one column of a tile. Element i lies at `(i / period) * jump + (i % period) *
/// step`.
struct Spacing {
  /// 0 if the elements are evenly spaced.
  int64_t period, jump, step;

  static Spacing of(const TileLines &tile, bool followsLine) {
    switch (tile.kind) {
    case TileLines::Kind::Plain:
      return {0, 0, followsLine ? 1 : tile.pitch};
    case TileLines::Kind::Strips:
      return followsLine ? Spacing{tile.stripWidth(), tile.pitch * tile.stripWidth(), 1}
                         : Spacing{0, 0, tile.stripWidth()};
    case TileLines::Kind::Scales:
      return followsLine ? Spacing{2, scaleBoxBytes, 1} : Spacing{fractalRows, fractalRows * tile.pitch, 2};
    }
    llvm_unreachable("all kinds are handled");
  }
};

/// A window of a tile, from (row, column) on.
struct Window {
  TileLines tile;
  Value row, column;
};

/// Where a register's lanes lie: `offsets` elements past the pointer, or else in `groups` evenly spaced runs.
struct Lanes {
  Value pointer, offsets, stride;
  IntegerAttr groups;
};

/// Walks the destination's lines. A "run" is a row of both windows if those are rows, and else a column.
class VectorCopy {
public:
  VectorCopy(Operation *op, const Window &from, const Window &to)
      : builder(op), from(from), to(to), runsAreRows(to.tile.areRows == (to.tile.longestLine() > 1)),
        words(to.tile.elementBytes() > 4 ? 2 : 1),
        lane(builder.unsignedLane(8 * to.tile.elementBytes() / words)),
        lanes(chip::vectorBytes * words / to.tile.elementBytes()) {
    auto scope = builder.create<VecScopeOp>();
    builder.setInsertionPointToEnd(&scope.getBodyRegion().emplaceBlock());
  }

  /// Copies the source's extents. With `pad`, the rest of the destination's get those bits.
  void run(std::optional<uint64_t> pad = std::nullopt);

private:
  Lanes locate(const Window &window, Value run, Value position, int64_t word);
  Value load(const Lanes &place, Value mask);
  void store(Value vector, const Lanes &place, Value mask);
  Value firstLanes(Value count) {
    return builder.make<vmi::CreateMaskOp>(VMIMaskType::get(builder.getContext(), lanes), count);
  }
  Type vectorOf(Type element) { return VMIVRegType::get(builder.getContext(), lanes, element); }
  std::pair<Value, Value> runsAndLength(const TileLines &tile) const {
    return runsAreRows ? std::pair(tile.rows(), tile.columns()) : std::pair(tile.columns(), tile.rows());
  }

  VectorBuilder builder;
  Window from, to;
  bool runsAreRows;
  /// A 64-bit element moves as two words, one after the other.
  int64_t words;
  Type lane;
  int64_t lanes;
};

} // namespace

Lanes VectorCopy::locate(const Window &window, Value run, Value position, int64_t word) {
  bool followsLine = runsAreRows == window.tile.areRows;
  Spacing spacing = Spacing::of(window.tile, followsLine);
  Value start = runsAreRows ? window.column : window.row;
  run = builder.add(run, runsAreRows ? window.row : window.column);
  position = builder.add(position, start);
  auto pointerTo = [&](IntOperand first) {
    Value element = followsLine ? window.tile.at(builder, run, first) : window.tile.at(builder, first, run);
    return builder.advance(builder.castPointer(element, lane), word);
  };
  auto inGroups = [&](int64_t size, int64_t stride) {
    return Lanes{pointerTo(position), {}, builder.index(stride), builder.getI64IntegerAttr(lanes / size)};
  };
  if (!spacing.period)
    return spacing.step * words == 1 ? Lanes{pointerTo(position)} : inGroups(1, spacing.step * words);
  if (spacing.step * words == 1 && knownNumber(start).value_or(1) % spacing.period == 0)
    return inGroups(spacing.period, spacing.jump);

  // offset = i * step + (i / period) * (jump - period * step), where the period is a power of two.
  Value numbers = builder.make<vmi::IotaOp>(vectorOf(builder.unsignedLane(32)), builder.i32(0));
  numbers = builder.apply<vmi::AddScalarOp>({numbers, builder.i32(position)});
  Value periods = builder.apply<vmi::ShrScalarOp>(numbers, llvm::Log2_64(spacing.period));
  auto times = [&](Value vector, int64_t factor) {
    return builder.apply<vmi::MulScalarOp>({vector, builder.i32(factor * words)});
  };
  return {pointerTo(0),
          builder.apply<vmi::AddOp>(
              {times(numbers, spacing.step), times(periods, spacing.jump - spacing.period * spacing.step)})};
}

Value VectorCopy::load(const Lanes &place, Value mask) {
  if (place.offsets)
    return builder.create<vmi::GatherOp>(vectorOf(lane), place.pointer, place.offsets, mask, StringAttr());
  return builder
      .create<vmi::LoadOp>(vectorOf(lane), place.pointer, builder.index(0), place.stride, Value(), Value(),
                           mask, StringAttr(), place.groups, StringAttr())
      .getResult(0);
}

void VectorCopy::store(Value vector, const Lanes &place, Value mask) {
  if (place.offsets)
    builder.create<vmi::ScatterOp>(vector, place.pointer, place.offsets, mask, StringAttr());
  else
    builder.create<vmi::StoreOp>(vector, place.pointer, builder.index(0), place.stride, Value(), Value(),
                                 mask, StringAttr(), place.groups, StringAttr());
}

void VectorCopy::run(std::optional<uint64_t> pad) {
  auto [runs, length] = runsAndLength(from.tile);
  auto [allRuns, wholeLength] = runsAndLength(pad ? to.tile : from.tile);
  auto padding = [&](int64_t word) {
    auto bits = static_cast<int64_t>(pad.value_or(0) >> 32 * word);
    return builder.make<vmi::BroadcastOp>(vectorOf(lane), builder.integer(bits, elementBits(lane)));
  };
  auto fill = [&](IntOperand firstRun, Value lastRun, function_ref<Value(Value, Value, int64_t)> valueAt) {
    builder.forEach(firstRun, lastRun, 1, [&](Value run) {
      builder.forEach(0, wholeLength, lanes, [&](Value position) {
        for (int64_t word = 0; word < words; ++word)
          store(valueAt(run, position, word), locate(to, run, position, word),
                firstLanes(builder.sub(wholeLength, position)));
      });
    });
  };
  fill(0, runs, [&](Value run, Value position, int64_t word) {
    Value valid = firstLanes(builder.max(builder.sub(length, position), 0));
    Value loaded = load(locate(from, run, position, word), valid);
    return pad ? builder.apply<vmi::SelectOp>({valid, loaded, padding(word)}) : loaded;
  });
  if (pad)
    fill(runs, allRuns, [&](Value, Value, int64_t word) { return padding(word); });
}

/// The boxes are as far apart as the scales' valid extents need, whatever shape the result's type has.
static LogicalResult packScales(TMovOp op) {
  ScalarBuilder builder(op);
  TileLines from(Tile::of(op.getSrc())), to(Tile::of(op.getDst()));
  bool alongRows = op.getGrpAxis() != GroupAxis::Axis0;
  const TileLines &shape = alongRows ? to : from;
  std::optional<int64_t> rows = knownNumber(shape.rows()), columns = knownNumber(shape.columns());
  if (!rows || !columns)
    return op.emitOpError("packs MX scales only if their valid extents are constants");
  int64_t lines = llvm::alignTo(alongRows ? *rows : *columns, fractalRows),
          length = alongRows ? *columns : *rows;
  if (length % 2)
    return op.emitOpError() << "packs MX scales in pairs, so it needs an even number of valid "
                            << (alongRows ? "columns" : "rows") << ", not " << length;
  if (lines * length > to.type.getBytes() || *rows * *columns > from.type.getBytes())
    return op.emitOpError() << "packs " << *rows << "x" << *columns << " MX scales into " << lines * length
                            << " bytes, which do not fit a " << describe(from.type) << " and a "
                            << describe(to.type);
  // One row may hold all the rows of scales, end to end.
  if (alongRows && knownNumber(from.count) == 1)
    from.pitch = length;
  from.setExtents(shape.rows(), shape.columns());
  to.kind = TileLines::Kind::Scales;
  to.areRows = alongRows;
  to.pitch = length;
  to.count = builder.index(lines);
  to.length = builder.index(length);
  Value zero = builder.index(0);
  VectorCopy(op, {from, zero, zero}, {to, zero, zero}).run(0);
  return success();
}

LogicalResult pto::lowerVectorMove(Operation *op, const TileMove &move) {
  if (move.packsScales())
    return packScales(cast<TMovOp>(op));
  ScalarBuilder builder(op);
  Value zero = builder.index(0);
  Window from{TileLines(Tile::of(move.source)), zero, zero},
      to{TileLines(Tile::of(move.destination)), zero, zero};
  if (move.kind == TileMove::Kind::Whole) {
    from.tile.setExtents(builder.min(from.tile.rows(), to.tile.rows()),
                         builder.min(from.tile.columns(), to.tile.columns()));
  } else {
    Window &inner = move.kind == TileMove::Kind::Extract ? from : to;
    inner.row = move.row;
    inner.column = move.column;
    if (move.kind == TileMove::Kind::Extract)
      from.tile.setExtents(to.tile.rows(), to.tile.columns());
  }
  VectorCopy(op, from, to).run();
  return success();
}

LogicalResult pto::lowerVectorPadding(TFillPadOp op) {
  ScalarBuilder builder(op);
  TileLines from(Tile::of(op.getSrc())), to(Tile::of(op.getDst()));
  to.setExtents(builder.index(to.type.getRows()), builder.index(to.type.getCols()));
  Value zero = builder.index(0);
  VectorCopy(op, {from, zero, zero}, {to, zero, zero}).run(padBits(to.type.getElementType(), op.getPad()));
  return success();
}
