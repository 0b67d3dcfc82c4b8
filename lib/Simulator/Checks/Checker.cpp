#include "Checks/Checker.h"

#include "Checks/Coherence.h"
#include "Checks/Overruns.h"
#include "Timing/CoreTimer.h"

namespace pto::sim {

PTO_INLINE void Checker::runNext(Thread &thread) {
  Call call{thread, *thread.next++};
  ++instructions;
  twin.covers = !call.instruction.control;
  call.instruction.run(call);
  if (call.site().scope)
    scopeOrderOf(thread.core).follow(call.site());
  if (twin.exists())
    twin.repeat(call);
  if (thread.core.timer)
    thread.core.timer->observe(call);
}

void Checker::run(Thread &thread) {
  if (twin.exists())
    thread.makeTwin();
  while (thread.state == Thread::State::Running)
    runNext(thread);
}

void Checker::step(Thread &thread) {
  if (twin.exists())
    thread.makeTwin();
  runNext(thread);
}

void Checker::accessStack(const Call &call, Address address, size_t bytes, bool writes) {
  llvm::MutableArrayRef<uint8_t> marks = call.thread.unwrittenStack;
  marks = marks.drop_front(std::min(address.offset, marks.size())).take_front(bytes);
  if (writes)
    std::ranges::fill(marks, 0);
  else if (size_t depth = llvm::find(marks, 1) - marks.begin(); depth < marks.size())
    twin.noteUnwritten(call.site(), address + depth, depth);
}

void Checker::access(const Call &call, Address address, const std::byte *memory, const std::byte *data,
                     size_t bytes, Path path) {
  bool writes = data, isSimt = call.thread.simt;
  if (address.space == Space::Stack)
    return accessStack(call, address, bytes, writes);
  if (address.space == Space::UB && !call.site().buffers.empty())
    checkOverrun(call, address, bytes, writes);
  ThreadRaces &threads = threadRaces[call.core().subBlock];
  if (isSimt)
    threads.check(call, address, bytes, writes, writes && std::memcmp(memory, data, bytes) != 0, path);
  RaceCheck check = RaceCheck::of(call, address.space, path, writes);
  if (address.space == Space::UB && call.site().scope)
    scopeOrderOf(call.core()).check(call, check, address, bytes);
  if (address.space != Space::GM)
    return check.checkLocal(address, bytes);

  checkUnpublished(check, address.offset, bytes);
  if (isSimt && path == Path::Direct)
    return threads.queueGlobal(call, address.offset, bytes, writes);
  if (isSimt)
    threads.flushGlobal(call.core());
  check.checkGlobal(address.offset, bytes);
  Pipe pipe = PipeOrder::pipeOf(check.access.agent);
  if (!check.access.is(Access::Synchronises) || (pipe != Pipe::S && !isSimt))
    return;
  // A core that ignores what it has read cannot be waiting for it.
  uint64_t line = lineOf(address.offset);
  if (writes)
    publish(call.core(), pipe, line, bytesInLine(line, address.offset, bytes), path == Path::Atomic);
  else if (call.site().hasUsedResult)
    learnFrom(check, address.offset, bytes);
}

} // namespace pto::sim
