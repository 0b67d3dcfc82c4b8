#include "PipeEnds.h"

#include "mlir/IR/Dominance.h"
#include "mlir/IR/Matchers.h"
#include "pto/Target/Architecture.h"
#include "llvm/ADT/TypeSwitch.h"

#include <bitset>

using namespace mlir;
using namespace pto;

namespace {
/// The signals between the cube core and each vector core.
constexpr int64_t signalIds = 16;
using Signals = std::bitset<signalIds>;
} // namespace

template <typename OpenOp> static PipeEnd describeEnd(OpenOp op, func::FuncOp function) {
  int64_t slots = op.getSlotNum().value_or(op.getDirMask() == 3 ? 4 : 8);
  PipeEnd end{.opening = op,
              .function = function,
              .isOnCube = getKernelKind(function) == KernelKind::Cube,
              .directionMask = op.getDirMask(),
              .slotBytes = op.getSlotSize(),
              .slots = slots,
              .localSlots = op.getLocalSlotNum().value_or(slots),
              .statedNoSplit = op.getNosplit(),
              .epilogue = op.getAccPushEpilogueAttr(),
              .firstSignal = op.getFlagBase()};
  if constexpr (llvm::is_one_of<OpenOp, AicInitializePipeOp, AivInitializePipeOp>::value) {
    end.id = op.getId();
    end.global = op.getGmSlotTensor();
    if (!end.global && !architectureOf(op).coresShareMemory)
      end.global = op.getGmSlotBuffer();
    end.rings = {op.getC2vConsumerBuf(), op.getV2cConsumerBuf()};
  } else {
    if constexpr (std::is_same_v<OpenOp, InitializeGlobalPipeOp>)
      end.global = op.getGmAddr();
    ValueRange addresses = op.getAddresses();
    if (!addresses.empty())
      end.rings[end.goes(ToVector) ? ToVector : ToCube] = addresses[0];
    if (addresses.size() > 1 && end.directionMask == 3)
      end.rings[ToCube] = addresses[1];
  }
  return end;
}

static LogicalResult addStep(PipeEnd &end, Operation *op, const PipeStep &step) {
  Direction direction = step.produces() ? end.sending() : end.receiving();
  if (!end.goes(direction))
    return op->emitOpError() << "needs a pipe from "
                             << (direction == ToVector ? "cube to vector" : "vector to cube")
                             << ", but its pipe has dir_mask = " << end.directionMask;
  if (step.split > 4)
    return op->emitOpError() << "needs a split from 0 to 4, not " << step.split;
  bool splits = step.split != 0;
  if (end.statedNoSplit == splits || end.isSplit.value_or(splits) != splits)
    return op->emitOpError() << "has split = " << step.split << ", but its pipe is "
                             << (splits ? "for vector core 0 alone" : "split between both vector cores");
  end.isSplit = splits;
  bool isTile = step.entry && isa<TileType>(step.entry.getType());
  if (step.entry && !isTile && !end.global)
    return op->emitOpError("passes a view, so its pipe needs slots in GM; give it gm_slot_tensor");
  if (isTile && step.kind == PipeStep::Kind::Allocate)
    return op->emitOpError("allocates only views; a tile is pushed without one");
  if (isTile && !end.rings[direction] && !(end.global && step.produces()))
    return op->emitOpError() << "passes a tile, so its pipe needs "
                             << (direction == ToVector ? "c2v_consumer_buf" : "v2c_consumer_buf");
  return success();
}

/// Appends the ends in `function`, and notes the signals that it uses by hand.
static LogicalResult collect(func::FuncOp function, std::list<PipeEnd> &ends, Signals &taken) {
  DenseMap<int64_t, PipeEnd *> byId;
  DenseMap<Value, PipeEnd *> byHandle;
  DominanceInfo dominance;
  bool isOnCube = getKernelKind(function) == KernelKind::Cube;
  auto visit = [&](Instruction op) -> LogicalResult {
    if (Ordering order = op.getOrdering();
        order.kind == Ordering::Kind::SignalCore || order.kind == Ordering::Kind::AwaitCore) {
      if (APInt id; order.runTimeId && matchPattern(order.runTimeId, m_ConstantInt(&id)))
        order.id = id.getZExtValue();
      if (order.id)
        taken.set(*order.id % signalIds);
    }
    std::optional<PipeStep> step = PipeStep::of(op);
    std::optional<int64_t> id = step && !step->handle ? std::optional(step->id) : std::nullopt;
    bool opens = false;
    TypeSwitch<Operation *>(op)
        .Case<AicInitializePipeOp, AivInitializePipeOp, InitializeLocalPipeOp, InitializeGlobalPipeOp>(
            [&](auto opening) {
              PipeEnd &end = ends.emplace_back(describeEnd(opening, function));
              (end.id ? byId[*end.id] : byHandle[op->getResult(0)]) = &end;
              opens = true;
            })
        .Case<SetQuantScalarOp, SetQuantVectorOp>([&](auto set) { id = set.getId(); });
    if (!opens && !step && !id)
      return success();
    if (op.getInfo().core == (isOnCube ? Core::Vector : Core::Cube))
      return op->emitOpError() << "is for a " << (isOnCube ? "vector" : "cube")
                               << " core, but this code runs on a " << (isOnCube ? "cube" : "vector")
                               << " core";
    if (opens)
      return success();
    PipeEnd *end = id ? byId.lookup(*id) : byHandle.lookup(step->handle);
    if (!end && !id)
      return op->emitOpError(
          "needs the result of an initialize op for its pipe, not one that a loop or branch gives");
    if (!end || !dominance.properlyDominates(end->opening, op))
      return op->emitOpError() << "uses pipe " << id.value_or(0) << ", which no "
                               << (isOnCube ? "aic" : "aiv")
                               << "_initialize_pipe has opened on every path to here";
    end->users.push_back(op);
    return step ? addStep(*end, op, *step) : success();
  };
  return failure(function.walk([&](Instruction op) { return WalkResult(visit(op)); }).wasInterrupted());
}

