#include "pto/Debug/Blocks.h"

#include "llvm/Support/FormatVariadic.h"

namespace pto::debug {

uint64_t read(llvm::ArrayRef<std::byte> structure, Field field) {
  uint64_t value = 0;
  for (std::byte byte : llvm::reverse(structure.slice(field.offset, field.bytes)))
    value = value << 8 | static_cast<uint64_t>(byte);
  return value;
}

void write(Bytes structure, Field field, uint64_t value) {
  for (std::byte &byte : structure.slice(field.offset, field.bytes))
    byte = static_cast<std::byte>(std::exchange(value, value >> 8));
}

std::string nameOfCore(bool isCube, uint64_t block, uint64_t subBlock) {
  if (isCube)
    return llvm::formatv("block {0}, cube core", block);
  return llvm::formatv("block {0}, vector core {1}", block, subBlock);
}

Blocks Blocks::create(Bytes zeros, Grid grid, uint64_t magic) {
  Blocks blocks(zeros, magic, zeros.size() / grid.slots(), grid);
  for (uint64_t slot = 0; slot < grid.slots(); ++slot) {
    write(blocks[slot], head::blockBytes, blocks.blockBytes);
    write(blocks[slot], head::coreId, slot);
    write(blocks[slot], head::blockCount, grid.isBoundByChip ? grid.slots() : grid.blocks);
    write(blocks[slot], head::launchedBlocks, grid.blocks);
    write(blocks[slot], head::vectorsPerBlock, grid.vectorsPerBlock);
    write(blocks[slot], head::magic, magic);
  }
  return blocks;
}

/// The offset of a head whose length leads back to the buffer's start.
static std::optional<uint64_t> findSecondHead(Bytes bytes, uint64_t magic, uint64_t leastBlockBytes) {
  for (uint64_t slots = bytes.size() / leastBlockBytes; slots > 1; --slots) {
    uint64_t offset = bytes.size() / slots;
    Bytes second = bytes.drop_front(offset);
    if (bytes.size() % slots == 0 && read(second, head::magic) == magic &&
        read(second, head::blockBytes) == offset)
      return offset;
  }
  return std::nullopt;
}

static std::optional<Grid> findGrid(Bytes bytes, uint64_t blockBytes) {
  for (uint64_t offset = 0; offset < bytes.size(); offset += blockBytes)
    // A cube-only or vector-only launch has one vector slot for each block, and a mixed one has two.
    for (uint64_t vectors : {1, 2}) {
      Bytes block = bytes.drop_front(offset);
      uint64_t slots = bytes.size() / blockBytes, count = read(block, head::blockCount);
      // `blockNum` counts either the launch's blocks or, in a buffer that is bound by the chip, the slots.
      bool isBound = count == slots && read(block, head::vectorsPerBlock) == vectors;
      if (Grid grid{isBound ? read(block, head::launchedBlocks) : count, vectors, isBound};
          grid.slots() == slots)
        return grid;
    }
  return std::nullopt;
}

llvm::Expected<Blocks> Blocks::open(Bytes bytes, uint64_t magic, uint64_t leastBlockBytes) {
  Blocks whole(bytes, magic, bytes.size(), std::nullopt);
  if (bytes.size() < leastBlockBytes)
    return whole.corrupt(0, "", head::blockBytes, bytes.size(),
                         "a block takes at least " + llvm::Twine(leastBlockBytes) + " bytes");
  std::optional<uint64_t> second = findSecondHead(bytes, magic, leastBlockBytes);
  if (!second && read(bytes, head::magic) != magic)
    return whole.check(0);
  uint64_t blockBytes = second.value_or(read(bytes, head::blockBytes));
  if (blockBytes < leastBlockBytes || bytes.size() % blockBytes)
    return whole.corrupt(0, "", head::blockBytes, blockBytes,
                         llvm::formatv("it must be at least {0}, and divide the buffer's {1} bytes",
                                       leastBlockBytes, bytes.size()));
  return Blocks(bytes, magic, blockBytes, findGrid(bytes, blockBytes));
}

llvm::Error Blocks::check(uint64_t slot) const {
  if (uint64_t found = read((*this)[slot], head::magic); found != magic)
    return corrupt(slot, "", head::magic, found, llvm::formatv("should be {0} ({0:x})", magic));
  if (uint64_t found = read((*this)[slot], head::blockBytes); found != blockBytes)
    return corrupt(slot, "", head::blockBytes, found, "should be " + llvm::Twine(blockBytes));
  return llvm::Error::success();
}

std::string Blocks::nameOf(uint64_t slot, std::optional<uint64_t> blockIndex) const {
  if (!grid)
    return "slot " + std::to_string(slot);
  uint64_t firstVector = grid->slotOf(/*isCube=*/false, 0, 0);
  if (grid->slots() == grid->cores())
    blockIndex.reset();
  if (slot < firstVector)
    return nameOfCore(/*isCube=*/true, blockIndex.value_or(slot), 0);
  uint64_t vector = blockIndex.value_or(slot - firstVector);
  return nameOfCore(/*isCube=*/false, vector / grid->vectorsPerBlock, vector % grid->vectorsPerBlock);
}

llvm::Error Blocks::corrupt(uint64_t slot, const llvm::Twine &structure, Field field, uint64_t value,
                            const llvm::Twine &problem) const {
  std::string owner = structure.str();
  return llvm::createStringError(nameOf(slot) + ": " + field.name + (owner.empty() ? "" : " of " + owner) +
                                 " is " + llvm::Twine(value) + ", but " + problem);
}

} // namespace pto::debug
