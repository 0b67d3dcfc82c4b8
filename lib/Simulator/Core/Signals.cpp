// Flags, buffer locks, barriers and the signals between cores.
#include "Core/Signals.h"

#include "Intrinsics.h"
#include "Launch.h"
#include "Timing/CoreTimer.h"
#include "llvm/Support/FormatVariadic.h"

namespace pto::sim {
namespace {

constexpr unsigned eventIds = 8, bufferIds = 32;

std::optional<Pipe> pipeOperand(const Call &call, unsigned index) {
  auto pipe = static_cast<Pipe>(call.arg(index));
  if (call.arg(index) <= static_cast<unsigned>(Pipe::All) ||
      call.arg(index) == static_cast<unsigned>(Pipe::Fix))
    return pipe;
  call.fail("bad-operand", llvm::formatv("the A5 has no pipe {0}", call.arg(index)));
  return std::nullopt;
}

bool checkId(const Call &call, llvm::StringRef what, uint64_t id, unsigned count) {
  if (id >= count)
    call.fail("bad-operand", llvm::formatv("{0} id {1} is not in the range 0 to {2}", what,
                                           static_cast<int64_t>(id), count - 1));
  return id < count;
}

/// What a signal carries in a checked run, and in a timed one.
struct Sent {
  std::optional<Clock> guarantee;
  std::optional<uint64_t> time;
};

Sent send(const Call &call, Pipe pipe) {
  Core &core = call.core();
  ++core.changes;
  return {core.order ? std::optional(core.order->send(pipe)) : std::nullopt,
          core.timer ? std::optional(core.timer->timeOf(pipe)) : std::nullopt};
}

void post(const Call &call, Semaphore &semaphore, const Sent &sent) {
  constexpr size_t mostKept = 16;
  const auto &[guarantee, time] = sent;
  ++semaphore.count;
  semaphore.lastSender = &call.site();
  if (guarantee && semaphore.guarantees.size() < mostKept)
    semaphore.guarantees.push_back(*guarantee);
  else if (guarantee)
    semaphore.guarantees.back().join(*guarantee);
  if (time && semaphore.times.size() < mostKept)
    semaphore.times.push_back(*time);
}

/// `unseen` signals now wait for `receiver`. Nothing has held their sender back, so a device can get here
/// too.
void checkCounter(const Call &call, const Core &receiver, uint64_t id, uint64_t unseen) {
  constexpr unsigned mostCounted = 15;
  if (unseen > mostCounted)
    call.report(
        "signal-overflow",
        llvm::formatv("signal {0} is sent more than {1} times before {2} waits for it, which overflows "
                      "its counter; wait for an answer before sending more",
                      id, mostCounted, receiver.name()));
}

bool take(const Call &call, Semaphore &semaphore, Pipe pipe) {
  if (!semaphore.count)
    return false;
  --semaphore.count;
  ++call.core().changes;
  std::vector<Clock> &guarantees = semaphore.guarantees;
  if (call.core().order) {
    call.core().order->receive(pipe, guarantees.front());
    if (guarantees.size() > 1 || !semaphore.count)
      guarantees.erase(guarantees.begin());
  }
  if (!semaphore.times.empty()) {
    call.core().timer->waitUntil(call.site(), pipe, semaphore.times.front());
    semaphore.times.erase(semaphore.times.begin());
  }
  return true;
}

/// True if this completes a round.
bool arrive(GroupSignal &signal, unsigned member, unsigned members, const Sent &arrival) {
  unsigned round = signal.sent[member]++;
  if (arrival.guarantee)
    signal.guarantees[round] = merge(signal.guarantees[round], arrival.guarantee->share());
  if (arrival.time)
    signal.times[round] = std::max(signal.times[round], *arrival.time);
  if (signal.sent.size() < members ||
      llvm::any_of(signal.sent, [&](auto sent) { return sent.second <= signal.rounds; }))
    return false;
  ++signal.rounds;
  return true;
}

std::string describeFlag(Pipe from, Pipe to, unsigned event) {
  return llvm::formatv("the flag [{0}, {1}, EVENT_ID{2}]", nameOf(from), nameOf(to), event);
}

template <bool sets> void useFlag(Call call) {
  std::optional<Pipe> from = pipeOperand(call, 0), to = pipeOperand(call, 1);
  if (!from || !to || !checkId(call, "event", call.arg(2), eventIds))
    return;
  Semaphore &flag = call.core().signals->flags[{*from, *to, call.arg(2)}];
  if (sets)
    post(call, flag, send(call, *from));
  else if (!take(call, flag, *to))
    call.wait(describeFlag(*from, *to, call.arg(2)) + ", which no earlier set_flag provides");
}

template <bool acquires> void useBufferLock(Call call) {
  std::optional<Pipe> pipe = pipeOperand(call, 0);
  PipeOrder *order = call.core().order.get();
  if (!pipe || !checkId(call, "buffer", call.arg(1), bufferIds))
    return;
  if (CoreTimer *timer = call.core().timer.get(); timer && (!acquires || call.arg(2) == 0))
    timer->useLock(call.site(), *pipe, call.arg(1), acquires);
  if (!order)
    return;
  BufferLock &lock = call.core().signals->locks[call.arg(1)];
  if (acquires) {
    lock.holders[*pipe] = &call.site();
    if (bool waits = call.arg(2) == 0; waits && lock.released)
      order->receive(*pipe, *lock.released);
    return;
  }
  lock.holders.erase(*pipe);
  Clock guarantee = order->send(*pipe);
  if (lock.released)
    guarantee.join(*lock.released);
  lock.released = guarantee;
}

void drainPipe(Call call) {
  std::optional<Pipe> pipe = pipeOperand(call, 0);
  if (pipe && call.core().order)
    call.core().order->drain(*pipe);
  if (CoreTimer *timer = call.core().timer.get(); pipe && timer)
    timer->waitUntil(call.site(), *pipe, timer->timeOf(*pipe));
}

void setIntraBlock(Call call) {
  Core &core = call.core();
  uint64_t id = call.arg(1);
  std::optional<Pipe> pipe = pipeOperand(call, 0);
  if (!pipe || !checkId(call, "semaphore", id, 2 * semaphoreIds))
    return;
  bool fromCube = core.kind == CoreKind::Cube;
  if (Core *peer = fromCube ? core.cluster.find(CoreKind::Vector, id / semaphoreIds)
                            : core.cluster.find(CoreKind::Cube)) {
    Semaphore &signal = peer->signals->intraBlock[id % semaphoreIds + core.subBlock * semaphoreIds];
    post(call, signal, send(call, *pipe));
    checkCounter(call, *peer, id, signal.count);
  }
}

void waitIntraBlock(Call call) {
  uint64_t id = call.arg(1);
  std::optional<Pipe> pipe = pipeOperand(call, 0);
  if (!pipe || !checkId(call, "semaphore", id, 2 * semaphoreIds))
    return;
  bool onCube = call.core().kind == CoreKind::Cube;
  if (!take(call, call.core().signals->intraBlock[onCube ? id : id % semaphoreIds], *pipe))
    call.wait(llvm::formatv("intra-block signal {0} from {1}", id,
                            onCube ? "vector core " + std::to_string(id / semaphoreIds) : "the cube core"));
}

enum CrossCoreMode : uint8_t { AllOfOneKind, BothVectorCores, CubeAndVectorCores };

void setCrossCore(Call call) {
  Core &core = call.core();
  Cluster &cluster = core.cluster;
  unsigned mode = bitField(call.arg(1), 4, 2), id = bitField(call.arg(1), 8, 4);
  std::optional<Pipe> pipe = pipeOperand(call, 0);
  if (!pipe || !checkId(call, "cross-core mode", mode, 3))
    return;
  Sent sent = send(call, *pipe);
  unsigned peers = llvm::count_if(cluster.cores, [&](const auto &other) { return other->kind == core.kind; });
  if (mode == AllOfOneKind) {
    GroupSignal &signal = core.launch.rendezvous->signals[{core.kind, id}];
    unsigned member = cluster.block * peers + core.subBlock;
    arrive(signal, member, core.launch.options.blocks * peers, sent);
    return checkCounter(call, core, id, signal.sent[member] - core.signals->roundsSeen[id]);
  }
  if (core.kind == CoreKind::Vector) {
    GroupSignal &pair = cluster.find(CoreKind::Vector)->signals->pairs[{mode, id}];
    if (!arrive(pair, core.subBlock, peers, sent))
      return;
    if (sent.guarantee)
      sent.guarantee->join(pair.guarantees.extract(pair.rounds - 1).mapped());
    if (sent.time)
      sent.time = pair.times.extract(pair.rounds - 1).mapped();
  }
  for (const auto &other : cluster.cores) {
    if ((other->kind == core.kind) != (mode == BothVectorCores))
      continue;
    post(call, other->signals->crossCore[id], sent);
    checkCounter(call, *other, id, other->signals->crossCore[id].count);
  }
}

/// It stalls the whole core, whatever pipe it names.
void waitCrossCore(Call call) {
  Core &core = call.core();
  uint64_t id = call.arg(1);
  if (!pipeOperand(call, 0) || !checkId(call, "cross-core signal", id, semaphoreIds) ||
      take(call, core.signals->crossCore[id], Pipe::All))
    return;
  unsigned &seen = core.signals->roundsSeen[id];
  GroupSignal &signal = core.launch.rendezvous->signals[{core.kind, id}];
  if (signal.rounds <= seen)
    return call.wait(llvm::formatv("cross-core signal {0}", id));
  if (core.order)
    core.order->receive(Pipe::All, signal.guarantees[seen]);
  if (core.timer)
    core.timer->waitUntil(call.site(), Pipe::All, signal.times[seen]);
  ++seen;
}

} // namespace

void fenceVectorPipe(Call call) {
  if (call.core().order)
    call.core().order->fence(call.data<unsigned>());
}

void reportSignalsLeftSet(const Cluster &cluster) {
  for (const auto &core : cluster.cores) {
    auto checkTaken = [&](const Semaphore &semaphore, const llvm::Twine &name, llvm::StringRef wait) {
      if (semaphore.count)
        cluster.launch.report(*core, *semaphore.lastSender, "flag-left-set",
                              name +
                                  " is still set when the kernel ends, so the next kernel would pass its "
                                  "first wait; add a " +
                                  wait);
    };
    for (const auto &[key, flag] : core->signals->flags)
      checkTaken(flag, std::apply(describeFlag, key), "wait_flag");
    for (auto [id, signal] : llvm::enumerate(core->signals->intraBlock))
      checkTaken(signal, "intra-block signal " + llvm::Twine(id), "wait_intra_block");
    for (auto [id, signal] : llvm::enumerate(core->signals->crossCore))
      checkTaken(signal, "cross-core signal " + llvm::Twine(id), "wait for it");
    for (const auto &[id, lock] : core->signals->locks)
      for (auto [pipe, site] : lock.holders)
        cluster.launch.report(*core, *site, "flag-left-set",
                              llvm::formatv("{0} still holds buffer {1} when the kernel ends; add a rls_buf",
                                            nameOf(pipe), id));
  }
}

void addSignals(IntrinsicTable &table) {
  auto add = [&](llvm::StringRef name, llvm::StringRef signature, Handler handler,
                 bool crossesBlocks = false) {
    table.add(name, signature, Pipe::S, [=](Binder &binder) {
      binder.outsideScopesOnly();
      binder.isControl();
      if (crossesBlocks)
        binder.communicates();
      binder.bind(handler);
    });
  };
  for (std::string form : {"IMM", "REG"}) {
    add("SET.FLAG." + form, ":sss", useFlag<true>);
    add("WAIT.FLAG." + form, ":sss", useFlag<false>);
    add("WAIT.FLAG.DEV.PIPE." + form, ":ss", waitCrossCore, true);
  }
  for (std::string form : {"BUF", "BUFI"}) {
    add("GET." + form + ".mode", ":sss", useBufferLock<true>);
    add("RLS." + form + ".mode", ":sss", useBufferLock<false>);
  }
  add("BARRIER", ":s", drainPipe);
  add("SET.INTRA.BLOCK.mode", ":ss", setIntraBlock);
  add("WAIT.INTRA.BLOCK.mode", ":ss", waitIntraBlock);
  add("SET.CROSS.CORE", ":ss", setCrossCore, true);
  // Only a load can pass an earlier access, so the other kinds order nothing more.
  const std::pair<std::string, unsigned> fences[] = {{"vv.all", PipeOrder::VectorToVector},
                                                     {"vst.vld", PipeOrder::VectorToVector},
                                                     {"vs.all", PipeOrder::VectorToScalar},
                                                     {"vst.ld", PipeOrder::VectorToScalar},
                                                     {"sv.all", PipeOrder::ScalarToVector},
                                                     {"st.vld", PipeOrder::ScalarToVector},
                                                     {"vld.vst", 0},
                                                     {"vst.vst", 0},
                                                     {"vld.st", 0},
                                                     {"vst.st", 0},
                                                     {"ld.vst", 0},
                                                     {"st.vst", 0},
                                                     {"ss.all", 0},
                                                     {"st.ld", 0},
                                                     {"ld.st", 0},
                                                     {"st.st", 0}};
  for (const auto &fence : fences)
    table.add("mem.bar." + fence.first, ":", Pipe::V, [kinds = fence.second](Binder &binder) {
      binder.isControl();
      binder.bind(fenceVectorPipe, kinds);
    });
}

} // namespace pto::sim
