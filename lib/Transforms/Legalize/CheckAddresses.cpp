// Finds the accesses that are known to leave the part of a memory that a kernel may use.
#include "pto/Transforms/Legalize/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Analysis/Accesses.h"
#include "pto/Dialect/Core/DebugOps.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Core/StructureOps.h"
#include "pto/Dialect/Physical/SimtOps.h"
#include "llvm/Support/FormatVariadic.h"

namespace pto {
#define GEN_PASS_DEF_CHECKADDRESSES
#include "pto/Transforms/Legalize/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

namespace {

/// When an op runs, as far as its ancestors tell.
enum class Runs : uint8_t { Never, UnderCondition, InUnknownTrips, InEveryTrip };

Runs whenRuns(Operation *op) {
  Runs runs = Runs::InEveryTrip;
  for (Operation *parent = op->getParentOp(); !isa<func::FuncOp>(parent); parent = parent->getParentOp())
    if (auto loop = dyn_cast<scf::ForOp>(parent)) {
      std::optional<uint64_t> trips = tripCountOf(loop);
      runs = std::min(runs, !trips ? Runs::InUnknownTrips : *trips ? Runs::InEveryTrip : Runs::Never);
    } else if (isa<scf::SCFDialect>(parent->getDialect())) {
      runs = std::min(runs, Runs::UnderCondition);
    }
  return runs;
}

/// The staging area of prints lies in the reserved part of UB on purpose.
bool isDebugPointer(Value pointer) {
  Operation *source = pointer ? pointer.getDefiningOp() : nullptr;
  while (isa_and_nonnull<AddPtrOp, CastPtrOp>(source))
    source = source->getOperand(0).getDefiningOp();
  return isa_and_nonnull<DebugPtrOp>(source);
}

/// The bytes that the op surely touches whenever it runs, counted from its start. A vector load may run on
/// past the end of its buffer, so only its first byte counts.
Interval sureExtentOf(const Access &access) {
  if (!access.isExact || (!access.writes && access.op->getParentOfType<VecScopeOp>()))
    return {};
  Interval extent{0, access.length - 1};
  for (const Access::Level &level : access.levels)
    extent = extent + level.steps * level.stride;
  return extent;
}

/// An address outside `usable` that the access reaches, if one is known.
std::optional<int64_t> strayAddressOf(const Access &access, Runs runs, Interval usable) {
  Interval starts = access.start.span(), extent = sureExtentOf(access);
  // If trips differ in nothing but their addresses, each of those is reached, so the worst one counts.
  bool reachesEveryStart = runs == Runs::InEveryTrip && access.isExact &&
                           llvm::all_of(access.start.terms, [&](const Affine::Term &term) {
                             scf::ForOp loop = loopOfTripTerm(term.value);
                             return loop && loop->isAncestor(access.op);
                           });
  if (!reachesEveryStart && !starts.isBounded())
    return std::nullopt;
  int64_t highest = (reachesEveryStart ? starts.greatest : starts.least) + extent.greatest,
          lowest = (reachesEveryStart ? starts.least : starts.greatest) + extent.least;
  if (highest > usable.greatest)
    return highest;
  return lowest < usable.least ? std::optional(lowest) : std::nullopt;
}

LogicalResult checkAddressesOf(func::FuncOp function) {
  using chip::Memory;
  bool stagesPrints = false;
  function.walk([&](DebugPtrOp pointer) { stagesPrints |= pointer.getType().getSpace() == Space::UB; });
  uint64_t usableUB = usableUBBytes(function);
  Operation *reported = nullptr;
  for (const Access &access : AccessAnalysis(AccessAnalysis::Loads::Whole).within(function)) {
    if (!access.buffer.isKnown || access.buffer.root || !access.base || access.op == reported ||
        access.mayBeMaskedOff ||
        !llvm::is_contained({Memory::UB, Memory::L1, Memory::L0A, Memory::L0B, Memory::L0C, Memory::Bias},
                            access.memory) ||
        isDebugPointer(access.base))
      continue;
    const chip::MemoryInfo &memory = chip::infoOf(access.memory);
    bool isUB = access.memory == Memory::UB;
    uint64_t bytes = isUB ? usableUB : memory.usableBytes();
    Interval usable{0, static_cast<int64_t>(bytes) - 1};
    if (usable.contains(access.bytes))
      continue;
    Runs runs = whenRuns(access.op);
    std::optional<int64_t> address = strayAddressOf(access, runs, usable);
    if (!address || runs == Runs::Never)
      continue;
    // The reserved bytes are free as long as nothing spills, and public kernels rely on that. But data in the
    // staging area of prints is surely lost.
    bool leavesMemory =
        strayAddressOf(access, runs, {0, static_cast<int64_t>(bytes + memory.reservedBytes) - 1}).has_value();
    bool isError = (leavesMemory && runs != Runs::UnderCondition) || (isUB && stagesPrints);
    Location location = access.op->getLoc();
    (isError ? emitError(location) : emitWarning(location))
        << llvm::formatv(
               "this {0} reaches {1} address {2}{3:x}, outside the {4} KiB that a kernel {5}may use",
               access.writes ? "write" : "read", memory.name, *address < 0 ? "-" : "", std::abs(*address),
               bytes / chip::kibibyte,
               isUB && bytes == chip::usableUBBytesWithSimt ? "with SIMT threads " : "")
               .str();
    if (isError)
      return failure();
    reported = access.op;
  }
  return success();
}

struct CheckAddresses : pto::impl::CheckAddressesBase<CheckAddresses> {
  void runOnOperation() override {
    getOperation().walk<WalkOrder::PreOrder>([&](func::FuncOp function) {
      if (!function.isExternal() && failed(checkAddressesOf(function)))
        signalPassFailure();
      return WalkResult::skip();
    });
  }
};

} // namespace
