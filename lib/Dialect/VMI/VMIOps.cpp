#include "pto/Dialect/VMI/VMIOps.h"

#include "../OpGroups.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace pto::vmi {

unsigned lengthOf(Value value) {
  auto vector = dyn_cast<VMIVRegType>(value.getType());
  return vector ? vector.getLength() : cast<VMIMaskType>(value.getType()).getLength();
}

unsigned laneBits(Type type) {
  auto vector = dyn_cast<VMIVRegType>(type);
  return vector ? elementBits(vector.getElementType()) : 0;
}

bool isOneOf(Attribute keyword, std::initializer_list<StringRef> words) {
  auto text = dyn_cast_or_null<StringAttr>(keyword);
  return text && llvm::is_contained(words, text.getValue());
}

static Type laneTypeOf(Value vector) { return cast<VMIVRegType>(vector.getType()).getElementType(); }

static SmallVector<Value, 8> operandsAndResults(Operation *op) {
  SmallVector<Value, 8> values(op->getOperands());
  llvm::append_range(values, op->getResults());
  return values;
}

static LogicalResult verifyEqualLengths(Operation *op, Value a, Value b) {
  if (lengthOf(a) == lengthOf(b))
    return success();
  return op->emitOpError() << "needs the same number of lanes in " << a.getType() << " and " << b.getType();
}

LogicalResult verifySameLength(Operation *op) {
  Value first;
  for (Value value : operandsAndResults(op)) {
    if (!isLogical(value.getType()))
      continue;
    first = first ? first : value;
    if (failed(verifyEqualLengths(op, first, value)))
      return failure();
  }
  return success();
}

/// Constants are signless, so a signless integer stands for any integer of its width.
static bool isSameElement(Type a, Type b) {
  return a == b || (a.isInteger() && b.isInteger(a.getIntOrFloatBitWidth()) &&
                    (a.isSignlessInteger() || b.isSignlessInteger()));
}

static LogicalResult verifyScalar(Operation *op, Type scalar, Type lane) {
  if (isSameElement(scalar, lane))
    return success();
  return op->emitOpError() << "needs a scalar of the lanes' type " << lane << ", not " << scalar;
}

LogicalResult verifySameElements(Operation *op) {
  VMIVRegType first;
  for (Value value : operandsAndResults(op)) {
    auto type = dyn_cast<VMIVRegType>(value.getType());
    first = first ? first : type;
    if (type && type != first)
      return op->emitOpError() << "needs vectors of one type, but has " << first << " and " << type;
  }
  // The scalars of a load or store are its strides.
  if (first && !isa<LoadOp, StoreOp>(op))
    for (Type type : op->getOperandTypes())
      if (type.isIntOrFloat() && failed(verifyScalar(op, type, first.getElementType())))
        return failure();
  return success();
}

LogicalResult verifyZeroing(Operation *op) {
  if (auto mode = op->getAttrOfType<StringAttr>("pmode"); mode && mode == "merge")
    return op->emitOpError("has no old value to merge inactive lanes with; use pto.vmi.vsel to choose one");
  return success();
}

static LogicalResult verifyBitwise(Operation *op, Value mask) {
  Type type = op->getResult(0).getType();
  for (Type input : op->getOperands().drop_back(mask ? 1 : 0).getTypes())
    if (input != type)
      return op->emitOpError() << "needs operands and a result of one type, but has " << input << " and "
                               << type;
  if (mask && isa<VMIMaskType>(type))
    return op->emitOpError("takes no governing mask when it works on masks; apply that with pto.vmi.vand");
  return success();
}

static LogicalResult verifyComparison(Operation *op, StringRef mode) {
  if (mode.starts_with("o") && laneTypeOf(op->getOperand(0)).isInteger())
    return op->emitOpError() << "compares integers with \"" << mode.drop_front() << "\", not \"" << mode
                             << "\"";
  return success();
}

static LogicalResult verifyGroups(Operation *op, Value vector, uint64_t groups) {
  if (lengthOf(vector) % groups == 0)
    return success();
  return op->emitOpError() << "cannot split " << lengthOf(vector) << " lanes into " << groups
                           << " equal groups";
}

/// `compact` has one lane for each group of `full`.
static LogicalResult verifyLanePerGroup(Operation *op, Value full, Value compact,
                                        std::optional<uint64_t> group) {
  uint64_t groups = group.value_or(1);
  if (laneTypeOf(full) != laneTypeOf(compact))
    return op->emitOpError() << "needs one element type, but has " << laneTypeOf(full) << " and "
                             << laneTypeOf(compact);
  if (lengthOf(compact) != groups)
    return op->emitOpError() << "has " << groups << (groups == 1 ? " group" : " groups") << ", but "
                             << compact.getType() << " needs {group = " << lengthOf(compact) << "}";
  return verifyGroups(op, full, groups);
}

