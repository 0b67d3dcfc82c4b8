// Another device's GM is reached by address, so transfers are loads and stores, and signals are scalar
// accesses.
#include "pto/Transforms/Tile/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/Core/ScalarBuilder.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Core/StructureOps.h"
#include "pto/Dialect/Physical/SimtMemoryOps.h"
#include "pto/Dialect/Physical/SyncOps.h"
#include "pto/Dialect/Tile/CommOps.h"
#include "pto/Dialect/Tile/HandleOps.h"
#include "pto/Dialect/Tile/MoveOps.h"
#include "pto/Dialect/Tile/PipeOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace pto {
#define GEN_PASS_DEF_EXPANDCOMMUNICATION
#include "pto/Transforms/Tile/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;
using Predicate = arith::CmpIPredicate;

namespace {

/// A part of a view that a staging tile can hold.
struct Chunk {
  SmallVector<Value> offsets, sizes;
};

class Expander {
public:
  /// `addsBarriers` says that no later pass will order the ops that this one makes.
  Expander(Operation *op, bool addsBarriers) : op(op), builder(op), addsBarriers(addsBarriers) {}

  //===--- Transfers ---===//

  LogicalResult expand(TPutOp put) {
    return copy(put.getSrc(), put.getDst(), put.getStaging(), put.getAtomicType());
  }
  LogicalResult expand(TGetOp get) { return copy(get.getSrc(), get.getDst(), get.getStaging()); }
  LogicalResult expand(TPutAsyncOp put) { return copyInSession(put); }
  LogicalResult expand(TGetAsyncOp get) { return copyInSession(get); }

  LogicalResult expand(CommBroadcastOp broadcast) {
    forEachChunk(broadcast.getLocal(), broadcast.getStaging(), [&](const Chunk &chunk, Value tile) {
      load(broadcast.getLocal(), chunk, tile);
      for (Value member : broadcast.getGroup())
        store(tile, member, chunk);
    });
    return success();
  }

  LogicalResult expand(CommGatherOp gather) {
    for (auto [rank, member] : llvm::enumerate(gather.getGroup()))
      (void)copy(member, shareOf(gather.getLocal(), member, rank), gather.getStaging());
    return success();
  }

  LogicalResult expand(CommScatterOp scatter) {
    for (auto [rank, member] : llvm::enumerate(scatter.getGroup()))
      (void)copy(shareOf(scatter.getLocal(), member, rank), member, scatter.getStaging());
    return success();
  }

  /// Starts from the root's view, and takes the others in the order of their ranks.
  LogicalResult expand(CommReduceOp reduce) {
    Value total = reduce.getAcc();
    ValueRange staging = reduce.getStaging();
    if (total.getType() != staging.front().getType())
      return op->emitOpError("needs its accumulator and its staging tiles to have one type");
    StringRef name = reduce.getReduceOp() == ReduceKind::Sum   ? "pto.tadd"
                     : reduce.getReduceOp() == ReduceKind::Max ? "pto.tmax"
                                                               : "pto.tmin";
    SmallVector<Operation *> steps;
    forEachChunk(reduce.getLocal(), total, [&](const Chunk &chunk, Value) {
      load(reduce.getGroup()[reduce.getRoot()], chunk, total);
      for (auto [rank, member] : llvm::enumerate(reduce.getGroup())) {
        if (rank == reduce.getRoot())
          continue;
        Value tile = staging[steps.size() % staging.size()];
        load(member, chunk, tile);
        steps.push_back(
            builder.OpBuilder::create(op->getLoc(), builder.getStringAttr(name), {total, tile, total}));
        order();
      }
      store(total, reduce.getLocal(), chunk);
    });
    return steps.empty() ? success() : steps.front()->getName().verifyInvariants(steps.front());
  }

  LogicalResult expand(WaitAsyncEventOp) { return awaitTransfers(); }
  LogicalResult expand(TestAsyncEventOp) { return awaitTransfers(); }

  //===--- Signals ---===//

  LogicalResult expand(TNotifyOp notify) {
    drain();
    Value counter = addressOf(notify.getSignal(), builder.getI32Type()),
          value = builder.i32(notify.getValue());
    if (notify.getNotifyOp() == NotifyKind::Set)
      builder.create<StDevOp>(counter, builder.index(0), value);
    else
      builder.create<AtomicAddOp>(TypeRange(value.getType()), ValueRange{counter, value});
    awaitScalarAccesses(DsbDomain::DDR);
    return success();
  }

  LogicalResult expand(TWaitOp wait) {
    pollUntil([&] { return allCompare(wait); });
    return success();
  }

