#include "pto/Layout/Layout.h"

namespace pto::layout {

unsigned squeeze(unsigned index, unsigned removed) {
  while (removed) {
    unsigned bit = std::bit_floor(removed), below = bit - 1;
    index = ((index >> 1) & ~below) | (index & below);
    removed ^= bit;
  }
  return index;
}

unsigned spread(unsigned index, unsigned inserted) {
  for (; inserted; inserted &= inserted - 1) {
    unsigned below = (1U << std::countr_zero(inserted)) - 1;
    index = ((index & ~below) << 1) | (index & below);
  }
  return index;
}

unsigned squeezedLength(unsigned length, unsigned removed) {
  unsigned last = length - 1;
  // Clearing a removed bit of the last index makes room for every bit below it.
  if (unsigned clash = last & removed)
    last |= std::bit_floor(clash) - 1;
  return squeeze(last, removed) + 1;
}

Layout Layout::dense(unsigned length, Width width, unsigned firstBit) {
  Layout result;
  for (unsigned slot = width, bit = firstBit; slot < numSlots && bit < indexBits(length); ++slot, ++bit)
    result.slots[slot] = static_cast<int8_t>(bit);
  return result;
}

Layout Layout::with(unsigned slot, int bit) const {
  Layout result = *this;
  result.slots[slot] = static_cast<int8_t>(bit);
  return result;
}

unsigned Layout::laneBits() const {
  unsigned bits = 0;
  for (int8_t bit : slots)
    bits |= bitSet(bit);
  return bits;
}

unsigned Layout::slotsOf(unsigned bits) const {
  unsigned result = 0;
  for (unsigned slot = 0; slot < numSlots; ++slot)
    if (bits & bitSet(slots[slot]))
      result |= 1U << slot;
  return result;
}

bool Layout::risesEvenly() const {
  int count = std::popcount(laneBits()), first = (*this)[width()];
  return count == 0 || (first != pad && *this == dense(1U << (first + count), width(), first));
}

std::optional<unsigned> Layout::indexAt(unsigned byte) const {
  unsigned index = 0;
  for (; byte; byte &= byte - 1) {
    unsigned bit = bitSet(slots[std::countr_zero(byte)]);
    if (!bit)
      return std::nullopt;
    index |= bit;
  }
  return index;
}

Layout Layout::widened(Width width) const {
  Layout result = *this;
  for (unsigned slot = 0; slot < width; ++slot)
    result.slots[slot] = pad;
  return result;
}

Layout Layout::withoutBits(unsigned removed) const {
  Layout result = *this;
  for (int8_t &bit : result.slots) {
    unsigned kept = bitSet(bit) & ~removed;
    bit = static_cast<int8_t>(kept ? std::countr_zero(squeeze(kept, removed)) : pad);
  }
  return result;
}

Layout Layout::withLowBits(unsigned count) const {
  Layout result = *this;
  for (int8_t &bit : result.slots)
    if (bit != pad)
      bit = static_cast<int8_t>(bit + count);
  return result;
}

std::string Layout::str(unsigned length, Width width) const {
  auto append = [](std::string &list, int bit) {
    list += list.empty() ? "" : " ";
    list += bit == pad ? "_" : std::to_string(bit);
  };
  std::string lanes, registers;
  for (unsigned slot = width; slot < numSlots; ++slot)
    append(lanes, slots[slot]);
  for (int bit = 0; bit < static_cast<int>(indexBits(length)); ++bit)
    if (!(laneBits() & bitSet(bit)))
      append(registers, bit);
  return "lanes [" + lanes + "], registers [" + registers + "]";
}

} // namespace pto::layout
