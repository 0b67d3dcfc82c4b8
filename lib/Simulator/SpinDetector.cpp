#include "SpinDetector.h"

#include <bit>

namespace pto::sim {

bool SpinDetector::isSpinning(const Core &core) {
  // More than one, as the first turns of a loop may still see what the data cache held before.
  constexpr uint64_t enoughRepeats = 8;
  Trail &trail = trails[&core];
  const Thread &thread = core.thread;
  if (thread.isNested())
    return false;
  if (trail.next == thread.next && trail.ctrl == core.registers.ctrl &&
      thread.currentFrame().equals(trail.frame))
    ++trail.repeats;
  else if (std::has_single_bit(++trail.rounds) && trail.repeats < enoughRepeats)
    trail = {thread.next, thread.currentFrame().vec(), core.registers.ctrl, trail.rounds};
  return trail.repeats >= enoughRepeats;
}

bool SpinDetector::areAllStuck(llvm::ArrayRef<std::unique_ptr<Cluster>> clusters) {
  std::pair<unsigned, uint64_t> change{clusters.back()->block, 0};
  for (const auto &cluster : clusters)
    for (const auto &core : cluster->cores)
      change.second += core->changes;
  if (std::exchange(lastChange, change) != change) {
    trails.clear();
    return false;
  }
  bool someSpin = false, allStuck = true;
  for (const auto &cluster : clusters)
    for (const auto &core : cluster->cores)
      if (core->thread.state == Thread::State::Ready) {
        someSpin = true;
        allStuck &= isSpinning(*core);
      }
  return someSpin && allStuck;
}

} // namespace pto::sim
