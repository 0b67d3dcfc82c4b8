#include "pto/Dialect/Physical/VectorBuilder.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "pto/Dialect/Physical/ShuffleOps.h"
#include "pto/Dialect/VMI/VMIOps.h"

using namespace mlir;
using namespace pto;
using layout::Width;

static Width widthOfLane(Type lane) { return std::countr_zero(elementBits(lane) / 8); }
static Width widthOf(MaskType type) { return std::countr_zero(type.getLaneBits() / 8); }
static Width maskWidthOf(Value vector) { return widthOf(VectorBuilder::typeOf(vector).getMaskType()); }

/// Appends the bits in a lane to a name such as "pset_b".
static std::string sized(StringRef stem, Width width) { return (stem + Twine(8U << width)).str(); }

/// The scalar in every lane of `vector`; null if it is not a splat.
static Value splatScalar(Value vector) {
  auto broadcast = vector.getDefiningOp<VbrOp>();
  return broadcast ? broadcast.getValue() : Value();
}

//===--- For registers and logical vectors alike ---===//

Type VectorBuilder::laneOf(Value vector) {
  auto logical = dyn_cast<VMIVRegType>(vector.getType());
  return logical ? logical.getElementType() : typeOf(vector).getElementType();
}

Value VectorBuilder::scalar(Type lane, double value) {
  return isa<FloatType>(lane) ? real(value, lane) : integer(static_cast<int64_t>(value), elementBits(lane));
}

Value VectorBuilder::allLanesOf(Value vector) {
  if (!vmi::isLogical(vector.getType()))
    return allTrue(maskWidthOf(vector));
  unsigned length = vmi::lengthOf(vector);
  return make<vmi::CreateMaskOp>(VMIMaskType::get(getContext(), length), index(length));
}

Value VectorBuilder::bitcast(Value vector, Type lane) {
  if (auto inner = vector.getDefiningOp<VbitcastOp>(); inner && laneOf(vector) != lane)
    vector = inner.getInput();
  if (laneOf(vector) == lane)
    return vector;
  if (vmi::isLogical(vector.getType()))
    return make<vmi::InterpretCastOp>(vectorOf(lane, vector), vector);
  // Another splat is built outside the loops, and its users can still take it as a scalar.
  if (Value scalar = splatScalar(vector);
      scalar && sharesInvariants() && lane.isInteger() && scalar.getType().isInteger(elementBits(lane)))
    return splat(lane, scalar);
  return compute("vbitcast", VRegType::get(lane), vector)->getResult(0);
}

//===--- Exactly this physical op ---===//

Value VectorBuilder::generic(StringRef name, ValueRange operands, Value mask) {
  OperationState state(getLoc(), name, operands, operands.front().getType());
  state.addOperands(mask);
  return createPure(std::move(state))->getResult(0);
}

OperationName VectorBuilder::nameOf(StringRef mnemonic) {
  auto known = namesByMnemonic.find(mnemonic);
  if (known == namesByMnemonic.end())
    known = namesByMnemonic.try_emplace(mnemonic, ("pto." + mnemonic).str(), getContext()).first;
  assert(known->second.isRegistered() && "no op has this mnemonic");
  return known->second;
}

Operation *VectorBuilder::compute(StringRef mnemonic, Types results, Operands operands,
                                  Attributes attributes) {
  return createPure({getLoc(), nameOf(mnemonic), operands, results, attributes});
}

Operation *VectorBuilder::access(StringRef mnemonic, Types results, Operands operands,
                                 Attributes attributes) {
  return OpBuilder::create({getLoc(), nameOf(mnemonic), operands, results, attributes});
}

NamedAttribute VectorBuilder::keyword(StringRef name, const Twine &value) {
  return getNamedAttr(name, getStringAttr(value));
}

//===--- Predicates ---===//

Value VectorBuilder::pattern(MaskType type, MaskPattern pattern) {
  return compute(sized("pset_b", widthOf(type)), type, {}, keyword("pattern", stringifyMaskPattern(pattern)))
      ->getResult(0);
}

Value VectorBuilder::allTrue(Width width) {
  if (!sharesInvariants())
    return pattern(maskType(width), MaskPattern::All);
  Value &mask = allTrueByWidth[width];
  if (!mask)
    mask = width == 0 ? pattern(maskType(0), MaskPattern::All)
                      : compute("pbitcast", maskType(width), allTrue(0))->getResult(0);
  return mask;
}

Value VectorBuilder::castMask(Value mask, Width width) {
  if (isAllTrue(mask))
    return allTrue(width);
  Type type = maskType(width);
  if (auto inner = mask.getDefiningOp<PbitcastOp>(); inner && mask.getType() != type)
    mask = inner.getInput();
  return mask.getType() == type ? mask : compute("pbitcast", type, mask)->getResult(0);
}

Value VectorBuilder::firstLanes(unsigned count, Width width) {
  std::optional<MaskPattern> fixed = symbolizeMaskPattern(count == layout::registerBytes >> width ? "PAT_ALL"
                                                          : count == 0                            ? "PAT_ALLF"
                                                                       : "PAT_VL" + std::to_string(count));
  return fixed ? pattern(maskType(width), *fixed) : firstLanes(integer(count, 32), width);
}

