#include "Core/PipeQueues.h"

#include "Checks/Checker.h"
#include "Cube/ControlWords.h"
#include "Launch.h"
#include "Timing/CoreTimer.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace pto::sim {
namespace {

using State = Thread::State;

/// A full queue stalls the scalar unit, as on the device, whose queues are of unpublished length.
constexpr size_t mostJobs = 1024;
/// How many turns a core stalls for another core that is still at work.
constexpr unsigned patience = 64;

std::vector<std::byte> gather(const std::byte *frame, llvm::ArrayRef<Span> spans) {
  std::vector<std::byte> bytes;
  for (Span span : spans)
    bytes.insert(bytes.end(), frame + span.slot, frame + span.slot + span.bytes);
  return bytes;
}

void scatter(std::byte *frame, llvm::ArrayRef<Span> spans, const std::byte *bytes) {
  for (Span span : spans) {
    std::memcpy(frame + span.slot, bytes, span.bytes);
    bytes += span.bytes;
  }
}

/// Exchanges the registers that the scalar unit sets. Those that the pipes write stay in `live`.
void swapSettings(Registers &live, Registers &kept) {
  std::swap(live, kept);
  live.ar = kept.ar;
  live.squeezedBytes = kept.squeezedBytes;
  live.mergeSortCounts = kept.mergeSortCounts;
  live.cube.unitFlags = kept.cube.unitFlags;
}

/// One instruction of the IR may have become several.
const Instruction *endOfSite(const Instruction *instruction) {
  for (const Site *site = instruction->site; instruction->site == site;)
    ++instruction;
  return instruction;
}

std::string describeEarlierWork(Pipe pipe) {
  return pipe == Pipe::All ? "all pipes to finish" : "earlier work on " + nameOf(pipe).str();
}

} // namespace

bool PipeQueues::hasRoom(Pipe pipe) {
  return pipe != Pipe::S && pipe != Pipe::All && queueOf(pipe).jobs.size() < mostJobs;
}

llvm::ArrayRef<Span> PipeQueues::inputsOf(const Site &site) const {
  return site.scope ? llvm::ArrayRef(core.launch.code.scopes[site.scope].inputs) : site.inputs;
}

bool PipeQueues::issue(const Call &call, const SyncStep &step) {
  if (running) {
    if (!step.attempt())
      call.wait(step.awaited());
    return false;
  }
  bool isBehind = holds(step.pipe);
  if (isBehind || !step.attempt()) {
    if (!hasRoom(step.pipe) || call.site().scope || call.thread.simt ||
        (isEmpty() && step.awaitsOtherCore && ++stalledTurns <= patience)) {
      call.wait(isBehind ? describeEarlierWork(step.pipe) : step.awaited());
      return false;
    }
    push(step.pipe, call.instruction).ticket = step.ticket;
    // The interpreter's own loop knows nothing of queues.
    call.yield();
  }
  stalledTurns = 0;
  return true;
}

bool PipeQueues::stopStalling() {
  if (stalledTurns)
    stalledTurns = patience;
  return stalledTurns != 0;
}

PipeQueues::Job &PipeQueues::push(Pipe pipe, const Instruction &first) {
  Thread &scalar = core.thread;
  Twin *twin =
      core.cluster.checker && core.cluster.checker->twin.exists() ? &core.cluster.checker->twin : nullptr;
  if (twin)
    scalar.makeTwin();
  llvm::ArrayRef<Span> inputs = inputsOf(*first.site);
  ++queuedJobs;
  ++core.changes;
  return *queueOf(pipe).jobs.emplace_back(
      std::make_unique<Job>(Job{.function = &scalar.function(),
                                .first = &first,
                                .serial = ++serial,
                                .inputs = gather(scalar.frame, inputs),
                                .twinInputs = gather(twin ? scalar.twinFrame : scalar.frame, inputs),
                                .stack = scalar.stack,
                                .twinStack = twin ? scalar.twinStack : scalar.stack,
                                .registers = core.registers,
                                .twinRegisters = twin ? twin->registersOf(core) : core.registers,
                                .known = core.order ? core.order->hold(pipe) : Clock(),
                                .issueCycle = core.timer ? core.timer->timeOf(Pipe::S) : 0}));
}

void PipeQueues::pop(Pipe pipe) {
  Queue &queue = queueOf(pipe);
  if (queue.jobs.front()->usesUnitFlags)
    unitFlagUsers.erase(unitFlagUsers.begin());
  queue.jobs.erase(queue.jobs.begin());
  queue.thread.reset();
  --queuedJobs;
  ++core.changes;
  if (queue.jobs.empty() && core.order)
    core.order->release(pipe);
}

Thread::State PipeQueues::resume() {
  if (State state = runJobs(); state != State::Waiting)
    return state;
  if (isEmpty())
    return State::Ready;
  if (core.thread.state == State::Finished)
    return State::Waiting;
  State state = runScalarUnit();
  return state == State::Finished ? State::Ready : state;
}