  LogicalResult expand(TTestOp test) {
    test.replaceAllUsesWith(allCompare(test));
    return success();
  }

  LogicalResult expand(CacheInvalidOp invalidate) {
    Value address = invalidate.getAddr();
    CacheScope scope = address ? CacheScope::Line : CacheScope::Entire;
    if (!address)
      address = builder.pointerAt(0, builder.getI8Type(), Space::GM);
    else if (isa<ViewType>(address.getType()))
      address = addressOf(address, builder.getI8Type());
    builder.create<DcciOp>(address, CacheScopeAttr::get(builder.getContext(), scope), CacheTargetAttr());
    return success();
  }

  LogicalResult expand(FenceOp fence) {
    drain();
    awaitScalarAccesses(fence.getScope() == FenceScope::Local ? DsbDomain::UB
                        : fence.getScope() == FenceScope::GM  ? DsbDomain::DDR
                                                              : DsbDomain::ALL);
    return success();
  }

  LogicalResult expand(TSyncOp) {
    drain();
    return success();
  }

  LogicalResult expand(SyncAllOp barrier) {
    drain();
    bool isOnCube = getKernelKind(op) == KernelKind::Cube;
    if (barrier.getCoreType() == (isOnCube ? SyncCores::Vector : SyncCores::Cube))
      return success();
    if (barrier.getMode() == SyncAllMode::Soft)
      countArrivals(barrier);
    else
      exchangeSignals(isOnCube, barrier.getCoreType() == SyncCores::Both);
    return success();
  }

  /// For an op that stays, as a call of the tile library.
  void prepareCall() {
    if (isa<TNotifyOp, SyncAllOp>(op))
      drain();
    auto barrier = dyn_cast<SyncAllOp>(op);
    if (Value counter = barrier ? barrier.getGmWorkspace() : Value();
        counter && isa<PtrType>(counter.getType())) {
      Type word = builder.getI32Type();
      Value one = builder.index(1);
      barrier.getGmWorkspaceMutable().assign(
          builder.create<MakeTensorViewOp>(TensorViewType::get(builder.getContext(), {1}, word),
                                           builder.castPointer(counter, word), one, one, ViewLayoutAttr()));
    }
  }

private:
  template <typename SignalOp> void signal(Pipe pipe, int32_t id) {
    builder.create<SignalOp>(pipe, builder.getI32IntegerAttr(id), Value());
  }

  /// In a mixed kernel the cube cores meet on behalf of their blocks.
  void exchangeSignals(bool isOnCube, bool isMixed) {
    // The vendor's tile library keeps these signals for the purpose.
    constexpr int32_t cubesMeet = 11, vectorArrives = 12, blockGoesOn = 13, vectorsMeet = 14;
    if (isMixed && !isOnCube) {
      signal<SetIntraBlockOp>(Pipe::MTE3, vectorArrives);
      return signal<WaitIntraBlockOp>(Pipe::S, blockGoesOn);
    }
    for (int32_t core = 0; isMixed && core < 2; ++core)
      signal<WaitIntraBlockOp>(Pipe::S, vectorArrives + core * secondVectorCore);
    signal<SetCrossBlockOp>(isOnCube ? Pipe::FIX : Pipe::MTE3, isOnCube ? cubesMeet : vectorsMeet);
    signal<WaitCrossBlockOp>(Pipe::S, isOnCube ? cubesMeet : vectorsMeet);
    for (int32_t core = 0; isMixed && core < 2; ++core)
      signal<SetIntraBlockOp>(Pipe::S, blockGoesOn + core * secondVectorCore);
  }

  /// The counter only grows, so a core waits for the next multiple of the number of cores.
  void countArrivals(SyncAllOp barrier) {
    Type wide = builder.getI64Type(), word = builder.getI32Type();
    Value workspace = barrier.getGmWorkspace();
    Value counter =
        isa<PtrType>(workspace.getType()) ? builder.castPointer(workspace, word) : addressOf(workspace, word);
    Value inBlock = barrier.getCoreType() == SyncCores::Vector
                        ? builder.create<GetSubblockNumOp>(wide)
                        : builder.i64(barrier.getCoreType() == SyncCores::Both ? 3 : 1);
    Value cores = builder.i32(builder.mul(Value(builder.create<GetBlockNumOp>(wide)), inBlock));
    if (Value used = barrier.getUsedCores())
      cores = builder.choose(builder.cmp(Predicate::eq, used, 0), cores, used);
    Value earlier =
        builder.create<AtomicAddOp>(TypeRange(word), ValueRange{counter, builder.i32(1)})->getResult(0);
    Value goal = builder.mul(builder.add(builder.div(earlier, cores), 1), cores);
    pollUntil([&] {
      return builder.cmp(Predicate::uge, Value(builder.create<LdDevOp>(word, counter, builder.index(0))),
                         goal);
    });
  }

