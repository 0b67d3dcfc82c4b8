#include "pto/Dialect/Physical/LoadStoreOps.h"

#include "../OpGroups.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace pto;

StoreDist VstsOp::getDistOrDefault() {
  unsigned bits = elementBits(getValue().getType().getElementType());
  return getDist().value_or(bits == 8    ? StoreDist::NORM_B8
                            : bits == 16 ? StoreDist::NORM_B16
                                         : StoreDist::NORM_B32);
}

LogicalResult VstsOp::verify() {
  // A distribution reads the mask at its own granularity, whatever the register holds.
  return getDist() ? success() : verifyMasksMatchLanes(*this);
}

LogicalResult VldusOp::verify() {
  if (bool(getIncrement()) != bool(getUpdatedBase()))
    return emitOpError("takes an increment exactly when it returns the advanced pointer");
  return success();
}

LogicalResult VstusOp::verify() {
  unsigned registerBits =
      getValue().getType().getLanes() * elementBits(getValue().getType().getElementType());
  unsigned most = registerBits / std::max(elementBits(getBase().getType().getElementType()), 8U);
  if (APInt count; matchPattern(getOffset(), m_ConstantInt(&count)) && count.ugt(most))
    return emitOpError() << "stores 0 to " << most << " elements of a register, not " << count.getSExtValue();
  return success();
}

/// Bytes are addressed by 16-bit offsets; wider elements by offsets of their own width.
static LogicalResult verifyIndexed(Operation *op, Type element, VRegType offsets, MaskType mask) {
  unsigned bits = std::max(elementBits(element), 16U);
  if (elementBits(offsets.getElementType()) != bits || mask.getLaneBits() != bits)
    return op->emitOpError() << "needs " << bits << "-bit offsets and !pto.mask<b" << bits
                             << "> for elements of " << element;
  return success();
}

LogicalResult Vgather2Op::verify() {
  Type stored = getSource().getType().getElementType(), lane = getType().getElementType();
  if (elementBits(stored) == 8 ? !lane.isInteger(16) : elementBits(lane) != elementBits(stored))
    return emitOpError() << "cannot gather " << stored << " into lanes of " << lane
                         << ": bytes go into 16-bit integers, and other elements keep their width";
  return verifyIndexed(*this, stored, getOffsets().getType(), getMask().getType());
}

LogicalResult VscatterOp::verify() {
  Type stored = getDestination().getType().getElementType(), lane = getValue().getType().getElementType();
  if (elementBits(lane) != elementBits(stored))
    return emitOpError() << "cannot scatter lanes of " << lane << " through a pointer to " << stored;
  return verifyIndexed(*this, stored, getOffsets().getType(), getMask().getType());
}

#define GET_OP_CLASSES
#include "pto/Dialect/Physical/LoadStoreOps.cpp.inc"

void pto::registerLoadStoreOps(PTODialect &dialect) {
  dialect.add<
#define GET_OP_LIST
#include "pto/Dialect/Physical/LoadStoreOps.cpp.inc"
      >();
}
