#include "Nest.h"

using namespace mlir;

namespace pto::tiles {

static bool findsPosition(Formula formula) {
  return formula == Formula::ArgMax || formula == Formula::ArgMin;
}

/// What follows "v" or "vc" in the name of the VMI op.
static std::string stemOf(Formula formula) {
  if (formula == Formula::Add || formula == Formula::Mul)
    return formula == Formula::Add ? "add" : "mul";
  return formula == Formula::Max || formula == Formula::ArgMax ? "max" : "min";
}

Vecs Reduction::identity(VectorBuilder &builder, int64_t length) const {
  std::string stem = stemOf(formula);
  Value start;
  if (stem == "add" || stem == "mul")
    start = builder.scalar(lane, stem == "mul");
  else if (lane.isInteger())
    start = builder.integer(static_cast<int64_t>(padBits(lane, stem == "max" ? Pad::Min : Pad::Max)),
                            elementBits(lane));
  else
    start = builder.real(stem == "max" ? -INFINITY : INFINITY, lane);
  Vecs state{Vec::splat(builder, lane, length, start)};
  if (findsPosition(formula))
    state.push_back(Vec::splat(builder, builder.unsignedLane(32), length, builder.i32(0)));
  return state;
}

Vecs Reduction::combine(ArrayRef<Vec> earlier, ArrayRef<Vec> later) const {
  Vec old = earlier[0], best = old.apply("v" + stemOf(formula), {later[0]});
  if (!findsPosition(formula))
    return {best};
  // The first NaN stays the extreme.
  Vec moves = best.compare("ne", old);
  if (!lane.isInteger())
    moves = moves & old.compare("eq", old);
  return {best, moves.select(later[1], earlier[1])};
}

Vecs Reduction::acrossLanes(ArrayRef<Vec> lanes, const Chunk &chunk) const {
  VectorBuilder &builder = *lanes[0].builder;
  Vecs state(lanes);
  Vec mask = chunk.mask(builder);
  // With no lane active, a position would be the largest of its type, and a byte's extreme that of a wider
  // lane.
  if (chunk.count && (findsPosition(formula) || lane.isInteger(8))) {
    state[0] = mask.select(state[0], identity(builder, chunk.lanes())[0]);
    mask = mask.with(builder.allLanesOf(mask));
  }
  Vec best = state[0].reduced("vc" + stemOf(formula), mask, chunk.height);
  if (!findsPosition(formula))
    return {best};
  return {best,
          best.with(builder.make("pto.vmi.vcarg" + stemOf(formula), builder.vectorOf(state[1].lane(), best),
                                 {state[0], state[1], mask}, builder.groupsOf(chunk.height)))};
}

} // namespace pto::tiles
