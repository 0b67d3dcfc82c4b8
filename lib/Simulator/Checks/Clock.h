// Vector clocks. Every pipe runs its work at once, in program order; these say what the device would
// guarantee.
#pragma once

#include "Machine.h"

namespace pto::sim {

/// Numbers the pipes of all cores of a launch.
using Agent = uint32_t;
constexpr unsigned agentsPerCore = 8, agentsPerBlock = 3 * agentsPerCore;

/// Times by agent, sorted. Immutable, so that the pipes of a core can share what they know of other blocks.
using Knowledge = std::shared_ptr<const std::vector<std::pair<Agent, uint32_t>>>;
Knowledge merge(const Knowledge &a, const Knowledge &b);

/// For each agent, the time up to which its accesses are known to be complete.
struct Clock {
  uint32_t timeOf(Agent agent) const {
    return agent - first < agentsPerBlock ? local[agent - first] : remoteTimeOf(agent);
  }
  /// `other` is of the same block.
  void join(const Clock &other);
  void join(const Knowledge &other);
  /// The form in which it can travel to another block.
  Knowledge share() const;

  Agent first = 0;
  std::array<uint32_t, agentsPerBlock> local{};
  Knowledge remote;

private:
  uint32_t remoteTimeOf(Agent agent) const;
};

/// The clocks of one core.
class PipeOrder {
public:
  /// Pipes are their own index, but for these two. The scalar unit's loads and GM writes are complete before
  /// it issues anything else, so they have an agent of their own that every pipe of the core is behind.
  static constexpr unsigned fixIndex = 6, immediateIndex = 7;
  static unsigned indexOf(Pipe pipe) { return pipe == Pipe::Fix ? fixIndex : static_cast<unsigned>(pipe); }
  static Pipe pipeOf(Agent agent);
  static std::string coreNameOf(Agent agent);

  explicit PipeOrder(const Core &core);

  /// What a signal that `pipe` sends now guarantees.
  Clock send(Pipe pipe);
  /// `pipe` waits for a signal. When the scalar unit waits, so does everything that it issues later.
  template <typename Signal> void receive(Pipe pipe, const Signal &signal) {
    if (pipe != Pipe::S && pipe != Pipe::All)
      return known[indexOf(pipe)].join(signal);
    for (Clock &clock : known)
      clock.join(signal);
  }
  void drain(Pipe pipe) { receive(pipe, send(pipe)); }

  /// Which stores a `mem_bar` puts before which loads.
  enum Fence : uint8_t { VectorToVector = 1, VectorToScalar = 2, ScalarToVector = 4, EveryFence = 7 };
  void fence(unsigned kinds);

  const Agent first;
  std::array<uint32_t, agentsPerCore> now;
  std::array<Clock, agentsPerCore - 1> known;
  /// The vector pipe's time at the last fence of each kind, by bit number.
  std::array<uint32_t, 3> fenced{};
};

} // namespace pto::sim
