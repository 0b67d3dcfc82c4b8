#include "Machine.h"

#include "Checks/Checker.h"
#include "Checks/RunAhead.h"
#include "Core/DataCache.h"
#include "Core/PipeQueues.h"
#include "Core/Signals.h"
#include "Launch.h"
#include "Timing/CoreTimer.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Alignment.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemAlloc.h"

namespace pto::sim {

llvm::StringRef nameOf(Pipe pipe) {
  constexpr llvm::StringLiteral names[] = {"PIPE_S",    "PIPE_V",    "PIPE_M",  "PIPE_MTE1",
                                           "PIPE_MTE2", "PIPE_MTE3", "PIPE_ALL"};
  return pipe == Pipe::Fix ? "PIPE_FIX" : names[static_cast<int>(pipe)];
}

Storage::Storage(size_t bytes) : bytes(bytes) {
  constexpr size_t hostLine = 64;
  owner.reset(llvm::safe_calloc(bytes + hostLine, 1));
  aligned =
      static_cast<std::byte *>(owner.get()) + llvm::offsetToAlignedAddr(owner.get(), llvm::Align(hostLine));
}

Thread::Thread(Core &core, const Function &function) : core(core) { enter(function, 0); }

Thread::State Thread::resume() {
  if (state == State::Finished || state == State::Failed)
    return state;
  state = State::Running;
  core.changes += simt != nullptr;
  if (core.cluster.checker)
    core.cluster.checker->run(*this);
  else if (core.timer)
    core.timer->run(*this);
  while (state == State::Running) {
    const Instruction &instruction = *next++;
    instruction.run({*this, instruction});
  }
  return state;
}

void Thread::step() {
  if (core.cluster.checker)
    return core.cluster.checker->step(*this);
  Call call{*this, *next++};
  call.instruction.run(call);
  if (core.timer)
    core.timer->observe(call);
}

void Thread::enter(const Function &function, Slot result) {
  constexpr size_t deepestCall = 256;
  if (frames.size() == deepestCall)
    Call{*this, next[-1]}.fail("stack-overflow", llvm::formatv("calls nest more than {0} deep", deepestCall));
  frames.push_back({&function, Storage(function.frameBytes), {}, next, result, stack.size()});
  frame = frames.back().slots.data();
  const std::byte *bytes = function.constantBytes.data();
  for (Span constant : function.constants) {
    std::memcpy(frame + constant.slot, bytes, constant.bytes);
    bytes += constant.bytes;
  }
  next = function.instructions.data();
  if (twinFrame)
    copyFrames();
}

void Thread::copyFrames() {
  if (!twinFrame)
    twinStack = stack;
  for (Frame &each : frames)
    if (!each.twinSlots.data()) {
      each.twinSlots = Storage(each.slots.size());
      std::memcpy(each.twinSlots.data(), each.slots.data(), each.slots.size());
    }
  twinFrame = frames.back().twinSlots.data();
}

void Thread::leave(Span value) {
  if (frames.size() == 1) {
    state = State::Finished;
    return;
  }
  Frame callee = std::move(frames.back());
  frames.pop_back();
  frame = frames.back().slots.data();
  std::memcpy(frame + callee.result, callee.slots.data() + value.slot, value.bytes);
  if (twinFrame) {
    twinFrame = frames.back().twinSlots.data();
    std::memcpy(twinFrame + callee.result, callee.twinSlots.data() + value.slot, value.bytes);
  }
  stack.resize(callee.stackBytes);
  next = callee.returnTo;
}

Core::Core(Cluster &cluster, CoreKind kind, unsigned subBlock, const Function &entry)
    : launch(cluster.launch), cluster(cluster), kind(kind), subBlock(subBlock),
      cache(std::make_unique<DataCache>(*this)), signals(std::make_unique<Signals>()),
      queues(std::make_unique<PipeQueues>(*this)), blockCounts(cluster.blockCounts), thread(*this, entry) {
  if (cluster.checker) {
    order = std::make_unique<PipeOrder>(*this);
  } else if (kind == CoreKind::Vector) {
    Storage &memory = cluster.memory(Space::UB, subBlock);
    ub = memory.data();
    directBytes = launch.usableUBBytes;
  }
  if (kind == CoreKind::Cube)
    registers.ctrl |= uint64_t{1} << Registers::noSaturationBit;
  if (launch.estimate)
    timer = std::make_unique<CoreTimer>(*this, *launch.estimate);
  size_t count = launch.kernel.parameters.size();
  for (auto [index, bits] :
       llvm::enumerate(llvm::ArrayRef(launch.arguments).slice(cluster.rank() * count, count)))
    std::memcpy(thread.parameter(index), &bits, sizeof bits);
}

Core::~Core() = default;

std::string nameOfCore(unsigned block, CoreKind kind, unsigned subBlock) {
  return debug::nameOfCore(kind == CoreKind::Cube, block, subBlock);
}

std::string Core::name() const { return nameOfCore(cluster.block, kind, subBlock); }

Thread::State Core::resume() {
  Thread::State state = queues->isEmpty() ? thread.resume() : queues->resume();
  if (state == Thread::State::Finished) {
    isFinished = true;
    ++changes;
    cache->flushAll(/*atExit=*/true);
  }
  return state;
}

bool Core::refuel(const Site &site) {
  uint64_t used = slice - fuel;
  steps += used;
  fuel = slice = launch.nextSlice(*this, site, used);
  if (cluster.ahead && launch.hasTurn(cluster.block) && !launch.awaitTurn(cluster))
    return false;
  return !launch.isStopped(cluster.block);
}

unsigned Cluster::rank() const { return block / launch.blocksInRank; }
unsigned Cluster::blockInRank() const { return block % launch.blocksInRank; }

Cluster::Cluster(Launch &launch, unsigned block, uint64_t *blockCounts)
    : launch(launch), block(block), blockCounts(blockCounts) {
  if (launch.checks)
    checker = std::make_unique<Checker>(*this);
  const Entry &entry = launch.entry;
  if (entry.cube)
    cores.push_back(std::make_unique<Core>(*this, CoreKind::Cube, 0, *entry.cube));
  if (entry.vector)
    for (unsigned subBlock = 0; subBlock < (entry.cube ? chip::vectorCoresPerBlock : 1); ++subBlock)
      cores.push_back(std::make_unique<Core>(*this, CoreKind::Vector, subBlock, *entry.vector));
}

Cluster::~Cluster() = default;

Core *Cluster::find(CoreKind kind, unsigned subBlock) const {
  for (const auto &core : cores)
    if (core->kind == kind && core->subBlock == subBlock)
      return core.get();
  return nullptr;
}

bool Cluster::finished() const {
  return llvm::all_of(cores, [](const auto &core) { return core->isFinished; });
}

std::string Call::describe(Address address) const { return core().launch.describe(address, &site()); }

void Call::report(llvm::StringRef kind, const llvm::Twine &message) const {
  if (!isTwin())
    core().launch.report(core(), site(), kind, message);
}

void Call::fail(llvm::StringRef kind, const llvm::Twine &message) const {
  if (!isTwin())
    core().launch.fail(core(), site(), kind, message);
  thread.state = Thread::State::Failed;
}

void Call::wait(const llvm::Twine &awaited) const {
  thread.awaited = awaited.str();
  thread.next = &instruction;
  thread.state = Thread::State::Waiting;
}

bool Call::isTwin() const { return core().cluster.checker && core().cluster.checker->twin.isRunning(); }

bool Call::refuel() const {
  thread.state = !isTwin() && core().refuel(site()) ? Thread::State::Ready : Thread::State::Failed;
  return thread.state != Thread::State::Failed;
}

} // namespace pto::sim
