// Counts the event ids in use along one sequence, so that no pair of pipes ever needs more than it has.
#pragma once

#include "Steps.h"

namespace pto::sync {

class IdLoad {
public:
  /// Settles where the flags that the steps of `sequence` have lent are primed: round those steps or, if
  /// `mayLend` and there are ids to spare, round `owner` or further out. The further out, the less a loop has
  /// to wait for what came before it.
  IdLoad(Sequence &sequence, Step &owner, bool mayLend, const SourceOrder &source);

  /// Takes an id from a gap at or after `earliest` up to `waitGap`, and gives the first such gap that has
  /// one.
  std::optional<unsigned> takeUpTo(Pipe from, Pipe to, unsigned earliest, unsigned waitGap);
  /// Takes up to `count` ids for all of the sequence, and says how many there were.
  unsigned takeThroughout(Pipe from, Pipe to, unsigned count);

  /// Tells the owner how many ids it needs.
  void finish();

private:
  struct Pair {
    /// For each gap and each step in turn. Empty while they are all 0.
    std::vector<uint8_t> local;
    unsigned peak = 0, throughout = 0;
  };
  void raise(Pair &pair, unsigned position, unsigned count) const;

  Step &owner;
  const SourceOrder &source;
  unsigned positions;
  ByPipe<ByPipe<Pair>> pairs;
};

} // namespace pto::sync
