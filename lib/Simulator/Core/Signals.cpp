// Flags, buffer locks, barriers and the signals between cores.
#include "Core/Signals.h"

#include "Intrinsics.h"
#include "Launch.h"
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

void post(Semaphore &semaphore) { ++semaphore.count; }

bool take(Semaphore &semaphore) {
  if (!semaphore.count)
    return false;
  --semaphore.count;
  return true;
}

/// True if this completes a round.
bool arrive(GroupSignal &signal, unsigned member, unsigned members) {
  ++signal.sent[member];
  if (signal.sent.size() < members ||
      llvm::any_of(signal.sent, [&](auto sent) { return sent.second <= signal.rounds; }))
    return false;
  ++signal.rounds;
  return true;
}

template <bool sets> void useFlag(Call call) {
  std::optional<Pipe> from = pipeOperand(call, 0), to = pipeOperand(call, 1);
  if (!from || !to || !checkId(call, "event", call.arg(2), eventIds))
    return;
  Semaphore &flag = call.core().signals->flags[{*from, *to, call.arg(2)}];
  if (sets)
    post(flag);
  else if (!take(flag))
    call.wait(llvm::formatv("the flag [{0}, {1}, EVENT_ID{2}], which no earlier set_flag provides",
                            nameOf(*from), nameOf(*to), call.arg(2)));
}

void useBufferLock(Call call) {
  if (pipeOperand(call, 0))
    checkId(call, "buffer", call.arg(1), bufferIds);
}

void drainPipe(Call call) { pipeOperand(call, 0); }

void setIntraBlock(Call call) {
  Core &core = call.core();
  uint64_t id = call.arg(1);
  if (!pipeOperand(call, 0) || !checkId(call, "semaphore", id, 2 * semaphoreIds))
    return;
  bool fromCube = core.kind == CoreKind::Cube;
  if (Core *peer = fromCube ? core.cluster.find(CoreKind::Vector, id / semaphoreIds)
                            : core.cluster.find(CoreKind::Cube))
    post(peer->signals->intraBlock[id % semaphoreIds + core.subBlock * semaphoreIds]);
}

void waitIntraBlock(Call call) {
  uint64_t id = call.arg(1);
  if (!pipeOperand(call, 0) || !checkId(call, "semaphore", id, 2 * semaphoreIds))
    return;
  bool onCube = call.core().kind == CoreKind::Cube;
  if (!take(call.core().signals->intraBlock[onCube ? id : id % semaphoreIds]))
    call.wait(llvm::formatv("intra-block signal {0} from {1}", id,
                            onCube ? "vector core " + std::to_string(id / semaphoreIds) : "the cube core"));
}

enum CrossCoreMode : uint8_t { AllOfOneKind, BothVectorCores, CubeAndVectorCores };

void setCrossCore(Call call) {
  Core &core = call.core();
  Cluster &cluster = core.cluster;
  unsigned mode = bitField(call.arg(1), 4, 2), id = bitField(call.arg(1), 8, 4);
  if (!pipeOperand(call, 0) || !checkId(call, "cross-core mode", mode, 3))
    return;
  unsigned peers = llvm::count_if(cluster.cores, [&](const auto &other) { return other->kind == core.kind; });
  if (mode == AllOfOneKind) {
    arrive(core.launch.rendezvous->signals[{core.kind, id}], cluster.block * peers + core.subBlock,
           core.launch.options.blocks * peers);
    return;
  }
  if (core.kind == CoreKind::Vector &&
      !arrive(cluster.find(CoreKind::Vector)->signals->pairs[{mode, id}], core.subBlock, peers))
    return;
  for (const auto &other : cluster.cores)
    if ((other->kind == core.kind) == (mode == BothVectorCores))
      post(other->signals->crossCore[id]);
}

void waitCrossCore(Call call) {
  Core &core = call.core();
  uint64_t id = call.arg(1);
  if (!pipeOperand(call, 0) || !checkId(call, "cross-core signal", id, semaphoreIds) ||
      take(core.signals->crossCore[id]))
    return;
  unsigned &seen = core.signals->roundsSeen[id];
  if (core.launch.rendezvous->signals[{core.kind, id}].rounds > seen)
    ++seen;
  else
    call.wait(llvm::formatv("cross-core signal {0}", id));
}

} // namespace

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
    add("GET." + form + ".mode", ":sss", useBufferLock);
    add("RLS." + form + ".mode", ":sss", useBufferLock);
  }
  add("BARRIER", ":s", drainPipe);
  add("SET.INTRA.BLOCK.mode", ":ss", setIntraBlock);
  add("WAIT.INTRA.BLOCK.mode", ":ss", waitIntraBlock);
  add("SET.CROSS.CORE", ":ss", setCrossCore, true);
  for (const char *kind : {"vv.all", "vst.vld", "vld.vst", "vst.vst", "vs.all", "vst.ld", "vld.st", "vst.st",
                           "sv.all", "st.vld", "ld.vst", "st.vst", "ss.all", "st.ld", "ld.st", "st.st"})
    table.add(std::string("mem.bar.") + kind, ":", Pipe::V, [](Call) {});
}

} // namespace pto::sim
