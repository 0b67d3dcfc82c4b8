// How an op says which bytes it touches. Analysis/Accesses.h turns these descriptions into addresses.
#pragma once

#include "mlir/IR/Value.h"
#include "pto/Dialect/Core/Types.h"
#include "pto/Target/Chip.h"

namespace pto {

/// A count, or a distance in bytes, in terms of an op's operands: a constant plus products of integer values.
/// It creates no IR. A value narrower than 32 bits counts as unsigned, and a null value as 0.
class Quantity {
public:
  /// `value / divisor`, rounded up.
  struct Factor {
    mlir::Value value;
    int64_t divisor = 1;
  };
  /// `scale * first * second`. The second factor may have no value.
  struct Term {
    int64_t scale;
    Factor first, second;
  };

  Quantity(int64_t constant = 0) : constant(constant) {}
  Quantity(mlir::Value value);
  static Quantity ceilDiv(mlir::Value value, int64_t divisor);
  /// As a count, any number from 0 up. As an offset or a stride, any number at all.
  static Quantity unknown();

  friend Quantity operator+(Quantity left, const Quantity &right) { return left += right; }
  friend Quantity operator*(const Quantity &left, const Quantity &right) { return left.times(right); }
  Quantity &operator+=(const Quantity &other);

  int64_t constant = 0;
  llvm::SmallVector<Term, 1> terms;
  bool isKnown = true;

private:
  Quantity times(const Quantity &other) const;
};

/// A run of `bytes` bytes at `base + offset`, repeated by each of `levels`.
struct MemoryAccess {
  struct Level {
    /// The stride is in bytes, from the start of one repetition to the start of the next.
    Quantity count, stride;
  };

  bool reads = false, writes = false;
  chip::Memory memory = chip::Memory::UB;
  /// A pointer, or a result that allocates a buffer. If it is null, the access may be anywhere in `memory`.
  /// The scale buffers are described in the addresses of the operands that the scales belong to.
  mlir::Value base;
  Quantity offset, bytes;
  /// Innermost first.
  llvm::SmallVector<Level, 0> levels;
  /// Whether the op surely touches every byte described, apart from those that `mask` leaves out. Such a
  /// write ends the life of what was there.
  bool isExact = true;

  /// If set, the bytes are `maskLanes` equal parts, and the op touches only those that have an active lane.
  /// If there is a level, there is only one, and each of its repetitions is a part.
  mlir::Value mask;
  unsigned maskLanes = 0;
  /// If set, the run is repeated for each lane of this vector, `indexBytes` times that lane further on.
  mlir::Value indices;
  unsigned indexBytes = 0;
  /// The op may also touch the rest of the block in which a run starts, or in which it ends.
  bool reachesBlockStart = false, reachesBlockEnd = false;
  /// The hardware repeats the access if an op with the trait SetsCopyLoops has asked for that.
  bool followsCopyLoops = false;

  static MemoryAccess read(mlir::Value pointer, Quantity bytes);
  static MemoryAccess write(mlir::Value pointer, Quantity bytes);
  static MemoryAccess update(mlir::Value pointer, Quantity bytes);
  /// For a base that is not a pointer, and so does not name its memory.
  static MemoryAccess read(chip::Memory memory, mlir::Value base, Quantity bytes);
  static MemoryAccess write(chip::Memory memory, mlir::Value base, Quantity bytes);
  /// Reads and writes bytes of `memory` that the op does not name.
  static MemoryAccess anywhereIn(chip::Memory memory);

  // These set the members above, and chain: `read(p, 64).at(offset).repeated(rows, pitch)`.
  MemoryAccess &at(Quantity start);
  MemoryAccess &repeated(Quantity count, Quantity stride);
  MemoryAccess &partly();
  MemoryAccess &under(mlir::Value activeLanes, unsigned lanes);
  MemoryAccess &indexedBy(mlir::Value vector, unsigned unitBytes);
  MemoryAccess &fromBlockStart();
  MemoryAccess &toBlockEnd();
  MemoryAccess &inCopyLoops();
};
using MemoryAccesses = llvm::SmallVector<MemoryAccess, 2>;

inline chip::Memory memoryOf(Space space) { return static_cast<chip::Memory>(space); }

/// The bytes from one element of `pointer` to the next.
unsigned pointeeBytes(mlir::Value pointer);
/// The bytes in `count` elements of `pointer`.
inline Quantity elementsOf(mlir::Value pointer, const Quantity &count) {
  return count * pointeeBytes(pointer);
}
inline Quantity blocksOf(const Quantity &count) { return count * chip::blockBytes; }

/// The two sides of a copy of `rows` rows, whose length and gaps are in units of `unitBytes`.
MemoryAccesses copyWithGaps(mlir::Value source, mlir::Value destination, mlir::Value rows, mlir::Value length,
                            mlir::Value sourceGap, mlir::Value destinationGap,
                            unsigned unitBytes = chip::blockBytes);

} // namespace pto
