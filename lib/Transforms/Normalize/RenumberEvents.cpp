#include "pto/Transforms/Normalize/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Dialect/Core/ScalarBuilder.h"
#include "pto/Dialect/Physical/SyncOps.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/TypeSwitch.h"

#include <bitset>

namespace pto {
#define GEN_PASS_DEF_RENUMBEREVENTS
#include "pto/Transforms/Normalize/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

namespace {

/// The flags from one pipe to another in one function.
struct PipePairEvents {
  std::bitset<chip::eventIds> used;
  /// A flag whose id could be any.
  Operation *unknown = nullptr;
  llvm::MapVector<int64_t, SmallVector<Operation *>> pastTheLast;

  void add(Operation *flag, std::optional<int64_t> id) {
    if (!id)
      unknown = flag;
    else if (std::cmp_greater_equal(*id, used.size()))
      pastTheLast[*id].push_back(flag);
    else if (*id >= 0)
      used.set(*id);
  }

  LogicalResult renumber() {
    size_t free = 0;
    for (auto &[id, flags] : pastTheLast) {
      while (free < used.size() && used[free])
        ++free;
      if (unknown || free == used.size())
        return refuse(flags.front(), id);
      for (Operation *flag : flags)
        flag->setOperand(0, ScalarBuilder(flag).index(free));
      used.set(free);
    }
    return success();
  }

  LogicalResult refuse(Operation *flag, int64_t id) const {
    InFlightDiagnostic error = flag->emitError()
                               << "the hardware has event ids 0 to " << used.size() - 1
                               << ", and none is free between these pipes to stand for " << id;
    if (unknown)
      error.attachNote(unknown->getLoc()) << "this run-time id could be any of them";
    return error;
  }
};

struct RenumberEvents : pto::impl::RenumberEventsBase<RenumberEvents> {
  void runOnOperation() override {
    getOperation().walk<WalkOrder::PreOrder>([&](func::FuncOp function) {
      llvm::MapVector<std::pair<Pipe, Pipe>, PipePairEvents> pairs;
      function.walk<WalkOrder::PreOrder>([&](Operation *op) {
        TypeSwitch<Operation *>(op)
            .Case<SetFlagOp, WaitFlagOp>([&](auto flag) {
              pairs[{flag.getSrcPipe(), flag.getDstPipe()}].add(op, static_cast<int64_t>(flag.getEventId()));
            })
            .Case<SetFlagDynOp, WaitFlagDynOp>([&](auto flag) {
              pairs[{flag.getSrcPipe(), flag.getDstPipe()}].add(op, IntOperand(flag.getEventId()).known());
            });
      });
      for (PipePairEvents &events : llvm::make_second_range(pairs))
        if (failed(events.renumber()))
          signalPassFailure();
      return WalkResult::skip();
    });
  }
};

} // namespace
