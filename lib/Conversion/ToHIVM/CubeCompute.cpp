// The `mad` family.
#include "Cube.h"
#include "pto/Dialect/Physical/CubeComputeOps.h"

using namespace mlir;
using namespace pto;

static LogicalResult emitMad(Emitter &emitter, Operation *op, const Mad &mad) {
  llvm::Value *shape = emitter.argument(
      op, packed({{mad.m, 0, 12, "extent m"}, {mad.k, 12, 12, "extent k"}, {mad.n, 24, 12, "extent n"}}));
  if (!shape)
    return failure();
  uint64_t modes = encodingOf(mad.unitFlag) << 55 | uint64_t{mad.disableGemv} << 61 |
                   uint64_t{mad.start == Accumulator::Bias} << 62 |
                   uint64_t{mad.start == Accumulator::Zero} << 63;

  // The bias's address travels in the upper half of the destination's.
  llvm::IRBuilder<> &builder = emitter.builder;
  llvm::Value *destination = emitter.get(mad.dst);
  if (mad.bias) {
    llvm::Value *bias = builder.CreateShl(emitter.toInteger(emitter.get(mad.bias), 64), 32);
    destination = builder.CreateIntToPtr(builder.CreateOr(emitter.toInteger(destination, 64), bias),
                                         destination->getType());
  }

  ControlOverride control;
  control.set(ControlOverride::HiF8, isa<HiF8Type>(pointeeOf(mad.lhs)));
  control.set(ControlOverride::Tf32, mad.tf32.has_value());
  control.set(ControlOverride::Tf32RoundsAway, encodingOf(mad.tf32));
  control.set(ControlOverride::NDirection, mad.nDirection);
  if (mad.saturation)
    control.set(ControlOverride::NoSaturation, encodingOf(mad.saturation));
  control.call(emitter, mad.getIntrinsic(),
               {destination, emitter.get(mad.lhs), emitter.get(mad.rhs), withBits(emitter, shape, modes)});
  return success();
}

void pto::addCubeComputeLowerings(LoweringTable &table) {
  table.add<MadOp, MadAccOp, MadBiasOp, MadMxOp, MadMxAccOp, MadMxBiasOp>(
      [](Emitter &emitter, auto op) { return emitMad(emitter, op, op.getParts()); });
}