static LogicalResult verifyReduction(Operation *op, std::optional<uint64_t> group) {
  Value source = op->getOperand(0);
  if (isa<ReduceAddOp, ReduceMulOp>(op) && !op->hasAttr("reassoc") && !op->hasAttr("fixed_order") &&
      isa<FloatType>(laneTypeOf(source)))
    return op->emitOpError() << (isa<ReduceAddOp>(op) ? "adds" : "multiplies")
                             << " floats in an order of its own; write {reassoc} to allow that";
  return failure(failed(verifyEqualLengths(op, source, op->getOperand(1))) ||
                 failed(verifyLanePerGroup(op, source, op->getResult(0), group)));
}

static LogicalResult verifyArgReduction(Operation *op, std::optional<uint64_t> group) {
  Value source = op->getOperand(0), index = op->getOperand(1);
  return failure(failed(verifyEqualLengths(op, source, index)) ||
                 failed(verifyEqualLengths(op, source, op->getOperand(2))) ||
                 failed(verifyLanePerGroup(op, index, op->getResult(0), group)));
}

static LogicalResult verifyHistogram(Operation *op) {
  constexpr unsigned maxBins = 256;
  if (unsigned bins = lengthOf(op->getOperand(0)); bins > maxBins)
    return op->emitOpError() << "counts bytes into at most " << maxBins << " bins, not " << bins;
  return verifyEqualLengths(op, op->getOperand(1), op->getOperand(2));
}

LogicalResult RoundOp::verify() {
  if (getRounding() > Rounding::TowardZero)
    return emitOpError("rounds in mode R, A, F, C or Z");
  return success();
}

LogicalResult IotaOp::verify() { return verifyGroups(*this, getResult(), getGroup().value_or(1)); }

LogicalResult BroadcastOp::verify() {
  if (isa<VMIVRegType>(getValue().getType()))
    return verifyLanePerGroup(*this, getResult(), getValue(), getGroup());
  if (getGroup().value_or(1) != 1)
    return emitOpError("takes a group only with a vector that has a lane for each group");
  if (!getValue().getType().isIntOrFloat())
    return emitOpError() << "broadcasts an integer, a float or a vector, not " << getValue().getType();
  return verifyScalar(*this, getValue().getType(), laneTypeOf(getResult()));
}

LogicalResult CreateGroupMaskOp::verify() {
  if (failed(verifyGroups(*this, getResult(), getNumGroups())))
    return failure();
  if (uint64_t size = lengthOf(getResult()) / getNumGroups(); size != getGroupSize())
    return emitOpError() << "has groups of " << size << " lanes, not " << getGroupSize();
  return success();
}

LogicalResult ConstantMaskOp::verify() {
  if (getValue().getNumElements() != lengthOf(getResult()))
    return emitOpError() << "needs " << lengthOf(getResult()) << " values, not "
                         << getValue().getNumElements();
  return success();
}

//===--- Changes of type ---===//

bool ConvertOp::saturates() {
  Type from = laneTypeOf(getSource()), to = laneTypeOf(getResult());
  if (std::optional<Saturation> mode = getSaturate())
    return mode == Saturation::Sat;
  return elementBits(to) < elementBits(from) || (to.isInteger() && !from.isInteger());
}

static bool isFp4Pair(Type type) { return isa<F4E1M2x2Type, F4E2M1x2Type>(type); }

static bool isConvertible(Type type) {
  return type.isInteger() ||
         isa<Float32Type, Float16Type, BFloat16Type, Float8E4M3FNType, Float8E5M2Type, HiF8Type>(type);
}

LogicalResult ConvertOp::verify() {
  Type from = laneTypeOf(getSource()), to = laneTypeOf(getResult());
  bool convertsPairs = (isFp4Pair(from) && isa<BF16x2Type>(to)) || (isa<BF16x2Type>(from) && isFp4Pair(to));
  if (!convertsPairs && !(isConvertible(from) && isConvertible(to)))
    return emitOpError() << "cannot convert " << from << " to " << to
                         << (isFp4Pair(from) || isFp4Pair(to)
                                 ? "; pairs of fp4 convert to and from !pto.bf16x2"
                                 : "; use pto.vmi.vinterpret_cast to get at its bits");
  if (isFp4Pair(to) && getSaturate())
    return emitOpError("always saturates to fp4, and takes no saturate attribute");
  std::optional<Rounding> mode = getRounding();
  if (mode && isa<HiF8Type>(to) && mode != Rounding::NearestAway && mode != Rounding::Hybrid)
    return emitOpError("rounds to hif8 in mode \"A\" or \"H\" only");
  if (mode == Rounding::Odd && !to.isF16())
    return emitOpError("rounds in mode \"O\" only to f16");
  return success();
}

LogicalResult InterpretCastOp::verify() {
  auto bytes = [](Value vector) { return lengthOf(vector) * laneBits(vector.getType()) / 8; };
  if (bytes(getSource()) != bytes(getResult()))
    return emitOpError() << "cannot turn " << bytes(getSource()) << " bytes into " << bytes(getResult())
                         << "; pto.vmi.vcvt converts values";
  return success();
}

