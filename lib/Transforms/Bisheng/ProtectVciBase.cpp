#include "pto/Transforms/Bisheng/Passes.h"

#include "RunTimeValues.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Matchers.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Core/StructureOps.h"
#include "pto/Dialect/Physical/ArithmeticOps.h"
#include "pto/Dialect/Physical/ShuffleOps.h"
#include "pto/Dialect/Physical/VectorBuilder.h"

namespace pto {
#define GEN_PASS_DEF_PROTECTVCIBASE
#include "pto/Transforms/Bisheng/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

namespace {

bool isZeroBase(Value base) {
  while (auto cast = base.getDefiningOp<UnrealizedConversionCastOp>())
    base = cast.getOperand(0);
  return matchPattern(base, m_Zero()) || matchPattern(base, m_PosZeroFloat());
}

/// An alloca in a scope stops Bisheng, so each opaque value is made before the scope and enters it as a
/// register.
void passInRegisters(VecScopeOp scope, ArrayRef<VciOp> indices, RunTimeValues &runTime) {
  DenseMap<Value, Value> opaqueOf;
  DenseMap<Type, Value> opaqueZeros;
  for (VciOp vci : indices) {
    Value base = vci.getIndex();
    if (runTime.keepUnknown(base))
      continue;
    VectorBuilder outside(scope), inside(vci);
    outside.setLoc(vci.getLoc());
    while (auto cast = base.getDefiningOp<UnrealizedConversionCastOp>())
      base = cast.getOperand(0);
    Type type = base.getType();
    if (!scope->isAncestor(base.getParentRegion()->getParentOp())) {
      Value &opaque = opaqueOf[base];
      opaque = opaque ? opaque : outside.create<OpaqueOp>(type, base);
      vci.getIndexMutable().assign(opaque);
      continue;
    }
    // Computed in the scope: add a zero that Bisheng cannot see.
    Value &zero = opaqueZeros[type];
    if (!zero) {
      Value constant = outside.scalar(type, -0.0);
      zero = outside.create<OpaqueOp>(constant.getType(), constant);
    }
    if (type != zero.getType())
      base = inside.create<UnrealizedConversionCastOp>(zero.getType(), base).getResult(0);
    vci.getIndexMutable().assign(type.isInteger() ? Value(inside.create<arith::AddIOp>(base, zero))
                                                  : inside.create<arith::AddFOp>(base, zero));
  }
}

void addToZeroBased(VecScopeOp scope, ArrayRef<VciOp> indices) {
  VectorBuilder top(&scope.getBody().front().front());
  DenseMap<std::pair<Type, Order>, std::pair<Value, Value>> rampsAndMasks;
  for (VciOp vci : indices) {
    auto &[ramp, mask] = rampsAndMasks[{vci.getType(), vci.getOrder()}];
    if (!ramp) {
      top.setLoc(vci.getLoc());
      ramp = top.create<VciOp>(vci.getType(), top.scalar(vci.getType().getElementType(), 0), vci.getOrder());
      mask = top.allLanesOf(ramp);
    }
    vci.replaceAllUsesWith(
        isZeroBase(vci.getIndex()) ? ramp : VectorBuilder(vci).masked<VaddsOp>({ramp, vci.getIndex()}, mask));
  }
  for (VciOp vci : indices)
    vci.erase();
}

struct ProtectVciBase : pto::impl::ProtectVciBaseBase<ProtectVciBase> {
  using ProtectVciBaseBase::ProtectVciBaseBase;

  void runOnOperation() override {
    if (strategy == VciBase::Immediate)
      return;
    getOperation().walk([&](func::FuncOp function) {
      std::optional<RunTimeValues> runTime;
      function.walk([&](VecScopeOp scope) {
        SmallVector<VciOp> indices;
        scope.walk([&](VciOp vci) {
          if (strategy == VciBase::Vadds || !isZeroBase(vci.getIndex()))
            indices.push_back(vci);
        });
        if (indices.empty())
          return;
        if (strategy == VciBase::Vadds)
          return addToZeroBased(scope, indices);
        if (!runTime)
          runTime.emplace(function);
        passInRegisters(scope, indices, *runTime);
      });
    });
  }
};

} // namespace