Value VectorBuilder::firstLanes(Value count, Width width) {
  return compute(sized("plt_b", width), {maskType(width), count.getType()}, count)->getResult(0);
}

Value VectorBuilder::maskLogic(StringRef mnemonic, Operands masks, Width width) {
  SmallVector<Value, 3> operands;
  for (Value mask : masks)
    operands.push_back(castMask(mask, width));
  if (mnemonic == "pand" && (isAllTrue(operands[0]) || isAllTrue(operands[1])))
    return operands[isAllTrue(operands[0]) ? 1 : 0];
  operands.push_back(allTrue(width));
  return compute(mnemonic, maskType(width), operands)->getResult(0);
}

Value VectorBuilder::compare(Comparison comparison, Value left, Value right, Value mask) {
  // Only these two have a scalar form on the device. No splat has 64-bit lanes; the legalize stage mends
  // those.
  if (comparison == Comparison::Lt || comparison == Comparison::Gt) {
    if (splatScalar(left) && isa<VRegType>(right.getType())) {
      std::swap(left, right);
      comparison = comparison == Comparison::Lt ? Comparison::Gt : Comparison::Lt;
    }
    right = splatScalar(right) ? splatScalar(right) : signless(right);
  } else if (!isa<VRegType>(right.getType()) && !laneOf(left).isInteger(64)) {
    right = splat(laneOf(left), right);
  }
  mask = mask ? castMask(mask, maskWidthOf(left)) : allLanesOf(left);
  return compute(isa<VRegType>(right.getType()) ? "vcmp" : "vcmps", mask.getType(), {left, right, mask},
                 keyword("cmp_mode", stringifyComparison(comparison)))
      ->getResult(0);
}

Value VectorBuilder::compare(Comparison comparison, Value left, int64_t right) {
  return compare(comparison, left, integer(right, elementBits(laneOf(left))));
}

//===--- Registers, by the cheapest instruction ---===//

Value VectorBuilder::splat(Type lane, Value scalar) {
  if (lane.isInteger() && isByteFloat(scalar.getType()))
    scalar = bitcastScalar(scalar, getI8Type());
  return compute("vbr", VRegType::get(lane), signless(scalar))->getResult(0);
}

Value VectorBuilder::splatBits(int64_t bits, Type lane) {
  return bitcast(splat(unsignedLane(elementBits(lane)), integer(bits, elementBits(lane))), lane);
}

Value VectorBuilder::ramp(Value base, bool descending) {
  return compute("vci", VRegType::get(base.getType()), base, keyword("order", descending ? "DESC" : "ASC"))
      ->getResult(0);
}

Value VectorBuilder::laneNumbers(Width width) {
  return bitcast(ramp(integer(0, 8U << width), false), unsignedType(width));
}

/// Null unless an operand is a splat and one instruction can take it as a scalar.
Value VectorBuilder::withScalarOperand(StringRef mnemonic, Value left, Value right, Value mask) {
  Type lane = laneOf(left);
  bool commutes = mnemonic == "vadd" || mnemonic == "vmax" || mnemonic == "vmin" ||
                  (mnemonic == "vmul" && !lane.isBF16() && !lane.isInteger(8));
  if (commutes && splatScalar(left))
    std::swap(left, right);
  Value scalar = splatScalar(right);
  if (!scalar)
    return {};
  if (commutes)
    return lanewise((mnemonic + "s").str(), {left, scalar}, mask);

  std::optional<int64_t> number = getConstantIntValue(scalar);
  if ((mnemonic == "vshl" || mnemonic == "vshr") && number >= 0 && number < elementBits(lane))
    return lanewise((mnemonic + "s").str(), {left, shiftCount(number.value_or(0))}, mask);
  if (mnemonic == "vsub" && number)
    return lanewise("vadds", {left, integer(-*number, elementBits(lane))}, mask);
  if (FloatAttr known; mnemonic == "vsub" && matchPattern(scalar, m_Constant(&known)))
    return lanewise("vadds", {left, constant(getFloatAttr(lane, -known.getValue()))}, mask);
  return {};
}

Value VectorBuilder::lanewise(StringRef mnemonic, Operands inputs, Value mask) {
  // The signed instruction would hold the sign bit in place.
  if (Type lane = laneOf(inputs[0]); mnemonic.starts_with("vshl") && !lane.isUnsignedInteger())
    return bitcast(lanewise(mnemonic, {bitcast(inputs[0], unsignedLane(elementBits(lane))), inputs[1]}, mask),
                   lane);
  if (inputs.size() == 2 && isa<VRegType>(inputs[1].getType()))
    if (Value result = withScalarOperand(mnemonic, inputs[0], inputs[1], mask))
      return result;
  SmallVector<Value, 4> operands;
  for (Value input : inputs)
    operands.push_back(signless(input));
  operands.push_back(mask ? castMask(mask, maskWidthOf(inputs[0])) : allLanesOf(inputs[0]));
  return compute(mnemonic, inputs[0].getType(), operands)->getResult(0);
}