Thread::State PipeQueues::runScalarUnit() {
  Thread &scalar = core.thread;
  for (scalar.state = State::Running; scalar.state == State::Running;) {
    if (defersNext())
      continue;
    bool isControl = scalar.next->control;
    uint64_t changes = core.changes;
    scalar.step();
    // A signal may have freed a pipe, whose jobs come earlier in the program than what follows here.
    if (isControl && core.changes != changes && scalar.state == State::Running)
      scalar.state = State::Ready;
  }
  return scalar.state;
}

bool PipeQueues::defersNext() {
  Thread &scalar = core.thread;
  Call call{scalar, *scalar.next};
  const Site &site = call.site();
  Pipe pipe = site.scope ? Pipe::V : site.pipe;
  bool needsUnitFlags = usesUnitFlags(call);
  if (!holds(pipe) && (!needsUnitFlags || unitFlagUsers.empty()))
    return false;
  const VectorScope &scope = core.launch.code.scopes[site.scope];
  bool holdsScalarUnit =
      site.scope ? scope.holdsScalarUnit || scalar.next != scope.entry : !site.outputs.empty();
  if (holdsScalarUnit || !hasRoom(pipe)) {
    call.wait(describeEarlierWork(pipe));
    return true;
  }
  Job &job = push(pipe, call.instruction);
  job.usesUnitFlags = needsUnitFlags;
  if (needsUnitFlags)
    unitFlagUsers.push_back(job.serial);
  if (core.timer)
    core.timer->tickScalarUnit();
  if (site.scope)
    skipScope(scalar, *scope.exit);
  else
    scalar.next = endOfSite(scalar.next);
  return true;
}

/// Returns `Waiting` when no job can go on.
Thread::State PipeQueues::runJobs() {
  for (size_t before = 0; std::exchange(before, queuedJobs) != queuedJobs;)
    for (unsigned index = 0; index < queues.size(); ++index)
      for (Pipe pipe = PipeOrder::pipeOf(index); holds(pipe); pop(pipe)) {
        State state = runFirstJob(pipe);
        if (state == State::Waiting)
          break;
        if (state != State::Finished) {
          // The scalar unit stands still meanwhile, which must not look like a loop that polls.
          ++core.changes;
          return state;
        }
      }
  return State::Waiting;
}

void PipeQueues::start(Queue &queue, Pipe pipe) {
  const Job &job = *queue.jobs.front();
  llvm::ArrayRef<Span> inputs = inputsOf(*job.first->site);
  queue.thread = std::make_unique<Thread>(core, *job.function);
  Thread &thread = *queue.thread;
  thread.next = job.first;
  thread.stack = job.stack;
  scatter(thread.frame, inputs, job.inputs.data());
  if (!core.order)
    return;
  core.order->startJob(pipe, job.known);
  if (core.cluster.checker->twin.exists()) {
    thread.makeTwin();
    thread.twinStack = job.twinStack;
    scatter(thread.twinFrame, inputs, job.twinInputs.data());
  }
}

Thread::State PipeQueues::runFirstJob(Pipe pipe) {
  Queue &queue = queueOf(pipe);
  Job &job = *queue.jobs.front();
  if (job.usesUnitFlags && job.serial != unitFlagUsers.front())
    return State::Waiting;
  if (!queue.thread)
    start(queue, pipe);
  Thread &thread = *queue.thread;
  const Site &site = *job.first->site;
  auto isOver = [&] {
    return site.scope ? !thread.isNested() && thread.next->site->scope != site.scope
                      : thread.next->site != &site;
  };

  Twin *twin = core.cluster.checker ? &core.cluster.checker->twin : nullptr;
  bool hadTwin = twin && twin->exists();
  auto swapRegisters = [&] {
    swapSettings(core.registers, job.registers);
    if (hadTwin)
      swapSettings(twin->registersOf(core), job.twinRegisters);
  };
  llvm::SaveAndRestore<const Job *> isRunning(running, &job);
  if (core.timer)
    core.timer->jobIssueCycle = job.issueCycle;
  swapRegisters();
  for (thread.state = State::Running; thread.state == State::Running && !isOver();)
    thread.step();
  swapRegisters();
  // A twin that was born meanwhile took the job's settings for the core's.
  if (twin && !hadTwin)
    twin->registersOf(core) = core.registers;
  if (core.timer)
    core.timer->jobIssueCycle.reset();
  return thread.state == State::Running ? State::Finished : thread.state;
}

std::vector<PipeQueues::Wait> PipeQueues::waits() const {
  std::vector<Wait> found;
  for (auto [index, queue] : llvm::enumerate(queues))
    if (queue.thread)
      found.push_back({PipeOrder::pipeOf(index), queue.thread.get()});
  auto serialOf = [&](Wait wait) { return queues[PipeOrder::indexOf(wait.pipe)].jobs.front()->serial; };
  llvm::sort(found, [&](Wait a, Wait b) { return serialOf(a) < serialOf(b); });
  return found;
}

} // namespace pto::sim
