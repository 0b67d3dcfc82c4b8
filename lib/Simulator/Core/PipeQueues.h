// Lets each pipe of a core wait alone.
//
// On the device the scalar unit hands work to the pipes and goes on, so a wait holds only its own pipe. Here
// work normally runs at once, in program order, which is one of the orders that the device allows and by far
// the cheapest. Only when a pipe's wait cannot be met do that wait and the pipe's later work become jobs in a
// queue. A job keeps a copy of its operands and of the special registers, and runs on a thread of its own.
#pragma once

#include "Checks/Clock.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace pto::sim {

/// What a flag, a lock, a barrier or a signal does on its pipe.
struct SyncStep {
  Pipe pipe;
  /// Does it and returns true, or returns false if it has to wait.
  llvm::function_ref<bool()> attempt;
  llvm::function_ref<std::string()> awaited = {};
  /// Then the wait usually ends once the other cores have had a turn.
  bool awaitsOtherCore = false;
  /// Kept with the job, for `PipeQueues::ticket`.
  uint64_t ticket = 0;
};

class PipeQueues {
public:
  explicit PipeQueues(Core &core) : core(core) {}

  bool isEmpty() const { return queuedJobs == 0; }
  /// The core's turn while there are jobs.
  Thread::State resume();

  /// Runs `step` for `call` now, or queues the call, or makes it wait. Returns true just once for each call:
  /// when the scalar unit is done with it, which is in program order.
  bool issue(const Call &call, const SyncStep &step);
  /// That of the job that is running, if one is.
  std::optional<uint64_t> ticket() const { return running ? std::optional(running->ticket) : std::nullopt; }

  /// A wait for another core stalls this whole core at first, as that is cheaper than a queue. This makes it
  /// hold only its pipe from the next turn on. False if there is no such wait.
  bool stopStalling();

  struct Wait {
    Pipe pipe;
    const Thread *thread;
  };
  /// The pipes that wait for a signal, the earliest wait first.
  std::vector<Wait> waits() const;

private:
  struct Job {
    const Function *function;
    const Instruction *first;
    /// Its place in the program's order.
    uint64_t serial, ticket = 0;
    bool usesUnitFlags = false;
    /// The bytes of its inputs, one after the other, and the rest of what the scalar unit had at the time.
    std::vector<std::byte> inputs, twinInputs, stack, twinStack;
    Registers registers, twinRegisters;
    Clock known;
    uint64_t issueCycle = 0;
  };
  struct Queue {
    std::vector<std::unique_ptr<Job>> jobs;
    /// Of the first job, once it has started.
    std::unique_ptr<Thread> thread;
  };

  Queue &queueOf(Pipe pipe) { return queues[PipeOrder::indexOf(pipe)]; }
  bool holds(Pipe pipe) { return pipe == Pipe::All ? !isEmpty() : !queueOf(pipe).jobs.empty(); }
  bool hasRoom(Pipe pipe);
  llvm::ArrayRef<Span> inputsOf(const Site &site) const;
  Job &push(Pipe pipe, const Instruction &first);
  void pop(Pipe pipe);
  /// Deals with the scalar unit's next instruction if that must not run yet.
  bool defersNext();
  Thread::State runScalarUnit();
  Thread::State runJobs();
  Thread::State runFirstJob(Pipe pipe);
  void start(Queue &queue, Pipe pipe);

  Core &core;
  std::array<Queue, PipeOrder::pipeCount> queues;
  size_t queuedJobs = 0;
  uint64_t serial = 0;
  const Job *running = nullptr;
  /// The serials of the jobs that use unit flags. They wait for each other, in program order.
  std::vector<uint64_t> unitFlagUsers;
  unsigned stalledTurns = 0;
};

/// Moves `thread` to the end of a scope that it is about to enter.
void skipScope(Thread &thread, const Edge &exit);

} // namespace pto::sim
