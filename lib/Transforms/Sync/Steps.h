// A kernel as synchronisation sees it: a tree of the ops that touch memory or order pipes, and the hand-overs
// that are to go between them.
#pragma once

#include "Clock.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Analysis/Accesses.h"
#include "pto/Dialect/Core/Ordering.h"
#include "pto/Target/Architecture.h"

#include <deque>
#include <map>

namespace pto::sync {

/// A flag or a lock. It holds what its last few sets have passed on, oldest first, and a wait learns the
/// oldest.
struct Channel {
  llvm::SmallVector<Clock, 1> tokens{Clock{}};
};

/// Makes work on `to` wait for work on `from`. If they are one pipe it is a barrier, and otherwise a flag.
struct Handover : Channel {
  Pipe from, to;
  /// The wait meets the set of this many trips before. If that is not 0, the flag is set ahead of its loop,
  /// and waited for after it, so that each set meets one wait however many trips there are. It takes as many
  /// ids.
  unsigned distance = 0;
  /// It is needed only if the kernel's arguments turn out to overlap.
  bool isGuarded = false;
  /// Indexes into its sequence's gaps.
  unsigned setGap = 0, waitGap = 0;
  llvm::SmallVector<unsigned, 1> ids;
};
using Handovers = llvm::SmallVector<Handover *, 1>;

/// The place before a step, or after the last. Its parts run in this order.
struct Gap {
  Handovers sets, waits;
  /// These are set and waited for at once, so they keep no id.
  Handovers immediate;
};

/// A number for each ordered pair of pipes.
using PairCounts = ByPipe<ByPipe<uint8_t>>;

struct Sequence;

struct Step {
  enum class Kind : uint8_t {
    Work,
    /// The source's own flag, lock or barrier.
    Order,
    /// One of the bodies runs, or none if `maySkip`.
    Branch,
    For,
    /// The first body runs, and then perhaps the second and the first again.
    While,
  };

  Kind kind;
  mlir::Operation *op;

  //===--- Work ---===//
  Pipe pipe = Pipe::S;
  bool isTileOp = false;
  /// A matrix product that is too small to keep its order with another.
  bool isSmallProduct = false;
  /// A scalar access of GM, which goes through the data cache.
  bool isCached = false;
  llvm::SmallVector<Access, 0> accesses;

  //===--- Order ---===//
  Ordering ordering;
  Channel *channel = nullptr;

  //===--- The others ---===//
  bool maySkip = false;
  std::vector<Sequence> bodies;
  /// Flags that go round a loop inside, and are set before this step and waited for after it.
  Handovers primed;
  /// Such flags that a step further out must prime.
  Handovers lent;
  /// The source's channels that are set inside.
  llvm::SmallVector<Channel *, 0> sourceChannels;
  /// The most ids in use at once inside, apart from those of `lent`.
  PairCounts idsInside{};
};

struct Sequence {
  std::vector<Step> steps;
  std::vector<Gap> gaps;
};

/// The flags and locks that the source has.
struct SourceOrder {
  bool isEmpty = true;
  /// Sets of ids.
  PairCounts flagIds{};
  uint32_t lockIds = 0;
  /// Whether they lead from one pipe to another, and can be followed only at run time.
  ByPipe<ByPipe<bool>> hasHiddenPath{};

  unsigned freeIds(Pipe from, Pipe to) const { return chip::eventIds - std::popcount(flagIds[from][to]); }
};

struct Kernel {
  Kernel(mlir::func::FuncOp function, AccessAnalysis &analysis);

  /// Whether `pipe` may finish its work in any order, and so race with itself.
  bool reorders(Pipe pipe) const { return pipe == Pipe::V ? chip.hasMemoryVectorUnit : pipe != Pipe::S; }

  mlir::func::FuncOp function;
  const chip::Architecture &chip;
  AccessAnalysis &analysis;
  /// A branch whose one body is the function's.
  Step root;
  SourceOrder source;
  std::map<std::tuple<Pipe, Pipe, uint32_t>, Channel> sourceChannels;
  std::deque<Handover> handovers;
};

/// Visits `step` and all inside it, in the order of the text.
void forEachStep(Step &step, llvm::function_ref<void(Step &)> visit);

/// Fills `kernel.source`, and gives a channel to each of the source's flags and locks that has a constant id.
void readSourceOrder(Kernel &kernel);

} // namespace pto::sync
