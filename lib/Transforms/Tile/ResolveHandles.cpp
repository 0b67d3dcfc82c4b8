// Follows handles through a function, and passes their parts wherever control flow passed them.
#include "pto/Transforms/Tile/Passes.h"

#include "Handle.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Dialect/Core/StructureOps.h"
#include "pto/Transforms/Normalize/Simplify.h"
#include "llvm/ADT/SetVector.h"

namespace pto {
#define GEN_PASS_DEF_RESOLVEHANDLES
#include "pto/Transforms/Tile/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

namespace {

bool hasHandle(TypeRange types) { return llvm::any_of(types, isHandleType); }

SmallVector<Type> withPartsForHandles(TypeRange types) {
  SmallVector<Type> flat;
  for (Type type : types)
    isHandleType(type) ? Handle::appendPartTypes(type, flat) : flat.push_back(type);
  return flat;
}

/// The handles among the values that go along one edge of control flow, in order.
using Passed = SmallVector<Handle, 2>;

Passed wholeHandles(TypeRange types) {
  Passed passed;
  for (Type type : llvm::make_filter_range(types, isHandleType))
    passed.push_back(Handle::whole(type));
  return passed;
}

/// Where edges meet, what is fixed at compile time must agree.
LogicalResult checkAgree(Operation *op, const Passed &first, const Passed &second) {
  for (auto [one, other] : llvm::zip_equal(first, second)) {
    if (one.pitch != other.pitch)
      return op->emitOpError()
             << "passes a " << describe(Handle::tileTypeOf(one.type)) << " with a pitch of " << other.pitch
             << " elements where one of " << one.pitch
             << " is expected; a subview has its parent's pitch, so copy it with pto.tmov first";
    if (one.layout && other.layout && one.layout != other.layout)
      return op->emitOpError() << "passes a view with " << other.layout << " where one with " << one.layout
                               << " is expected";
  }
  return success();
}

class Resolver {
public:
  explicit Resolver(bool explicitAddresses) : explicitAddresses(explicitAddresses) {}

  LogicalResult run(func::FuncOp function) {
    FunctionType type = function.getFunctionType();
    if (hasHandle(type.getInputs()) || hasHandle(type.getResults())) {
      function.setType(FunctionType::get(type.getContext(), withPartsForHandles(type.getInputs()),
                                         withPartsForHandles(type.getResults())));
      function->setAttr(sourceTypeAttrName, TypeAttr::get(type));
      function.removeArgAttrsAttr();
      function.removeResAttrsAttr();
    } else {
      function->removeAttr(sourceTypeAttrName);
    }
    if (function.isExternal())
      return success();
    findChanges(function);
    FailureOr<Passed> returned = resolve(function.front(), wholeHandles(type.getInputs()), {}, {});
    if (failed(returned) ||
        failed(checkAgree(&function.front().back(), wholeHandles(type.getResults()), *returned)))
      return failure();
    if (!handles.empty())
      simplify(function);
    return success();
  }

private:
  /// Notes, for each op with regions, the handles from outside it that are changed inside it.
  void findChanges(func::FuncOp function) {
    function.walk([&](Operation *op) {
      if (!isa<SetValidShapeOp, TAssignOp>(op))
        return;
      Value handle = op->getOperand(0);
      while (op->getParentRegion() != handle.getParentRegion() && changed[op->getParentOp()].insert(handle))
        op = op->getParentOp();
    });
  }

  /// Replaces each handle among the operands by its parts, and adds the parts of `extra`.
  Passed send(Operation *op, ArrayRef<Value> extra) {
    Passed passed;
    SmallVector<Value> operands;
    auto add = [&](Value value) {
      if (isHandleType(value.getType()))
        passed.emplace_back(handles[value]).appendParts(operands);
      else
        operands.push_back(value);
    };
    llvm::for_each(op->getOperands(), add);
    llvm::for_each(extra, add);
    if (!passed.empty())
      op->setOperands(operands);
    return passed;
  }

  /// The other end of `send`: `old` and then `extra` now stand for what arrives in `flat`.
  void receive(ScalarBuilder &builder, ValueRange old, ArrayRef<Value> extra, ValueRange flat,
               ArrayRef<Handle> like) {
    auto take = [&](Value value) {
      if (isHandleType(value.getType()))
        handles[value] = std::exchange(like, like.drop_front()).front().withParts(builder, flat);
      else
        value.replaceAllUsesWith(std::exchange(flat, flat.drop_front()).front());
    };
    llvm::for_each(old, take);
    llvm::for_each(extra, take);
  }

  /// Resolves a block that receives `entering`, and gives what its terminator sends on.
  FailureOr<Passed> resolve(Block &block, const Passed &entering, ArrayRef<Value> extraIn,
                            ArrayRef<Value> extraOut) {
    unsigned oldArguments = entering.empty() ? 0 : block.getNumArguments();
    if (!entering.empty()) {
      SmallVector<Value> old(block.getArguments());
      for (Value value : llvm::concat<const Value>(old, extraIn))
        for (Type type : withPartsForHandles(value.getType()))
          block.addArgument(type, value.getLoc());
      ScalarBuilder builder(&block.front());
      receive(builder, old, extraIn, block.getArguments().drop_front(oldArguments), entering);
    }
    Passed leaving;
    SmallVector<Operation *> spent;
    for (Operation &op : llvm::make_early_inc_range(block)) {
      if (op.hasTrait<OpTrait::IsTerminator>())
        leaving = send(&op, extraOut);
      else if (failed(resolve(&op, spent)))
        return failure();
    }
    for (Operation *op : llvm::reverse(spent))
      op->erase();
    block.eraseArguments(0, oldArguments);
    return leaving;
  }

