// The threads of a SIMT launch. Each runs by itself until it needs others: its warp for an exchange, or the
// whole launch for a barrier. Once a warp stands still, the lanes at the earliest instruction go on together,
// so lanes that a branch parted meet again where its arms join.
#pragma once

#include "Intrinsics.h"

#include <bitset>

namespace llvm {
class BasicBlock;
}

namespace pto::sim {

constexpr unsigned warpLanes = 32;
constexpr unsigned threadRegisters = 128;

/// What the lanes that meet at one instruction bring to it, and what they take away.
struct Exchange {
  const Instruction &instruction;
  uint32_t active = 0;
  std::array<uint64_t, warpLanes> values{}, results{};
  std::array<uint32_t, warpLanes> controls{};

  bool isActive(unsigned lane) const { return active >> lane & 1; }
};

class SimtUnit {
public:
  using Combine = void (*)(Exchange &);

  static SimtUnit &of(Core &core);
  /// The unit that runs the call's thread. Fails the run, and gives null, if that is no SIMT thread.
  static SimtUnit *of(const Call &call);

  /// Runs `function` in every thread. `call` runs again and again until they have all finished.
  void launch(const Call &call, const Function &function, llvm::ArrayRef<Span> arguments,
              uint64_t maxThreads);
  /// Suspends the thread until its warp has met, and gives its result when the instruction runs again.
  std::optional<uint64_t> exchange(const Call &call, Combine combine, uint64_t value = 0,
                                   uint32_t control = 0);
  void awaitBarrier(const Call &call);

  void keep(const Call &call, unsigned number, uint32_t word);
  uint32_t resume(const Call &call, unsigned number);

  /// Threads along x, y and z.
  std::array<uint32_t, 3> dims{};

private:
  enum class Stop : uint8_t { None, AtExchange, AtBarrier, Released, Finished };
  enum class Progress : uint8_t { Stopped, OutOfTime, Failed };

  struct Lane {
    Thread thread;
    Stop stop = Stop::None;
    Combine combine = nullptr;
    /// The operand of an exchange, and then its result.
    uint64_t value = 0;
    uint32_t control = 0;
  };

  bool start(const Call &call, const Function &function, llvm::ArrayRef<Span> arguments, uint64_t maxThreads);
  static Progress runWarp(llvm::MutableArrayRef<Lane> warp);
  static bool releaseExchange(llvm::MutableArrayRef<Lane> warp);
  bool releaseBarrier();

  /// Empty between launches.
  std::vector<Lane> lanes;
  std::vector<std::array<uint32_t, threadRegisters>> registers;
  /// The registers that the previous launch kept, in its first `keepingThreads` threads, and those that this
  /// one has.
  std::bitset<threadRegisters> keptBefore, keptNow;
  size_t keepingThreads = 0;
};

/// A handler that makes a warp's lanes wait for each other, so that they go round a loop in step.
void joinLanes(Call call);
/// Whether `latch` branches back over an instruction that exchanges values among a warp's lanes.
bool closesLoopWithExchange(const llvm::BasicBlock &latch);

} // namespace pto::sim
