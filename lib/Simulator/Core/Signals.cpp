// Flags, buffer locks, barriers and the signals between cores.
#include "Core/Signals.h"

#include "Checks/Checker.h"
#include "Core/PipeQueues.h"
#include "Intrinsics.h"
#include "Launch.h"
#include "Timing/CoreTimer.h"
#include "llvm/Support/FormatVariadic.h"

namespace pto::sim {
namespace {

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

/// See PipeQueues::issue.
bool issue(const Call &call, const SyncStep &step) { return call.core().queues->issue(call, step); }

/// For what never waits, but must come after the pipe's earlier work.
bool issueInOrder(const Call &call, Pipe pipe, llvm::function_ref<void()> run) {
  auto attempt = [&] {
    run();
    return true;
  };
  return issue(call, {pipe, attempt});
}

/// What a signal carries in a checked run, and in a timed one.
struct Sent {
  std::optional<Clock> guarantee;
  std::optional<Moment> time;
};

Sent send(const Call &call, Pipe pipe) {
  Core &core = call.core();
  ++core.changes;
  return {core.order ? std::optional(core.order->send(pipe)) : std::nullopt,
          core.timer ? std::optional(core.timer->momentOf(pipe)) : std::nullopt};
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
  if (!from || !to || !checkId(call, "event", call.arg(2), chip::eventIds))
    return;
  Core &core = call.core();
  Flag &flag = core.signals->flags[{*from, *to, call.arg(2)}];
  auto name = [&] { return describeFlag(*from, *to, call.arg(2)); };
  if (!sets) {
    flag.surplus -= issue(call, {*to, [&] { return take(call, flag.semaphore, *to); },
                                 [&] { return name() + ", which no set_flag has provided"; }});
    return;
  }
  if (!issueInOrder(call, *from, [&] { post(call, flag.semaphore, send(call, *from)); }))
    return;
  if (++flag.surplus > 1)
    core.launch.report(core, call.site(), "flag-set-twice",
                       name() +
                           " is set again before its wait_flag. A flag is one bit, so the device may hang; "
                           "wait first, or use another event",
                       flag.lastSet, "it was set here");
  flag.lastSet = &call.site();
}

/// The uses of one lock must come in pairs of one pipe and one mode, and the pairs must not nest.
void checkPairing(const Call &call, BufferLock &lock, Pipe pipe, bool acquires) {
  uint64_t id = call.arg(1), mode = call.arg(2);
  std::optional<BufferLock::Holder> holder = std::exchange(lock.holder, std::nullopt);
  std::string problem;
  if (acquires)
    lock.holder = {&call.site(), pipe, mode};
  if (acquires && holder)
    problem =
        llvm::formatv("this get_buf of buffer {0} comes before the rls_buf of {1}", id, nameOf(holder->pipe));
  else if (!acquires && !holder)
    problem = llvm::formatv("this rls_buf of buffer {0} has no get_buf before it", id);
  else if (!acquires && (holder->pipe != pipe || holder->mode != mode))
    problem = llvm::formatv("this rls_buf of buffer {0} has another pipe or mode than its get_buf", id);
  if (!problem.empty())
    call.core().launch.report(call.core(), call.site(), "lock-unpaired",
                              problem + ", which is undefined on the device", holder ? holder->site : nullptr,
                              "the get_buf that holds it is here");
}

void acquire(const Call &call, const BufferLock &lock, Pipe pipe) {
  // A pipe does not wait for its own release, so a lock is no barrier.
  if (lock.lastReleaser == pipe || !lock.doneReleases)
    return;
  if (PipeOrder *order = call.core().order.get())
    order->receive(pipe, *lock.released);
  if (CoreTimer *timer = call.core().timer.get())
    timer->waitUntil(call.site(), pipe, lock.releaseTime);
}

void release(const Call &call, BufferLock &lock, Pipe pipe) {
  auto [guarantee, time] = send(call, pipe);
  if (lock.released)
    guarantee->join(*lock.released);
  lock.released = std::move(guarantee);
  lock.releaseTime = std::max(lock.releaseTime, time.value_or(Moment()));
  lock.lastReleaser = pipe;
  ++lock.doneReleases;
}

template <bool acquires> void useBufferLock(Call call) {
  std::optional<Pipe> pipe = pipeOperand(call, 0);
  if (!pipe || !checkId(call, "buffer", call.arg(1), chip::bufferLocks))
    return;
  BufferLock &lock = call.core().signals->locks[call.arg(1)];
  uint64_t earlierReleases = call.core().queues->ticket().value_or(lock.issuedReleases);
  auto attempt = [&] {
    if (bool waits = !acquires || call.arg(2) == 0; !waits)
      return true;
    if (lock.doneReleases < earlierReleases)
      return false;
    acquires ? acquire(call, lock, *pipe) : release(call, lock, *pipe);
    return true;
  };
  auto awaited = [&] { return "an earlier rls_buf of buffer " + std::to_string(call.arg(1)); };
  if (!issue(call, {.pipe = *pipe, .attempt = attempt, .awaited = awaited, .ticket = earlierReleases}))
    return;
  lock.issuedReleases += !acquires;
  checkPairing(call, lock, *pipe, acquires);
}

void useBarrier(Call call) {
  if (std::optional<Pipe> pipe = pipeOperand(call, 0))
    drainPipe(call, *pipe);
}

void setIntraBlock(Call call) {
  Core &core = call.core();
  uint64_t id = call.arg(1);
  std::optional<Pipe> pipe = pipeOperand(call, 0);
  if (!pipe || !checkId(call, "semaphore", id, 2 * semaphoreIds))
    return;
  bool fromCube = core.kind == CoreKind::Cube;
  if (Core *peer = fromCube ? core.cluster.find(CoreKind::Vector, id / semaphoreIds)
                            : core.cluster.find(CoreKind::Cube))
    issueInOrder(call, *pipe, [&] {
      Semaphore &signal = peer->signals->intraBlock[id % semaphoreIds + core.subBlock * semaphoreIds];
      post(call, signal, send(call, *pipe));
      checkCounter(call, *peer, id, signal.count);
    });
}

void waitIntraBlock(Call call) {
  uint64_t id = call.arg(1);
  std::optional<Pipe> pipe = pipeOperand(call, 0);
  if (!pipe || !checkId(call, "semaphore", id, 2 * semaphoreIds))
    return;
  bool onCube = call.core().kind == CoreKind::Cube;
  Semaphore &signal = call.core().signals->intraBlock[onCube ? id : id % semaphoreIds];
  auto awaited = [&] {
    return llvm::formatv("intra-block signal {0} from {1}", id,
                         onCube ? "vector core " + std::to_string(id / semaphoreIds) : "the cube core")
        .str();
  };
  issue(call, {*pipe, [&] { return take(call, signal, *pipe); }, awaited, /*awaitsOtherCore=*/true});
}

enum CrossCoreMode : uint8_t { AllOfOneKind, BothVectorCores, CubeAndVectorCores };

void sendCrossCore(const Call &call, Pipe pipe, unsigned mode, unsigned id) {
  Core &core = call.core();
  Cluster &cluster = core.cluster;
  Sent sent = send(call, pipe);
  unsigned peers = llvm::count_if(cluster.cores, [&](const auto &other) { return other->kind == core.kind; });
  if (mode == AllOfOneKind) {
    GroupSignal &signal = core.launch.rendezvous->signals[{cluster.rank(), core.kind, id}];
    unsigned member = cluster.blockInRank() * peers + core.subBlock;
    arrive(signal, member, core.launch.blocksInRank * peers, sent);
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

void setCrossCore(Call call) {
  unsigned mode = bitField(call.arg(1), 4, 2), id = bitField(call.arg(1), 8, 4);
  std::optional<Pipe> pipe = pipeOperand(call, 0);
  if (pipe && checkId(call, "cross-core mode", mode, 3))
    issueInOrder(call, *pipe, [&] { sendCrossCore(call, *pipe, mode, id); });
}

bool takeCrossCore(const Call &call, Pipe pipe, unsigned id) {
  Core &core = call.core();
  if (take(call, core.signals->crossCore[id], pipe))
    return true;
  unsigned &seen = core.signals->roundsSeen[id];
  GroupSignal &signal = core.launch.rendezvous->signals[{core.cluster.rank(), core.kind, id}];
  if (signal.rounds <= seen)
    return false;
  if (core.order)
    core.order->receive(pipe, signal.guarantees[seen]);
  if (core.timer)
    core.timer->waitUntil(call.site(), pipe, signal.times[seen]);
  ++seen;
  return true;
}

void waitCrossCore(Call call) {
  uint64_t id = call.arg(1);
  std::optional<Pipe> pipe = pipeOperand(call, 0);
  if (pipe && checkId(call, "cross-core signal", id, semaphoreIds))
    issue(call, {*pipe, [&] { return takeCrossCore(call, *pipe, id); },
                 [&] { return "cross-core signal " + std::to_string(id); }, /*awaitsOtherCore=*/true});
}

void addMemoryBarriers(IntrinsicTable &table) {
  auto add = [&](const llvm::Twine &name, unsigned kinds) {
    table.add(("mem.bar." + name).str(), ":", Pipe::V, [kinds](Binder &binder) {
      binder.isControl();
      binder.bind(fenceVectorPipe, kinds);
    });
  };
  struct Unit {
    const char *letter, *prefix;
    ScopeAccess load, store;
  };
  constexpr Unit units[] = {{"v", "v", ScopeAccess::VectorLoad, ScopeAccess::VectorStore},
                            {"s", "", ScopeAccess::ScalarLoad, ScopeAccess::ScalarStore}};
  for (const Unit &from : units)
    for (const Unit &to : units) {
      unsigned storeLoad = 1U << fenceBit(from.store, to.load),
               loadStore = 1U << fenceBit(from.load, to.store),
               storeStore = 1U << fenceBit(from.store, to.store);
      add(llvm::Twine(from.prefix) + "st." + to.prefix + "ld", storeLoad);
      add(llvm::Twine(from.prefix) + "ld." + to.prefix + "st", loadStore);
      add(llvm::Twine(from.prefix) + "st." + to.prefix + "st", storeStore);
      add(llvm::Twine(from.letter) + to.letter + ".all", storeLoad | loadStore | storeStore);
    }
}

} // namespace

void fenceVectorPipe(Call call) {
  Core &core = call.core();
  if (!core.order)
    return;
  core.order->fence(call.data<unsigned>());
  core.cluster.checker->scopeOrderOf(core).fence(call.data<unsigned>());
}

void drainPipe(const Call &call, Pipe pipe) {
  issueInOrder(call, pipe, [&] {
    if (call.core().order)
      call.core().order->drain(pipe);
    if (CoreTimer *timer = call.core().timer.get())
      timer->waitUntil(call.site(), pipe, timer->momentOf(pipe));
  });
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
      checkTaken(flag.semaphore, std::apply(describeFlag, key), "wait_flag");
    for (auto [id, signal] : llvm::enumerate(core->signals->intraBlock))
      checkTaken(signal, "intra-block signal " + llvm::Twine(id), "wait_intra_block");
    for (auto [id, signal] : llvm::enumerate(core->signals->crossCore))
      checkTaken(signal, "cross-core signal " + llvm::Twine(id), "wait for it");
    for (const auto &[id, lock] : core->signals->locks)
      if (lock.holder)
        cluster.launch.report(*core, *lock.holder->site, "flag-left-set",
                              llvm::formatv("{0} still holds buffer {1} when the kernel ends; add a rls_buf",
                                            nameOf(lock.holder->pipe), id));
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
  add("BARRIER", ":s", useBarrier);
  add("SET.INTRA.BLOCK.mode", ":ss", setIntraBlock);
  add("WAIT.INTRA.BLOCK.mode", ":ss", waitIntraBlock);
  add("SET.CROSS.CORE", ":ss", setCrossCore, true);
  addMemoryBarriers(table);
}

} // namespace pto::sim
