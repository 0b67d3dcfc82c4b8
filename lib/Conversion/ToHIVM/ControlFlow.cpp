// scf, calls, and the carrier loop of a vector scope.
#include "Emitter.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/Core/StructureOps.h"

using namespace mlir;
using namespace pto;

namespace {

/// A block whose arguments are phis. It joins its function when it is entered, so blocks print in source
/// order.
class JoinBlock {
public:
  JoinBlock(Emitter &emitter, TypeRange types, const Twine &name = "")
      : emitter(emitter), block(llvm::BasicBlock::Create(emitter.module.getContext(), name, function())) {
    for (Type type : types)
      phis.push_back(llvm::PHINode::Create(emitter.convertType(type), 2, "", block));
  }

  /// Notes an edge from the current block, and returns its target.
  llvm::BasicBlock *edge(ArrayRef<llvm::Value *> arguments = {}) {
    for (auto [phi, argument] : llvm::zip(phis, arguments))
      cast<llvm::PHINode>(phi)->addIncoming(argument, emitter.builder.GetInsertBlock());
    return block;
  }

  llvm::BranchInst *jump(ArrayRef<llvm::Value *> arguments = {}) {
    return emitter.builder.CreateBr(edge(arguments));
  }

  const Values &enter() {
    block->moveAfter(emitter.builder.GetInsertBlock());
    emitter.builder.SetInsertPoint(block);
    return phis;
  }

private:
  llvm::Function *function() { return emitter.builder.GetInsertBlock()->getParent(); }

