// A set of addresses. Unlike llvm::AddressRanges, it takes logarithmic time to add to in any order.
#pragma once

#include "llvm/ADT/STLExtras.h"

#include <map>

namespace pto::sim {

class ByteRanges {
public:
  void add(uint64_t begin, uint64_t end) {
    auto next = ends.upper_bound(begin);
    bool continues = next != ends.begin() && std::prev(next)->second >= begin;
    auto range = continues ? std::prev(next) : ends.emplace_hint(next, begin, end);
    for (; next != ends.end() && next->first <= end; next = ends.erase(next))
      end = std::max(end, next->second);
    range->second = std::max(range->second, end);
  }

  bool meets(uint64_t begin, uint64_t end) const {
    auto next = ends.lower_bound(end);
    return next != ends.begin() && std::prev(next)->second > begin;
  }
  bool meets(const ByteRanges &other) const {
    return llvm::any_of(ends, [&](auto range) { return other.meets(range.first, range.second); });
  }
  size_t size() const { return ends.size(); }

private:
  /// By the start of each range. No two touch.
  std::map<uint64_t, uint64_t> ends;
};

} // namespace pto::sim
