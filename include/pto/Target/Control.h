// Bits of the CTRL register.
#pragma once

namespace pto::chip {

/// While the first of these bits is set, as it is when a kernel starts, conversions ignore their own SAT or
/// NOSAT. They, f16 arithmetic and f16 atomics then saturate, unless the second bit is set too.
constexpr unsigned globalSaturationBit = 60, floatsOverflowBit = 48;
/// Makes vector sums and differences of integers saturate.
constexpr unsigned sumsSaturateBit = 53;

} // namespace pto::chip
