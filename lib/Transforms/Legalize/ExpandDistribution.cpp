// The modes of loads and stores that only other Ascend chips have, as plain accesses and shuffles.
#include "Expansions.h"
#include "pto/Dialect/Physical/ArithmeticOps.h"
#include "pto/Dialect/Physical/LoadStoreOps.h"
#include "pto/Dialect/Physical/ShuffleOps.h"

using namespace mlir;
using namespace pto;

namespace {

/// Reads each 32-byte block of `vector` as a matrix of `bits`-bit elements in rows of `columns`, and
/// transposes it.
Value transposeBlocks(VectorBuilder &builder, Value vector, unsigned bits, unsigned columns) {
  Type lane = builder.unsignedLane(bits);
  int elements = static_cast<int>(8 * blockBytes / bits), rows = elements / static_cast<int>(columns);
  Value numbers = builder.laneNumbers(llvm::Log2_32(bits / 8));
  auto bitsOfNumber = [&](int kept) {
    return builder.lanewise<VandOp>({numbers, builder.splat(lane, builder.scalar(lane, kept))});
  };
  Value block = bitsOfNumber(-elements);
  Value row = builder.lanewise<VshlsOp>({bitsOfNumber(rows - 1), builder.shiftCount(llvm::Log2_32(columns))});
  Value column =
      builder.lanewise<VshrsOp>({bitsOfNumber(elements - 1), builder.shiftCount(llvm::Log2_32(rows))});
  Value moved = builder.permute(builder.bitcast(vector, lane), builder.merge({block, row, column}));
  return builder.bitcast(moved, VectorBuilder::laneOf(vector));
}

Replacement splitChannels(VectorBuilder &builder, VldsOp op, unsigned bits, unsigned channels) {
  auto plain = cast<VldsOp>(builder.clone(*op));
  plain.setDist(LoadDist::NORM);
  Replacement results = plain->getResults();
  results.front() = transposeBlocks(builder, results.front(), bits, channels);
  return results;
}

/// The mask counts whole groups of channels, which is what the mode `plainDist` stores as one lane.
Replacement mergeChannels(VectorBuilder &builder, VstsOp op, unsigned bits, unsigned channels,
                          StoreDist plainDist) {
  Value merged = transposeBlocks(builder, op.getValue(), bits, 8 * blockBytes / bits / channels);
  auto plain = cast<VstsOp>(builder.clone(*op));
  plain.getValueMutable().assign(merged);
  plain.setDist(plainDist);
  return plain->getResults();
}

Replacement deinterleaveBlocks(VectorBuilder &builder, Vldsx2Op op) {
  Value moved = builder.advance(op.getSource(), op.getOffset());
  Value start = isPostUpdate(op) ? Value(op.getSource()) : moved;
  VRegType type = op.getLow().getType();
  Value all = builder.pattern(type.getMaskType(), MaskPattern::All);
  Value everySecond = builder.integer(2, 16);
  Replacement results;
  for (int firstBlock : {0, 1}) {
    Value skipped = builder.integer(firstBlock, 16);
    results.push_back(builder.create<VsldbOp>(type, Type(), start, everySecond, skipped, all).getResult());
  }
  if (isPostUpdate(op))
    results.push_back(moved);
  return results;
}

} // namespace

std::optional<Replacement> pto::expandDistribution(VectorBuilder &builder, Operation *op) {
  if (auto pair = dyn_cast<Vldsx2Op>(op); pair && pair.getDist() == PairLoadDist::BDINTLV)
    return deinterleaveBlocks(builder, pair);
  if (auto load = dyn_cast<VldsOp>(op)) {
    if (load.getDist() == LoadDist::SPLT4CHN)
      return splitChannels(builder, load, 8, 4);
    if (load.getDist() == LoadDist::SPLT2CHN_B8)
      return splitChannels(builder, load, 8, 2);
    if (load.getDist() == LoadDist::SPLT2CHN_B16)
      return splitChannels(builder, load, 16, 2);
  }
  if (auto store = dyn_cast<VstsOp>(op)) {
    if (store.getDist() == StoreDist::MRG4CHN_B8)
      return mergeChannels(builder, store, 8, 4, StoreDist::NORM_B32);
    if (store.getDist() == StoreDist::MRG2CHN_B8)
      return mergeChannels(builder, store, 8, 2, StoreDist::NORM_B16);
    if (store.getDist() == StoreDist::MRG2CHN_B16)
      return mergeChannels(builder, store, 16, 2, StoreDist::NORM_B32);
  }
  return std::nullopt;
}
