// Facts about the A5's copy engines.
#pragma once

#include <cstdint>

namespace pto::chip {

/// The rows of one copy, though the field of a copy to or from GM has 21 bits.
constexpr uint64_t mostCopyRows = 4095;

/// The padding that a copy from GM can put on each side of a row.
constexpr uint64_t mostPaddingBytes = 32;

/// The word of a SET.LOOP.SIZE that makes both hardware loops around a copy run once.
constexpr uint64_t singleTripLoops = 1 | 1 << 21;

} // namespace pto::chip
