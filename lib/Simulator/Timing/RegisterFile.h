// Which values stay in registers, and which are spilt, as the best allocator would have it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace pto::sim {

/// A value is known to have been live only once it is read again. Giving each such stretch, in the order of
/// their ends, the register that fell free last before it keeps as many values as any allocation can.
template <unsigned count> class RegisterFile {
public:
  /// Whether some register can have held a value from one instruction until a later one, the latest so far.
  bool keep(uint64_t from, uint64_t until) {
    if (from == until)
      return true;
    auto found = std::ranges::find_if(freeSince, [&](uint64_t since) { return since <= from; });
    if (found == freeSince.end())
      return false;
    std::copy_backward(freeSince.begin(), found, found + 1);
    freeSince.front() = until;
    return true;
  }

private:
  /// The latest come first.
  std::array<uint64_t, count> freeSince{};
};

} // namespace pto::sim
