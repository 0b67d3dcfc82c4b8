// Vector clocks. The simulator runs the pipes' work in one order; these say what the device would guarantee.
#pragma once

#include "Machine.h"

namespace pto::sim {

/// Numbers the pipes of all cores of a launch.
using Agent = uint32_t;
constexpr unsigned agentsPerCore = 8, agentsPerBlock = 3 * agentsPerCore;

/// Times by agent. It is an immutable tree, so that what one block passes on shares nearly all its nodes with
/// what that block was told.
struct KnowledgeNode;
using Knowledge = std::shared_ptr<const KnowledgeNode>;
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

/// The accesses that a `mem_bar` tells apart.
enum class ScopeAccess : uint8_t { VectorLoad, VectorStore, ScalarLoad, ScalarStore };
/// A `mem_bar` is a set of these bits, each for one kind of access that it puts before one other kind.
constexpr unsigned fenceBit(ScopeAccess earlier, ScopeAccess later) {
  return 4 * static_cast<unsigned>(earlier) + static_cast<unsigned>(later);
}
constexpr unsigned fenceBits = 16, everyFence = (1U << fenceBits) - 1;

/// The clocks of one core.
class PipeOrder {
public:
  /// Pipes are their own index, but for these two. The scalar unit's loads and GM writes are complete before
  /// it issues anything else, so they have an agent of their own that every pipe of the core is behind.
  static constexpr unsigned fixIndex = 6, immediateIndex = 7, pipeCount = chip::pipes.size();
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
    for (unsigned index = 0; index < pipeCount; ++index)
      if (!held[index])
        known[index].join(signal);
  }
  void drain(Pipe pipe) { receive(pipe, send(pipe)); }

  /// Work for `pipe` goes into a queue, so the pipe no longer follows the scalar unit. Returns what that work
  /// does follow, for `startJob`.
  Clock hold(Pipe pipe);
  void startJob(Pipe pipe, const Clock &issued) { known[indexOf(pipe)].join(issued); }
  /// The pipe's queue is empty again.
  void release(Pipe pipe);
  bool isHeld(Pipe pipe) const { return held[indexOf(pipe)]; }

  void fence(unsigned kinds);

  const Agent first;
  std::array<uint32_t, agentsPerCore> now;
  std::array<Clock, pipeCount> known;
  /// The vector pipe's time at the last fence of each kind, by bit number.
  std::array<uint32_t, fenceBits> fenced{};

private:
  std::array<bool, pipeCount> held{};
};

} // namespace pto::sim
