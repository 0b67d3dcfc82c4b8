#include "Reassociate.h"

#include "Scopes.h"
#include "pto/Dialect/Physical/ArithmeticOps.h"
#include "pto/Optimizer/Passes.h"

namespace pto {
#define GEN_PASS_DEF_REASSOCIATE
#include "pto/Optimizer/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;
using namespace pto::opt;

bool pto::opt::isAssociative(Operation *op, KnownLanes &known) {
  bool isExact = isa<VmaxOp, VminOp, VandOp, VorOp, VxorOp>(op) ||
                 (isa<VaddOp, VmulOp>(op) && VectorBuilder::laneOf(op->getResult(0)).isInteger());
  return isExact && known.isAllTrue(op->getOperand(2));
}

namespace {

/// Operands keep their order, so even the choice between two NaNs stays the same.
class Reassociator {
public:
  void visit(Operation *op) {
    if (isAssociative(op, known))
      rebalance(op, 0);
    else
      noteArrival(op);
  }

private:
  /// How many instructions deep a value is. One that a loop carries counts as late, to keep its cycle short.
  unsigned arrivalOf(Value value) {
    constexpr unsigned late = 64;
    return isa<BlockArgument>(value) ? late : arrivals.lookup(value.getDefiningOp());
  }

  void noteArrival(Operation *op) {
    if (op->getNumResults() == 0 || !isVectorUnitType(op->getResult(0).getType()))
      return;
    unsigned latest = 0;
    for (Value operand : op->getOperands())
      if (isVectorUnitType(operand.getType()))
        latest = std::max(latest, arrivalOf(operand));
    arrivals[op] = latest + !isRegisterCast(op);
  }

  /// Turns (late . a) . b into late . (a . b), and its mirror image likewise.
  void rebalance(Operation *op, unsigned depth) {
    constexpr unsigned deepest = 8;
    for (unsigned side = 0; side < 2 && depth < deepest; ++side) {
      Operation *inner = op->getOperand(side).getDefiningOp();
      if (!inner || inner->getName() != op->getName() || inner->getBlock() != op->getBlock() ||
          !inner->hasOneUse() || !isAssociative(inner, known))
        continue;
      Value late = inner->getOperand(side), a = inner->getOperand(1 - side), b = op->getOperand(1 - side);
      if (arrivalOf(late) <= std::max(arrivalOf(a), arrivalOf(b)))
        continue;
      inner->moveBefore(op);
      inner->setOperand(side, a);
      inner->setOperand(1 - side, b);
      op->setOperand(side, late);
      op->setOperand(1 - side, inner->getResult(0));
      rebalance(inner, depth + 1);
      break;
    }
    noteArrival(op);
  }

  KnownLanes known;
  DenseMap<Operation *, unsigned> arrivals;
};

struct Reassociate : pto::impl::ReassociateBase<Reassociate> {
  void runOnOperation() override {
    forEachScope(getOperation(), [](VecScopeOp scope) {
      Reassociator reassociator;
      forEachOp(scope, [&](Operation *op) { reassociator.visit(op); });
    });
  }
};

} // namespace
