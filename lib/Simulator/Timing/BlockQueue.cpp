#include "Timing/BlockQueue.h"

#include "llvm/ADT/STLExtras.h"

namespace pto::sim {

unsigned BlockQueue::blocksBeside(unsigned block) const {
  auto wave = static_cast<unsigned>(places.size());
  return std::min(wave, blocks - block / wave * wave);
}

void BlockQueue::add(unsigned block, const BlockTime &time) {
  vectorSum += time.vectorCycles;
  waiting.emplace(block, time);
  for (auto next = waiting.begin(); next != waiting.end() && next->first == placed;
       next = waiting.erase(next), ++placed) {
    BlockTime &place = *std::ranges::min_element(places, {}, &BlockTime::cycles);
    if (keepsStarts)
      starts.push_back(place.cycles);
    place.cycles += next->second.cycles;
    for (auto [sums, core] : llvm::zip_equal(place.busy, next->second.busy))
      for (auto [sum, cycles] : llvm::zip_equal(sums, core))
        sum += cycles;
  }
}

uint64_t BlockQueue::cycles() const {
  return places.empty() ? 0 : std::ranges::max_element(places, {}, &BlockTime::cycles)->cycles;
}

PipeCycles BlockQueue::busiestPipes() const {
  PipeCycles most{};
  for (const BlockTime &place : places)
    for (const PipeCycles &core : place.busy)
      for (auto [longest, cycles] : llvm::zip_equal(most, core))
        longest = std::max(longest, cycles);
  return most;
}

} // namespace pto::sim
