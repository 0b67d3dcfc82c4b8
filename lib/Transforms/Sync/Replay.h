// Runs through steps with vector clocks, to learn what each pipe knows on every path.
//
// A loop's body is replayed once. Further trips only add order, so the first trip is the worst for work that
// came before the loop, and the last is the worst for work that comes after it.
#pragma once

#include "Steps.h"

namespace pto::sync {

class Replay {
public:
  /// Called for each piece of work, with its number on its pipe and what that pipe knows by then.
  using Visitor = llvm::function_ref<void(const Step &work, uint32_t number, const Clock &known)>;

  struct State {
    ByPipe<Clock> known{};
    ByPipe<uint32_t> issued{};
  };
  /// All that replaying one step can change.
  struct Snapshot {
    State state;
    llvm::SmallVector<std::pair<Channel *, Channel>, 0> channels;
  };

  /// Takes all work so far to be over. Numbers go on rising, so old tokens say nothing of new work.
  void startAfresh();

  void run(const Step &step, Visitor visit);
  void cross(const Gap &gap);

  /// What a flag that `pipe` sets now would pass on.
  Clock tokenOf(Pipe pipe) const;
  void deliver(const Clock &token, Pipe pipe);

  Snapshot save(const Step &step) const;
  void restore(const Snapshot &snapshot);

private:
  void run(const Sequence &sequence, Visitor visit);
  void runOneOf(const Step &step, llvm::ArrayRef<Sequence> bodies, bool maySkip, Visitor visit);
  void obey(const Step &order);
  void set(Channel &channel, Pipe pipe);

  State state;
};

} // namespace pto::sync