/// The name of a reserved buffer that the pipe uses; null if there is none.
static Attribute bufferNameOf(const PipeEnd &end) {
  for (Direction direction : {ToVector, ToCube})
    if (Operation *op =
            end.goes(direction) && end.rings[direction] ? end.rings[direction].getDefiningOp() : nullptr;
        isa_and_nonnull<ReserveBufferOp, ImportReservedBufferOp>(op))
      return op->getAttr("name");
  return {};
}

/// The halves of a mixed kernel may still be two functions.
static Attribute kernelNameOf(PipeEnd &end) {
  StringRef name = end.function.getSymName();
  name.consume_back(end.isOnCube ? cubeHalfSuffix : vectorHalfSuffix);
  return StringAttr::get(end.function.getContext(), name);
}

/// Two ends belong together if they share a reserved buffer, or else if they are in one kernel and have the
/// same number and directions.
static void pair(std::list<PipeEnd> &ends) {
  for (auto [byBuffer, inKernel] : {std::pair(true, true), {true, false}, {false, true}}) {
    using Key = std::tuple<Attribute, Attribute, int64_t, int64_t>;
    auto keyOf = [&](PipeEnd &end) -> std::optional<Key> {
      Attribute buffer = bufferNameOf(end), kernel = inKernel ? kernelNameOf(end) : Attribute();
      if (end.peer || (byBuffer && !buffer))
        return std::nullopt;
      return byBuffer ? Key(kernel, buffer, 0, 0) : Key(kernel, {}, end.id.value_or(-1), end.directionMask);
    };
    DenseMap<Key, SmallVector<PipeEnd *, 1>> waiting;
    for (PipeEnd &end : llvm::reverse(ends))
      if (std::optional<Key> key = keyOf(end); key && !end.isOnCube)
        waiting[*key].push_back(&end);
    for (PipeEnd &end : ends)
      if (std::optional<Key> key = keyOf(end); key && end.isOnCube && !waiting[*key].empty()) {
        end.peer = waiting[*key].pop_back_val();
        end.peer->peer = &end;
      }
  }
}

static LogicalResult checkAgree(PipeEnd &cube, PipeEnd &vector) {
  auto differ = [](const auto &one, const auto &other) { return one && other && one != other; };
  const char *what = cube.directionMask != vector.directionMask     ? "dir_mask"
                     : cube.slotBytes != vector.slotBytes           ? "slot_size"
                     : cube.slots != vector.slots                   ? "slot_num"
                     : bool(cube.global) != bool(vector.global)     ? "whether the slots lie in GM"
                     : differ(cube.firstSignal, vector.firstSignal) ? "flag_base"
                     : differ(cube.isSplit, vector.isSplit)         ? "whether its entries are split"
                                                                    : nullptr;
  if (what) {
    InFlightDiagnostic error = cube.opening->emitOpError() << "differs from the pipe's other end in " << what;
    error.attachNote(vector.opening->getLoc()) << "the other end is here";
    return error;
  }
  cube.isSplit = vector.isSplit = cube.isSplit ? cube.isSplit : vector.isSplit;
  cube.firstSignal = vector.firstSignal = cube.firstSignal ? cube.firstSignal : vector.firstSignal;
  return success();
}

/// Pipes with a flag_base keep it. The others take the lowest signals that are free on both cores.
static LogicalResult numberSignals(std::list<PipeEnd> &ends, DenseMap<Operation *, Signals> &taken) {
  for (bool isStated : {true, false})
    for (PipeEnd &end : ends) {
      if (end.firstSignal.has_value() != isStated)
        continue;
      PipeEnd &peer = end.peer ? *end.peer : end;
      Signals used = taken[end.function], wanted((1U << end.signalCount()) - 1);
      used |= taken[peer.function];
      int64_t first = end.firstSignal.value_or(0);
      while (!isStated && first < signalIds && (used & wanted << first).any())
        ++first;
      if (first + end.signalCount() > signalIds)
        return end.opening->emitOpError()
               << "needs " << end.signalCount() << " of the " << signalIds
               << " signals between the cube core and a vector core, and too few are left";
      end.firstSignal = peer.firstSignal = first;
      taken[end.function] |= wanted << first;
      taken[peer.function] |= wanted << first;
    }
  return success();
}

FailureOr<std::list<PipeEnd>> pto::findPipeEnds(ArrayRef<func::FuncOp> functions) {
  std::list<PipeEnd> ends;
  DenseMap<Operation *, Signals> taken;
  for (func::FuncOp function : functions)
    if (failed(collect(function, ends, taken[function])))
      return failure();
  pair(ends);
  for (PipeEnd &end : ends)
    if (end.isOnCube && end.peer && failed(checkAgree(end, *end.peer)))
      return failure();
  if (failed(numberSignals(ends, taken)))
    return failure();
  return ends;
}
