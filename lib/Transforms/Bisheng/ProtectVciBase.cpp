#include "pto/Transforms/Bisheng/Passes.h"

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

Value withoutSignCasts(Value base) {
  while (auto cast = base.getDefiningOp<UnrealizedConversionCastOp>())
    base = cast.getOperand(0);
  return base;
}

bool isZeroBase(Value base) {
  return matchPattern(withoutSignCasts(base), m_Zero()) ||
         matchPattern(withoutSignCasts(base), m_PosZeroFloat());
}

/// An alloca in a scope stops Bisheng, so each constant is made opaque before the scope and enters it as a
/// register.
void passInRegisters(VecScopeOp scope, ArrayRef<VciOp> indices) {
  DenseMap<Attribute, Value> opaqueOf;
  for (VciOp vci : indices) {
    TypedAttr constant;
    (void)matchPattern(withoutSignCasts(vci.getIndex()), m_Constant(&constant));
    Value &opaque = opaqueOf[constant];
    if (!opaque) {
      VectorBuilder outside(scope);
      outside.setLoc(vci.getLoc());
      opaque = outside.create<OpaqueOp>(constant.getType(), outside.constant(constant));
    }
    vci.getIndexMutable().assign(opaque);
  }
}

/// `indices` are in the order of the text. Each kind of ramp is made once, outside the scope's loops and as
/// late as can be, since it takes a register from then on.
void addToZeroBased(VecScopeOp scope, ArrayRef<VciOp> indices) {
  DenseMap<std::pair<Type, Order>, std::pair<Value, Value>> rampsAndMasks;
  for (VciOp vci : indices) {
    auto &[ramp, mask] = rampsAndMasks[{vci.getType(), vci.getOrder()}];
    if (!ramp) {
      VectorBuilder top(scope.getBody().front().findAncestorOpInBlock(*vci));
      top.setLoc(vci.getLoc());
      ramp = top.create<VciOp>(vci.getType(), top.scalar(vci.getType().getElementType(), 0), vci.getOrder());
      mask = top.allLanesOf(ramp);
    }
    vci.replaceAllUsesWith(
        isZeroBase(vci.getIndex()) ? ramp : VectorBuilder(vci).masked<VaddsOp>({ramp, vci.getIndex()}, mask));
  }
  for (VciOp vci : indices)
    vci.erase();
  for (auto [ramp, mask] : llvm::make_second_range(rampsAndMasks))
    if (mask.use_empty())
      mask.getDefiningOp()->erase();
}

struct ProtectVciBase : pto::impl::ProtectVciBaseBase<ProtectVciBase> {
  using ProtectVciBaseBase::ProtectVciBaseBase;

  void runOnOperation() override {
    if (strategy == VciBase::Immediate)
      return;
    getOperation().walk([&](VecScopeOp scope) {
      SmallVector<VciOp> inRegisters, added;
      scope.walk([&](VciOp vci) {
        Value base = withoutSignCasts(vci.getIndex());
        // Bisheng may fold a run-time base to an immediate, and has also lost one that stayed in a register.
        if (strategy == VciBase::Vadds ||
            !(matchPattern(base, m_Constant()) || base.getDefiningOp<OpaqueOp>()))
          added.push_back(vci);
        else if (!isZeroBase(base) && !base.getDefiningOp<OpaqueOp>())
          inRegisters.push_back(vci);
      });
      passInRegisters(scope, inRegisters);
      addToZeroBased(scope, added);
    });
  }
};

} // namespace
