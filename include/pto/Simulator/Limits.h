// Bounds on a launch, far above real use. docs/reference/pto-sim.md states them.
#pragma once

#include <cstdint>

namespace pto::sim::limits {

constexpr unsigned blocks = 65535;
constexpr uint64_t bufferBytes = uint64_t{64} << 30;

} // namespace pto::sim::limits
