// The bytes that the vector core's copies and sorts touch.
#include "mlir/IR/Matchers.h"
#include "pto/Dialect/Physical/DMAOps.h"

using namespace mlir;
using namespace pto;

template <typename CopyOp> static MemoryAccesses groupedCopy(CopyOp op, const Quantity &padding) {
  MemoryAccess source = MemoryAccess::read(op.getSource(), op.getLenBurst());
  MemoryAccess destination = MemoryAccess::write(op.getDestination(), padding + op.getLenBurst());
  source.repeated(op.getNBurst(), op.getNburstSrcStride());
  destination.repeated(op.getNBurst(), op.getNburstDstStride());
  for (auto [count, sourceStride, destinationStride] :
       llvm::zip(op.getLoopCounts(), op.getLoopSrcStrides(), op.getLoopDstStrides())) {
    source.repeated(count, sourceStride);
    destination.repeated(count, destinationStride);
  }
  return {std::move(source), std::move(destination)};
}

/// A row in UB is filled to the end of its last block, with the padding value or else with junk.
MemoryAccesses MteGmUbOp::getAccesses() {
  MemoryAccesses accesses =
      groupedCopy(*this, elementsOf(getSource(), Quantity(getLeftPaddingCount()) + getRightPaddingCount()));
  accesses.back().toBlockEnd();
  return accesses;
}

/// In an atomic mode a copy adds to what GM holds, so it does not end the life of those bytes.
MemoryAccesses MteUbGmOp::getAccesses() {
  MemoryAccesses accesses = groupedCopy(*this, 0);
  accesses.back().partly();
  return accesses;
}

MemoryAccesses CopyGmToUbufOp::getAccesses() {
  Quantity padding = elementsOf(getSource(), Quantity(getLeftPaddingCount()) + getRightPaddingCount());
  MemoryAccess destination = MemoryAccess::write(getDestination(), padding + getLenBurst());
  destination.isExact = padding.terms.empty() && padding.constant == 0;
  return {MemoryAccess::read(getSource(), getLenBurst()).repeated(getNBurst(), getGmStride()).inCopyLoops(),
          destination.repeated(getNBurst(), getUbStride()).toBlockEnd().inCopyLoops()};
}

MemoryAccesses CopyUbufToGmOp::getAccesses() {
  return {MemoryAccess::read(getSource(), getLenBurst()).repeated(getNBurst(), getUbStride()).inCopyLoops(),
          MemoryAccess::write(getDestination(), getLenBurst())
              .repeated(getNBurst(), getGmStride())
              .inCopyLoops()
              .partly()};
}

/// A record is a score and an index.
static constexpr int64_t recordBytes = 8;

MemoryAccesses VbitsortOp::getAccesses() {
  constexpr int64_t groupSize = 32, indexBytes = 4;
  Quantity records = Quantity(getRepeatTimes()) * groupSize;
  return {MemoryAccess::read(getSource(), elementsOf(getSource(), records)),
          MemoryAccess::read(getIndices(), records * indexBytes),
          MemoryAccess::write(getDestination(), records * recordBytes)};
}

MemoryAccesses Vmrgsort4Op::getAccesses() {
  const std::array<Value, 4> sources{getSource0(), getSource1(), getSource2(), getSource3()};
  MemoryAccesses accesses;
  APInt lengths, config;
  if (!matchPattern(getCount(), m_ConstantInt(&lengths)) ||
      !matchPattern(getConfig(), m_ConstantInt(&config))) {
    for (Value source : sources)
      accesses.push_back(MemoryAccess::read(source, Quantity::unknown()));
    accesses.push_back(MemoryAccess::write(getDestination(), Quantity::unknown()));
    return accesses;
  }
  constexpr unsigned firstListBit = 8, stopsEarlyBit = 12;
  auto repeats = static_cast<int64_t>(config.extractBitsAsZExtValue(8, 0));
  std::array<int64_t, 4> bytes{};
  int64_t total = 0;
  for (unsigned list = 0; list < sources.size(); ++list)
    if (config[firstListBit + list])
      total += bytes[list] =
          recordBytes * static_cast<int64_t>(lengths.extractBitsAsZExtValue(16, 16 * list));
  for (auto [source, length] : llvm::zip(sources, bytes))
    if (length)
      accesses.push_back(MemoryAccess::read(source, length).repeated(repeats, total));
  accesses.push_back(MemoryAccess::write(getDestination(), repeats * total));
  accesses.back().isExact = !config[stopsEarlyBit];
  return accesses;
}
