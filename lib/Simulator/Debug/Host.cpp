#include "Debug/Host.h"

#include "Debug/Decode.h"
#include "Launch.h"
#include "Timing/CoreTimer.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"

namespace pto::sim {
namespace {

constexpr uint64_t defaultPmuRecords = 4096;
/// Of a whole buffer.
constexpr uint64_t largestDefaultBytes = uint64_t{256} << 20, largestDebugBytes = uint64_t{4} << 30;

uint64_t pmuBlockBytes(uint64_t records) {
  return debug::pmu::headBytes + records * debug::pmu::record::bytes;
}

/// `wanted`, or less if a launch has very many cores.
uint64_t fitDefault(uint64_t wanted, debug::Grid grid) {
  return std::min(wanted, llvm::alignDown(largestDefaultBytes / grid.slots(), debug::cacheLineBytes));
}

bool enablesPrint(const Global &global) {
  using namespace debug::print::meta;
  if (global.section != section)
    return false;
  // Each record is a tag, a length and that many bytes.
  for (llvm::ArrayRef rest = global.bytes; rest.size() >= bytes;
       rest = rest.drop_front(std::min<size_t>(rest.size(), feature.offset + debug::read(rest, length))))
    if (debug::read(rest, tag) == debugTag && debug::read(rest, feature) == debug::print::meta::enablesPrint)
      return true;
  return false;
}

constexpr debug::Field pointerField{0, sizeof(uint64_t)};

std::optional<Buffer> findPointer(const Launch &launch, llvm::StringRef symbol) {
  for (const Buffer &global : llvm::ArrayRef(launch.buffers).take_front(launch.code.globals.size()))
    if (global.name == symbol && global.bytes.size() == pointerField.bytes)
      return global;
  return std::nullopt;
}

/// The pointer operand, or the intrinsic's results that a pointer is taken from.
const llvm::Instruction *pointerSourceOf(const llvm::Instruction &instruction) {
  for (const llvm::Value *operand : instruction.operands())
    if (llvm::isa<llvm::Instruction>(operand) &&
        (operand->getType()->isPointerTy() || operand->getType()->isStructTy()))
      return llvm::cast<llvm::Instruction>(operand);
  return nullptr;
}

} // namespace

bool isDebugAccess(const llvm::Instruction &instruction) {
  // Enough for the post-update stores of the longest vector that can be staged.
  constexpr unsigned longestChain = 64;
  if (instruction.getModule()->global_empty() ||
      !llvm::isa<llvm::LoadInst, llvm::StoreInst, llvm::CallInst>(instruction))
    return false;
  const llvm::Instruction *source = pointerSourceOf(instruction);
  for (unsigned step = 0; source && step < longestChain; ++step, source = pointerSourceOf(*source))
    if (llvm::isa<llvm::IntToPtrInst>(source))
      return source->hasMetadata(debug::pointerMetadata);
  return false;
}

llvm::Error checkDebugOptions(const RunOptions &options) {
  uint64_t printBytes = options.debug.printBlockBytes.value_or(0);
  if (printBytes && (printBytes < debug::PrintBuffer::leastBlockBytes || printBytes % debug::cacheLineBytes))
    return llvm::createStringError(
        llvm::formatv("a print block has 0 bytes, or a multiple of {0} from {1} on, not {2}",
                      debug::cacheLineBytes, debug::PrintBuffer::leastBlockBytes, printBytes));
  uint64_t pmuBytes = pmuBlockBytes(options.debug.pmuRecords.value_or(0)),
           largest = std::max(printBytes, pmuBytes);
  if (printBytes * debug::Grid{options.blocks, 2, /*isBoundByChip=*/true}.slots() > largestDebugBytes ||
      pmuBytes * debug::Grid{options.blocks, 2}.slots() > largestDebugBytes)
    return llvm::createStringError(
        llvm::formatv("print or PMU blocks of {0} bytes for all cores would take more than {1} GiB", largest,
                      largestDebugBytes >> 30));
  return llvm::Error::success();
}

DebugHost::DebugHost(Launch &launch)
    : launch(launch), options(launch.options.debug),
      grid{launch.options.blocks, launch.entry.cube && launch.entry.vector ? 2U : 1U},
      printGrid{grid.blocks, grid.vectorsPerBlock, /*isBoundByChip=*/true}, slots(grid.slots()),
      isCorrupt(printGrid.slots()) {}

std::unique_ptr<DebugHost> DebugHost::create(Launch &launch) {
  std::optional<Buffer> print = findPointer(launch, debug::print::symbol),
                        pmu = findPointer(launch, debug::pmu::symbol);
  auto readsClock = [](const Site &site) { return site.intrinsic == "llvm.hivm.GET.SYS.CNT"; };
  if (!print && !pmu && llvm::none_of(launch.code.sites, readsClock))
    return nullptr;
  std::unique_ptr<DebugHost> host(new DebugHost(launch));
  if (print)
    host->setUpPrint(*print);
  if (pmu)
    host->setUpPmu(*pmu);
  return host;
}

DebugHost::Region DebugHost::addRegion(llvm::StringRef name, size_t bytes) {
  Region region{Storage(bytes), addressOfBuffer(launch.buffers.size())};
  launch.buffers.push_back({name.str(), region.bytes()});
  return region;
}

void DebugHost::setUpPrint(const Buffer &pointer) {
  uint64_t blockBytes = options.printBlockBytes.value_or(debug::print::defaultBlockBytes);
  if (!blockBytes || llvm::none_of(launch.code.globals, enablesPrint))
    return;
  printRegion = addRegion("device print", printGrid.slots() * blockBytes);
  rings.emplace(debug::PrintBuffer::create(printRegion.bytes(), printRegion.address, printGrid));
  debug::write(pointer.bytes, pointerField, printRegion.address);
}

void DebugHost::setUpPmu(const Buffer &pointer) {
  if (options.pmuRecords == 0U)
    return;
  uint64_t blockBytes = options.pmuRecords ? pmuBlockBytes(*options.pmuRecords)
                                           : fitDefault(pmuBlockBytes(defaultPmuRecords), grid);
  pmuRegion = addRegion("PMU records", grid.slots() * blockBytes);
  // It has no bytes, so that only ld_dev and st_dev reach the registers.
  registerRegion = addRegion("PMU registers", 0);
  pmuBlocks = debug::Blocks::create(pmuRegion.bytes(), grid, debug::pmu::magic);
  for (uint64_t slot = 0; slot < grid.slots(); ++slot)
    debug::write((*pmuBlocks)[slot], debug::pmu::registers,
                 debug::addressOfSlot<uint64_t>(registerRegion.address, slot, debug::pmu::registerBytes));

  debug::write(pointer.bytes, pointerField, pmuRegion.address);
}

uint64_t DebugHost::slotOf(const Core &core) const {
  return grid.slotOf(core.kind == CoreKind::Cube, core.cluster.block, core.subBlock);
}

uint64_t DebugHost::printSlotOf(const Core &core) const {
  return printGrid.slotOf(core.kind == CoreKind::Cube, core.cluster.block, core.subBlock);
}

void DebugHost::checkWrite(const Call &call, Address address) const {
  for (const Region *region : {&printRegion, &pmuRegion}) {
    if (!region->holds(address))
      continue;
    bool isPmu = region == &pmuRegion;
    const debug::Blocks &blocks = isPmu ? *pmuBlocks : rings->blocks;
    uint64_t owner = (address.offset - region->address) / (region->storage.size() / blocks.slots());
    if (!call.site().isDebug || owner != (isPmu ? slotOf(call.core()) : printSlotOf(call.core())))
      call.report("debug-buffer", "this write to " + call.describe(address) + " damages the records of " +
                                      blocks.nameOf(owner));
  }
}

Monitor &DebugHost::monitorOf(const Core &core) {
  std::unique_ptr<Monitor> &monitor = slots[slotOf(core)].monitor;
  if (!monitor)
    monitor = std::make_unique<Monitor>();
  return *monitor;
}

void DebugHost::noteControl(const Call &call, uint64_t ctrl) {
  if (pmuBlocks && !call.isTwin())
    monitorOf(call.core()).setGate(call.core(), bitField(ctrl, debug::pmu::gateBit, 1));
}

void DebugHost::noteCacheMiss(const Call &call) {
  if (pmuBlocks && !call.isTwin())
    monitorOf(call.core()).noteCacheMiss(call.site());
}

bool DebugHost::accessRegister(const Call &call, Address address, unsigned bytes, bool writes) {
  if (!registerRegion.holds(address))
    return false;
  uint64_t offset =
      address.offset -
      debug::addressOfSlot<uint64_t>(registerRegion.address, slotOf(call.core()), debug::pmu::registerBytes);
  uint64_t value = 0;
  if (offset >= debug::pmu::registerBytes)
    call.report("pmu-register", "this address is not among the core's own PMU registers");
  else if (bytes != sizeof(uint32_t))
    call.report("pmu-register", llvm::formatv("a PMU register has 32 bits, not {0}", 8 * bytes));
  else if (writes)
    monitorOf(call.core()).write(call, offset, call.arg<uint32_t>(0));
  else
    value = monitorOf(call.core()).read(call, offset);
  if (!writes)
    *call.out<uint64_t>() = value;
  return true;
}

void DebugHost::noteCacheFlush(const Call &call) {
  if (options.drain == Drain::EachRecord && printRegion.holds({Space::GM, call.arg(0)}))
    drain(printSlotOf(call.core()));
}

uint64_t DebugHost::readClock(const Call &call) {
  constexpr uint64_t longestIdleLoop = 8, exactReads = 64, longestLeapBits = 22;
  Core &core = call.core();
  Slot &slot = slots[slotOf(core)];
  ClockRead now{&call.site(), core.timer->timeOf(Pipe::S), core.changes};
  ClockRead last = std::exchange(slot.lastClockRead, now);
  bool isIdle =
      now.site == last.site && now.changes == last.changes && now.cycle - last.cycle <= longestIdleLoop;
  slot.idleReads = isIdle ? slot.idleReads + 1 : 0;
  if (isIdle && options.drain != Drain::AtEnd) {
    launch.awaitTurn(core.cluster);
    drain(printSlotOf(core));
  }
  if (slot.idleReads > exactReads) {
    slot.skippedTicks += uint64_t{1} << std::min(slot.idleReads - exactReads, longestLeapBits);
    // The time that it skips passes for the other cores too, one of which it may be waiting for.
    call.yield();
  }
  return now.cycle + slot.skippedTicks;
}

void DebugHost::reportCorrupt(llvm::StringRef buffer, llvm::Error errors) {
  llvm::handleAllErrors(std::move(errors), [&](const llvm::ErrorInfoBase &error) {
    findings.push_back({.kind = "corrupt-buffer",
                        .message = "the " + buffer.str() + " buffer is corrupt: " + error.message(),
                        .kernel = launch.kernel.name});
  });
}

void DebugHost::drain(uint64_t slot) {
  if (!rings || isCorrupt[slot])
    return;
  llvm::Error error = drainAsText(*rings, slot, [&](llvm::StringRef text) {
    if (options.onPrint)
      options.onPrint(text);
    else
      output.printed += text;
  });
  if (error) {
    isCorrupt[slot] = true;
    reportCorrupt("print", std::move(error));
  }
}

void DebugHost::finish(RunResult &result) {
  if (options.keepBuffers) {
    output.printBuffer = printRegion.bytes().vec();
    output.pmuBuffer = pmuRegion.bytes().vec();
  }
  for (uint64_t slot = 0; rings && slot < printGrid.slots(); ++slot) {
    drain(slot);
    output.droppedPrints += isCorrupt[slot] ? 0 : rings->dropped(slot);
  }
  if (pmuBlocks)
    reportCorrupt("PMU", collectPmuRecords(*pmuBlocks, output));
  llvm::append_range(result.findings, findings);
  result.debug = std::move(output);
}

} // namespace pto::sim
