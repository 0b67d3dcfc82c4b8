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
  Blocks blocks(zeros, magic, zeros.size() / grid.slots(), grid.blocks);
  for (uint64_t slot = 0; slot < grid.slots(); ++slot) {
    write(blocks[slot], head::blockBytes, blocks.blockBytes);
    write(blocks[slot], head::coreId, slot);
    write(blocks[slot], head::blockCount, grid.blocks);
    write(blocks[slot], head::magic, magic);
  }
  return blocks;
}

bool Blocks::hasMagic(llvm::ArrayRef<std::byte> bytes, uint64_t magic) {
  return bytes.size() >= head::magic.offset + head::magic.bytes && read(bytes, head::magic) == magic;
}

llvm::Expected<Blocks> Blocks::open(Bytes bytes, uint64_t magic, uint64_t leastBlockBytes) {
  Blocks whole(bytes, magic, bytes.size(), 0);
  if (bytes.size() < leastBlockBytes)
    return whole.corrupt(0, "", head::blockBytes, bytes.size(),
                         "a block takes at least " + llvm::Twine(leastBlockBytes) + " bytes");
  uint64_t blockBytes = read(bytes, head::blockBytes);
  if (hasMagic(bytes, magic) && blockBytes >= leastBlockBytes && bytes.size() % blockBytes == 0)
    return Blocks(bytes, magic, blockBytes, read(bytes, head::blockCount));
  if (!hasMagic(bytes, magic))
    return whole.check(0);
  return whole.corrupt(0, "", head::blockBytes, blockBytes,
                       llvm::formatv("it must be at least {0}, and divide the buffer's {1} bytes",
                                     leastBlockBytes, bytes.size()));
}

llvm::Error Blocks::check(uint64_t slot) const {
  if (uint64_t found = read((*this)[slot], head::magic); found != magic)
    return corrupt(slot, "", head::magic, found, llvm::formatv("should be {0} ({0:x})", magic));
  if (uint64_t found = read((*this)[slot], head::blockBytes); found != blockBytes)
    return corrupt(slot, "", head::blockBytes, found, "should be " + llvm::Twine(blockBytes));
  return llvm::Error::success();
}

std::string Blocks::nameOf(uint64_t slot) const {
  // A cube-only or vector-only launch has one vector slot for each block, and a mixed one has two.
  for (uint64_t vectors : {1, 2}) {
    Grid grid{blockCount, vectors};
    if (!blockCount || grid.slots() != slots())
      continue;
    uint64_t firstVector = grid.slotOf(/*isCube=*/false, 0, 0);
    return slot < firstVector
               ? nameOfCore(/*isCube=*/true, slot, 0)
               : nameOfCore(/*isCube=*/false, (slot - firstVector) / vectors, (slot - firstVector) % vectors);
  }
  return "slot " + std::to_string(slot);
}

llvm::Error Blocks::corrupt(uint64_t slot, const llvm::Twine &structure, Field field, uint64_t value,
                            const llvm::Twine &problem) const {
  std::string owner = structure.str();
  return llvm::createStringError(nameOf(slot) + ": " + field.name + (owner.empty() ? "" : " of " + owner) +
                                 " is " + llvm::Twine(value) + ", but " + problem);
}

} // namespace pto::debug
