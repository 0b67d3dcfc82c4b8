// A tile-level kernel may do cube and vector work without saying which core does what.
#include "pto/Transforms/Tile/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Core/StructureOps.h"
#include "pto/Dialect/Physical/SimtOps.h"
#include "pto/Dialect/Physical/SyncOps.h"
#include "pto/Dialect/Tile/HandleOps.h"
#include "pto/Dialect/Tile/PipeOps.h"
#include "pto/Target/Architecture.h"

namespace pto {
#define GEN_PASS_DEF_INFERSECTIONS
#include "pto/Transforms/Tile/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

static bool isSection(Operation *op) { return isa<SectionCubeOp, SectionVectorOp>(op); }

/// The core that `op` needs for itself, not for the ops in its regions.
static Core coreNeededBy(Operation *op) {
  if (isa<VecScopeOp, SectionSimtOp>(op))
    return Core::Vector;
  auto instruction = dyn_cast<Instruction>(op);
  if (!instruction)
    return Core::Any;
  if (Ordering order = instruction.getOrdering())
    for (Pipe pipe : {order.from, order.to}) {
      if (pipe == Pipe::M || pipe == Pipe::MTE1 || pipe == Pipe::FIX)
        return Core::Cube;
      if (pipe == Pipe::V || pipe == Pipe::MTE3)
        return Core::Vector;
    }
  if (isa<StoreOp, StoreScalarOp>(op) &&
      cast<PtrType>(op->getOperand(0).getType()).getSpace() != Space::Local)
    return Core::Vector;
  return coreOf(instruction);
}

namespace {

/// Puts each run of one core's ops into a section. Scalar code and handles stay outside, for both.
class SectionMaker {
public:
  explicit SectionMaker(func::FuncOp function) {
    bool hasHandles = llvm::any_of(function.getArgumentTypes(), isHandleType), hasSections = false,
         hasCubeOps = false, hasVectorOps = false;
    function.walk<WalkOrder::PreOrder>([&](Operation *op) {
      hasHandles |= llvm::any_of(op->getResultTypes(), isHandleType);
      hasSections |= isSection(op);
      Ordering::Kind kind = orderingOf(op).kind;
      takesTurns &= kind != Ordering::Kind::SignalCore && kind != Ordering::Kind::AwaitCore &&
                    !op->hasTrait<IsPipeOp>();
      usesBothVectorCores |= isa<GetSubblockIdxOp>(op);
      Core core = coreNeededBy(op);
      if (core == Core::Any)
        return WalkResult::advance();
      if (kind == Ordering::Kind::None && !isa<StoreOp, StoreScalarOp>(op))
        (core == Core::Cube ? hasCubeOps : hasVectorOps) = true;
      if (runs.empty() || runs.back().core != core || runs.back().last->getNextNode() != op)
        runs.push_back({core, op, op});
      runs.back().last = op;
      return WalkResult::skip();
    });
    if (!hasHandles || hasSections || !hasCubeOps || !hasVectorOps)
      runs.clear();
  }

  LogicalResult run() {
    for (Run *run = runs.begin(); run != runs.end(); ++run) {
      if (failed(takeInUsers(*run)))
        return failure();
      auto isTakenIn = [&](const Run &later) {
        Operation *here = run->last->getBlock()->findAncestorOpInBlock(*later.first);
        return here && !run->last->isBeforeInBlock(here);
      };
      Run *next = std::find_if_not(run + 1, runs.end(), isTakenIn);
      if (Operation *last = (next - 1)->last;
          last->getBlock() == run->last->getBlock() && run->last->isBeforeInBlock(last))
        (--next)->first = run->last->getNextNode();
      wrap(*run);
      run = next - 1;
    }
    return success();
  }

private:
  struct Run {
    Core core;
    Operation *first, *last;
  };

  /// No value leaves a section, so a run goes on to the last use of the scalars that it reads from tiles.
  static LogicalResult takeInUsers(Run &run) {
    Block *block = run.first->getBlock();
    auto isMadeInRun = [&](Value value) {
      Operation *maker = value.getDefiningOp();
      return maker && maker->getBlock() == block && !maker->isBeforeInBlock(run.first);
    };
    Operation *source = nullptr;
    for (Operation *op = run.first, *end = run.last->getNextNode(); op != end;) {
      Operation *next = op->getNextNode();
      if (op != run.first && !op->getNumRegions() && (isMemoryEffectFree(op) || isa<AllocTileOp>(op)) &&
          coreNeededBy(op) == Core::Any && llvm::none_of(op->getOperands(), isMadeInRun)) {
        std::exchange(op, next)->moveBefore(run.first);
        continue;
      }
      WalkResult needsOtherCore = op->walk([&](Operation *inner) {
        return WalkResult(success(llvm::is_contained({Core::Any, run.core}, coreNeededBy(inner))));
      });
      if (needsOtherCore.wasInterrupted() || op->hasTrait<OpTrait::IsTerminator>())
        return source->emitOpError(
            "gives a value that only its own core has, and the other core's work comes before "
            "its last use; put each core's part in a pto.section.cube or pto.section.vector");
      for (Operation *user : op->getUsers())
        if (Operation *here = block->findAncestorOpInBlock(*user); here && run.last->isBeforeInBlock(here)) {
          source = source ? source : op;
          run.last = here;
          end = here->getNextNode();
        }
      op = next;
    }
    return success();
  }

