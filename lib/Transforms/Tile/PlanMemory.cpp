#include "pto/Transforms/Tile/Passes.h"

#include "MemoryPlan.h"
#include "NoteTiles.h"
#include "pto/Analysis/Accesses.h"
#include "pto/Dialect/Core/StructureOps.h"
#include "pto/Dialect/Tile/Misfit.h"
#include "pto/Dialect/Tile/PipeOps.h"
#include "llvm/ADT/MapVector.h"

#include <deque>

namespace pto {
#define GEN_PASS_DEF_PLANMEMORY
#include "pto/Transforms/Tile/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;
using namespace pto::plan;

namespace {

/// Whether `access` may lie anywhere at all, as that of a tile parameter does.
bool isChosenByCaller(const Access &access) {
  return access.bytes.contains(Interval{0, static_cast<int64_t>(chip::infoOf(access.memory).bytes) - 1}) &&
         (access.buffer.root || !access.buffer.isKnown || !access.start.terms.empty());
}

/// One core's part of a kernel.
struct Part {
  explicit Part(func::FuncOp function) : function(function), lifetimes(function) {
    for (Storage &storage : lifetimes.storages) {
      if (storage.touches.empty())
        unplanned.push_back({&storage, 0});
      else
        plans
            .try_emplace(storage.getMemory(), lifetimes, storage.getMemory(),
                         capacityFor(function, storage.getMemory()))
            .first->second.add(storage);
    }
    reserveOwnAddresses();
  }

  /// The kernel may also use memory at addresses of its own choosing.
  void reserveOwnAddresses() {
    SmallVector<std::pair<chip::Memory, Interval>> buffers;
    function.walk([&](ReserveBufferOp buffer) {
      int64_t base = buffer.getBase().value_or(0);
      buffers.emplace_back(memoryOf(buffer.getLocation()), Interval{base, base + buffer.getSize() - 1});
      if (auto plan = plans.find(buffers.back().first); plan != plans.end())
        plan->second.reserve(buffers.back().second, buffer);
    });
    AccessAnalysis analysis;
    bool hasWarned = false;
    function.walk([&](Operation *op) {
      for (const Access &access : analysis.of(op)) {
        auto plan = plans.find(access.memory);
        if (plan == plans.end() || !access.base || !lifetimes.storagesOf(access.base).empty())
          continue;
        // Where the bounds are not known, the constant part still says which buffer is meant.
        int64_t start = access.start.constant;
        bool staysInBuffer = llvm::any_of(buffers, [&](const auto &buffer) {
          return buffer.first == access.memory && buffer.second.contains(Interval::of(start));
        });
        if (toleratesMisfits(op->getContext()) && !staysInBuffer && isChosenByCaller(access)) {
          if (!std::exchange(hasWarned, true))
            emitWarning(op->getLoc())
                << "this uses an address in " << chip::infoOf(access.memory).name
                << " that the caller chooses, so the caller must keep it clear of the tiles that "
                   "ptoas places in this function; --print-memory-plan lists them";
        } else if (access.bytes.isBounded() || !staysInBuffer)
          plan->second.reserve(
              {access.bytes.least > -Interval::endless ? access.bytes.least : start, access.bytes.greatest},
              op);
      }
    });
  }

