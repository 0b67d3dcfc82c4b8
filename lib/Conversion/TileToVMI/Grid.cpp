#include "Grid.h"

#include "pto/Dialect/VMI/VMIOps.h"

using namespace mlir;

namespace pto::tiles {

static std::optional<int64_t> knownValue(Value value) { return IntOperand(value).known(); }

//===--- Domains and spans ---===//

Domain Domain::of(Value rows, Value cols, Extents most) {
  auto bound = [](Value extent, int64_t whole) {
    return std::max<int64_t>(knownValue(extent).value_or(whole), 1);
  };
  return {rows, cols, {bound(rows, most.rows), bound(cols, most.cols)}};
}

Domain Domain::of(const Tile &tile) {
  return of(tile.validRows, tile.validCols, {tile.type.getRows(), tile.type.getCols()});
}

Domain Domain::within(ScalarBuilder &builder, Extents limit) const {
  return of(most.rows > limit.rows ? builder.min(rows, limit.rows) : rows,
            most.cols > limit.cols ? builder.min(cols, limit.cols) : cols,
            {std::min(most.rows, limit.rows), std::min(most.cols, limit.cols)});
}

static bool isSameNumber(Value a, Value b) {
  return a == b || (knownValue(a) && knownValue(a) == knownValue(b));
}

bool Domain::isSameAs(const Domain &other) const {
  return isSameNumber(rows, other.rows) && isSameNumber(cols, other.cols) && most == other.most;
}

bool Domain::covers(const Domain &other) const {
  return (rows == other.rows || knownValue(rows) >= other.most.rows) &&
         (cols == other.cols || knownValue(cols) >= other.most.cols);
}

bool Span::surelyMeets(const Span &other) const {
  std::optional<int64_t> distance = start.distanceTo(other.start);
  return distance && *distance < bytes && -*distance < other.bytes;
}

bool Span::mayMeet(const Span &other) const {
  return start.distanceTo(other.start) ? surelyMeets(other) : reach().meets(other.reach());
}

Span Span::of(const Tile &tile) {
  if (tile.type.isBoxed())
    return at(tile.pointer, tile.type.getBytes() / tile.type.getPitch() * tile.pitch);
  return Grid::of(tile).span({tile.type.getRows(), tile.type.getCols()});
}

//===--- Shapes of grids ---===//

Type laneTypeOf(TileType type) {
  Type element = type.getElementType();
  return element.isSignlessInteger()
             ? IntegerType::get(type.getContext(), elementBits(element), IntegerType::Signed)
             : element;
}

Grid Grid::of(const Tile &tile) {
  Grid grid =
      Grid{.lane = laneTypeOf(tile.type), .rowStride = tile.pitch, .colStride = 1}.movedTo(tile.pointer);
  return tile.type.runsAcross() ? grid : grid.transposed();
}

Grid Grid::movedTo(Value other) const {
  Grid grid = *this;
  grid.pointer = other;
  grid.address = Span::at(other, 0).start;
  return grid;
}

Grid Grid::as(ScalarBuilder &builder, Type other) const {
  Grid grid = *this;
  grid.pointer = builder.castPointer(pointer, other);
  grid.lane = other;
  grid.rowStride = rowStride * elementBytes() / grid.elementBytes();
  return grid;
}

Grid Grid::transposed() const {
  Grid grid = *this;
  std::swap(grid.rowStride, grid.colStride);
  if (bounds)
    grid.bounds = bounds->transposed();
  return grid;
}

Grid Grid::firstColumn() const {
  Grid grid = *this;
  grid.colStride = 0;
  return grid;
}

Grid Grid::firstRow() const {
  Grid grid = *this;
  grid.rowStride = 0;
  return grid;
}

static Value offsetIn(ScalarBuilder &builder, const Grid &grid, IntOperand row, IntOperand col) {
  return builder.add(builder.mul(row, grid.rowStride),
                     builder.mul(builder.div(col, grid.share), grid.colStride));
}

Grid Grid::from(ScalarBuilder &builder, IntOperand row, IntOperand col) const {
  return movedTo(builder.advance(pointer, offsetIn(builder, *this, row, col)));
}

Grid Grid::sharedBy(int64_t columns) const {
  Grid grid = *this;
  grid.share = columns;
  return grid;
}

Grid Grid::inWays(int64_t count) const {
  Grid grid = *this;
  grid.ways = grid.colStride = count;
  return grid;
}

int64_t Grid::rowBytes(int64_t cols) const {
  return (((llvm::divideCeilSigned(cols, share) - 1) * colStride) + ways) * elementBytes();
}

Span Grid::span(Extents most) const {
  return {address, ((most.rows - 1) * rowStride * elementBytes()) + rowBytes(most.cols)};
}

bool Grid::isSameAs(const Grid &other) const {
  auto shape = [](const Grid &grid) {
    return std::tuple(grid.kind, grid.elementBytes(), grid.rowStride, grid.colStride, grid.share, grid.ways);
  };
  return shape(*this) == shape(other) && address.distanceTo(other.address) == 0;
}

//===--- Loads and stores ---===//

namespace {

/// One VMI load or store, in elements of a grid.
struct Run {
  Value offset;
  int64_t lanes;
  /// If set, the lanes are `groups` runs that lie this far apart.
  Value stride;
  IntegerAttr groups;
  Value mask;
};

} // namespace

/// Part `way` of the elements of `chunk`. With several ways, those are cut into equal parts in memory order.
static Run runOf(VectorBuilder &builder, const Grid &grid, const Chunk &chunk, int64_t way = 0) {
  int64_t width = chunk.width / grid.share;
  Run run{builder.add(offsetIn(builder, grid, chunk.row, chunk.col), way * width), chunk.height * width};
  auto group = [&](int64_t count, int64_t stride) {
    run.groups = builder.getI64IntegerAttr(count);
    run.stride = builder.index(stride);
  };
  if (chunk.height > 1 && (grid.rowStride != width || (grid.colStride == 0 && width > 1)))
    group(chunk.height, grid.rowStride);
  else if (width > 1 && grid.colStride > grid.ways)
    group(width, grid.colStride);

  Value count = chunk.count ? builder.mul(builder.ceilDiv(chunk.count, grid.share), grid.ways) : Value();
  if (grid.rowLength)
    count = builder.sub(grid.rowLength, builder.mul(chunk.col, grid.ways));
  if (count)
    run.mask = Vec::firstLanes(builder, run.lanes, builder.sub(count, way * width));
  return run;
}

static Vec loadRun(VectorBuilder &builder, const Grid &grid, const Run &run) {
  bool repeats = grid.colStride == 0;
  return {builder,
          builder
              .create<vmi::LoadOp>(VMIVRegType::get(builder.getContext(), run.lanes, grid.lane), grid.pointer,
                                   run.offset, run.stride, Value(), Value(), repeats ? Value() : run.mask,
                                   repeats ? builder.getStringAttr("brc") : nullptr, run.groups, nullptr)
              .getResult(0)};
}

/// From vectors that follow one another in memory, to a vector for each way.
static Vecs deinterleaved(ArrayRef<Vec> runs) {
  if (runs.size() == 1)
    return {runs[0]};
  Vecs even, odd, ways;
  for (size_t at = 0; at < runs.size(); at += 2) {
    auto [low, high] = runs[at].applyPair("vdintlv", runs[at + 1]);
    even.push_back(low);
    odd.push_back(high);
  }
  for (auto [first, second] : llvm::zip_equal(deinterleaved(even), deinterleaved(odd)))
    ways.append({first, second});
  return ways;
}

/// The inverse.
static Vecs interleaved(ArrayRef<Vec> ways) {
  if (ways.size() == 1)
    return {ways[0]};
  Vecs even, odd, runs;
  for (auto [way, vector] : llvm::enumerate(ways))
    (way % 2 ? odd : even).push_back(vector);
  for (auto [first, second] : llvm::zip_equal(interleaved(even), interleaved(odd))) {
    auto [low, high] = first.applyPair("vintlv", second);
    runs.append({low, high});
  }
  return runs;
}

Vecs Grid::load(VectorBuilder &builder, const Chunk &chunk) const {
  if (kind == Kind::Positions) {
    Value first = builder.castSigned(offsetIn(builder, *this, chunk.row, chunk.col),
                                     builder.getIntegerType(elementBits(lane)));
    Vec start = Vec::splat(builder, lane, chunk.lanes(), first);
    if (colStride == 0)
      return {start};
    Vec ramp = Vec::ramp(builder, lane, chunk.lanes(), chunk.height);
    return {knownValue(first) == 0 ? ramp : ramp + start};
  }
  if (kind == Kind::Bits)
    return {
        {builder, builder.create<vmi::LoadMaskOp>(VMIMaskType::get(builder.getContext(), chunk.width),
                                                  pointer, offsetIn(builder, *this, chunk.row, chunk.col))}};
  if (bounds) {
    Chunk part = chunk;
    part.count = builder.choose(builder.cmp(arith::CmpIPredicate::slt, chunk.row, bounds->rows),
                                builder.max(builder.sub(bounds->cols, chunk.col), 0), 0);
    Run run = runOf(builder, *this, part);
    return {loadRun(builder, *this, run), {builder, run.mask}};
  }
  Vecs runs;
  for (int64_t way = 0; way < ways; ++way)
    runs.push_back(loadRun(builder, *this, runOf(builder, *this, chunk, way)));
  return deinterleaved(runs);
}

void Grid::store(const Chunk &chunk, ArrayRef<Vec> parts) const {
  VectorBuilder &builder = *parts.front().builder;
  if (kind == Kind::Bits) {
    builder.create<vmi::StoreMaskOp>(chunk.count ? parts[0] & chunk.mask(builder) : parts[0], pointer,
                                     offsetIn(builder, *this, chunk.row, chunk.col),
                                     chunk.count ? builder.ceilDiv(chunk.count, share) : Value());
    return;
  }
  for (auto [way, vector] : llvm::enumerate(interleaved(parts))) {
    Run run = runOf(builder, *this, chunk, static_cast<int64_t>(way));
    builder.create<vmi::StoreOp>(Value(vector.as(lane)), pointer, run.offset, run.stride, Value(), Value(),
                                 run.mask, nullptr, run.groups, nullptr);
  }
}

Vec gather(const Tile &table, Type lane, Vec offsets, Vec mask) {
  VectorBuilder &builder = *offsets.builder;
  // The clamp tells pto-insert-barriers that the gather stays in its table, and so meets no store beside it.
  uint64_t last = std::max<int64_t>(Span::of(table).bytes * 8 / elementBits(lane), 1) - 1;
  offsets = offsets.asUnsigned();
  if (elementBits(lane) == 32)
    offsets = offsets.to(builder.unsignedLane(32));
  // Narrow elements have 16-bit offsets, and take several gathers only if their table needs more.
  else if (last <= UINT16_MAX)
    offsets = offsets.to(builder.unsignedLane(16));
  offsets = offsets.min(static_cast<double>(std::min(last, llvm::maxUIntN(elementBits(offsets.lane())))));
  return offsets.with(builder.create<vmi::GatherOp>(
      builder.vectorOf(lane, offsets), builder.castPointer(table.pointer, lane), offsets, mask, nullptr));
}

void scatter(Vec value, Value pointer, Vec offsets, Vec mask) {
  value.builder->create<vmi::ScatterOp>(value, pointer, offsets.asUnsigned(), mask, nullptr);
}

} // namespace pto::tiles
