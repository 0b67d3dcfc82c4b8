// Where each element of a load or store lies in memory, and which instruction can move each register.
#pragma once

#include "LanePatterns.h"
#include "Rules.h"

namespace pto::vmi {

/// A distance in memory: `rows` times a stride that is known only at run time, plus `elements`.
struct Distance {
  int64_t rows = 0;
  int64_t elements = 0;

  bool operator==(const Distance &) const = default;
  Distance operator-(Distance other) const { return {rows - other.rows, elements - other.elements}; }
  Distance operator*(int64_t factor) const { return {rows * factor, elements * factor}; }
};

/// How one register is moved.
struct Transfer {
  enum Kind : uint8_t {
    /// Nothing to do: no lane is active, or the `Pair` before it has moved this register too.
    None,
    /// A load that equals the one before it.
    Repeat,
    /// One element: a broadcast load or a one-point store.
    Element,
    /// A load of eight elements, each of which fills a block.
    ElementPerBlock,
    /// Adjacent elements, in lanes of `laneWidth`: the normal, unpacking and packing modes.
    Dense,
    /// Even and odd elements, in this register and the next.
    Pair,
    /// 32-byte blocks, `blockStride` apart. A load with a stride of zero repeats one block.
    Blocks,
    /// Adjacent elements at any address, through an unaligned stream.
    Stream,
    /// A gather or scatter with offsets of `laneWidth`, which can do anything.
    Indexed,
  } kind;
  Width laneWidth = 0;
  Distance blockStride;
  /// Whether a `Stream` starts where the one before it ended.
  bool continues = false;
};

struct AccessPlan {
  llvm::SmallVector<Transfer, 4> transfers;
  Cost cost;
};

/// A `vload` or `vstore`. The two vectors of an interleaved one count as one of twice the length.
/// No plan misaligns an access, writes another byte, or reads a 32-byte block that holds no active
/// element.
class Access {
public:
  Access(mlir::Operation *op, ScopeFacts &facts);

  /// Always succeeds for 32-bit lanes.
  std::optional<AccessPlan> plan(Layout layout) const;
  /// From the op's pointer and offset.
  Distance distanceTo(unsigned index) const;
  /// The layout that a `Blocks` transfer gives to rows that are apart in memory.
  std::optional<Layout> rowBlockLayout() const;
  /// Offsets in a gather or scatter of the register `reg` count from this element. Unless `mayDescend`, none
  /// of the register's elements lies below it.
  unsigned anchorOf(Layout layout, unsigned reg) const;
  /// No index in the register is higher.
  unsigned lastIndex(Layout layout, unsigned reg) const {
    return std::min(layout.firstIndex(reg) | layout.laneBits(), length - 1);
  }
  /// Whether a gather's offsets are known to fit in 16 bits, also when counted from the start of a block.
  bool hasShortOffsets(Layout layout, unsigned reg) const;
  /// What is known of the address, in bytes, that the offsets of a gather or scatter count from.
  Residue anchorAddress(Layout layout, unsigned reg) const;

  bool isStore;
  bool isPaired;
  mlir::Value pointer, offset, repeatStride, mask;
  /// In elements if it is an index, and in blocks if it is an i16. Null if `elements` includes it.
  mlir::Value runTimeStride;
  /// Whether `runTimeStride` may be negative.
  bool mayDescend = false;
  IndexMap elements;
  unsigned length;
  Width width;
  /// The active lanes, if they are known to be the first ones.
  std::optional<unsigned> prefix;
  /// For a store whose active lanes are the first ones, but whose number is known only at run time.
  mlir::Value runTimePrefix;

private:
  class RegisterView;
  template <typename Op>
  void read(Op op, mlir::OpOperand &pointerUse, mlir::ValueRange vectors, ScopeFacts &facts);
  std::optional<Transfer> transferFor(Layout layout, unsigned reg) const;
  std::optional<Transfer> alignedTransfer(const RegisterView &view) const;
  /// Whether the register needs no constant predicate to leave out padding or a tail.
  bool isFull(Layout layout, unsigned reg) const;
  bool startsPair(Layout layout, unsigned reg) const;
  Residue bytesOf(Distance distance) const;

  Residue baseBytes, strideBytes, runTimePrefixBytes;
};

/// The layout that gives each row a 32-byte block of every register. `rowLength` is a power of two.
Layout blockForEachRow(unsigned length, unsigned rowLength, Width width);

/// How many gathers or scatters it takes to reach all of UB with elements of `width`. Elements narrower than
/// 32 bits take 16-bit offsets, each of which reaches only a window.
unsigned numWindows(Width width);
/// The cost of one gather or scatter, in ordinary instructions.
constexpr unsigned indexedCost = 6;

} // namespace pto::vmi