  void pollUntil(function_ref<Value()> holds) {
    builder.whileLoop(
        {}, [&](ValueRange) { return builder.logicalNot(holds()); },
        [](ValueRange) { return ScalarBuilder::Values(); });
  }

  void drain() { builder.create<BarrierOp>(PipeAttr::get(builder.getContext(), Pipe::All)); }
  void order() {
    if (addsBarriers)
      drain();
  }
  void awaitScalarAccesses(DsbDomain domain) {
    builder.create<DsbOp>(DsbDomainAttr::get(builder.getContext(), domain));
  }

  Value addressOf(Value view, Type element) {
    return builder.create<TensorViewAddrOp>(PtrType::get(element, Space::GM), view);
  }

  SmallVector<Value> shapeOf(Value view) {
    SmallVector<Value> shape;
    for (size_t axis = 0; axis < cast<ViewType>(view.getType()).getRank(); ++axis)
      shape.push_back(builder.create<GetTensorViewDimOp>(builder.getIndexType(), view, builder.index(axis)));
    return shape;
  }

  Value partOf(Value view, const Chunk &chunk) {
    SmallVector<int64_t> open(chunk.sizes.size(), ShapedType::kDynamic);
    Type type =
        PartitionType::get(builder.getContext(), open, cast<ViewType>(view.getType()).getElementType());
    return builder.create<PartitionViewOp>(type, view, chunk.offsets, chunk.sizes, ViewLayoutAttr());
  }

  /// The rows of `whole` that belong to `rank`.
  Value shareOf(Value whole, Value member, size_t rank) {
    Chunk share{.sizes = shapeOf(member)};
    share.offsets.assign(share.sizes.size(), builder.index(0));
    size_t rows = std::max<size_t>(share.sizes.size(), 2) - 2;
    share.offsets[rows] = builder.mul(share.sizes[rows], rank);
    return partOf(whole, share);
  }

  /// The last two axes of `view` are cut to the valid shape of the tiles, which take turns.
  void forEachChunk(Value view, ValueRange tiles, function_ref<void(const Chunk &, Value tile)> body) {
    SmallVector<Value> shape = shapeOf(view), steps(shape.size(), builder.index(1)), counts;
    auto valid =
        builder.create<GetValidShapeOp>(builder.getIndexType(), builder.getIndexType(), tiles.front());
    steps.back() = builder.max(valid.getValidCol(), 1);
    if (steps.size() > 1)
      steps[steps.size() - 2] = builder.max(valid.getValidRow(), 1);
    Value total = builder.index(1);
    for (auto [extent, step] : llvm::zip(shape, steps))
      total = builder.mul(total, counts.emplace_back(builder.ceilDiv(extent, step)));

    auto run = [&](Value number, Value tile) {
      Chunk chunk{shape, shape};
      for (size_t axis = shape.size(); axis-- > 0;) {
        Value count = builder.max(counts[axis], 1);
        chunk.offsets[axis] = builder.mul(axis ? builder.rem(number, count) : number, steps[axis]);
        chunk.sizes[axis] = axis + 2 < shape.size()
                                ? steps[axis]
                                : builder.min(steps[axis], builder.sub(shape[axis], chunk.offsets[axis]));
        number = builder.div(number, count);
      }
      body(chunk, tile);
    };
    order();
    builder.forEach(0, total, tiles.size(), [&](Value number) {
      run(number, tiles.front());
      Value next = builder.add(number, 1);
      if (tiles.size() > 1)
        builder.when(builder.cmp(Predicate::slt, next, total), [&] { run(next, tiles.back()); });
    });
  }

  void load(Value view, const Chunk &chunk, Value tile) {
    builder.create<TLoadOp>(partOf(view, chunk), tile);
    order();
  }

  TStoreOp store(Value tile, Value view, const Chunk &chunk) {
    auto store = builder.create<TStoreOp>(tile, partOf(view, chunk));
    order();
    return store;
  }

  LogicalResult copy(Value source, Value destination, ValueRange tiles,
                     AtomicType atomic = AtomicType::None) {
    TStoreOp last;
    forEachChunk(source, tiles, [&](const Chunk &chunk, Value tile) {
      load(source, chunk, tile);
      last = store(tile, destination, chunk);
      last.setAtomicType(atomic);
    });
    return last ? last.verify() : success();
  }