  func::FuncOp function;
  Lifetimes lifetimes;
  std::map<chip::Memory, MemoryPlan> plans;
  /// Those that nothing touches, and those that are placed already.
  std::vector<Slot> unplanned;
};

/// A tile that both cores touch was copied into each core's function, and must have one address in both.
/// Neither core knows how far the other has come, so it keeps that address throughout.
LogicalResult placeSharedTiles(Part &one, Part &other) {
  for (auto &[memory, own] : one.plans) {
    auto found = other.plans.find(memory);
    if (found == other.plans.end())
      continue;
    MemoryPlan &theirs = found->second;
    DenseMap<std::pair<Location, StringAttr>, std::deque<Slot *>> twins;
    auto keyOf = [](const Slot &slot) {
      return std::pair(slot.storage->op.getLoc(), slot.storage->op.getLabelAttr());
    };
    for (Slot &slot : theirs.slots)
      twins[keyOf(slot)].push_back(&slot);
    for (Slot &slot : own.slots) {
      std::deque<Slot *> &candidates = twins[keyOf(slot)];
      if (candidates.empty())
        continue;
      Room common;
      for (Interval part : own.room)
        for (Interval otherPart : theirs.room)
          if (part.meets(otherPart))
            common.push_back(part.common(otherPart));
      Item item{slot.getBytes()};
      if (!packApart(item, common))
        return emitError(slot.storage->op.getLoc())
               << "both cores use this " << slot.storage->op.getLabel() << ", and no place in "
               << chip::infoOf(memory).name << " is free for it on both";
      for (auto [part, plan, each] : {std::tuple(&one, &own, &slot), {&other, &theirs, candidates.front()}}) {
        each->address = item.address;
        plan->reserve({item.address, item.address + item.bytes - 1}, each->storage->op);
        part->unplanned.push_back(*each);
        each->storage = nullptr;
      }
      candidates.pop_front();
    }
    for (MemoryPlan *plan : {&own, &theirs})
      std::erase_if(plan->slots, [](const Slot &slot) { return !slot.storage; });
  }
  return success();
}

/// Two buffers take turns by whether a trip is odd or even. In `for i = block to n step blocks` the counter
/// does not show that, so such a loop is made to count 0, 1, 2 and so on.
void countTrips(scf::ForOp loop) {
  auto isTileOp = [](Operation *op) {
    return op->hasTrait<IsTileOp>() ? WalkResult::interrupt() : WalkResult::advance();
  };
  Value first = loop.getLowerBound(), step = loop.getStep();
  if (getConstantIntValue(step) || !loop.walk(isTileOp).wasInterrupted())
    return;
  ScalarBuilder builder(loop);
  Value end = builder.max(loop.getUpperBound(), first),
        trips = builder.ceilDiv(builder.sub(end, first), step);
  loop.setLowerBound(builder.integer(0, step.getType()));
  loop.setUpperBound(trips);
  loop.setStep(builder.integer(1, step.getType()));
  builder.setInsertionPointToStart(loop.getBody());
  Value distance = builder.mul(loop.getInductionVar(), step);
  builder.setLoc(loop.getInductionVar().getLoc());
  loop.getInductionVar().setLoc(NameLoc::get(builder.getStringAttr("trip"), loop.getLoc()));
  loop.getInductionVar().replaceAllUsesExcept(builder.add(first, distance), distance.getDefiningOp());
}

struct PlanMemory : pto::impl::PlanMemoryBase<PlanMemory> {
  using PlanMemoryBase::PlanMemoryBase;

  LogicalResult planKernel(ArrayRef<func::FuncOp> functions) {
    if (tileOpsOrdered)
      for (func::FuncOp function : functions)
        function.walk(countTrips);
    std::deque<Part> parts(functions.begin(), functions.end());
    if (parts.size() == 2 && failed(placeSharedTiles(parts.front(), parts.back())))
      return failure();
    for (Part &part : parts) {
      for (MemoryPlan &plan : llvm::make_second_range(part.plans)) {
        if (failed(plan.place({tileOpsOrdered, physicalOpsOrdered})))
          return failure();
        if (printPlan)
          plan.print(part.function);
        llvm::append_range(part.unplanned, plan.slots);
      }
      if (notesTiles)
        notePlannedTiles(part.function, part.unplanned);
      llvm::for_each(part.unplanned, materialize);
    }
    return success();
  }

  void runOnOperation() override {
    llvm::MapVector<StringAttr, SmallVector<func::FuncOp, 2>> kernels;
    SmallVector<func::CallOp> calls;
    getOperation().walk([&](Operation *op) {
      if (auto call = dyn_cast<func::CallOp>(op))
        calls.push_back(call);
      // Lifetimes take a vector scope as one op, so a tile that is made inside one is made before it.
      if (auto scope = isa<TileStorageOp>(op) ? op->getParentOfType<VecScopeOp>() : nullptr)
        op->moveBefore(scope);
      auto function = isa<TileStorageOp>(op) ? op->getParentOfType<func::FuncOp>() : nullptr;
      if (function && !llvm::is_contained(kernels[function.getSymNameAttr()], function))
        kernels[function.getSymNameAttr()].push_back(function);
    });
    for (func::CallOp call : calls)
      if (kernels.contains(call.getCalleeAttr().getAttr())) {
        emitError(call.getLoc()) << "'" << call.getCallee()
                                 << "' calls itself, so its tiles can have no fixed address";
        return signalPassFailure();
      }
    for (ArrayRef<func::FuncOp> functions : llvm::make_second_range(kernels))
      if (failed(planKernel(functions)))
        signalPassFailure();
  }
};

} // namespace
