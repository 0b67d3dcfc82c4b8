// The host's side of the print rings.
#pragma once

#include "pto/Debug/Blocks.h"

#include <variant>

namespace pto::debug {

struct Message {
  bool isAssert;
  std::string text;
  uint64_t blockIndex = 0;
};

struct Tensor {
  uint32_t id, address;
  print::Memory memory;
  print::DataType type;
  /// Whole elements. It points into the ring.
  llvm::ArrayRef<std::byte> data;
  uint64_t blockIndex = 0;
};

struct Timestamp {
  uint32_t id;
  uint64_t ticks, entryTicks, blockIndex = 0;
};

using PrintRecord = std::variant<Message, Tensor, Timestamp>;

class PrintBuffer {
public:
  /// The smallest block that `create` lays out.
  static constexpr uint64_t leastBlockBytes = 256;

  /// Makes empty rings in `zeros`, which the cores see at `address`.
  static PrintBuffer create(Bytes zeros, uint64_t address, Grid grid);
  /// Without the `address` that the cores saw, each block is taken to end with its write info.
  static llvm::Expected<PrintBuffer> open(Bytes bytes, std::optional<uint64_t> address);

  /// Passes on the slot's unread records and frees their room. An error names the core and the field.
  llvm::Error drain(uint64_t slot, llvm::function_ref<void(const PrintRecord &)> consume) const;
  /// How many records the slot's core had no room for.
  uint64_t dropped(uint64_t slot) const { return read(blocks[slot], print::dropped); }

  const Blocks blocks;

private:
  PrintBuffer(Blocks blocks, uint64_t address) : blocks(blocks), address(address) {}

  uint64_t address;
};

} // namespace pto::debug
