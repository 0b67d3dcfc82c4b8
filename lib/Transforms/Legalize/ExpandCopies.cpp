#include "pto/Transforms/Legalize/Passes.h"

#include "CopyLoops.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Matchers.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Physical/DMAOps.h"
#include "pto/Target/Control.h"
#include "llvm/ADT/TypeSwitch.h"

namespace pto {
#define GEN_PASS_DEF_EXPANDCOPIES
#include "pto/Transforms/Legalize/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

void pto::emitInScalarLoops(ScalarBuilder &builder, ArrayRef<CopyLoop> loops, Value source, Value destination,
                            function_ref<void(Value, Value)> emitCopy) {
  if (loops.empty())
    return emitCopy(source, destination);
  const CopyLoop &outer = loops.back();
  builder.forEach(0, outer.count, 1, [&](Value trip) {
    Value from = builder.advanceBytes(source, builder.mul(trip, outer.sourceStride));
    Value to = builder.advanceBytes(destination, builder.mul(trip, outer.destinationStride));
    emitInScalarLoops(builder, loops.drop_back(), from, to, emitCopy);
  });
}

namespace {

/// The two innermost loops run in the DMA engine, and the rest as scalar loops around `emitCopy`.
/// The engine's loop counts are 1 between copies, unless the program has set them: `countsAreSet`.
template <typename SetSize, typename SetStride1, typename SetStride2, typename CopyOp>
void expandLoops(ScalarBuilder &builder, CopyOp op, bool countsAreSet,
                 function_ref<void(Value, Value)> emitCopy) {
  SmallVector<CopyLoop> loops;
  for (auto [count, source, destination] :
       llvm::zip(op.getLoopCounts(), op.getLoopSrcStrides(), op.getLoopDstStrides()))
    loops.push_back({count, source, destination});
  size_t inHardware = std::min<size_t>(loops.size(), 2);
  Value one = builder.i64(1);
  if (inHardware > 0)
    builder.create<SetStride1>(loops[0].sourceStride, loops[0].destinationStride);
  if (inHardware > 1)
    builder.create<SetStride2>(loops[1].sourceStride, loops[1].destinationStride);
  if (inHardware > 0 || countsAreSet)
    builder.create<SetSize>(inHardware > 0 ? loops[0].count : one, inHardware > 1 ? loops[1].count : one);

  emitInScalarLoops(builder, ArrayRef(loops).drop_front(inHardware), op.getSource(), op.getDestination(),
                    emitCopy);

  if (inHardware > 0)
    builder.create<SetSize>(one, one);
  op.erase();
}

void expandLoad(MteGmUbOp op, bool countsAreSet) {
  ScalarBuilder builder(op);
  if (op.getPadValue())
    builder.create<SetMovPadValOp>(op.getPadValue());
  expandLoops<SetLoopSizeOutToUbOp, SetLoop1StrideOutToUbOp, SetLoop2StrideOutToUbOp>(
      builder, op, countsAreSet, [&](Value from, Value to) {
        Value zero = builder.i64(0);
        // The instruction moves a wider element as 32-bit words, and counts its padding in those.
        int64_t words = llvm::divideCeil(pointeeBytes(from), sizeof(uint32_t));
        auto padding = [&](Value count) { return count ? builder.mul(count, words) : zero; };
        Value left = padding(op.getLeftPaddingCount()), right = padding(op.getRightPaddingCount());
        builder.create<CopyGmToUbufOp>(from, to, zero, op.getNBurst(), op.getLenBurst(), left, right,
                                       builder.boolean(bool(op.getPadValue())), op.getL2CacheCtl(),
                                       op.getNburstSrcStride(), op.getNburstDstStride());
      });
}

void expandStore(MteUbGmOp op, bool countsAreSet) {
  ScalarBuilder builder(op);
  expandLoops<SetLoopSizeUbToOutOp, SetLoop1StrideUbToOutOp, SetLoop2StrideUbToOutOp>(
      builder, op, countsAreSet, [&](Value from, Value to) {
        Value zero = builder.i64(0), cache = op.getL2CacheCtl();
        builder.create<CopyUbufToGmOp>(from, to, zero, op.getNBurst(), op.getLenBurst(), cache ? cache : zero,
                                       op.getNburstDstStride(), op.getNburstSrcStride());
      });
}

void writeControlField(Operation *op, ControlField field) {
  ScalarBuilder builder(op);
  Value control = builder.create<GetCtrlOp>(builder.getI64Type());
  Value others = builder.bitAnd(control, ~(llvm::maskTrailingOnes<uint64_t>(field.width) << field.shift));
  // Sums of 16-bit floats would saturate otherwise.
  if (isa<SetAtomicF16Op, SetAtomicBF16Op>(op))
    others = builder.bitAnd(others, ~(uint64_t{1} << chip::globalSaturationBit));
  builder.create<SetCtrlOp>(builder.bitOr(others, field.value << field.shift));
  op->erase();
}

struct ExpandCopies : pto::impl::ExpandCopiesBase<ExpandCopies> {
  void runOnOperation() override {
    CubeCopyExpander cube(getOperation());
    bool countsAreSet = false;
    getOperation().walk([&](Operation *op) {
      // Whoever calls a function may have set the counts.
      if (auto function = dyn_cast<func::FuncOp>(op))
        countsAreSet |= function.isPublic() && !function.isExternal() && !isKernel(function) &&
                        !function->hasAttr(simtEntryAttrName);
      if (isa<SetLoopSizeOutToUbOp, SetLoopSizeUbToOutOp>(op))
        countsAreSet |=
            !matchPattern(op->getOperand(0), m_One()) || !matchPattern(op->getOperand(1), m_One());
    });
    getOperation().walk([&](Operation *op) {
      TypeSwitch<Operation *>(op)
          .Case([&](MteGmUbOp copy) { expandLoad(copy, countsAreSet); })
          .Case([&](MteUbGmOp copy) { expandStore(copy, countsAreSet); })
          .Case<SetAtomicAddOp, SetAtomicMaxOp, SetAtomicMinOp, SetAtomicNoneOp, SetAtomicF32Op,
                SetAtomicF16Op, SetAtomicBF16Op, SetAtomicS32Op, SetAtomicS16Op, SetAtomicS8Op>(
              [](auto mode) { writeControlField(mode, mode.field); })
          .Default([&](Operation *other) { cube.expand(other); });
    });
    getOperation().walk(fitCopyToHardware);
  }
};

} // namespace