  /// Leaves the builder in the new section.
  void open(ScalarBuilder &builder, Core core, bool isForBothVectorCores = false) const {
    Operation *section = core == Core::Cube ? builder.create<SectionCubeOp>().getOperation()
                                            : builder.create<SectionVectorOp>().getOperation();
    builder.setInsertionPointToEnd(&section->getRegion(0).emplaceBlock());
    if (core == Core::Vector && takesTurns && !usesBothVectorCores && !isForBothVectorCores) {
      Value number = builder.create<GetSubblockIdxOp>(builder.getI64Type());
      builder.setInsertionPointToStart(
          builder.create<scf::IfOp>(builder.cmp(arith::CmpIPredicate::eq, number, 0), false).thenBlock());
    }
  }

  /// The core `from` finishes its work, and then the other kind goes on.
  void handOver(Operation *before, Location location, Core from) const {
    ScalarBuilder builder(before);
    for (Core core : {Core::Cube, Core::Vector}) {
      builder.moveBefore(before, location);
      bool hasOwnSignals = architectureOf(before).coresShareMemory;
      open(builder, core, !hasOwnSignals);
      if (core == from)
        builder.create<BarrierOp>(Pipe::All);
      if (!hasOwnSignals) {
        IntegerAttr id = builder.getI32IntegerAttr(from == Core::Cube);
        if (core == from)
          builder.create<SyncSetOp>(core == Core::Cube ? Pipe::FIX : Pipe::MTE3, id, Value());
        else
          builder.create<SyncWaitOp>(Pipe::S, id, Value());
        continue;
      }
      for (int32_t target = 0; target < (core == Core::Cube && usesBothVectorCores ? 2 : 1); ++target) {
        IntegerAttr id = builder.getI32IntegerAttr((from == Core::Cube) + target * secondVectorCore);
        if (core == from)
          builder.create<SetIntraBlockOp>(core == Core::Cube ? Pipe::FIX : Pipe::MTE3, id, Value());
        else
          builder.create<WaitIntraBlockOp>(Pipe::S, id, Value());
      }
    }
  }

  void wrap(const Run &run) const {
    Operation *next = run.last->getNextNode();
    bool isTurn = takesTurns && run.core == Core::Cube;
    if (isTurn)
      handOver(run.first, run.first->getLoc(), Core::Vector);
    ScalarBuilder builder(run.first);
    open(builder, run.core);
    builder.getInsertionBlock()->getOperations().splice(builder.getInsertionPoint(),
                                                        next->getBlock()->getOperations(),
                                                        run.first->getIterator(), next->getIterator());
    if (isTurn)
      handOver(next, run.last->getLoc(), Core::Cube);
  }

  SmallVector<Run> runs;
  /// A kernel with no signal or pipe of its own is one sequence, so the cores must take turns.
  bool takesTurns = true;
  bool usesBothVectorCores = false;
};

} // namespace

/// Whether both kinds of section use `tile`, or a handle or pointer that is made of it.
static bool isUsedByBothCores(Value tile) {
  SmallVector<Value> handles{tile};
  std::array<bool, 2> isUsed{};
  for (DenseSet<Operation *> seen; !handles.empty();)
    for (Operation *user : handles.pop_back_val().getUsers()) {
      if (bool onCube = user->getParentOfType<SectionCubeOp>();
          onCube || user->getParentOfType<SectionVectorOp>()) {
        isUsed[onCube] = true;
        continue;
      }
      Operation *maker = user->hasTrait<OpTrait::IsTerminator>() ? user->getParentOp() : user;
      if (!seen.insert(maker).second)
        continue;
      SmallVector<Value> made(maker->getResults());
      for (Region &region : maker->getRegions())
        llvm::append_range(made, region.getArguments());
      llvm::copy_if(made, std::back_inserter(handles),
                    [](Value value) { return isa<TileType, PtrType>(value.getType()); });
    }
  return isUsed[0] && isUsed[1];
}

/// Each core's memory is planned alone, so a tile that both name gets a reserved buffer, on which they agree.
static void reserveSharedTiles(func::FuncOp function) {
  SmallVector<AllocTileOp> shared;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto alloc = dyn_cast<AllocTileOp>(op);
    if (alloc && !alloc.getAddr() && llvm::is_contained({Space::UB, Space::L1}, alloc.getType().getSpace()) &&
        llvm::isInt<32>(alloc.getType().getBytes()) && isUsedByBothCores(alloc))
      shared.push_back(alloc);
    return isSection(op) ? WalkResult::skip() : WalkResult::advance();
  });
  for (auto [number, alloc] : llvm::enumerate(shared)) {
    TileType type = alloc.getType();
    ScalarBuilder builder(&function.front().front());
    builder.setLoc(alloc.getLoc());
    Value address =
        builder.create<ReserveBufferOp>(builder.getI32Type(), "shared tile " + std::to_string(number),
                                        type.getBytes(), type.getSpace(), true, IntegerAttr());
    builder.setInsertionPoint(alloc);
    auto extent = [&](Value given, int64_t stated, int64_t whole) {
      return given ? given : builder.index(ShapedType::isDynamic(stated) ? whole : stated);
    };
    alloc.replaceAllUsesWith(
        Tile{type, builder.pointerAt(builder.i64(address), type.getElementType(), type.getSpace()),
             extent(alloc.getValidRow(), type.getValidRows(), type.getRows()),
             extent(alloc.getValidCol(), type.getValidCols(), type.getCols()), type.getPitch()}
            .bind(builder));
    alloc.erase();
  }
}

namespace {

struct InferSections : pto::impl::InferSectionsBase<InferSections> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk<WalkOrder::PreOrder>([&](func::FuncOp function) {
      if ((isKernel(function) || (everyFunction && function.isPublic())) && !getKernelKind(function) &&
          failed(SectionMaker(function).run()))
        signalPassFailure();
      reserveSharedTiles(function);
      return WalkResult::skip();
    });
  }
};

} // namespace
