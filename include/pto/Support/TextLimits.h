// Bounds on the text of a kernel, `.pto` or HIVM IR. docs/reference/ptoas.md states them.
#pragma once

#include <cstdint>

namespace pto::limits {

constexpr uint64_t fileBytes = uint64_t{128} << 20;
/// Brackets of all kinds inside one another, and calls inside calls.
constexpr unsigned nesting = 512;

} // namespace pto::limits