//===--- Memory ---===//

static LogicalResult verifyPointee(Operation *op, PtrType pointer, Value vector) {
  if (isSameElement(pointer.getElementType(), laneTypeOf(vector)))
    return success();
  return op->emitOpError() << "moves lanes of " << laneTypeOf(vector) << " through a pointer to "
                           << pointer.getElementType() << "; cast the pointer with pto.castptr";
}

template <typename Op> static LogicalResult verifyAccess(Op op, ValueRange vectors) {
  StringRef mode = op.getDistMode().value_or("continuous");
  size_t expected = mode == "dintlv" ? 2 : 1;
  if (vectors.size() != expected)
    return op.emitOpError() << "moves " << (expected == 1 ? "one vector" : "two vectors") << " in mode \""
                            << mode << "\"";
  if (bool(op.getStride()) != op.getGroup().has_value())
    return op.emitOpError("takes a stride of type index exactly when it has a group");
  if (op.getRepeatStride() && !op.getBlockStride())
    return op.emitOpError("takes a repeat stride only with a block stride");
  if (op.getBlockStride() && (op.getStride() || mode != "continuous"))
    return op.emitOpError("cannot have a block stride together with a group or a dist_mode");
  if (!op.getStride())
    return success();
  if (mode != "continuous" && mode != "brc")
    return op.emitOpError() << "cannot have a group in mode \"" << mode << "\"";

  if (APInt stride; op.getGroup() != 1U && matchPattern(op.getStride(), m_ConstantInt(&stride)) &&
                    stride.abs().uge(ubBytes))
    return op.emitOpError() << "has rows " << stride.getSExtValue() << " elements apart, but UB has only "
                            << ubBytes << " bytes";
  return verifyGroups(op, vectors.front(), op.getGroup().value_or(1));
}

LogicalResult LoadOp::verify() {
  if (failed(verifyAccess(*this, getResults())))
    return failure();
  if (getMask() && getDistMode() == "dintlv")
    return emitOpError("takes no mask in mode \"dintlv\"");
  if (getDistMode() != "unpack")
    return verifyPointee(*this, getSource().getType(), getResult(0));
  Type from = getSource().getType().getElementType(), to = laneTypeOf(getResult(0));
  if (!isConvertible(from) || !isConvertible(to) || from.isInteger() != to.isInteger() ||
      elementBits(to) != 2 * elementBits(from))
    return emitOpError() << "unpacks an integer or a float to one twice as wide, not " << from << " to "
                         << to;
  return success();
}

bool StoreOp::truncates() {
  Type lane = laneTypeOf(getValues().front()), stored = getDestination().getType().getElementType();
  return getGroup() && lane.isInteger() && stored.isInteger() && elementBits(stored) < elementBits(lane);
}

LogicalResult StoreOp::verify() {
  if (failed(verifyAccess(*this, getValues())))
    return failure();
  return truncates() ? success() : verifyPointee(*this, getDestination().getType(), getValues().front());
}

static LogicalResult verifyPackedMask(Operation *op, PtrType pointer, Value mask) {
  if (!pointer.getElementType().isInteger(8))
    return op->emitOpError() << "needs a pointer to 8-bit integers, not to " << pointer.getElementType()
                             << "; cast the pointer with pto.castptr";
  if (lengthOf(mask) % 8 != 0)
    return op->emitOpError() << "moves whole bytes, so it needs a multiple of 8 lanes, not "
                             << lengthOf(mask);
  return success();
}

LogicalResult LoadMaskOp::verify() { return verifyPackedMask(*this, getSource().getType(), getResult()); }

LogicalResult StoreMaskOp::verify() {
  return verifyPackedMask(*this, getDestination().getType(), getValue());
}

LogicalResult GatherOp::verify() { return verifyPointee(*this, getSource().getType(), getResult()); }

LogicalResult GatherBytesOp::verify() {
  unsigned offsets = lengthOf(getOffsets()), lanes = lengthOf(getResult());
  if (offsets != lanes && offsets * blockBytes * 8 != lanes * laneBits(getType()))
    return emitOpError() << "needs an offset for each lane or for each 32-byte block of " << getType()
                         << ", not " << offsets;
  return failure(failed(verifyEqualLengths(*this, getResult(), getMask())) ||
                 failed(verifyPointee(*this, getSource().getType(), getResult())));
}

LogicalResult ResizeOp::verify() {
  if (laneTypeOf(getSource()) == getType().getElementType())
    return success();
  return emitOpError("changes only the number of lanes, and not their type");
}

LogicalResult ScatterOp::verify() { return verifyPointee(*this, getDestination().getType(), getValue()); }

} // namespace pto::vmi

#define GET_OP_CLASSES
#include "pto/Dialect/VMI/VMIOps.cpp.inc"

void pto::registerVMIOps(PTODialect &dialect) {
  dialect.add<
#define GET_OP_LIST
#include "pto/Dialect/VMI/VMIOps.cpp.inc"
      >();
}
