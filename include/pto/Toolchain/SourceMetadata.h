// What HIVM IR with a line table tells pto-sim about its source, beside the lines. Bisheng ignores it all.
#pragma once

#include "pto/Target/Chip.h"
#include "llvm/ADT/ArrayRef.h"

#include <string>

namespace pto {

/// Attributes of a kernel's parameter: its name, and the element type of a pointer.
constexpr llvm::StringLiteral parameterNameAttribute = "pto-name", elementTypeAttribute = "pto-element";

/// On an instruction that takes a pointer: the buffers that its op names, each as
/// `!{!"NAME", i64 MEMORY, i64 ADDRESS, i64 BYTES, i64 IS_READ, i64 IS_WRITTEN}`.
constexpr llvm::StringLiteral buffersMetadata = "pto.buffers";

/// A tile, or a front end's buffer, in a memory on the chip.
struct NamedBuffer {
  /// As a message says it, quotes included.
  std::string name;
  chip::Memory memory = chip::Memory::UB;
  uint64_t address = 0, bytes = 0;
  bool isRead = true, isWritten = true;

  static constexpr unsigned numberCount = 5;
  std::array<uint64_t, numberCount> numbers() const {
    return {static_cast<uint64_t>(memory), address, bytes, isRead, isWritten};
  }
  /// The inverse of `numbers`. No value if they describe no buffer.
  static std::optional<NamedBuffer> from(llvm::StringRef name, llvm::ArrayRef<uint64_t> numbers) {
    if (numbers.size() != numberCount || numbers[0] >= chip::memoryCount ||
        std::max(numbers[1], numbers[2]) > chip::memories[numbers[0]].bytes || !numbers[2])
      return std::nullopt;
    return NamedBuffer{name.str(),      static_cast<chip::Memory>(numbers[0]),
                       numbers[1],      numbers[2],
                       numbers[3] != 0, numbers[4] != 0};
  }
};

} // namespace pto
