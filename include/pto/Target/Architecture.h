// How the chips differ. The A5's own constants are in Chip.h; only the C++ back end knows the A2 and A3.
#pragma once

#include "pto/Target/Chip.h"
#include "llvm/ADT/ArrayRef.h"

namespace pto::chip {

/// Tile ops for which the vendor's tile library needs memory to work in.
struct Scratch {
  enum class Shape : uint8_t {
    /// The op works in its result, which therefore cannot lie on a source.
    InResult,
    /// The op uses a `tmp` if it has one. It gets one like its source only if an attribute needs that.
    Optional,
    /// From here on, an op that has no `tmp` gets one of that shape.
    LikeSource,
    LikeResult,
    /// Like the op's second operand, if it has one.
    LikeIndices,
    /// The source's rows and columns, exchanged.
    Turned,
    /// One byte for each element of the source, and one more row.
    Mask,
    /// One row of the source's elements.
    Row,
    /// One row of 32-bit words.
    Words,
  };

  /// Names without their `pto.`, with spaces between them.
  llvm::StringLiteral ops;
  Shape shape;
  int64_t leastBytes = blockBytes;
  /// 0 sets no bound.
  int64_t fixedRows = 0;
};

struct Architecture {
  llvm::StringLiteral name;
  /// The tile library defines this when it is compiled for the chip.
  llvm::StringLiteral libraryMacro;
  std::array<MemoryInfo, memoryCount> memories;
  /// The part of the fixpipe buffer that holds scales.
  uint64_t scaleBytes;

  /// Whether vector instructions work on memory under a mask register, and so may overtake one another.
  /// Otherwise they work on registers, in order.
  bool hasMemoryVectorUnit;
  /// Whether a block's cores reach each other's memory, and have signals for one another. Otherwise data
  /// passes through GM, and each signal of the cube core involves both vector cores.
  bool coresShareMemory;
  /// Whether a wait for another core holds up one pipe only.
  bool waitsOnOnePipe;
  /// Whether the boxes of a left tile run across (ZZ), and not down (NZ).
  bool leftRunsAcross;
  /// fp8, hif8 and fp4.
  bool hasByteFloats;
  /// Whether the library lays the tiles that it loads from a pipe back to back, and not a slot's size apart.
  bool packsLoadedSlots;

  /// Names as in Scratch::ops.
  llvm::StringLiteral missingOps;
  llvm::ArrayRef<std::pair<Memory, Memory>> missingPaths;
  llvm::ArrayRef<Scratch> scratch;

  const MemoryInfo &infoOf(Memory memory) const { return memories[static_cast<unsigned>(memory)]; }
  bool hasOp(llvm::StringRef mnemonic) const;
  bool hasPath(Memory from, Memory to) const;
  /// Null if the op needs none.
  const Scratch *scratchFor(llvm::StringRef mnemonic) const;
};

/// The A2 is the same as the A3 in all of this.
extern const Architecture a5, a3;
inline constexpr std::array architectures{&a5, &a3};

/// By its name in `--pto-arch`, in either case. Null for any other.
const Architecture *findArchitecture(llvm::StringRef name);

} // namespace pto::chip