  LogicalResult resolve(Operation *op, SmallVectorImpl<Operation *> &spent) {
    bool passesHandles = hasHandle(op->getOperandTypes()) || hasHandle(op->getResultTypes());
    SmallVector<Value> extra;
    if (auto found = op->getNumRegions() ? changed.find(op) : changed.end(); found != changed.end())
      extra = found->second.takeVector();
    if (!passesHandles && extra.empty()) {
      for (Region &region : op->getRegions())
        for (Block &block : region)
          if (failed(resolve(block, {}, {}, {})))
            return failure();
      return success();
    }
    if (std::optional<LogicalResult> result = evaluateHandleOp(op, handles, explicitAddresses)) {
      spent.push_back(op);
      return *result;
    }
    if (!isa<scf::ForOp, scf::IfOp, scf::WhileOp, func::CallOp, arith::SelectOp, UndefOp>(op)) {
      if (!extra.empty() || hasHandle(op->getResultTypes()))
        return op->emitOpError("cannot give a tile or a view, or change one that is made outside it");
      return bindOperands(op, handles);
    }
    spent.push_back(op);
    if (auto select = dyn_cast<arith::SelectOp>(op))
      return resolve(select);

    FailureOr<Passed> results = resolveEdges(op, extra);
    if (failed(results))
      return failure();
    SmallVector<Type> types(op->getResultTypes());
    llvm::append_range(types, ValueRange(extra).getTypes());
    ScalarBuilder builder(op);
    SmallVector<Value> flat;
    if (isa<UndefOp>(op)) {
      for (Type type : withPartsForHandles(types))
        flat.push_back(builder.create<UndefOp>(type));
    } else {
      auto regions = takeRegions(op);
      Operation *flatOp =
          builder.create(op->getLoc(), op->getName().getIdentifier(), op->getOperands(),
                         withPartsForHandles(types), op->getAttrDictionary().getValue(), {}, regions);
      flat = flatOp->getResults();
    }
    receive(builder, op->getResults(), extra, flat, *results);
    return success();
  }

  static SmallVector<std::unique_ptr<Region>> takeRegions(Operation *op) {
    SmallVector<std::unique_ptr<Region>> regions;
    for (Region &region : op->getRegions())
      regions.emplace_back(std::make_unique<Region>())->takeBody(region);
    return regions;
  }

  /// Rewrites the operands and regions of `op`, and gives the handles among its results and `extra`.
  FailureOr<Passed> resolveEdges(Operation *op, ArrayRef<Value> extra) {
    if (auto branch = dyn_cast<scf::IfOp>(op))
      return resolve(branch, extra);
    if (!op->getNumRegions()) {
      Passed expected = wholeHandles(op->getOperandTypes());
      if (failed(checkAgree(op, expected, send(op, {}))))
        return failure();
      return wholeHandles(op->getResultTypes());
    }
    // A loop's last region leads back to its first, and its first leads out.
    Passed initial = send(op, extra);
    FailureOr<Passed> first = resolve(op->getRegion(0).front(), initial, extra, extra);
    FailureOr<Passed> last = failed(first) || isa<scf::ForOp>(op)
                                 ? first
                                 : resolve(op->getRegion(1).front(), *first, extra, extra);
    if (failed(last) || failed(checkAgree(op, initial, *last)))
      return failure();
    return first;
  }

  FailureOr<Passed> resolve(scf::IfOp branch, ArrayRef<Value> extra) {
    if (!branch.elseBlock()) {
      OpBuilder builder(branch);
      scf::IfOp::ensureTerminator(branch.getElseRegion(), builder, branch.getLoc());
    }
    Passed before;
    for (Value value : extra)
      before.push_back(handles[value]);
    FailureOr<Passed> yes = resolve(*branch.thenBlock(), {}, {}, extra);
    if (failed(yes))
      return failure();
    for (auto [value, handle] : llvm::zip(extra, before))
      handles[value] = handle;
    FailureOr<Passed> no = resolve(*branch.elseBlock(), {}, {}, extra);
    if (failed(no) || failed(checkAgree(branch, *yes, *no)))
      return failure();
    return yes;
  }

  LogicalResult resolve(arith::SelectOp select) {
    Handle yes = handles[select.getTrueValue()], no = handles[select.getFalseValue()];
    if (failed(checkAgree(select, {yes}, {no})))
      return failure();
    SmallVector<Value> parts, others;
    yes.appendParts(parts);
    no.appendParts(others);
    ScalarBuilder builder(select);
    for (auto [part, other] : llvm::zip_equal(parts, others))
      part = builder.choose(select.getCondition(), part, other);
    receive(builder, select->getResults(), {}, parts, yes);
    return success();
  }

  bool explicitAddresses;
  Handles handles;
  DenseMap<Operation *, SetVector<Value, SmallVector<Value>>> changed;
};

struct ResolveHandles : pto::impl::ResolveHandlesBase<ResolveHandles> {
  using ResolveHandlesBase::ResolveHandlesBase;

  void runOnOperation() override {
    getOperation().walk<WalkOrder::PreOrder>([&](func::FuncOp function) {
      if (failed(Resolver(explicitAddresses).run(function)))
        signalPassFailure();
      return WalkResult::skip();
    });
  }
};

} // namespace
