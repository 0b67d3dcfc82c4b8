// Where the elements of a logical vector sit in 256-byte registers.
//
// A byte's position in a register has eight bits, the *slots*. A layout says which bit of the logical index
// each slot holds, or that it holds none (padding, `_`). The index bits that no slot holds number the
// registers. An element of 2 or 4 bytes leaves the lowest one or two slots empty, so one layout describes a
// vector, its mask (a predicate has a bit per byte), and a narrower vector spread out to match.
//
//   256 elements       slots, low to high    registers
//   f32, in order      _ _ 0 1 2 3 4 5       6 7
//   f32, even and odd  _ _ 1 2 3 4 5 6       0 7
//   f16, in order      _ 0 1 2 3 4 5 6       7
//   i8, in order       0 1 2 3 4 5 6 7
//
// Padding, and positions whose index is past the vector's length, hold junk.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>

namespace pto::layout {

/// The log2 of an element's size in bytes, which is also the first slot that tells its lanes apart.
using Width = unsigned;
constexpr Width maxWidth = 2;
constexpr unsigned numSlots = 8;
constexpr unsigned registerBytes = 1U << numSlots;
/// The slots from this one up choose among a register's 32-byte blocks.
constexpr unsigned firstBlockSlot = 5;
constexpr unsigned blockBytes = 1U << firstBlockSlot;
constexpr int pad = -1;

/// The number of bits in an index below `length`.
constexpr unsigned indexBits(unsigned length) { return std::bit_width(length - 1); }
/// The set that holds `bit` alone; empty for `pad`.
constexpr unsigned bitSet(int bit) { return bit == pad ? 0 : 1U << bit; }
/// `index` with the bits in `removed` taken out and the gaps closed.
unsigned squeeze(unsigned index, unsigned removed);
/// The inverse of `squeeze`: zeros open up at `inserted`.
unsigned spread(unsigned index, unsigned inserted);
/// How many indices below `length` have none of the bits in `removed`.
unsigned squeezedLength(unsigned length, unsigned removed);

class Layout {
public:
  using Slots = std::array<int8_t, numSlots>;

  /// All padding: one element in each register.
  Layout() { slots.fill(pad); }
  explicit Layout(Slots slots) : slots(slots) {}
  /// Lanes of `width` hold the index bits from `firstBit` up, in order.
  static Layout dense(unsigned length, Width width, unsigned firstBit = 0);

  int operator[](unsigned slot) const { return slots[slot]; }
  Layout with(unsigned slot, int bit) const;
  bool operator==(const Layout &) const = default;
  uint64_t key() const { return std::bit_cast<uint64_t>(slots); }

  /// The widest element that fits.
  Width width() const { return slots[0] != pad ? 0 : slots[1] != pad ? 1 : maxWidth; }
  /// The set of index bits that slots hold.
  unsigned laneBits() const;
  /// The set of slots that hold one of `bits`.
  unsigned slotsOf(unsigned bits) const;

  /// Whether lanes rise by a fixed step, so that the first n elements are the first lanes of each register.
  bool risesEvenly() const;

  /// Registers that would hold only indices past `length` are left out. They are always the last ones.
  unsigned numRegisters(unsigned length) const { return squeezedLength(length, laneBits()); }
  unsigned registerOf(unsigned index) const { return squeeze(index, laneBits()); }
  unsigned byteOf(unsigned index) const { return slotsOf(index); }
  unsigned firstIndex(unsigned reg) const { return spread(reg, laneBits()); }
  /// What the position `byte` adds to its register's first index; nothing for padding.
  std::optional<unsigned> indexAt(unsigned byte) const;

  /// The layout of the wider elements that a conversion makes of these: the slots below `width` are emptied.
  Layout widened(Width width) const;
  /// The layout after the index loses the bits in `removed`. Slots that held them become padding.
  Layout withoutBits(unsigned removed) const;
  /// The layout after the index gains `count` low bits, which no slot holds.
  Layout withLowBits(unsigned count) const;

  /// For example "lanes [1 2 3 4 5 6], registers [0 7]", with lanes of `width`.
  std::string str(unsigned length, Width width) const;

private:
  Slots slots;
};

/// The `Cost::depth` of an instruction that moves lanes across a register, reduces its blocks, reduces all of
/// it, or gathers or scatters.
constexpr unsigned crossingDepth = 2, blockReductionDepth = 4, wholeReductionDepth = 5, indexedDepth = 6;

/// A number of vector instructions.
struct Cost {
  /// Paid each time the op runs.
  unsigned each = 0;
  /// Spent on constant indices and masks, which are built once, outside loops.
  unsigned setup = 0;
  /// The longest chain among them, in the time of a simple instruction.
  unsigned depth = 0;
  /// The cycles, after the first, for which they keep their units busy.
  unsigned stalls = 0;

  /// One after the other.
  Cost operator+(Cost other) const {
    return {each + other.each, setup + other.setup, depth + other.depth, stalls + other.stalls};
  }
  Cost &operator+=(Cost other) { return *this = *this + other; }
};

} // namespace pto::layout
