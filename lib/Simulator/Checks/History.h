// The accesses to each part of memory that a later one could still race with.
#pragma once

#include "Checks/Clock.h"
#include "ForHost.h"
#include "llvm/ADT/DenseMap.h"

namespace pto::sim {

/// A bit for each byte of the block at `start` that lies from `begin` up to `end`, which must overlap it.
constexpr uint32_t bytesInBlock(uint64_t start, uint64_t begin, uint64_t end) {
  return (start < begin ? ~0U << (begin - start) : ~0U) &
         (end - start < blockBytes ? (1U << (end - start)) - 1 : ~0U);
}

struct Access {
  enum Flag : uint8_t {
    Writes = 1,
    /// Meant to meet other such accesses without further order: atomics, and flags in GM.
    Synchronises = 2,
    InScope = 4,
    Scalar = 8,
    /// The write-back of a dirty line when its core ends.
    AtExit = 16,
    /// Other instructions of its own pipe may pass it, or be passed by it.
    Overlaps = 32,
  };

  /// The bytes of a 32-byte block that it still stands for; 0 in an empty slot.
  uint32_t bytes;
  uint32_t time;
  uint32_t site;
  Agent agent : 24;
  uint32_t flags : 8;

  bool is(Flag flag) const { return flags & flag; }
  ScopeAccess kind() const { return static_cast<ScopeAccess>(2 * is(Scalar) + is(Writes)); }
  bool operator==(const Access &) const = default;
};

/// Room for as many accesses as nearly all bytes need.
struct Cell {
  std::array<Access, 4> slots;

  PTO_INLINE bool operator==(const Cell &other) const { return std::memcmp(this, &other, sizeof(Cell)) == 0; }

  /// Returns the access that has to make room, if any. That is a plain write only if all four are.
  std::optional<Access> remember(const Access &access) {
    Access *choice = &slots[access.site % slots.size()];
    auto rank = [&](const Access &slot) {
      bool alike = slot.agent == access.agent && slot.time == access.time && slot.flags == access.flags;
      if (!slot.bytes || alike)
        return !slot.bytes ? 4 : slot.site == access.site ? 5 : 3;
      return slot.is(Access::Synchronises) ? 2 : slot.is(Access::Writes) ? 0 : 1;
    };
    int best = rank(*choice);
    for (Access &slot : slots)
      if (int candidate = rank(slot); candidate > best)
        std::tie(best, choice) = std::pair(candidate, &slot);
    Access earlier = std::exchange(*choice, access);
    if (best < 3)
      return earlier;
    choice->bytes |= earlier.bytes;
    return std::nullopt;
  }

  /// Stands for the accesses of a block that has more than fit. It equals no other cell.
  static Cell crowded() { return {{Access{.site = ~0U}}}; }
  bool isCrowded() const { return slots[0].site == ~0U; }
};

/// What an instruction's access lately did to cells that it was ordered with. Neighbouring blocks mostly have
/// the same past, and so do the blocks of the next iteration. Clocks only advance, so the answer stays right.
class KnownOutcomes {
public:
  /// Forgets what is known of any other access.
  void useFor(const Access &next) {
    if (access != next)
      std::tie(access, count) = std::pair(next, 0U);
  }
  /// Updates those leading `cells` that share one known outcome, and counts them. Unless it `remembers`, an
  /// access leaves a cell as it is.
  PTO_INLINE size_t replay(llvm::MutableArrayRef<Cell> cells, bool remembers) const {
    for (const Outcome &outcome : llvm::ArrayRef(outcomes).take_front(count)) {
      if (outcome.remembers != remembers || cells.empty() || cells[0] != outcome.before)
        continue;
      size_t done = 0;
      for (const Cell before = outcome.before, after = outcome.after;
           done < cells.size() && cells[done] == before; ++done)
        if (remembers)
          cells[done] = after;
      return done;
    }
    return 0;
  }
  void add(const Cell &before, const Cell &after, bool remembers) {
    outcomes[count++ % outcomes.size()] = {before, after, remembers};
  }

private:
  struct Outcome {
    Cell before, after;
    bool remembers;
  };
  Access access{};
  unsigned count = 0;
  /// Enough for a DMA to meet the traces of each copy of an unrolled loop.
  std::array<Outcome, 16> outcomes;
};

/// A cell and a word of "has been written" bits for each block of a local memory.
class LocalHistory {
public:
  LocalHistory() = default;
  explicit LocalHistory(size_t capacity)
      : cellStorage(capacity / blockBytes * sizeof(Cell)),
        writtenStorage(capacity / blockBytes * sizeof(uint32_t)) {}

  Cell *cells() const { return reinterpret_cast<Cell *>(cellStorage.data()); }
  uint32_t *written() const { return reinterpret_cast<uint32_t *>(writtenStorage.data()); }

  /// All slots of a block, of which some may be empty.
  llvm::MutableArrayRef<Access> accessesOf(size_t block) {
    return cells()[block].isCrowded() ? llvm::MutableArrayRef<Access>(crowds[block]) : cells()[block].slots;
  }
  void remember(size_t block, const Access &access);

private:
  Storage cellStorage, writtenStorage;
  llvm::DenseMap<size_t, std::vector<Access>> crowds;
};

/// A list that grows at its front. Copies share their entries, so a run of bytes is cheap to split.
class AccessList {
public:
  void push(const Access &access) { first = std::make_shared<Entry>(access, std::move(first)); }
  std::optional<Access> find(llvm::function_ref<bool(const Access &)> matches) const;
  bool operator==(const AccessList &) const = default;

private:
  struct Entry {
    Entry(const Access &access, std::shared_ptr<Entry> next) : access(access), next(std::move(next)) {}
    ~Entry();

    Access access;
    std::shared_ptr<Entry> next;
  };
  std::shared_ptr<Entry> first;
};

/// The accesses to some bytes of GM. Any number of blocks may read them, or update them atomically, so those
/// that leave the cell are kept by kind. Then an access need not look at those that it may meet.
struct GlobalPast {
  Cell cell;
  AccessList reads, synchronising;

  /// Unless `blocksCommunicate`, nothing orders one block after another.
  void remember(const Access &access, bool blocksCommunicate);
  bool operator==(const GlobalPast &) const = default;
};

/// A past for each run of GM bytes that share one, so that it stays far smaller than the buffers.
class GlobalHistory {
public:
  /// Lets `update` change the past of each run from `begin` up to `end`. It gets the run's first address.
  void visit(uint64_t begin, uint64_t end, llvm::function_ref<void(GlobalPast &, uint64_t)> update);

private:
  struct Run {
    uint64_t end;
    GlobalPast past;
  };
  std::map<uint64_t, Run> runs;
};

} // namespace pto::sim
