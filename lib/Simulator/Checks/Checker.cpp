#include "Checks/Checker.h"

#include "Checks/Coherence.h"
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

void Checker::access(const Call &call, Address address, const std::byte *memory, const std::byte *data,
                     size_t bytes, Path path) {
  if (address.space == Space::Stack)
    return;
  bool writes = data, isSimt = call.thread.simt;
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
