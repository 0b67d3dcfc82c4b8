// One core's performance monitor. It counts the cycles that the core's timer estimates.
#pragma once

#include "Machine.h"

namespace pto::sim {

class Monitor {
public:
  Monitor();

  void setGate(const Core &core, bool open);
  void noteCacheMiss(const Site &site);

  /// `offset` is from the core's register base.
  uint32_t read(const Call &call, uint64_t offset);
  void write(const Call &call, uint64_t offset, uint32_t value);

private:
  uint32_t *find(const Call &call, uint64_t offset);
  void catchUp(const Core &core);

  bool isOpen = false;
  std::array<uint32_t, debug::pmu::counterCount> events{}, counters{};
  uint32_t totalLow = 0, totalHigh = 0;
  /// What the timer showed when the counters last caught up with it.
  std::array<uint64_t, debug::pmu::counterCount> lastBusy{};
  uint64_t lastTime = 0;
  /// The first miss of the data cache since the gate closed.
  const Site *miss = nullptr;
  /// For the twin, which must not find a counter cleared.
  uint32_t lastRead = 0;
};

} // namespace pto::sim
