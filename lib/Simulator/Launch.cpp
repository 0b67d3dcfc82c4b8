#include "Launch.h"

#include "Checks/RunAhead.h"
#include "Core/DataCache.h"
#include "Core/PipeQueues.h"
#include "Core/Signals.h"
#include "Debug/Host.h"
#include "SpinDetector.h"
#include "Timing/CoreTimer.h"
#include "pto/Target/Rates.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Threading.h"

#include <future>

namespace pto::sim {
namespace {
constexpr int64_t longSlice = 1 << 16;
constexpr auto pollInterval = std::chrono::milliseconds(50);

/// How many blocks the chip runs at once.
unsigned residentBlocksOf(const Entry &entry) {
  return entry.cube ? chip::clusters : chip::vectorCoresPerBlock * chip::clusters;
}

BlockTime timeOf(const Cluster &cluster) {
  BlockTime time;
  for (auto [core, busy] : llvm::zip(cluster.cores, time.busy)) {
    time.cycles = std::max(time.cycles, core->timer->timeOf(Pipe::All));
    time.vectorCycles += core->timer->vectorCycles;
    for (auto [pipe, cycles] : llvm::zip_equal(chip::pipes, busy))
      cycles = core->timer->busyCycles(pipe);
  }
  return time;
}

void noteCallers(Finding &finding, const Site &site) {
  for (const Location &caller : site.callers)
    finding.notes.push_back({caller, "called from here"});
}

/// Tells apart the calls of one function.
std::string placeOf(const Site &site) {
  std::string place = site.location().str();
  for (const Location &caller : site.callers)
    place += " " + caller.str();
  return place;
}
} // namespace

Launch::Launch(const Code &code, size_t kernelIndex, const RunOptions &options,
               std::vector<uint64_t> arguments)
    : code(code), kernel(code.kernels[kernelIndex]), entry(code.entries[kernelIndex]), options(options),
      arguments(std::move(arguments)), rendezvous(std::make_unique<Rendezvous>()), random(options.seed),
      nextPoll(std::chrono::steady_clock::now() + pollInterval), stopFrom(options.blocks),
      isFinished(options.blocks), blockCounts(code.basicBlocks) {
  for (const Global &global : code.globals)
    buffers.push_back({global.name, globals.emplace_back(global.bytes), global.constant});
  llvm::append_range(buffers, options.buffers);
  for (auto [index, buffer] : llvm::drop_begin(llvm::enumerate(buffers), globals.size()))
    if (options.followsHostAddresses && !buffer.bytes.empty())
      buffersOnHost.emplace(reinterpret_cast<uintptr_t>(buffer.bytes.data()), index);
  if (options.check)
    checks = std::make_unique<GlobalChecks>();
  debugHost = DebugHost::create(*this);
  if (options.estimateCycles || options.profile || options.trace || debugHost)
    estimate = std::make_unique<Estimate>(*this, residentBlocksOf(entry));
}

Launch::~Launch() = default;

/// A profile's sums and a checked run's prints have no locks.
unsigned Launch::hostThreadCount() const {
  if (options.blocks == 1 || (estimate && estimate->isDetailed()) || (checks && debugHost))
    return 1;
  return std::min(options.blocks, llvm::hardware_concurrency(options.threads).compute_thread_count());
}

RunResult Launch::run() {
  if (entry.communicates() || options.seed)
    runBlocks(residentBlocksOf(entry) * options.ranks);
  else if (unsigned threads = hostThreadCount(); threads > 1)
    runBlocksOnThreads(threads);
  else
    runBlocks(1);
  progressLine.erase();

  RunResult result{.failure = std::move(failure)};
  std::vector<Record *> ordered;
  for (auto &[key, record] : records)
    if (record.order.first <= stopFrom || !onHostThreads)
      ordered.push_back(&record);
  llvm::sort(ordered, [](const Record *a, const Record *b) { return a->order < b->order; });
  // Expansion, inlining and unrolling make many sites of one mistake in the source.
  std::map<std::vector<std::string>, size_t> positions;
  for (Record *record : ordered) {
    Finding &finding = record->finding;
    std::vector<std::string> key{finding.kind, record->places};
    auto [position, isNew] = positions.try_emplace(std::move(key), result.findings.size());
    if (isNew)
      result.findings.push_back(std::move(finding));
    else
      result.findings[position->second].count += finding.count;
  }
  result.statistics.steps = steps;
  for (const Site &site : code.sites)
    if (!site.intrinsic.empty() && blockCounts[site.basicBlock])
      result.statistics.intrinsics[site.intrinsic.str()] += blockCounts[site.basicBlock];
  if (estimate)
    estimate->addTo(result, blockCounts);
  if (debugHost)
    debugHost->finish(result);
  return result;
}

void Launch::runBlocks(unsigned residentBlocks) {
  std::vector<uint64_t> counts(code.basicBlocks);
  Clusters clusters;
  SpinDetector spins;
  while (true) {
    while (clusters.size() < residentBlocks && nextBlock < stopFrom)
      if (unsigned block = nextBlock++; block < options.blocks)
        clusters.push_back(start(block, counts.data()));
    if (clusters.empty())
      break;
    Cluster &last = *clusters.back();
    bool isStuck = (!runRound(clusters) || spins.areAllStuck(clusters)) && !isStopped(last.block) &&
                   !stopStalling(clusters);
    if (last.ahead && (isStuck || last.finished() || last.ahead->isDiscarded || isStopped(last.block)) &&
        !awaitTurn(last)) {
      discard(clusters);
      spins = {};
      continue;
    }
    if (isStuck)
      reportDeadlock(clusters);
    bool stopped = isStopped(last.block);
    llvm::erase_if(clusters, [&](const std::unique_ptr<Cluster> &cluster) {
      if (!stopped && checks && cluster->finished())
        reportSignalsLeftSet(*cluster);
      bool over = stopped || cluster->finished();
      if (over)
        retire(*cluster);
      return over;
    });
  }
  std::lock_guard lock(mutex);
  for (auto [total, count] : llvm::zip_equal(blockCounts, counts))
    total += count;
}

std::unique_ptr<Cluster> Launch::start(unsigned block, uint64_t *counts) {
  auto cluster = std::make_unique<Cluster>(*this, block, counts);
  // A lower block may stop the run in the moment before this one gets its turn.
  if (checks && (!hasTurn(block) || isStopped(block)))
    cluster->ahead = std::make_unique<RunAhead>(*cluster);
  return cluster;
}

/// Forgets the one block of a host thread, which has run ahead in vain, and starts it again.
void Launch::discard(Clusters &clusters) {
  std::unique_ptr<Cluster> cluster = std::move(clusters.back());
  clusters.clear();
  cluster->ahead->undo();
  for (const auto &core : cluster->cores)
    steps -= core->steps;
  if (isStopped(cluster->block))
    markFinished(cluster->block);
  else
    clusters.push_back(start(cluster->block, cluster->blockCounts));
}

void Launch::runBlocksOnThreads(unsigned threads) {
  onHostThreads = true;
  std::vector<std::future<void>> workers(threads);
  for (auto &worker : workers)
    worker = std::async(std::launch::async, [this] { runBlocks(1); });
  for (auto &worker : workers)
    while (worker.wait_for(pollInterval) != std::future_status::ready)
      poll();
}

/// Gives every core a turn. False if none of them could do anything.
bool Launch::runRound(const Clusters &clusters) {
  llvm::SmallVector<Core *, 3> cores;
  for (const auto &cluster : clusters)
    for (const auto &core : cluster->cores)
      if (!core->isFinished)
        cores.push_back(core.get());
  if (options.seed)
    llvm::shuffle(cores.begin(), cores.end(), random);
  bool progressed = false;
  for (Core *core : cores) {
    auto position = [&] { return std::tuple(core->thread.next, core->steps, core->fuel, core->changes); };
    auto before = position();
    Thread::State state = core->resume();
    if (state == Thread::State::Failed)
      break;
    progressed |= state != Thread::State::Waiting || position() != before;
  }
  return progressed;
}

/// Lets the cores that stall for another core go on with their other pipes. False if there are none.
bool Launch::stopStalling(const Clusters &clusters) {
  bool some = false;
  for (const auto &cluster : clusters)
    for (const auto &core : cluster->cores)
      some |= core->queues->stopStalling();
  return some;
}

void Launch::reportDeadlock(const Clusters &clusters) {
  constexpr size_t mostNotes = 8;
  std::vector<PipeQueues::Wait> waiting;
  for (const auto &cluster : clusters)
    for (const auto &core : cluster->cores) {
      llvm::append_range(waiting, core->queues->waits());
      if (core->thread.state != Thread::State::Finished)
        waiting.push_back({Pipe::S, &core->thread});
    }
  auto awaited = [](const Thread &thread) {
    return thread.state == Thread::State::Waiting ? thread.awaited
                                                  : "a loop to end, in which nothing changes";
  };
  const Thread &first = *waiting.front().thread;
  std::vector<Note> notes;
  for (auto [pipe, thread] : llvm::ArrayRef(waiting).drop_front().take_front(mostNotes))
    notes.push_back({thread->next->site->location(), llvm::formatv("{0} of {1} waits for {2}", nameOf(pipe),
                                                                   thread->core.name(), awaited(*thread))});
  if (waiting.size() > mostNotes + 1)
    notes.push_back({{}, llvm::formatv("{0} more pipes wait", waiting.size() - mostNotes - 1)});
  // A core that polls may be waiting for a flag that has not left the writer's cache.
  if (checks &&
      llvm::any_of(waiting, [](PipeQueues::Wait wait) { return wait.thread->state == Thread::State::Ready; }))
    for (auto [address, core] : llvm::make_range(
             checks->dirtyLines.begin(),
             std::next(checks->dirtyLines.begin(), std::min(mostNotes, checks->dirtyLines.size()))))
      notes.push_back({code.sites[core->cache->lines.at(address).lastStore.site].location(),
                       "this store of " + core->name() +
                           " is still in its data cache; no other core sees it before a dcci"});
  if (clusters.size() > 1 && nextBlock < options.blocks)
    notes.push_back({{},
                     llvm::formatv("only {0} of the {1} blocks fit on the chip at once", clusters.size(),
                                   options.blocks)});
  fail(first.core, *first.next->site, "deadlock", "deadlock: this waits forever for " + awaited(first),
       std::move(notes));
}

void Launch::retire(const Cluster &cluster) {
  for (const auto &core : cluster.cores)
    steps += core->slice - core->fuel;
  if (estimate) {
    std::lock_guard lock(mutex);
    estimate->queue.add(cluster.block, timeOf(cluster));
  }
  markFinished(cluster.block);
}

void Launch::markFinished(unsigned block) {
  ++finishedBlocks;
  {
    std::lock_guard lock(mutex);
    isFinished[block] = true;
    while (lowestUnfinished < options.blocks && isFinished[lowestUnfinished])
      ++lowestUnfinished;
  }
  blockFinished.notify_all();
}

bool Launch::awaitTurn(Cluster &cluster) {
  if (!hasTurn(cluster.block)) {
    std::unique_lock lock(mutex);
    blockFinished.wait(lock, [&] { return hasTurn(cluster.block); });
  }
  if (!cluster.ahead)
    return true;
  if (cluster.ahead->isDiscarded || isStopped(cluster.block) || !cluster.ahead->isValid()) {
    cluster.ahead->isDiscarded = true;
    return false;
  }
  std::exchange(cluster.ahead, nullptr)->commit();
  return true;
}

bool Launch::poll() {
  progressLine.update({finishedBlocks, steps}, options.blocks);
  if (!options.poll || stopFrom == 0 || options.poll({finishedBlocks, steps}))
    return true;
  std::lock_guard lock(mutex);
  stopFrom = 0;
  failure = Finding{.kind = "cancelled", .message = "the run was cancelled", .kernel = kernel.name};
  return false;
}

int64_t Launch::nextSlice(const Core &core, const Site &site, uint64_t used) {
  steps += used;
  if (options.maxSteps && core.steps > options.maxSteps)
    fail(core, site, "step-limit",
         llvm::formatv("still running after the limit of {0} steps", options.maxSteps));
  if (!onHostThreads && std::chrono::steady_clock::now() >= nextPoll) {
    poll();
    nextPoll = std::chrono::steady_clock::now() + pollInterval;
  }
  // Slices of very different lengths let one core get far ahead of another, or just one step.
  int64_t slice = longSlice;
  if (options.seed) {
    uint64_t bound = uint64_t{2} << random() % 10;
    slice = static_cast<int64_t>(random() % bound);
  }
  return options.maxSteps ? static_cast<int64_t>(std::min<uint64_t>(slice, options.maxSteps - core.steps))
                          : slice;
}

Finding Launch::makeFinding(const Core &core, const Site &site, llvm::StringRef kind,
                            const llvm::Twine &message) const {
  Finding finding{kind.str(), message.str(), site.location(), kernel.name, core.name()};
  noteCallers(finding, site);
  return finding;
}

void Launch::report(const Core &core, const Site &site, llvm::StringRef kind, const llvm::Twine &message,
                    const Site *other, const llvm::Twine &note) {
  assert(llvm::is_contained(findingKinds(), kind));
  if (llvm::is_contained(options.ignored, kind) || (checks && !awaitTurn(core.cluster)))
    return;
  std::lock_guard lock(mutex);
  auto [position, isNew] = records.try_emplace({&site, other, kind.str()});
  Record &record = position->second;
  uint64_t count = isNew ? 1 : record.finding.count + 1;
  if (isNew || core.cluster.block < record.order.first) {
    record = {{core.cluster.block, reports++}, makeFinding(core, site, kind, message), placeOf(site)};
    if (other) {
      record.places += "\n" + placeOf(*other);
      record.finding.notes.push_back({other->location(), note.str()});
      noteCallers(record.finding, *other);
    }
  }
  record.finding.count = count;
}

void Launch::fail(const Core &core, const Site &site, llvm::StringRef kind, const llvm::Twine &message,
                  std::vector<Note> notes) {
  if (checks && !awaitTurn(core.cluster))
    return;
  std::lock_guard lock(mutex);
  if (isStopped(core.cluster.block))
    return;
  stopFrom = core.cluster.block;
  failure = makeFinding(core, site, kind, message);
  llvm::append_range(failure->notes, notes);
}

uint64_t Launch::fromHost(uint64_t address) const {
  auto next = buffersOnHost.upper_bound(address);
  if (next == buffersOnHost.begin())
    return address;
  auto [start, index] = *std::prev(next);
  return address - start < buffers[index].bytes.size() ? addressOfBuffer(index) + (address - start) : address;
}

std::string Launch::describe(Address address, const Site *site) const {
  for (const NamedBuffer &buffer : site ? site->buffers : llvm::ArrayRef<NamedBuffer>())
    if (buffer.memory == address.space && address.offset - buffer.address < buffer.bytes)
      return llvm::formatv("byte {0} of {1} ({2})", address.offset - buffer.address, buffer.name,
                           describe(address));
  if (address.space != Space::GM)
    return llvm::formatv("{0} address {1:x}", nameOf(address.space), address.offset);
  address.offset = fromHost(address.offset);
  uint64_t index = nearestBuffer(address.offset);
  if (index >= buffers.size())
    return llvm::formatv("GM address {0:x}", address.offset);
  return llvm::formatv("byte {0} of buffer '{1}'",
                       static_cast<int64_t>(address.offset - addressOfBuffer(index)), buffers[index].name);
}

} // namespace pto::sim
