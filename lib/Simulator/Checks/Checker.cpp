#include "Checks/Checker.h"

#include "Checks/Coherence.h"
#include "Timing/CoreTimer.h"

namespace pto::sim {

void Checker::run(Thread &thread) {
  bool isSimt = thread.simt, mayLaunch = !isSimt && thread.core.kind == CoreKind::Vector;
  bool &launched = hasLaunched[thread.core.subBlock];
  if (twin.exists())
    thread.makeTwin();
  while (thread.state == Thread::State::Running) {
    const Instruction &instruction = *thread.next++;
    Call call{thread, instruction};
    ++instructions;
    twin.covers = !instruction.control;
    instruction.run(call);
    if (twin.exists())
      twin.repeat(call);
    if (thread.core.timer)
      thread.core.timer->observe(call);
    if (launched && mayLaunch && thread.next != &instruction) {
      threadRaces[thread.core.subBlock].finish(thread.core);
      launched = false;
    }
  }
}

void Checker::access(const Call &call, Address address, const std::byte *memory, const std::byte *data,
                     size_t bytes, Path path) {
  if (address.space == Space::Stack)
    return;
  bool writes = data, isSimt = call.thread.simt;
  if (isSimt) {
    hasLaunched[call.core().subBlock] = true;
    threadRaces[call.core().subBlock].check(call, address, bytes, writes,
                                            writes && std::memcmp(memory, data, bytes) != 0, path);
  }
  RaceCheck check = RaceCheck::of(call, address.space, path, writes);
  if (address.space != Space::GM)
    return check.checkLocal(address, bytes);

  checkUnpublished(check, address.offset, bytes);
  if (isSimt && path == Path::Direct)
    return;
  check.checkGlobal(address.offset, bytes);
  Pipe pipe = PipeOrder::pipeOf(check.access.agent);
  if (!check.access.is(Access::Synchronises) || (pipe != Pipe::S && !isSimt))
    return;
  if (writes)
    publish(call.core(), pipe, address.offset);
  else
    learnFrom(check, address.offset, bytes);
}

} // namespace pto::sim
