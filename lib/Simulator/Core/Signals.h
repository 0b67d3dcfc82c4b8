// The flags and semaphores through which pipes and cores wait for each other.
#pragma once

#include "Checks/Clock.h"
#include "Timing/Work.h"

namespace pto::sim {

struct Semaphore {
  uint64_t count = 0;
  /// In a checked run: what the pending signals guarantee, oldest first, and where the last was sent.
  std::vector<Clock> guarantees;
  const Site *lastSender = nullptr;
  /// In a timed run: the cycles at which the pending signals are sent, oldest first.
  std::vector<Moment> times;
};

struct Flag {
  Semaphore semaphore;
  /// How many more sets than waits the scalar unit has issued, and the last of those sets.
  int64_t surplus = 0;
  const Site *lastSet = nullptr;
};

/// A lock orders its users as the program does: each waits for the releases that were issued before it.
struct BufferLock {
  uint64_t issuedReleases = 0, doneReleases = 0;
  /// What those that are done guarantee, when the last of them was done, and by which pipe.
  std::optional<Clock> released;
  Moment releaseTime;
  Pipe lastReleaser = Pipe::All;

  /// The `get_buf` that the scalar unit has issued no `rls_buf` for.
  struct Holder {
    const Site *site;
    Pipe pipe;
    uint64_t mode;
  };
  std::optional<Holder> holder;
};

constexpr unsigned semaphoreIds = chip::crossCoreIds;

/// A signal that all cores of a group must send before any of them gets it.
struct GroupSignal {
  /// How often each member has sent it, and how many rounds are complete.
  std::map<unsigned, unsigned> sent;
  unsigned rounds = 0;
  /// In a checked run: what the senders guarantee, by round.
  std::map<unsigned, Knowledge> guarantees;
  /// In a timed run: the cycle at which the last member sends it, by round.
  std::map<unsigned, Moment> times;
};

struct Signals {
  /// By source pipe, destination pipe and event.
  std::map<std::tuple<Pipe, Pipe, unsigned>, Flag> flags;
  std::map<unsigned, BufferLock> locks;
  /// In a checked run: what the last flip of a unit flag guarantees, by fractal of L0C.
  std::map<unsigned, std::shared_ptr<const Clock>> unitFlags;
  /// The cube core has a second set for vector core 1.
  std::array<Semaphore, 2 * semaphoreIds> intraBlock;
  std::array<Semaphore, semaphoreIds> crossCore;
  /// How many rounds of each signal among all blocks this core has waited for.
  std::array<unsigned, semaphoreIds> roundsSeen{};
  /// Vector core 0 keeps the signals that both vector cores send: by mode and id.
  std::map<std::pair<unsigned, unsigned>, GroupSignal> pairs;
};

/// A `mem_bar`, or the edge of a vector scope. The data is a set of `fenceBit`s, as an `unsigned`.
void fenceVectorPipe(Call call);
/// Holds `pipe` until it has done its earlier work.
void drainPipe(const Call &call, Pipe pipe);

/// Findings for the flags, signals and locks that would confuse the next kernel on a finished cluster.
void reportSignalsLeftSet(const Cluster &cluster);

struct Rendezvous {
  /// By rank, kind of core and id.
  std::map<std::tuple<unsigned, CoreKind, unsigned>, GroupSignal> signals;
};

} // namespace pto::sim
