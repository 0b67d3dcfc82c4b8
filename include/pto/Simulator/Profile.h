// Where the cycles of a run go. docs/profiling.md explains the estimates.
#pragma once

#include "pto/Simulator/Simulator.h"

namespace pto::sim {

struct Profile {
  struct Scope {
    Location location;
    uint64_t runs = 0, cycles = 0, instructions = 0;
    /// Such as "the compute ports" or "dependent instructions".
    std::string bound;
    /// The resource that is in use for the most cycles, and for how many.
    std::string busiest;
    uint64_t busyCycles = 0;
  };

  /// The instructions of one source line on one pipe.
  struct Line {
    Location location;
    std::string pipe;
    std::vector<std::string> mnemonics;
    uint64_t instructions = 0, cycles = 0;
    bool isInScope = false, isCalibrated = false;
  };

  /// As in `Statistics`.
  uint64_t kernelCycles = 0;
  std::vector<std::pair<std::string, uint64_t>> pipeCycles;
  /// Sums over all cores. The costliest come first.
  std::vector<Scope> scopes;
  std::vector<Line> lines;

  /// The load of each pipe, and tables of the costliest scopes and lines.
  void print(llvm::raw_ostream &out) const;
};

/// What each pipe of each core does, and when.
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
  /// How many came after `mostEvents`.
  uint64_t droppedEvents = 0;

  /// As JSON in the Trace Event Format, which Perfetto opens. A cycle shows as a microsecond.
  void write(llvm::raw_ostream &out) const;
};

} // namespace pto::sim