  Emitter &emitter;
  llvm::BasicBlock *block;
  Values phis;
};

void tagLoop(llvm::BranchInst *backEdge, StringRef property, llvm::Constant *value = nullptr) {
  llvm::LLVMContext &context = backEdge->getContext();
  SmallVector<llvm::Metadata *, 2> fields{llvm::MDString::get(context, property)};
  if (value)
    fields.push_back(llvm::ConstantAsMetadata::get(value));
  llvm::MDNode *loop = llvm::MDNode::getDistinct(context, {nullptr, llvm::MDNode::get(context, fields)});
  loop->replaceOperandWith(0, loop);
  backEdge->setMetadata(llvm::LLVMContext::MD_loop, loop);
}

void tagUnrolling(Emitter &emitter, scf::ForOp loop, llvm::BranchInst *backEdge) {
  auto hint = loop->getAttrOfType<StringAttr>(unrollAttrName);
  if (loop->hasAttr(noUnrollAttrName) || (hint && hint == "disable"))
    tagLoop(backEdge, "llvm.loop.unroll.disable");
  else if (auto factor = loop->getAttrOfType<IntegerAttr>(unrollFactorAttrName))
    tagLoop(backEdge, "llvm.loop.unroll.count",
            emitter.builder.getInt32(factor.getValue().getLimitedValue(INT32_MAX)));
  else if (hint)
    tagLoop(backEdge, hint == "full" ? "llvm.loop.unroll.full" : "llvm.loop.unroll.enable");
}

Values yielded(Emitter &emitter, Block &block) { return emitter.get(block.getTerminator()->getOperands()); }

LogicalResult emitFor(Emitter &emitter, scf::ForOp loop) {
  llvm::IRBuilder<> &builder = emitter.builder;
  if (auto *step = dyn_cast<llvm::ConstantInt>(emitter.get(loop.getStep()));
      step && !step->getValue().isStrictlyPositive())
    return loop.emitOpError() << "needs a positive step, not " << step->getSExtValue();
  JoinBlock header(emitter, loop.getBody()->getArgumentTypes()), body(emitter, {}), exit(emitter, {});
  Values state = emitter.get(loop.getInitArgs());
  state.insert(state.begin(), emitter.get(loop.getLowerBound()));
  header.jump(state);

  ArrayRef<llvm::Value *> current = header.enter();
  emitter.set(loop.getBody()->getArguments(), current);
  builder.CreateCondBr(builder.CreateICmpSLT(current[0], emitter.get(loop.getUpperBound())), body.edge(),
                       exit.edge());
  body.enter();
  if (failed(emitter.emitBlock(*loop.getBody())))
    return failure();
  state = yielded(emitter, *loop.getBody());
  state.insert(state.begin(), builder.CreateAdd(current[0], emitter.get(loop.getStep())));
  tagUnrolling(emitter, loop, header.jump(state));
  exit.enter();
  emitter.set(loop.getResults(), current.drop_front());
  return success();
}

LogicalResult emitIf(Emitter &emitter, scf::IfOp branch) {
  JoinBlock taken(emitter, {}), join(emitter, branch.getResultTypes());
  std::optional<JoinBlock> otherwise;
  if (branch.elseBlock())
    otherwise.emplace(emitter, TypeRange());
  emitter.builder.CreateCondBr(emitter.get(branch.getCondition()), taken.edge(),
                               otherwise ? otherwise->edge() : join.edge());
  auto emitArm = [&](JoinBlock &arm, Block &source) {
    arm.enter();
    if (failed(emitter.emitBlock(source)))
      return false;
    join.jump(yielded(emitter, source));
    return true;
  };
  if (!emitArm(taken, *branch.thenBlock()) || (otherwise && !emitArm(*otherwise, *branch.elseBlock())))
    return failure();
  emitter.set(branch.getResults(), join.enter());
  return success();
}

LogicalResult emitWhile(Emitter &emitter, scf::WhileOp loop) {
  JoinBlock header(emitter, loop.getInits().getTypes()), body(emitter, {}), exit(emitter, {});
  header.jump(emitter.get(loop.getInits()));
  emitter.set(loop.getBeforeArguments(), header.enter());
  if (failed(emitter.emitBlock(*loop.getBeforeBody())))
    return failure();
  Values passed = emitter.get(loop.getConditionOp().getArgs());
  emitter.builder.CreateCondBr(emitter.get(loop.getConditionOp().getCondition()), body.edge(), exit.edge());
  body.enter();
  emitter.set(loop.getAfterArguments(), passed);
  if (failed(emitter.emitBlock(*loop.getAfterBody())))
    return failure();
  header.jump(yielded(emitter, *loop.getAfterBody()));
  exit.enter();
  emitter.set(loop.getResults(), passed);
  return success();
}

/// Bisheng outlines a tagged loop of one trip, whose latch has one predecessor that branches only to it.
LogicalResult emitCarrierLoop(Emitter &emitter, VecScopeOp scope) {
  llvm::IRBuilder<> &builder = emitter.builder;
  Type counterType = IndexType::get(scope.getContext());
  JoinBlock header(emitter, counterType), body(emitter, {}), latch(emitter, {}, "aivscope.latch"),
      exit(emitter, {});
  header.jump(builder.getInt64(0));
  llvm::Value *trip = header.enter().front();
  builder.CreateCondBr(builder.CreateICmpSLT(trip, builder.getInt64(1)), body.edge(), exit.edge());
  body.enter();
  if (failed(emitter.emitBlock(scope.getBody().front())))
    return failure();
  latch.jump();
  latch.enter();
  tagLoop(header.jump(builder.CreateAdd(trip, builder.getInt64(1))), "llvm.loop.aivector_scope");
  exit.enter();
  return success();
}

void emitCall(Emitter &emitter, func::CallOp op) {
  llvm::Function *callee = emitter.getFunction(op.getCalleeAttr().getAttr());
  llvm::CallInst *call = emitter.builder.CreateCall(callee, emitter.get(op.getOperands()));
  call->setCallingConv(callee->getCallingConv());
  emitter.setResults(op, call);
}

void emitReturn(Emitter &emitter, func::ReturnOp op) {
  Values results = emitter.get(op.getOperands());
  if (results.size() > 1)
    emitter.builder.CreateAggregateRet(results.data(), results.size());
  else
    emitter.builder.CreateRet(results.empty() ? nullptr : results.front());
}

} // namespace

void pto::addControlFlowLowerings(LoweringTable &table) {
  table.add<scf::ForOp>(emitFor);
  table.add<scf::IfOp>(emitIf);
  table.add<scf::WhileOp>(emitWhile);
  table.add<VecScopeOp>(emitCarrierLoop);
  table.add<func::CallOp>(emitCall);
  table.add<func::ReturnOp>(emitReturn);
}
