// The work that a sequence has done so far, for later work to be checked against.
#pragma once

#include "Steps.h"
#include "pto/Analysis/Hazards.h"
#include "llvm/ADT/MapVector.h"

namespace pto::sync {

/// Which hazards are to be ordered.
struct Duty {
  /// Those between physical ops too. Those of tile ops always are.
  bool coversPhysicalOps;
  /// Only those between different arguments, which exist if the caller passes overlapping tensors. Otherwise
  /// all but those.
  bool isForOverlappingArguments;
  const SourceOrder &source;
};

class History {
public:
  using Conflicts = llvm::function_ref<bool(const Access &earlier, const Access &later)>;
  /// A piece of work: its number on its pipe, and the step of the sequence that it is, or is in.
  struct Source {
    uint32_t number, step;
  };

  explicit History(const Duty &duty) : duty(duty) {}

  void add(const Step &work, Source source);

  /// The last work on `pipe` that `work` must follow, and that is not in `finished`.
  std::optional<Source> findLast(Pipe pipe, const Step &work, const Finished &finished,
                                 Conflicts conflicts) const;

private:
  struct Log {
    AccessLog accesses;
    /// One for each access.
    std::vector<std::pair<Source, const Step *>> works;
  };
  /// The memory, the argument if any, whether they write, and whether they are of tile ops.
  using Key = std::tuple<chip::Memory, mlir::Value, unsigned, unsigned>;

  bool isDuty(Pipe pipe, const Key &key, const Step &work, const Access &access) const;

  Duty duty;
  ByPipe<llvm::MapVector<Key, Log>> logs;
};

} // namespace pto::sync