  /// No instruction that we know of starts the chip's own DMA engine, so the core makes the copy, through the
  /// session's scratch.
  template <typename AsyncOp> LogicalResult copyInSession(AsyncOp transfer) {
    auto session = transfer.getSession().template getDefiningOp<BuildAsyncSessionOp>();
    if (!session)
      return op->emitOpError(
          "needs the result of a comm.build_async_session, not one that a loop, a branch or a caller gives");
    Type element = cast<ViewType>(transfer.getSrc().getType()).getElementType();
    TileType scratch = session.getScratch().getType();
    int64_t length = scratch.getBytes() * 8 / elementBits(element);
    TileType row = plainTileType(Space::UB, element, {1, length}, Arrangement::ND, Extents{1, length});
    Value pointer = builder.create<TileBufAddrOp>(row.getPointerType(), session.getScratch());
    return copy(transfer.getSrc(), transfer.getDst(),
                Tile{row, pointer, builder.index(1), builder.index(length), length}.bind(builder));
  }

  LogicalResult awaitTransfers() {
    drain();
    op->getResult(0).replaceAllUsesWith(builder.boolean(true));
    return success();
  }

  /// The loads go past the data cache, so each sees what other devices have written since the last.
  template <typename SignalOp> Value allCompare(SignalOp signal) {
    static constexpr Predicate predicates[] = {Predicate::eq,  Predicate::ne,  Predicate::sgt,
                                               Predicate::sge, Predicate::slt, Predicate::sle};
    Value view = signal.getSignal(), first = addressOf(view, builder.getI32Type());
    Value bound = builder.i32(signal.getValue()), total = builder.index(1);
    SmallVector<Value> shape = shapeOf(view);
    for (Value extent : shape)
      total = builder.mul(total, extent);
    return builder.forEach(0, total, 1, builder.boolean(true), [&](Value number, ValueRange soFar) {
      Value offset = builder.index(0);
      for (size_t axis = shape.size(); axis-- > 0;) {
        Value stride =
            builder.create<GetTensorViewStrideOp>(builder.getIndexType(), view, builder.index(axis));
        Value extent = builder.max(shape[axis], 1);
        offset = builder.add(offset, builder.mul(builder.rem(number, extent), stride));
        number = builder.div(number, extent);
      }
      Value counter = builder.create<LdDevOp>(bound.getType(), first, offset);
      Value passes = builder.cmp(predicates[static_cast<int>(signal.getCmp())], counter, bound);
      return ScalarBuilder::Values{builder.bitAnd(soFar[0], passes)};
    })[0];
  }

  Operation *op;
  ScalarBuilder builder;
  bool addsBarriers;
};

struct ExpandCommunication : pto::impl::ExpandCommunicationBase<ExpandCommunication> {
  using Base::Base;

  bool staysForLibrary(Operation *op) { return callsLibrary && !cast<Instruction>(op).getInfo().cpp.empty(); }

  void runOnOperation() override {
    SmallVector<Operation *> ops;
    getOperation().walk([&](Operation *op) {
      if (op->hasTrait<IsCommOp>())
        ops.push_back(op);
    });
    for (Operation *op : ops) {
      if (cast<Instruction>(op).getInfo().core == Core::Vector && getKernelKind(op) == KernelKind::Cube) {
        op->emitOpError(
            "needs a vector core, but this code runs on a cube core; put it in a pto.section.vector");
        return signalPassFailure();
      }
      if (staysForLibrary(op)) {
        Expander(op, addBarriers).prepareCall();
        continue;
      }
      // Sessions, contexts and prefetches need no code.
      LogicalResult result =
          TypeSwitch<Operation *, LogicalResult>(op)
              .Case<TPutOp, TGetOp, TPutAsyncOp, TGetAsyncOp, CommBroadcastOp, CommGatherOp, CommScatterOp,
                    CommReduceOp, WaitAsyncEventOp, TestAsyncEventOp, TNotifyOp, TWaitOp, TTestOp,
                    CacheInvalidOp, FenceOp, TSyncOp, SyncAllOp>(
                  [&](auto known) { return Expander(op, addBarriers).expand(known); })
              .Default([](Operation *) { return success(); });
      if (failed(result))
        return signalPassFailure();
    }
    llvm::erase_if(ops, [&](Operation *op) { return staysForLibrary(op); });
    // Only loops and branches can still pass an event or a session on, and nothing reads it.
    for (Operation *op : llvm::reverse(ops)) {
      for (Value result : op->getResults())
        if (!result.use_empty())
          result.replaceAllUsesWith(ScalarBuilder(op).create<UndefOp>(result.getType()));
      op->erase();
    }
  }
};

} // namespace
