// The A5's memories, pipes and means of synchronisation, for the compiler and the simulator alike.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <array>
#include <cstdint>

namespace pto::chip {

constexpr uint64_t kibibyte = 1024;
/// The memories on the chip are addressed, and copies are padded, in blocks of this size.
constexpr unsigned blockBytes = 32;
constexpr unsigned vectorBytes = 256;

/// Up to Bias, the values are the address spaces of the emitted IR. No pointer points to the two scale
/// buffers: a scale lies at the address of its operand, divided by `operandBytesPerScaleByte`.
enum class Memory : uint8_t { Stack, GM, L1, L0A, L0B, L0C, UB, Fixpipe, Bias, L0AScale, L0BScale };
constexpr unsigned memoryCount = 11;
constexpr unsigned operandBytesPerScaleByte = 16;

struct MemoryInfo {
  llvm::StringLiteral name;
  /// How much a core has; 0 if the chip does not fix that.
  uint64_t bytes;
  /// A buffer that starts at a multiple of this suits every instruction.
  unsigned alignment;
  /// The bytes at the top that the vendor's software keeps for itself.
  uint64_t reservedBytes = 0;

  /// A kernel's own buffers must lie below this address.
  constexpr uint64_t usableBytes() const { return bytes - reservedBytes; }
};

inline constexpr std::array<MemoryInfo, memoryCount> memories{{
    {"stack", 0, 1},
    {"GM", 0, 1},
    {"L1", 512 * kibibyte, blockBytes},
    {"L0A", 64 * kibibyte, 512},
    {"L0B", 64 * kibibyte, 512},
    {"L0C", 256 * kibibyte, 1024},
    {"UB", 256 * kibibyte, blockBytes, 8 * kibibyte},
    {"fixpipe buffer", 8 * kibibyte, 128},
    {"bias table", 4 * kibibyte, 64},
    {"L0A scale", 4 * kibibyte, blockBytes},
    {"L0B scale", 4 * kibibyte, blockBytes},
}};

constexpr const MemoryInfo &infoOf(Memory memory) { return memories[static_cast<unsigned>(memory)]; }

/// SIMT threads take at least this much from the top of UB as their data cache. The reserved bytes then lie
/// just below the cache.
constexpr uint64_t leastSimtCacheBytes = 32 * kibibyte;
constexpr uint64_t usableUBBytesWithSimt = infoOf(Memory::UB).usableBytes() - leastSimtCacheBytes;

/// The fixpipe buffer is two banks: scales from address 0, and ReLU slopes from `fixpipeSlopesAddress`.
constexpr uint64_t fixpipeBankBytes = infoOf(Memory::Fixpipe).bytes / 2, fixpipeSlopesAddress = 0x10000;

/// A core's queues of instructions, which run beside each other. The values are those that flags and barriers
/// use. `All` is no pipe: a barrier names it to wait for every one.
enum class Pipe : uint8_t { S = 0, V = 1, M = 2, MTE1 = 3, MTE2 = 4, MTE3 = 5, All = 6, Fix = 10 };
inline constexpr std::array pipes{Pipe::S, Pipe::V, Pipe::M, Pipe::MTE1, Pipe::MTE2, Pipe::MTE3, Pipe::Fix};

/// The flags from each pipe to each other pipe.
constexpr unsigned eventIds = 8;
/// The locks of `get_buf` and `rls_buf`.
constexpr unsigned bufferLocks = 32;
/// The signals between cores. The cube core adds this number to an id to reach its second vector core.
constexpr unsigned crossCoreIds = 16;
constexpr unsigned vectorCoresPerBlock = 2;

} // namespace pto::chip
