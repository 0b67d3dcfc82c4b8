// The host's view of a print or PMU buffer. Its bytes are untrusted.
#pragma once

#include "pto/Debug/Layout.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace pto::debug {

using Bytes = llvm::MutableArrayRef<std::byte>;

/// The field must lie within `structure`.
uint64_t read(llvm::ArrayRef<std::byte> structure, Field field);
void write(Bytes structure, Field field, uint64_t value);

/// The cores of a launch.
struct Grid {
  uint64_t blocks = 1, vectorsPerBlock = 1;
  /// Whether there are at most as many slots as the chip has cores, as in a print buffer.
  bool isBoundByChip = false;

  uint64_t slotOf(bool isCube, uint64_t block, uint64_t subBlock) const {
    if (!isBoundByChip)
      return debug::slotOf(isCube, block, blocks, subBlock, vectorsPerBlock);
    auto [first, count] = print::slotsOfKind(isCube, blocks, slots());
    return first + (isCube ? block : block * vectorsPerBlock + subBlock) % count;
  }
  uint64_t cores() const { return blocks + blocks * vectorsPerBlock; }
  uint64_t slots() const {
    if (!isBoundByChip)
      return cores();
    return std::min(blocks, print::mostCubeSlots) +
           std::min(blocks * vectorsPerBlock, print::mostVectorSlots);
  }
};

/// Such as "block 3, vector core 1".
std::string nameOfCore(bool isCube, uint64_t block, uint64_t subBlock);

class Blocks {
public:
  /// Writes the heads into `zeros`, which is shared out equally among the grid's slots.
  static Blocks create(Bytes zeros, Grid grid, uint64_t magic);
  /// Takes the size of a block from the second head, or else the first, since any one may be damaged.
  static llvm::Expected<Blocks> open(Bytes bytes, uint64_t magic, uint64_t leastBlockBytes);

  uint64_t slots() const { return bytes.size() / blockBytes; }
  uint64_t offsetOf(uint64_t slot) const { return addressOfSlot<uint64_t>(0, slot, blockBytes); }
  Bytes operator[](uint64_t slot) const { return bytes.slice(offsetOf(slot), blockBytes); }

  /// Fails unless the slot's head has the magic and the block length.
  llvm::Error check(uint64_t slot) const;
  /// The core's name, or "slot 5" if no head describes a launch of this size. Of the cores that share a slot,
  /// it names the one with a record's `blockIndex`, or else the first.
  std::string nameOf(uint64_t slot, std::optional<uint64_t> blockIndex = std::nullopt) const;
  /// "CORE: FIELD is VALUE, but PROBLEM". `structure` is the field's, unless that is the head.
  llvm::Error corrupt(uint64_t slot, const llvm::Twine &structure, Field field, uint64_t value,
                      const llvm::Twine &problem) const;

private:
  Blocks(Bytes bytes, uint64_t magic, uint64_t blockBytes, std::optional<Grid> grid)
      : bytes(bytes), magic(magic), blockBytes(blockBytes), grid(grid) {}

  Bytes bytes;
  uint64_t magic, blockBytes;
  std::optional<Grid> grid;
};

} // namespace pto::debug
