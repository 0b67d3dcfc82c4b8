#include "IntrinsicName.h"

#include "pto/Dialect/Physical/ShuffleOps.h"

using namespace mlir;
using namespace pto;

/// The element type that Emitter holds such lanes in.
static Type storedLane(Type lane) {
  if (lane.isInteger(64) || !isa<IntegerType, Float32Type, Float16Type, BFloat16Type>(lane))
    return IntegerType::get(lane.getContext(), std::min(elementBits(lane), 32U), IntegerType::Unsigned);
  return lane;
}

static Type pointedLane(Operation *op) {
  Type stored = cast<PtrType>(op->getOperand(0).getType()).getElementType();
  // An access that keeps the width is named after its register.
  auto result = op->getNumResults() ? dyn_cast<VRegType>(op->getResult(0).getType()) : nullptr;
  return result && elementBits(result.getElementType()) == elementBits(stored) ? result.getElementType()
                                                                               : stored;
}

static void describeLanes(StringRef key, Type lane, bool exactTypes, raw_ostream &name) {
  if (key == "dma" && isa<Float8E4M3FNType, HiF8Type>(lane)) {
    name << (isa<HiF8Type>(lane) ? "hif8" : "e4m3");
    return;
  }
  lane = exactTypes ? lane : storedLane(lane);
  unsigned bits = elementBits(lane), lanes = registerBits / bits;
  if (key == "vec" && lane.isInteger())
    name << "v" << lanes << "i" << bits;
  else if (key == "vec" || key == "svec")
    name << "v" << lanes << elementName(lane);
  else if (key == "sign")
    name << (lane.isUnsignedInteger() ? "u" : "s");
  else if (key == "bits" || key == "lanes")
    name << (key == "bits" ? bits : lanes);
  else
    name << elementName(lane);
}

static void describe(StringRef placeholder, Operation *op, bool exactTypes, raw_ostream &name) {
  auto [key, text] = placeholder.split(':');
  auto resultType = [&] { return cast<VRegType>(op->getResult(0).getType()); };
  if (key.consume_front("$")) {
    name << op->getAttrOfType<StringAttr>(key).getValue();
  } else if (key == "post") {
    name << (isPostUpdate(op) ? ".post" : "");
  } else if (key == "mask") {
    name << "b"
         << cast<MaskType>(*llvm::find_if(op->getOperandTypes(), llvm::IsaPred<MaskType>)).getLaneBits();
  } else if (key == "variant") {
    auto dup = cast<VdupOp>(op);
    name << (!isa<VRegType>(dup.getInput().getType()) ? "s"
             : dup.getPosition() == Position::Highest ? "m"
                                                      : "");
  } else if (key == "widening") {
    name << (resultType().getLanes() < getDataType(op).getLanes() ? text : "");
  } else if (key == "immediate" || key == "register") {
    name << ((op->getNumOperands() == 0) == (key == "immediate") ? text : "");
  } else {
    Type lane = key.consume_front("result.")    ? resultType().getElementType()
                : key.consume_front("pointer.") ? pointedLane(op)
                                                : getDataType(op).getElementType();
    describeLanes(key, lane, exactTypes, name);
  }
}

SmallString<64> pto::expandIntrinsicName(StringRef pattern, Operation *op, bool exactTypes) {
  SmallString<64> name;
  llvm::raw_svector_ostream stream(name);
  while (!pattern.empty()) {
    auto [literal, rest] = pattern.split('{');
    stream << literal;
    StringRef placeholder;
    std::tie(placeholder, pattern) = rest.split('}');
    if (!placeholder.empty())
      describe(placeholder, op, exactTypes, stream);
  }
  return name;
}
