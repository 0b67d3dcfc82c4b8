#include "Timing/Work.h"

#include "Cube/Cube.h"
#include "pto/Target/Rates.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace pto::sim {

using llvm::divideCeil;

Duration durationOfMad(uint64_t m, uint64_t k, uint64_t n, unsigned elementBits, bool isScaled, bool isTf32) {
  chip::MadRate rate = chip::madRateOf(elementBits, isScaled, isTf32);
  uint64_t depth = llvm::alignTo(k, 8 * blockBytes / elementBits);
  return {divideCeil(m, fractalRows) * divideCeil(n, resultColumns) * depth / rate.depthPerCycle,
          rate.latency};
}

void Traffic::add(Address address, size_t bytes, bool isWrite) {
  if (isWrite) {
    destination = address.space;
    moved += bytes;
  } else if (source == Space::Stack || address.space == Space::L0C) {
    source = address.space;
  }
  if (address.space == Space::GM) {
    // A row that starts where the last one ended goes on in the same line.
    uint64_t first = address.offset == globalEnd ? llvm::alignTo(address.offset, chip::globalLineBytes)
                                                 : llvm::alignDown(address.offset, chip::globalLineBytes);
    globalEnd = address.offset + bytes;
    bytes = llvm::alignTo(globalEnd, chip::globalLineBytes) - first;
  }
  (isWrite ? written : read)[Cluster::memoryIndex(address.space, address.subBlock)] += bytes;
}

Duration Traffic::durationOfCopy(unsigned sharers) const {
  auto in = [](const Bytes &bytes, Space space) {
    return std::max(bytes[Cluster::memoryIndex(space, 0)], bytes[Cluster::memoryIndex(space, 1)]);
  };
  const auto *found = llvm::find_if(chip::copyPaths, [&](const chip::CopyPath &path) {
    return in(read, path.from) && in(written, path.to);
  });
  const chip::CopyPath &path = found != std::end(chip::copyPaths) ? *found : chip::assumedCopyPath;
  // An atomic copy reads GM too, but on the far side of the bus.
  uint64_t globalRead = path.from == Space::GM ? in(read, Space::GM) : 0;
  uint64_t cycles =
      std::max({divideCeil(std::max(globalRead, *llvm::max_element(written)), path.bytesPerCycle),
                divideCeil(in(read, Space::L0C), chip::resultBytesPerCycle),
                divideCeil(globalRead * sharers, chip::globalReadBytesPerCycle),
                divideCeil(in(written, Space::GM) * sharers, chip::globalWriteBytesPerCycle)});
  return {std::max<uint64_t>(path.setUpCycles + cycles, path.leastCycles), path.latency};
}

} // namespace pto::sim
