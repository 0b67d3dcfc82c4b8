// The steps of moves between ND and DN vec tiles. TileToPhysical has those of boxes and of 64-bit elements.
#include "Lowerings.h"

#include "pto/Dialect/Tile/MoveOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace pto::tiles {

static bool isGrid(const Tile &tile) {
  return tile.type.getSpace() == Space::UB && !tile.type.isBoxed() && tile.type.getElementBytes() <= 4;
}

static std::optional<Step> copyingStep(Operation *op, const TileMove &move) {
  Tile source = Tile::of(move.source), result = Tile::of(move.destination);
  if (!isGrid(source) || !isGrid(result))
    return std::nullopt;
  ScalarBuilder builder(op);
  Grid from = Grid::of(source), to = Grid::of(result).as(builder, from.lane);
  Domain domain = Domain::of(move.kind == TileMove::Kind::Insert ? source : result);
  if (move.kind == TileMove::Kind::Extract)
    from = from.from(builder, move.row, move.column);
  else if (move.kind == TileMove::Kind::Insert)
    to = to.from(builder, move.row, move.column);
  else
    domain = Domain::of(builder.min(source.validRows, domain.rows),
                        builder.min(source.validCols, domain.cols), domain.most);
  return Step{op,
              domain.within(builder, shapeOf(move.kind == TileMove::Kind::Insert ? result : source)),
              {from},
              {to},
              passThrough};
}

static std::optional<Step> paddingStep(TFillPadOp op) {
  Tile source = Tile::of(op.getSrc()), result = Tile::of(op.getDst());
  if (!isGrid(source) || !isGrid(result))
    return std::nullopt;
  ScalarBuilder builder(op);
  Grid from = Grid::of(source), to = Grid::of(result).as(builder, from.lane);
  from.bounds = Domain::of(source);
  Extents whole = shapeOf(result);
  auto pad = static_cast<int64_t>(padBits(result.type.getElementType(), op.getPad()));
  return Step{op,
              Domain::of(builder.index(whole.rows), builder.index(whole.cols), whole),
              {from},
              {to},
              [pad](VectorBuilder &inner, const Chunk &chunk, ArrayRef<Vec> loaded) -> Vecs {
                unsigned bits = elementBits(loaded[0].lane());
                Vec padding =
                    Vec::splat(inner, inner.unsignedLane(bits), chunk.lanes(), inner.integer(pad, bits));
                return {loaded[1].select(loaded[0], padding.as(loaded[0].lane()))};
              }};
}

std::optional<Step> movingStepOf(Operation *op) {
  return TypeSwitch<Operation *, std::optional<Step>>(op)
      .Case<TMovOp, TExtractOp, TInsertOp>([](auto move) { return copyingStep(move, move.getParts()); })
      .Case(paddingStep)
      .Default([](Operation *) { return std::nullopt; });
}

} // namespace pto::tiles
