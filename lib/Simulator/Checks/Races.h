// Finds accesses that the kernel leaves unordered, between pipes and between cores.
#pragma once

#include "Checks/ByteRanges.h"
#include "Checks/History.h"

#include <unordered_map>

namespace pto::sim {

/// What the checks keep for a whole launch.
struct GlobalChecks {
  GlobalHistory history;
  /// By the blocks that have had their turn. See RunAhead.h.
  ByteRanges written;

  /// The last write to some bytes of GM that a core may be waiting for.
  struct Publication {
    /// Which bytes of its line.
    uint64_t bytes = 0;
    /// What a reader of those learns.
    Knowledge knowledge;
    /// For a write-back: the line's last store, and the time of the write-back.
    std::optional<Access> store;
    uint32_t time = 0;
  };
  /// By line.
  std::unordered_map<uint64_t, llvm::SmallVector<Publication, 1>> publications;
  /// The cores that hold each line dirty.
  std::multimap<uint64_t, Core *> dirtyLines;
};

struct Explanation {
  std::string kind, message, note;
};

/// One access, as it is checked against those before it.
class RaceCheck {
public:
  RaceCheck(Core &core, const Site &site, Pipe pipe, unsigned flags);
  /// For an access that was made earlier, under `clock`.
  RaceCheck(Core &core, const Access &access, const Clock &clock, bool wasPipeHeld);
  /// Works out the pipe and flags from the call.
  static RaceCheck of(const Call &call, Space space, Path path, bool writes);

  /// Whether the device completes `earlier` before it starts this access.
  bool follows(const Access &earlier) const;
  /// A vector load always takes a whole register, often more than the kernel uses. So a race with an earlier
  /// write counts only if it turns out to matter, and only the first block counts against a later write.
  bool mayOverread() const { return access.is(Access::InScope) && access.kind() == ScopeAccess::VectorLoad; }
  void checkGlobal(uint64_t address, uint64_t bytes) const;
  void checkLocal(Address address, uint64_t bytes) const;

  /// Whether its pipe has a queue of work that the scalar unit has left behind.
  bool isPipeHeld() const { return isHeld; }
  Explanation explain(const Access &earlier, Address address) const;
  void report(const Access &earlier, Address address) const;

  Core &core;
  const Site &site;
  Access access;
  const Clock &clock;

private:
  /// If this access is to be remembered, those of `slots` that it can stand for give up `bytes`.
  template <typename F>
  void checkSlots(llvm::MutableArrayRef<Access> slots, uint32_t bytes, bool remembers, F onConflict) const;
  bool conflictsWith(const Access &earlier) const;
  static void checkBlocks(const RaceCheck *check, Address address, uint64_t bytes);
  /// The block at `start`, of an access from `address` up to `end`.
  [[gnu::noinline]] void checkBlock(Address address, uint64_t end, uint64_t start) const;

  const PipeOrder &order;
  const bool isHeld;
};

} // namespace pto::sim
