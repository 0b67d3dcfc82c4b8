#include "Launch.h"

#include "Checks/Races.h"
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
    for (auto [pipe, cycles] : llvm::zip_equal(chip::pipes, busy))
      cycles = core->timer->busyCycles(pipe);
  }
  return time;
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
  if (options.check)
    checks = std::make_unique<GlobalChecks>();
  debugHost = DebugHost::create(*this);
  if (options.estimateCycles || options.profile || options.trace || debugHost)
    estimate = std::make_unique<Estimate>(code, options, residentBlocksOf(entry));
}

Launch::~Launch() = default;

RunResult Launch::run() {
  if (entry.communicates() || options.seed)
    runBlocks(residentBlocksOf(entry) * options.ranks);
  else if (options.check || options.blocks == 1 || options.threads == 1 ||
           (estimate && estimate->isDetailed()))
    runBlocks(1);
  else
    runBlocksOnThreads(
        std::min(options.blocks, llvm::hardware_concurrency(options.threads).compute_thread_count()));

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
    std::vector<std::string> key{finding.kind, finding.location.str(), record->other};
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
        clusters.push_back(std::make_unique<Cluster>(*this, block, counts.data()));
    if (clusters.empty())
      break;
    if ((!runRound(clusters) || spins.areAllStuck(clusters)) && !isStopped(clusters.back()->block) &&
        !stopStalling(clusters))
      reportDeadlock(clusters);
    bool stopped = isStopped(clusters.back()->block);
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
  ++finishedBlocks;
  {
    std::lock_guard lock(mutex);
    if (estimate)
      estimate->queue.add(cluster.block, timeOf(cluster));
    isFinished[cluster.block] = true;
    while (lowestUnfinished < options.blocks && isFinished[lowestUnfinished])
      ++lowestUnfinished;
  }
  blockFinished.notify_all();
}

void Launch::awaitTurn(unsigned block) {
  if (!onHostThreads || lowestUnfinished == block)
    return;
  std::unique_lock lock(mutex);
  blockFinished.wait(lock, [&] { return lowestUnfinished == block; });
}

bool Launch::poll() {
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
  if (options.poll && !onHostThreads && std::chrono::steady_clock::now() >= nextPoll) {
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
  for (const Location &caller : site.callers)
    finding.notes.push_back({caller, "called from here"});
  return finding;
}

void Launch::report(const Core &core, const Site &site, llvm::StringRef kind, const llvm::Twine &message,
                    const Site *other, const llvm::Twine &note) {
  std::lock_guard lock(mutex);
  auto [position, isNew] = records.try_emplace({&site, other, kind.str()});
  Record &record = position->second;
  uint64_t count = isNew ? 1 : record.finding.count + 1;
  if (isNew || core.cluster.block < record.order.first) {
    record = {{core.cluster.block, reports++}, makeFinding(core, site, kind, message)};
    if (other) {
      record.other = other->location().str();
      record.finding.notes.push_back({other->location(), note.str()});
    }
  }
  record.finding.count = count;
}

void Launch::fail(const Core &core, const Site &site, llvm::StringRef kind, const llvm::Twine &message,
                  std::vector<Note> notes) {
  std::lock_guard lock(mutex);
  if (isStopped(core.cluster.block))
    return;
  stopFrom = core.cluster.block;
  failure = makeFinding(core, site, kind, message);
  llvm::append_range(failure->notes, notes);
}

std::string Launch::describe(Address address) const {
  if (address.space != Space::GM)
    return llvm::formatv("{0} address {1:x}", nameOf(address.space), address.offset);
  uint64_t index = nearestBuffer(address.offset);
  if (index >= buffers.size())
    return llvm::formatv("GM address {0:x}", address.offset);
  return llvm::formatv("byte {0} of buffer '{1}'",
                       static_cast<int64_t>(address.offset - addressOfBuffer(index)), buffers[index].name);
}

} // namespace pto::sim
