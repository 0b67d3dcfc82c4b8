#include "pto/Transforms/Normalize/Passes.h"

#include "pto/Dialect/Physical/ConversionOps.h"

namespace pto {
#define GEN_PASS_DEF_MATCHMASKS
#include "pto/Transforms/Normalize/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

namespace {

struct MatchMasks : pto::impl::MatchMasksBase<MatchMasks> {
  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      if (!op->hasTrait<MasksAdaptToLanes>())
        return;
      VRegType data = getDataType(op);
      Type wanted = data ? data.getMaskType() : op->getResult(0).getType();
      for (OpOperand &operand : op->getOpOperands()) {
        Type given = operand.get().getType();
        if (!isa<MaskType>(given) || given == wanted)
          continue;
        emitWarning(op->getLoc()) << "'" << op->getName() << "' reads the bits of a " << given << " as a "
                                  << wanted << "; if that is meant, say so with pto.pbitcast";
        operand.set(OpBuilder(op).create<PbitcastOp>(op->getLoc(), wanted, operand.get()));
      }
    });
  }
};

} // namespace
