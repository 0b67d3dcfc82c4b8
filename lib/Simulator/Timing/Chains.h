// The longest chain of dependent instructions in one run of a vector scope.
#pragma once

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

namespace pto::sim {

class Chains {
public:
  /// Numbers the instructions of all runs, so that a value from an earlier run leads nowhere.
  using Link = uint64_t;
  struct Step {
    uint32_t site, cycles;
  };

  void restart() {
    first += links.size();
    links.clear();
    longestCycles = 0;
  }
  /// The next instruction can start `cycles` after `link`.
  void follow(Link link, unsigned cycles) {
    if (link >= first && links[link - first].start + cycles > next.start)
      next = {link, links[link - first].start + cycles};
  }
  Link add(uint32_t site, unsigned latency) {
    constexpr size_t mostLinks = 1 << 22;
    Entry entry = std::exchange(next, {});
    if (links.size() == mostLinks)
      return 0;
    entry.site = site;
    if (entry.start + latency > longestCycles)
      std::tie(last, longestCycles) = std::pair(first + links.size(), entry.start + latency);
    links.push_back(entry);
    return first + links.size() - 1;
  }

  uint64_t cycles() const { return longestCycles; }
  std::vector<Step> longest() const {
    std::vector<Step> steps;
    uint64_t end = longestCycles;
    for (Link link = last; link >= first; link = links[link - first].before) {
      const Entry &entry = links[link - first];
      steps.push_back({entry.site, static_cast<uint32_t>(std::exchange(end, entry.start) - entry.start)});
    }
    std::ranges::reverse(steps);
    return steps;
  }

private:
  struct Entry {
    Link before = 0;
    uint64_t start = 0;
    uint32_t site = 0;
  };
  std::vector<Entry> links;
  Entry next;
  Link first = 1, last = 0;
  uint64_t longestCycles = 0;
};

} // namespace pto::sim
