// The last part of pto-expand-copies: the limits of the instructions that copy to and from GM.
#include "CopyLoops.h"
#include "mlir/IR/Matchers.h"
#include "pto/Analysis/Scalars.h"
#include "pto/Dialect/Physical/CubeLoadOps.h"
#include "pto/Dialect/Physical/DMAOps.h"
#include "pto/Target/Copies.h"

using namespace mlir;
using namespace pto;

static bool isSurelyMultiple(Value number, int64_t factor) {
  auto isMultiple = [&](Value value) { return knownNumber(value).value_or(1) % factor == 0; };
  auto product = number.getDefiningOp<arith::MulIOp>();
  return factor == 1 || isMultiple(number) || (product && llvm::any_of(product->getOperands(), isMultiple));
}

/// A copy from GM moves whole elements of the type in its name. That type matters only to padding, so a copy
/// without padding moves bytes if its length may be odd.
static void moveBytesIfNeeded(CopyGmToUbufOp op) {
  bool pads =
      !llvm::all_of(ValueRange{op.getDataSelectBit(), op.getLeftPaddingCount(), op.getRightPaddingCount()},
                    [](Value value) { return matchPattern(value, m_Zero()); });
  if (pads ||
      isSurelyMultiple(op.getLenBurst(), std::min<int64_t>(pointeeBytes(op.getSource()), sizeof(uint32_t))))
    return;
  ScalarBuilder builder(op);
  Type byte = builder.getIntegerType(8, /*isSigned=*/false);
  op.getSourceMutable().assign(builder.castPointer(op.getSource(), byte));
  op.getDestinationMutable().assign(builder.castPointer(op.getDestination(), byte));
}

/// Puts a copy that may have too many rows into a loop over batches of rows.
template <typename CopyOp> static void splitRows(CopyOp op, Value sourceStride, Value destinationStride) {
  // Rows that lie back to back must start each batch at a whole block.
  constexpr int64_t batch = chip::mostCopyRows / blockBytes * blockBytes;
  bool writesGM = op.getDestination().getType().getSpace() == Space::GM;
  Space local = (writesGM ? op.getSource() : op.getDestination()).getType().getSpace();
  int64_t localStride = knownNumber(writesGM ? sourceStride : destinationStride).value_or(0);
  Value rows = op.getNBurst();
  bool wouldLeaveMemory =
      !knownNumber(rows) &&
      localStride > static_cast<int64_t>(chip::infoOf(memoryOf(local)).bytes / chip::mostCopyRows) - 1;
  auto least = rows.getDefiningOp<arith::MinSIOp>();
  bool isBatch = least && knownNumber(least.getRhs()) == batch;
  if (wouldLeaveMemory || isBatch || ScalarAnalysis().rangeOf(rows).greatest <= int64_t{chip::mostCopyRows})
    return;
  ScalarBuilder builder(op);
  // A negative count still reaches the instruction, where pto-sim reports it.
  builder.forEach(0, builder.max(rows, 1), batch, [&](Value first) {
    Value from = builder.advanceBytes(op.getSource(), builder.mul(first, sourceStride));
    Value to = builder.advanceBytes(op.getDestination(), builder.mul(first, destinationStride));
    Value count = builder.min(builder.sub(rows, first), batch);
    auto part = cast<CopyOp>(builder.clone(*op));
    part.getSourceMutable().assign(from);
    part.getDestinationMutable().assign(to);
    part.getNBurstMutable().assign(count);
  });
  op.erase();
}

void pto::fitCopyToHardware(Operation *op) {
  if (auto load = dyn_cast<CopyGmToUbufOp>(op)) {
    moveBytesIfNeeded(load);
    splitRows(load, load.getGmStride(), load.getUbStride());
  } else if (auto store = dyn_cast<CopyUbufToGmOp>(op)) {
    splitRows(store, store.getUbStride(), store.getGmStride());
  } else if (auto stage = dyn_cast<CopyGmToCbufOp>(op)) {
    splitRows(stage, stage.getSrcStride(), stage.getDstStride());
  }
}
