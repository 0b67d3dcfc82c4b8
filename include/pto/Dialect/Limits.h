// Bounds on a program, far above real use. docs/ptoas.md states them.
#pragma once

#include <cstdint>

namespace pto::limits {

constexpr uint64_t fileBytes = uint64_t{128} << 20;
/// Brackets of all kinds inside one another, and calls inside calls.
constexpr unsigned nesting = 512;
constexpr int64_t inlinedOps = 2'000'000;

} // namespace pto::limits
