// What each pipe of each core does, and when.
#pragma once

#include "pto/Simulator/Simulator.h"

namespace pto::sim {

struct Trace {
  static constexpr size_t mostEvents = 1'000'000;

  struct Activity {
    std::string name;
    Location location;
    bool isCalibrated = false, isWait = false;
  };

  struct Event {
    /// Into the lists below.
    uint32_t core, pipe, activity;
    uint64_t start, cycles;
  };

  std::vector<std::string> cores, pipes;
  std::vector<Activity> activities;
  std::vector<Event> events;
  /// How many there was no room for.
  uint64_t droppedEvents = 0;

  /// As JSON in the Trace Event Format, which Perfetto opens. A cycle shows as a microsecond.
  void write(llvm::raw_ostream &out) const;
};

} // namespace pto::sim
