#include "Emit.h"

#include "pto/Dialect/Physical/SyncOps.h"

using namespace mlir;
using namespace pto;
using namespace pto::sync;

namespace {

/// Goes through the kernel in the order of the text. IdLoad has seen to it that a free id is always there.
class Emitter {
public:
  Emitter(Kernel &kernel, OverlapGuard &guard)
      : kernel(kernel), guard(guard), builder(kernel.function), busy(kernel.source.flagIds) {}

  LogicalResult run() {
    Block &entry = kernel.function.front();
    builder.moveBefore(&entry.front(), kernel.function.getLoc());
    prime(kernel.root);
    emit(kernel.root.bodies.front());
    builder.moveBefore(entry.getTerminator(), entry.getTerminator()->getLoc());
    drain(kernel.root);
    return failure(hasFailed);
  }

private:
  void emit(Sequence &sequence) {
    for (auto [index, step] : llvm::enumerate(sequence.steps)) {
      builder.moveBefore(step.op, step.op->getLoc());
      for (Handover *flag : sequence.gaps[index].waits) {
        emitFlag<WaitFlagOp, WaitFlagDynOp>(*flag);
        if (!flag->distance)
          release(*flag);
      }
      for (Handover *handover : sequence.gaps[index].immediate) {
        if (handover->isGuarded)
          guard.guard(builder, [&] { emitImmediate(*handover); });
        else
          emitImmediate(*handover);
      }
      prime(step);
      for (Sequence &body : step.bodies)
        emit(body);
      builder.moveBefore(step.op->getNextNode(), step.op->getLoc());
      drain(step);
      for (Handover *flag : sequence.gaps[index + 1].sets) {
        if (!flag->distance)
          take(*flag);
        emitFlag<SetFlagOp, SetFlagDynOp>(*flag);
      }
    }
  }

  void prime(Step &step) {
    for (Handover *flag : step.primed) {
      take(*flag);
      for (unsigned id : flag->ids)
        emitFlag<SetFlagOp>(*flag, id);
    }
  }

  void drain(Step &step) {
    for (Handover *flag : step.primed) {
      for (unsigned id : flag->ids)
        emitFlag<WaitFlagOp>(*flag, id);
      release(*flag);
    }
  }

  /// The ids take turns, so that one is used again as late as possible.
  void take(Handover &flag) {
    uint8_t &taken = busy[flag.from][flag.to], &next = nextId[flag.from][flag.to];
    for (; flag.ids.size() < std::max(flag.distance, 1U); next = (next + 1) % chip::eventIds) {
      assert(!isFull(flag) && "IdLoad keeps a pair of pipes within its ids");
      if (!(taken >> next & 1))
        flag.ids.push_back(next);
      taken |= 1U << next;
    }
  }
  void release(const Handover &flag) {
    for (unsigned id : flag.ids)
      busy[flag.from][flag.to] &= ~(1U << id);
  }
  bool isFull(const Handover &flag) const {
    return std::popcount(busy[flag.from][flag.to]) == chip::eventIds;
  }

  PipeAttr attributeOf(Pipe pipe) { return PipeAttr::get(builder.getContext(), pipe); }

  template <typename Op> void emitFlag(const Handover &flag, unsigned id) {
    builder.create<Op>(flag.from, flag.to, static_cast<Event>(id));
  }

  /// A flag with several ids uses them in turn, trip by trip.
  template <typename Op, typename RunTimeOp> void emitFlag(const Handover &flag) {
    if (flag.ids.size() == 1)
      return emitFlag<Op>(flag, flag.ids.front());
    auto loop = cast<scf::ForOp>(builder.getBlock()->getParentOp());
    Value turn = builder.rem(tripNumberOf(loop, builder), flag.ids.size());
    Value id = builder.index(flag.ids.front());
    for (unsigned index = 1; index < flag.ids.size(); ++index)
      id = builder.choose(builder.cmp(arith::CmpIPredicate::eq, turn, index), flag.ids[index], id);
    builder.create<RunTimeOp>(flag.from, flag.to, id);
  }

  void emitImmediate(Handover &handover) {
    if (handover.from == handover.to) {
      builder.create<BarrierOp>(handover.from);
    } else if (isFull(handover)) {
      emitLock(handover);
    } else {
      take(handover);
      emitFlag<SetFlagOp>(handover, handover.ids.front());
      emitFlag<WaitFlagOp>(handover, handover.ids.front());
      release(handover);
    }
  }

  /// A buffer lock that passes from one pipe to the other orders them with no event id.
  void emitLock(const Handover &handover) {
    int lock = std::countr_one(kernel.source.lockIds);
    if (lock == chip::bufferLocks && !std::exchange(hasFailed, true))
      builder.emitError("this must wait for ")
          << stringifyPipe(handover.from) << ", but the kernel's own flags and locks leave no id for that";
    IntegerAttr id = builder.getI32IntegerAttr(lock), blocking = builder.getI32IntegerAttr(0);
    for (Pipe pipe : {handover.from, handover.to}) {
      builder.create<GetBufOp>(attributeOf(pipe), id, Value(), blocking);
      builder.create<RlsBufOp>(attributeOf(pipe), id, Value(), blocking);
    }
  }

  Kernel &kernel;
  OverlapGuard &guard;
  ScalarBuilder builder;
  /// A set of ids for each pair of pipes.
  PairCounts busy;
  PairCounts nextId{};
  bool hasFailed = false;
};

} // namespace

LogicalResult pto::sync::emitHandovers(Kernel &kernel, OverlapGuard &guard) {
  return Emitter(kernel, guard).run();
}
