// The flags and semaphores through which pipes and cores wait for each other.
#pragma once

#include "Machine.h"

namespace pto::sim {

struct Semaphore {
  unsigned count = 0;
};

constexpr unsigned semaphoreIds = 16;

/// A signal that all cores of a group must send before any of them gets it.
struct GroupSignal {
  /// How often each member has sent it, and how many rounds are complete.
  std::map<unsigned, unsigned> sent;
  unsigned rounds = 0;
};

struct Signals {
  /// By source pipe, destination pipe and event.
  std::map<std::tuple<Pipe, Pipe, unsigned>, Semaphore> flags;
  /// The cube core has a second set for vector core 1.
  std::array<Semaphore, 2 * semaphoreIds> intraBlock;
  std::array<Semaphore, semaphoreIds> crossCore;
  /// How many rounds of each signal among all blocks this core has waited for.
  std::array<unsigned, semaphoreIds> roundsSeen{};
  /// Vector core 0 keeps the signals that both vector cores send: by mode and id.
  std::map<std::pair<unsigned, unsigned>, GroupSignal> pairs;
};

struct Rendezvous {
  /// By kind of core and id.
  std::map<std::pair<CoreKind, unsigned>, GroupSignal> signals;
};

} // namespace pto::sim
