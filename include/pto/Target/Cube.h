// Facts about the A5's matrix unit.
#pragma once

#include <cstdint>

namespace pto::chip {

/// Two mads on one accumulator keep their order by themselves only if the result has this many fractals.
constexpr int64_t selfOrderingFractals = 10;

/// The elements along k that share one MX scale.
constexpr int64_t elementsForScale = 32;

} // namespace pto::chip
