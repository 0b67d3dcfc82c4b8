#include "Simt/SimtUnit.h"

#include "Checks/Checker.h"
#include "Launch.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace pto::sim {

SimtUnit &SimtUnit::of(Core &core) {
  if (!core.simt)
    core.simt = std::make_shared<SimtUnit>();
  return *core.simt;
}

SimtUnit *SimtUnit::of(const Call &call) {
  if (!call.thread.simt)
    call.fail("bad-operand", "only a SIMT thread can run this instruction");
  return static_cast<SimtUnit *>(call.thread.simt);
}

bool SimtUnit::start(const Call &call, const Function &function, llvm::ArrayRef<Span> arguments,
                     uint64_t maxThreads) {
  constexpr uint64_t threadsOnCore = 2048;
  uint64_t threads = uint64_t{dims[0]} * dims[1] * dims[2];
  if (threads == 0 || threads > threadsOnCore) {
    call.fail("bad-operand", llvm::formatv("a SIMT launch needs from 1 to {0} threads, not {1} x {2} x {3}",
                                           threadsOnCore, dims[0], dims[1], dims[2]));
    return false;
  }
  if (threads > maxThreads)
    call.report("bad-operand",
                llvm::formatv("{0} threads run '{1}', which was compiled for at most {2}; raise its "
                              "pto.simt_max_threads",
                              threads, function.name, maxThreads));
  lanes.reserve(threads);
  for (uint32_t index = 0; index < threads; ++index) {
    Thread &thread = lanes.emplace_back(Lane{Thread(call.core(), function)}).thread;
    thread.simt = this;
    thread.simtIndex = index;
    for (auto [parameter, argument] : llvm::enumerate(arguments))
      std::memcpy(thread.parameter(parameter), call.slot(argument.slot), argument.bytes);
  }
  return true;
}

void SimtUnit::launch(const Call &call, const Function &function, llvm::ArrayRef<Span> arguments,
                      uint64_t maxThreads) {
  if (call.thread.simt || call.core().kind != CoreKind::Vector)
    return call.fail("bad-operand", "only a vector core's scalar unit can launch SIMT threads");
  if (lanes.empty() && !start(call, function, arguments, maxThreads))
    return;
  do {
    bool outOfTime = false;
    for (llvm::MutableArrayRef<Lane> rest = lanes; !rest.empty();
         rest = rest.drop_front(std::min<size_t>(warpLanes, rest.size()))) {
      Progress progress = runWarp(rest.take_front(warpLanes));
      if (progress == Progress::Failed) {
        call.thread.state = Thread::State::Failed;
        return;
      }
      outOfTime |= progress == Progress::OutOfTime;
    }
    if (outOfTime) {
      // A thread may be waiting for another core's store, so the other cores get their turn.
      call.wait("its SIMT threads");
      return call.yield();
    }
  } while (releaseBarrier());
  keptBefore = std::exchange(keptNow, {});
  keepingThreads = lanes.size();
  lanes.clear();
  if (Checker *checker = call.core().cluster.checker.get())
    checker->finishThreads(call.core());
}

SimtUnit::Progress SimtUnit::runWarp(llvm::MutableArrayRef<Lane> warp) {
  do {
    bool outOfTime = false;
    for (Lane &lane : warp) {
      if (lane.stop != Stop::None && lane.stop != Stop::Released)
        continue;
      // With a whole slice each, threads get equally far. Their accesses then form long runs, which are cheap
      // to check.
      if (lane.stop == Stop::None && !lane.thread.core.refuel(*lane.thread.next->site))
        return Progress::Failed;
      Thread::State state = lane.thread.resume();
      if (state == Thread::State::Failed)
        return Progress::Failed;
      if (state == Thread::State::Finished)
        lane.stop = Stop::Finished;
      outOfTime |= lane.stop == Stop::None;
    }
    if (outOfTime)
      return Progress::OutOfTime;
  } while (releaseExchange(warp));
  return Progress::Stopped;
}

bool SimtUnit::releaseExchange(llvm::MutableArrayRef<Lane> warp) {
  const Lane *earliest = nullptr;
  for (const Lane &lane : warp)
    if (lane.stop == Stop::AtExchange && (!earliest || std::less()(lane.thread.next, earliest->thread.next)))
      earliest = &lane;
  if (!earliest)
    return false;
  Exchange meeting{*earliest->thread.next};
  for (auto [number, lane] : llvm::enumerate(warp)) {
    if (lane.stop != Stop::AtExchange || lane.thread.next != &meeting.instruction)
      continue;
    meeting.active |= 1U << number;
    meeting.values[number] = lane.value;
    meeting.controls[number] = lane.control;
  }
  earliest->combine(meeting);
  for (auto [number, lane] : llvm::enumerate(warp)) {
    if (meeting.isActive(number)) {
      lane.value = meeting.results[number];
      lane.stop = Stop::Released;
    }
  }
  return true;
}

bool SimtUnit::releaseBarrier() {
  const Thread *previous = nullptr;
  for (Lane &lane : lanes) {
    if (lane.stop != Stop::AtBarrier)
      continue;
    Thread &thread = lane.thread;
    if (previous && previous->simtIndex / warpLanes == thread.simtIndex / warpLanes &&
        previous->next != thread.next)
      thread.core.launch.report(thread.core, *thread.next->site, "divergent-barrier",
                                llvm::formatv("threads {0} and {1} of one warp wait at different barriers",
                                              previous->simtIndex, thread.simtIndex),
                                previous->next->site, "the other barrier is here");
    previous = &thread;
    lane.stop = Stop::Released;
  }
  auto ended = llvm::find_if(lanes, [](const Lane &lane) { return lane.stop == Stop::Finished; });
  if (previous && ended != lanes.end())
    previous->core.launch.report(
        previous->core, *previous->next->site, "divergent-barrier",
        llvm::formatv(
            "thread {0} has ended without reaching this barrier, so a device would wait here for ever",
            ended->thread.simtIndex));
  return previous;
}

std::optional<uint64_t> SimtUnit::exchange(const Call &call, Combine combine, uint64_t value,
                                           uint32_t control) {
  Lane &lane = lanes[call.thread.simtIndex];
  if (std::exchange(lane.stop, Stop::None) == Stop::Released)
    return lane.value;
  lane.stop = Stop::AtExchange;
  lane.combine = combine;
  lane.value = value;
  lane.control = control;
  call.wait("its warp");
  return std::nullopt;
}

void SimtUnit::awaitBarrier(const Call &call) {
  Lane &lane = lanes[call.thread.simtIndex];
  if (std::exchange(lane.stop, Stop::None) == Stop::Released) {
    ++call.thread.simtBarriers;
    return;
  }
  lane.stop = Stop::AtBarrier;
  call.wait("a barrier");
}

void SimtUnit::keep(const Call &call, unsigned number, uint32_t word) {
  registers.resize(std::max(registers.size(), lanes.size()));
  registers[call.thread.simtIndex][number] = word;
  keptNow.set(number);
}

uint32_t SimtUnit::resume(const Call &call, unsigned number) {
  uint32_t index = call.thread.simtIndex;
  if (!keptBefore[number] || index >= keepingThreads)
    call.report(
        "not-kept",
        llvm::formatv("thread {0} resumes a slot that it did not keep in the previous SIMT launch", index));
  return index < registers.size() ? registers[index][number] : 0;
}

void joinLanes(Call call) {
  if (SimtUnit *unit = SimtUnit::of(call))
    unit->exchange(call, [](Exchange &) {});
}

} // namespace pto::sim
