#include "pto/Dialect/VMI/CompositeOps.h"

#include "../OpGroups.h"

using namespace mlir;

namespace pto::vmi {

LogicalResult ConstantOp::verify() {
  Type given = getValue().getElementType(), lane = getType().getElementType();
  bool fits = given == lane || (given.isInteger() && lane.isInteger(given.getIntOrFloatBitWidth()));
  if (fits && isa<DenseIntOrFPElementsAttr>(getValue()) &&
      getValue().getNumElements() == getType().getLength())
    return success();
  return emitOpError() << "needs a dense value of " << getType().getLength() << " elements of " << lane;
}

static LogicalResult verifyHalves(Operation *op, Type whole, Type half) {
  if (laneBits(whole) == 2 * laneBits(half))
    return success();
  return op->emitOpError() << "needs the lanes of " << half << " to be half as wide as those of " << whole;
}

LogicalResult UnzipOp::verify() { return verifyHalves(*this, getSource().getType(), getLow().getType()); }
LogicalResult ZipOp::verify() { return verifyHalves(*this, getType(), getLow().getType()); }

LogicalResult ShuffleOp::verify() {
  VMIVRegType source = getSource().getType();
  if (getType() != VMIVRegType::get(getContext(), getType().getLength(), source.getElementType()) ||
      getType().getLength() != static_cast<int64_t>(getIndices().size()))
    return emitOpError() << "gives a lane of " << source.getElementType() << " for each of its "
                         << getIndices().size() << " indices";
  for (int64_t index : getIndices())
    if (index < 0 || index >= source.getLength())
      return emitOpError() << "has no lane " << index << " in " << source;
  return success();
}

static LogicalResult verifyChannels(Operation *op, VMIVRegType whole, TypeRange channels) {
  auto count = static_cast<int64_t>(channels.size());
  auto isChannel = [&](Type type) {
    auto channel = cast<VMIVRegType>(type);
    return channel.getElementType() == whole.getElementType() &&
           channel.getLength() * count == whole.getLength();
  };
  if (count > 0 && llvm::all_of(channels, isChannel))
    return success();
  return op->emitOpError() << "needs channels that share the lanes of " << whole << " equally";
}

LogicalResult ChannelSplitOp::verify() {
  return verifyChannels(*this, getSource().getType(), getResultTypes());
}
LogicalResult ChannelMergeOp::verify() { return verifyChannels(*this, getType(), getOperandTypes()); }

LogicalResult TransposeOp::verify() {
  if (Type element = cast<PtrType>(getSource().getType()).getElementType(); elementBits(element) != 16)
    return emitOpError() << "takes elements of 16 bits, not " << element << "; pto.ttrans takes any";
  return success();
}

} // namespace pto::vmi

#define GET_OP_CLASSES
#include "pto/Dialect/VMI/CompositeOps.cpp.inc"

void pto::registerCompositeOps(PTODialect &dialect) {
  dialect.add<
#define GET_OP_LIST
#include "pto/Dialect/VMI/CompositeOps.cpp.inc"
      >();
}
