#include "pto/Optimizer/Passes.h"

#include "Memory.h"
#include "Scopes.h"
#include "mlir/IR/PatternMatch.h"
#include "pto/Dialect/Core/Caps.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Transforms/Speculation.h"

namespace pto {
#define GEN_PASS_DEF_POSTUPDATELOOPS
#include "pto/Optimizer/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;
using namespace pto::opt;

namespace {

/// A value that changes by the same amount in each iteration. Both parts are computed before the loop.
struct Recurrence {
  Value first;
  /// An index, which for a pointer counts elements; null if the value does not change.
  Value step;
};

class RecurrenceBuilder {
public:
  explicit RecurrenceBuilder(scf::ForOp loop) : builder(loop), loop(loop) {}

  /// The address that an access through `operands` touches.
  std::optional<Recurrence> followAccess(OffsetOperands operands) {
    std::optional<Recurrence> pointer = follow(operands.pointer.get()),
                              offset = follow(operands.offset.get());
    if (!pointer || !offset || (!pointer->step && !offset->step))
      return std::nullopt;
    return Recurrence{builder.createOrFold<AddPtrOp>(pointer->first.getType(), pointer->first, offset->first),
                      add(pointer->step, offset->step)};
  }

private:
  std::optional<Recurrence> follow(Value value, unsigned depth = 0) {
    if (!isDefinedIn(value, loop))
      return Recurrence{value, {}};
    if (auto found = known.find(value); found != known.end())
      return found->second;
    std::optional<Recurrence> recurrence;
    if (auto argument = dyn_cast<BlockArgument>(value))
      recurrence = followArgument(argument);
    else if (!caps::scalarDepth.isExceededBy(depth, value.getLoc()))
      recurrence = followOp(value.getDefiningOp(), depth + 1);
    return known[value] = recurrence;
  }

  /// Narrower arithmetic may wrap within the size of UB.
  static bool isWide(Value value) {
    return !value.getType().isInteger() || value.getType().getIntOrFloatBitWidth() >= 32;
  }

  std::optional<Recurrence> followArgument(BlockArgument argument) {
    if (argument == loop.getInductionVar())
      return Recurrence{loop.getLowerBound(), toIndex(loop.getStep())};
    Operation *next = loop.getTiedLoopYieldedValue(argument)->get().getDefiningOp();
    if (!isa_and_nonnull<arith::AddIOp, AddPtrOp>(next) || next->getOperand(0) != argument ||
        !isWide(argument) || isDefinedIn(next->getOperand(1), loop))
      return std::nullopt;
    return Recurrence{loop.getTiedLoopInit(argument)->get(), toIndex(next->getOperand(1))};
  }

  std::optional<Recurrence> followOp(Operation *op, unsigned depth) {
    if (op->getNumResults() != 1 || op->getNumRegions() || !canSpeculate(op))
      return std::nullopt;
    SmallVector<Recurrence, 2> operands;
    for (Value operand : op->getOperands()) {
      std::optional<Recurrence> recurrence = follow(operand, depth);
      if (!recurrence)
        return std::nullopt;
      operands.push_back(*recurrence);
    }
    Value step;
    if (llvm::any_of(operands, [](const Recurrence &operand) { return bool(operand.step); })) {
      step = isWide(op->getResult(0)) ? stepOf(op, operands) : Value();
      if (!step)
        return std::nullopt;
    }
    Operation *first = builder.clone(*op);
    for (auto [operand, recurrence] : llvm::zip_equal(first->getOpOperands(), operands))
      operand.set(recurrence.first);
    return Recurrence{first->getResult(0), step};
  }

