#include "pto/Transforms/Passes.h"

#include "VectorBuilder.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Matchers.h"
#include "pto/Dialect/ArithmeticOps.h"
#include "pto/Dialect/ScalarOps.h"
#include "pto/Dialect/ShuffleOps.h"
#include "pto/Dialect/StructureOps.h"

namespace pto {
#define GEN_PASS_DEF_PROTECTVCIBASE
#include "pto/Transforms/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

namespace {

bool isZeroBase(Value base) {
  while (auto cast = base.getDefiningOp<UnrealizedConversionCastOp>())
    base = cast.getOperand(0);
  return matchPattern(base, m_Zero()) || matchPattern(base, m_PosZeroFloat());
}

/// Tells the values that only the running kernel knows from those that Bisheng might work out.
/// In doubt it says "might": that costs one scalar load, and the other mistake gives wrong indices.
class RunTimeValues {
public:
  explicit RunTimeValues(func::FuncOp function) {
    function.walk([&](Operation *op) { hasScalarStore |= isa<StoreOp, StoreScalarOp>(op); });
  }

  bool contains(Value value, unsigned depth = 0) {
    constexpr unsigned deepest = 32;
    if (auto found = known.find(value); found != known.end())
      return found->second;
    bool result = depth < deepest && !isComparedForEquality(value) && decide(value, depth + 1);
    return known[value] = result;
  }

private:
  /// Under `if (x == 64)`, x is a constant.
  static bool isComparedForEquality(Value value) {
    return llvm::any_of(value.getUsers(), [](Operation *user) {
      auto compare = dyn_cast<arith::CmpIOp>(user);
      return isa<arith::CmpFOp>(user) || (compare && compare.getPredicate() <= arith::CmpIPredicate::ne);
    });
  }

  bool decide(Value value, unsigned depth) {
    if (auto argument = dyn_cast<BlockArgument>(value)) {
      Operation *owner = argument.getOwner()->getParentOp();
      auto loop = dyn_cast<scf::ForOp>(owner);
      if (!loop || value != loop.getInductionVar())
        return isKernel(owner);
      // A counter is unknown for as long as its loop is not unrolled. pto-simplify has removed the loops
      // with constant bounds and one trip, but Bisheng might prove other bounds to give one trip.
      loop->setAttr(noUnrollAttrName, UnitAttr::get(loop.getContext()));
      return matchPattern(loop.getLowerBound(), m_Constant())
                 ? matchPattern(loop.getStep(), m_Constant()) &&
                       (matchPattern(loop.getUpperBound(), m_Constant()) ||
                        contains(loop.getUpperBound(), depth))
                 : contains(loop.getLowerBound(), depth);
    }
    Operation *op = value.getDefiningOp();
    if (isa<GetBlockIdxOp, GetBlockNumOp, GetSubblockIdxOp, GetSubblockNumOp, LdDevOp, OpaqueOp>(op))
      return true;
    if (isa<LoadOp, LoadScalarOp>(op))
      return !hasScalarStore;
    if (isa<UnrealizedConversionCastOp, arith::IndexCastOp, arith::IndexCastUIOp, arith::ExtSIOp,
            arith::ExtUIOp, arith::TruncIOp, arith::SIToFPOp, arith::UIToFPOp, arith::ExtFOp, arith::TruncFOp,
            arith::BitcastOp>(op))
      return contains(op->getOperand(0), depth) && !losesEveryUnknownBit(op);
    if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::ShLIOp, arith::AddFOp, arith::MulFOp>(op))
      return false;
    // Two unknowns can cancel, as in (x + 64) - x, unless they only ever add up.
    Value left = op->getOperand(0), right = op->getOperand(1);
    if (matchPattern(right, m_Constant()))
      return contains(left, depth);
    if (matchPattern(left, m_Constant()))
      return contains(right, depth);
    return isa<arith::AddIOp>(op) && isSum(left) && isSum(right) && contains(left, depth) &&
           contains(right, depth);
  }

  static bool isSum(Value value) {
    APInt factor;
    return !value.getDefiningOp<arith::SubIOp>() &&
           !(matchPattern(value, m_Op<arith::MulIOp>(matchers::m_Any(), m_ConstantInt(&factor))) &&
             factor.isNegative());
  }

  /// i * 256 + 64 is a constant once it is cut to 8 bits.
  static bool losesEveryUnknownBit(Operation *cast) {
    Type type = cast->getResult(0).getType();
    return isa<arith::TruncIOp, arith::IndexCastOp, arith::IndexCastUIOp>(cast) &&
           (type.isInteger(8) || type.isInteger(16)) && !isa<BlockArgument>(cast->getOperand(0));
  }

  bool hasScalarStore = false;
  DenseMap<Value, bool> known;
};

/// An alloca in a scope stops Bisheng, so each opaque value is made before the scope and enters it as a
/// register.
void passInRegisters(VecScopeOp scope, ArrayRef<VciOp> indices, RunTimeValues &runTime) {
  DenseMap<Value, Value> opaqueOf;
  DenseMap<Type, Value> opaqueZeros;
  for (VciOp vci : indices) {
    Value base = vci.getIndex();
    if (runTime.contains(base))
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