Value VectorBuilder::shiftLeft(Value vector, unsigned count) {
  return count ? lanewise("vshls", {vector, shiftCount(count)}) : vector;
}

Value VectorBuilder::shiftRight(Value vector, unsigned count) {
  return count ? lanewise("vshrs", {vector, shiftCount(count)}) : vector;
}

Value VectorBuilder::times(Value vector, int64_t factor) {
  unsigned bits = elementBits(laneOf(vector));
  if (factor > 0 && llvm::isPowerOf2_64(factor) && llvm::Log2_64(factor) < bits)
    return shiftLeft(vector, llvm::Log2_64(factor));
  return lanewise("vmuls", {vector, integer(factor, bits)});
}

Value VectorBuilder::plus(Value vector, int64_t addend) {
  return addend ? lanewise("vadds", {vector, integer(addend, elementBits(laneOf(vector)))}) : vector;
}

Value VectorBuilder::select(Value mask, Value active, Value inactive) {
  if (isAllTrue(mask) || active == inactive)
    return active;
  return compute("vsel", active.getType(), {active, inactive, castMask(mask, maskWidthOf(active))})
      ->getResult(0);
}

Value VectorBuilder::keepActive(Value vector, Value mask) {
  return generic("pto.vor", {vector, vector}, mask);
}

Value VectorBuilder::merge(ValueRange vectors) {
  Value merged = vectors.front();
  for (Value next : vectors.drop_front())
    merged = lanewise("vor", {merged, next});
  return merged;
}

Value VectorBuilder::permute(Value vector, Value indices) {
  return compute("vselr", vector.getType(),
                 {vector, bitcast(indices, unsignedLane(elementBits(laneOf(vector))))})
      ->getResult(0);
}

std::pair<Value, Value> VectorBuilder::interleave(bool interleaves, Value left, Value right, Width width) {
  if (isa<MaskType>(left.getType())) {
    Operation *op =
        compute(sized(interleaves ? "pintlv_b" : "pdintlv_b", width), {maskType(width), maskType(width)},
                {castMask(left, width), castMask(right, width)});
    return {op->getResult(0), op->getResult(1)};
  }
  Type element = laneOf(left), lane = widthOfLane(element) == width ? element : unsignedType(width);
  Operation *op = compute(interleaves ? "vintlv" : "vdintlv", {VRegType::get(lane), VRegType::get(lane)},
                          {bitcast(left, lane), bitcast(right, lane)});
  return {bitcast(op->getResult(0), element), bitcast(op->getResult(1), element)};
}

Value VectorBuilder::expDif(Value input, Value max, Value mask, unsigned part) {
  // Every kernel on record passes ODD for f32, which has no parts.
  return compute("vexpdif", VRegType::get(getF32Type()), {input, max, castMask(mask, maskWidthOf(input))},
                 keyword("part", part || laneOf(input).isF32() ? "ODD" : "EVEN"))
      ->getResult(0);
}

Value VectorBuilder::convert(Value vector, Type lane, unsigned part, Value mask,
                             std::optional<Rounding> rounding, bool saturate) {
  const VectorConversion *conversion = findConversion(laneOf(vector), lane);
  assert(conversion && "no vcvt converts between these types");
  SmallVector<NamedAttribute, 3> attributes;
  if (conversion->parts > 1) {
    auto first = static_cast<unsigned>(conversion->parts == 4 ? Part::P0 : Part::Even);
    attributes.push_back(keyword("part", stringifyPart(static_cast<Part>(first + part))));
  }
  if (rounding && (conversion->flags & VectorConversion::Rounds))
    attributes.push_back(keyword("rnd", stringifyRounding(*rounding)));
  if (conversion->flags & VectorConversion::Saturates)
    attributes.push_back(keyword("sat", stringifySaturation(saturate ? Saturation::Sat : Saturation::NoSat)));
  return compute("vcvt", VRegType::get(lane), {vector, mask ? mask : allLanesOf(vector)}, attributes)
      ->getResult(0);
}

//===--- Logical vectors ---===//

Type VectorBuilder::vectorOf(Type lane, Value like) {
  return VMIVRegType::get(getContext(), vmi::lengthOf(like), lane);
}

Value VectorBuilder::splatLike(Value like, double value) {
  return make<vmi::BroadcastOp>(like.getType(), scalar(laneOf(like), value));
}

Value VectorBuilder::make(StringRef name, Type result, Operands operands, Attributes attributes) {
  return createPure({getLoc(), name, operands, result, attributes})->getResult(0);
}

Value VectorBuilder::apply(StringRef name, Operands operands) {
  auto isVector = [](Value value) { return isa<VMIVRegType>(value.getType()); };
  assert(llvm::any_of(operands, isVector) && "the result takes its type from a logical vector");
  return make(name, llvm::find_if(llvm::reverse(operands), isVector)->getType(), operands);
}

Value VectorBuilder::apply(StringRef name, Value vector, double number) {
  bool shifts = name == vmi::ShlScalarOp::getOperationName() || name == vmi::ShrScalarOp::getOperationName();
  return apply(name, {vector, scalar(shifts ? getI16Type() : laneOf(vector), number)});
}