  /// Null unless `op` is linear in the operands that change.
  Value stepOf(Operation *op, ArrayRef<Recurrence> operands) {
    auto [left, right] = std::pair(operands.front(), operands.back());
    // A narrow value that changes is the counter, which does not wrap.
    if (isa<arith::IndexCastOp, arith::ExtSIOp, arith::TruncIOp>(op) ||
        (isa<arith::IndexCastUIOp, arith::ExtUIOp>(op) && isWide(op->getOperand(0))))
      return left.step;
    if (isa<arith::AddIOp, AddPtrOp>(op))
      return add(left.step, right.step);
    if (isa<arith::SubIOp>(op))
      return add(left.step,
                 right.step ? multiply(right.step, builder.create<arith::ConstantIndexOp>(-1)) : Value());
    if (isa<arith::MulIOp>(op) && !(left.step && right.step))
      return left.step ? multiply(left.step, right.first) : multiply(right.step, left.first);
    if (isa<arith::ShLIOp>(op) && !right.step)
      return builder.createOrFold<arith::ShLIOp>(left.step, toIndex(right.first));
    return {};
  }

  Value toIndex(Value value) {
    return value.getType().isIndex()
               ? value
               : builder.createOrFold<arith::IndexCastOp>(builder.getIndexType(), value);
  }
  Value add(Value a, Value b) { return a && b ? builder.createOrFold<arith::AddIOp>(a, b) : a ? a : b; }
  Value multiply(Value step, Value factor) {
    return builder.createOrFold<arith::MulIOp>(step, toIndex(factor));
  }

  VectorBuilder builder;
  scf::ForOp loop;
  DenseMap<Value, std::optional<Recurrence>> known;
};

bool hasPostUpdateForm(Operation *op) {
  if (!isa<VldsOp, Vldsx2Op, VstsOp>(op) || isPostUpdate(op))
    return false;
  Type lane = getDataType(op).getElementType();
  return elementBits(lane) <= 32 && !isa<BF16x2Type>(lane);
}

/// Replaces `op` by its post-update form, and returns the advanced pointer.
Value advancePointerIn(Operation *op, Value pointer, Value step) {
  OperationState state(op->getLoc(), op->getName(), op->getOperands(), op->getResultTypes(), op->getAttrs());
  state.addTypes(pointer.getType());
  Operation *advancing = OpBuilder(op).create(state);
  if (std::optional<OffsetOperands> operands = OffsetOperands::of(advancing)) {
    operands->pointer.set(pointer);
    operands->offset.set(step);
  }
  op->replaceAllUsesWith(advancing->getResults().drop_back());
  op->erase();
  return advancing->getResults().back();
}

void usePostUpdates(scf::ForOp loop) {
  RecurrenceBuilder recurrences(loop);
  SmallVector<Operation *> accesses;
  SmallVector<Value> starts, steps;
  for (Operation &op : *loop.getBody()) {
    std::optional<OffsetOperands> operands = hasPostUpdateForm(&op) ? OffsetOperands::of(&op) : std::nullopt;
    if (!operands || caps::advancedPointers.isExceededBy(accesses.size() + 1, op.getLoc()))
      continue;
    if (std::optional<Recurrence> address = recurrences.followAccess(*operands)) {
      accesses.push_back(&op);
      starts.push_back(address->first);
      steps.push_back(address->step);
    }
  }
  if (accesses.empty())
    return;
  DictionaryAttr hints = loop->getAttrDictionary();
  IRRewriter rewriter(loop.getContext());
  LoopLikeOpInterface extended = *loop.replaceWithAdditionalYields(
      rewriter, starts, false, [&](OpBuilder &, Location, ArrayRef<BlockArgument> pointers) {
        SmallVector<Value> advanced;
        for (auto [op, pointer, step] : llvm::zip_equal(accesses, pointers, steps))
          advanced.push_back(advancePointerIn(op, pointer, step));
        return advanced;
      });
  extended->setAttrs(hints);
}

struct PostUpdateLoops : pto::impl::PostUpdateLoopsBase<PostUpdateLoops> {
  void runOnOperation() override {
    forEachScope(getOperation(), [](VecScopeOp scope) { scope.walk(usePostUpdates); });
  }
};

} // namespace
