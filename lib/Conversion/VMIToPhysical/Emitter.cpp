#include "Emitter.h"

#include "pto/Dialect/Physical/ConversionOps.h"
#include "pto/Dialect/Physical/ShuffleOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace pto::vmi {

Emitter::Emitter(Operation *scope) : scope(scope), builder(scope), location(scope->getLoc()) {}

void Emitter::moveBefore(Operation *op, Location newLocation) {
  builder.setInsertionPoint(op);
  outermost = scope->getRegion(0).findAncestorOpInRegion(*op);
  location = newLocation;
}

OperationState Emitter::describe(StringRef prefix, StringRef name, Types results, Values operands,
                                 Attributes attributes) {
  auto known = names.find(name);
  if (known == names.end())
    known = names.try_emplace(name, (prefix + name).str(), builder.getContext()).first;
  return {location, known->second, operands, results, attributes};
}

Value Emitter::invariantForm(Value value) {
  if (invariantOps.contains(value.getDefiningOp()))
    return value;
  if (isVectorUnitType(value.getType()))
    return {};
  if (auto known = value.getDefiningOp<arith::ConstantOp>())
    return constant(known.getValue());
  return value.getParentRegion()->isProperAncestor(&scope->getRegion(0)) ? value : Value();
}

Operation *Emitter::createPure(OperationState state) {
  for (Value &operand : state.operands) {
    Value invariant = invariantForm(operand);
    if (!invariant)
      return builder.create(state);
    operand = invariant;
  }
  SmallVector<const void *, 12> key{state.name.getAsOpaquePointer()};
  for (Type type : state.types)
    key.push_back(type.getAsOpaquePointer());
  for (Value operand : state.operands)
    key.push_back(operand.getAsOpaquePointer());
  for (NamedAttribute attribute : state.attributes)
    key.push_back(attribute.getValue().getAsOpaquePointer());
  if (Operation *shared = sharedOps.lookup(key))
    return shared;
  Operation *op = OpBuilder(outermost).create(state);
  invariantOps.insert(op);
  return sharedOps[ArrayRef(key).copy(keys)] = op;
}

Operation *Emitter::compute(StringRef mnemonic, Types results, Values operands, Attributes attributes) {
  return createPure(describe("pto.", mnemonic, results, operands, attributes));
}

Operation *Emitter::access(StringRef mnemonic, Types results, Values operands, Attributes attributes) {
  return builder.create(describe("pto.", mnemonic, results, operands, attributes));
}

NamedAttribute Emitter::keyword(StringRef name, const Twine &value) {
  return builder.getNamedAttr(name, builder.getStringAttr(value));
}

Type Emitter::unsignedType(Width width) { return builder.getIntegerType(8U << width, /*isSigned=*/false); }

Type Emitter::maskType(Width width) { return MaskType::get(builder.getContext(), Granularity{8U << width}); }

/// Appends the bits in a lane to a name such as "pset_b".
static std::string sized(StringRef stem, Width width) { return (stem + Twine(8U << width)).str(); }

//===--- Scalars ---===//

Value Emitter::constant(TypedAttr value) {
  return createPure(describe("", arith::ConstantOp::getOperationName(), value.getType(), {},
                             builder.getNamedAttr("value", value)))
      ->getResult(0);
}

Value Emitter::integer(int64_t number, unsigned bits) {
  return constant(builder.getIntegerAttr(builder.getIntegerType(bits), APInt(64, number).trunc(bits)));
}

Value Emitter::foldedScalar(StringRef name, Type result, Values operands) {
  // An op that folds away is left for dead-code removal.
  Operation *op = createPure(describe("", name, result, operands, {}));
  SmallVector<OpFoldResult, 1> folded;
  if (failed(op->fold(folded)) || folded.empty())
    return op->getResult(0);
  if (auto value = dyn_cast<Value>(folded.front()))
    return value;
  return constant(cast<TypedAttr>(cast<Attribute>(folded.front())));
}

Value Emitter::signless(Value scalar) {
  auto type = dyn_cast<IntegerType>(scalar.getType());
  if (!type || type.isSignless())
    return scalar;
  return foldedScalar(UnrealizedConversionCastOp::getOperationName(), builder.getIntegerType(type.getWidth()),
                      scalar);
}

Value Emitter::resize(Value scalar, unsigned bits) {
  Type from = scalar.getType(), to = bits ? Type(builder.getIntegerType(bits)) : builder.getIndexType();
  if (from == to)
    return scalar;
  if (from.isIndex() || to.isIndex())
    return foldedScalar(arith::IndexCastUIOp::getOperationName(), to, scalar);
  bool narrows = bits < from.getIntOrFloatBitWidth();
  return foldedScalar(narrows ? arith::TruncIOp::getOperationName() : arith::ExtUIOp::getOperationName(), to,
                      scalar);
}

Value Emitter::offsetBy(Value scalar, int64_t offset) {
  if (offset == 0)
    return scalar;
  auto number = [&](int64_t value) {
    return scalar.getType().isIndex() ? index(value)
                                      : integer(value, scalar.getType().getIntOrFloatBitWidth());
  };
  if (std::optional<int64_t> known = constantOf(scalar))
    return number(static_cast<int64_t>(static_cast<uint64_t>(*known) + offset));
  return scalarOp<arith::AddIOp>(scalar, number(offset));
}

Value Emitter::advance(Value pointer, Value elements) {
  return constantOf(elements) == 0 ? pointer
                                   : compute("addptr", pointer.getType(), {pointer, elements})->getResult(0);
}

//===--- Predicates ---===//

Value Emitter::castMask(Value mask, Width width) {
  if (isAllTrue(mask))
    return allTrue(width);
  Type type = maskType(width);
  if (auto inner = mask.getDefiningOp<PbitcastOp>(); inner && mask.getType() != type)
    mask = inner.getInput();
  return mask.getType() == type ? mask : compute("pbitcast", type, mask)->getResult(0);
}

Value Emitter::allTrue(Width width) {
  Value &mask = allTrueByWidth[width];
  if (!mask)
    mask = width == 0 ? firstLanes(layout::registerBytes, 0)
                      : compute("pbitcast", maskType(width), allTrue(0))->getResult(0);
  return mask;
}

bool Emitter::isAllTrue(Value mask) const { return llvm::is_contained(allTrueByWidth, mask); }

Value Emitter::firstLanes(unsigned count, Width width) {
  std::string pattern = count == layout::registerBytes >> width ? "PAT_ALL"
                        : count == 0                            ? "PAT_ALLF"
                                                                : "PAT_VL" + std::to_string(count);
  if (!symbolizeMaskPattern(pattern))
    return firstLanes(integer(count, 32), width);
  return compute(sized("pset_b", width), maskType(width), {}, keyword("pattern", pattern))->getResult(0);
}

Value Emitter::firstLanes(Value count, Width width) {
  return compute(sized("plt_b", width), {maskType(width), count.getType()}, count)->getResult(0);
}

Value Emitter::maskLogic(StringRef mnemonic, Values masks, Width width) {
  SmallVector<Value, 3> operands;
  for (Value mask : masks)
    operands.push_back(castMask(mask, width));
  if (mnemonic == "pand" && (isAllTrue(operands[0]) || isAllTrue(operands[1])))
    return operands[isAllTrue(operands[0]) ? 1 : 0];
  operands.push_back(allTrue(width));
  return compute(mnemonic, maskType(width), operands)->getResult(0);
}

Value Emitter::both(Value a, Value b, Width width) { return maskLogic("pand", {a, b}, width); }

/// The scalar in every lane of `vector`; null if it is not a splat.
static Value splatScalar(Value vector) {
  auto broadcast = vector.getDefiningOp<VbrOp>();
  return broadcast ? broadcast.getValue() : Value();
}

Value Emitter::compare(Value lhs, StringRef mode, Value rhs, Value mask) {
  // Only these two have a scalar form.
  if (mode == "lt" || mode == "gt") {
    if (splatScalar(lhs) && isa<VRegType>(rhs.getType())) {
      std::swap(lhs, rhs);
      mode = mode == "lt" ? "gt" : "lt";
    }
    rhs = splatScalar(rhs) ? splatScalar(rhs) : signless(rhs);
  } else if (!isa<VRegType>(rhs.getType())) {
    rhs = splat(rhs, elementOf(lhs));
  }
  Width width = widthOf(lhs.getType());
  mask = mask ? castMask(mask, width) : allTrue(width);
  return compute(isa<VRegType>(rhs.getType()) ? "vcmp" : "vcmps", mask.getType(), {lhs, rhs, mask},
                 keyword("cmp_mode", mode))
      ->getResult(0);
}

Value Emitter::compare(Value lhs, StringRef mode, int64_t rhs) {
  return compare(lhs, mode, integer(rhs, elementBits(elementOf(lhs))));
}

//===--- Vectors ---===//

Value Emitter::bitcast(Value vector, Type element) {
  if (auto inner = vector.getDefiningOp<VbitcastOp>(); inner && elementOf(vector) != element)
    vector = inner.getInput();
  if (elementOf(vector) == element)
    return vector;
  if (Value scalar = splatScalar(vector);
      scalar && element.isInteger() && scalar.getType().isInteger(elementBits(element)))
    return splat(scalar, element);
  return compute("vbitcast", registerType(element), vector)->getResult(0);
}

Value Emitter::splat(Value scalar, Type element) {
  if (isByteFloat(scalar.getType()))
    scalar = foldedScalar(arith::BitcastOp::getOperationName(), builder.getI8Type(), scalar);
  return compute("vbr", registerType(element), signless(scalar))->getResult(0);
}

Value Emitter::splatBits(int64_t bits, Type element) {
  return bitcast(splat(integer(bits, elementBits(element)), unsignedType(widthOf(element))), element);
}

Value Emitter::ramp(Value base, bool descending) {
  return compute("vci", registerType(base.getType()), base, keyword("order", descending ? "DESC" : "ASC"))
      ->getResult(0);
}

Value Emitter::laneNumbers(Width width) {
  return bitcast(ramp(integer(0, 8U << width), false), unsignedType(width));
}

/// Null unless an operand is a splat and one instruction can take it as a scalar, which saves its register.
Value Emitter::withScalarOperand(StringRef mnemonic, Value lhs, Value rhs, Value mask) {
  Type element = elementOf(lhs);
  bool commutes = mnemonic == "vadd" || mnemonic == "vmax" || mnemonic == "vmin" ||
                  (mnemonic == "vmul" && !element.isBF16() && !element.isInteger(8));
  if (commutes && splatScalar(lhs))
    std::swap(lhs, rhs);
  Value scalar = splatScalar(rhs);
  if (!scalar)
    return {};
  if (commutes)
    return lanewise((mnemonic + "s").str(), {lhs, scalar}, mask);

  std::optional<int64_t> number = constantOf(scalar);
  if ((mnemonic == "vshl" || mnemonic == "vshr") && number >= 0 && number < elementBits(element))
    return lanewise((mnemonic + "s").str(), {lhs, integer(number.value_or(0), 16)}, mask);
  if (mnemonic == "vsub" && number)
    return lanewise("vadds", {lhs, integer(-*number, elementBits(element))}, mask);
  if (FloatAttr real; mnemonic == "vsub" && matchPattern(scalar, m_Constant(&real)))
    return lanewise("vadds", {lhs, constant(builder.getFloatAttr(element, -real.getValue()))}, mask);
  return {};
}

Value Emitter::lanewise(StringRef mnemonic, Values inputs, Value mask) {
  if (inputs.size() == 2 && isa<VRegType>(inputs[1].getType()))
    if (Value result = withScalarOperand(mnemonic, inputs[0], inputs[1], mask))
      return result;
  SmallVector<Value, 4> operands;
  for (Value input : inputs)
    operands.push_back(signless(input));
  Width width = widthOf(inputs[0].getType());
  operands.push_back(mask ? castMask(mask, width) : allTrue(width));
  return compute(mnemonic, inputs[0].getType(), operands)->getResult(0);
}

Value Emitter::shiftLeft(Value vector, unsigned count) {
  return count ? lanewise("vshls", {vector, integer(count, 16)}) : vector;
}

Value Emitter::shiftRight(Value vector, unsigned count) {
  return count ? lanewise("vshrs", {vector, integer(count, 16)}) : vector;
}

Value Emitter::times(Value vector, int64_t factor) {
  unsigned bits = elementBits(elementOf(vector));
  if (factor > 0 && llvm::isPowerOf2_64(factor) && llvm::Log2_64(factor) < bits)
    return shiftLeft(vector, llvm::Log2_64(factor));
  return lanewise("vmuls", {vector, integer(factor, bits)});
}

Value Emitter::plus(Value vector, int64_t addend) {
  return addend ? lanewise("vadds", {vector, integer(addend, elementBits(elementOf(vector)))}) : vector;
}

Value Emitter::select(Value mask, Value active, Value inactive) {
  if (isAllTrue(mask) || active == inactive)
    return active;
  return compute("vsel", active.getType(), {active, inactive, castMask(mask, widthOf(active.getType()))})
      ->getResult(0);
}

Value Emitter::permute(Value vector, Value indices) {
  return compute("vselr", vector.getType(),
                 {vector, bitcast(indices, unsignedType(widthOf(vector.getType())))})
      ->getResult(0);
}

std::pair<Value, Value> Emitter::interleave(bool interleaves, Value lhs, Value rhs, Width width) {
  if (isa<MaskType>(lhs.getType())) {
    Operation *op = compute(sized(interleaves ? "pintlv_b" : "pdintlv_b", width),
                            {maskType(width), maskType(width)}, {castMask(lhs, width), castMask(rhs, width)});
    return {op->getResult(0), op->getResult(1)};
  }
  Type element = elementOf(lhs), lane = widthOf(element) == width ? element : unsignedType(width);
  Operation *op = compute(interleaves ? "vintlv" : "vdintlv", {registerType(lane), registerType(lane)},
                          {bitcast(lhs, lane), bitcast(rhs, lane)});
  return {bitcast(op->getResult(0), element), bitcast(op->getResult(1), element)};
}

Value Emitter::expDif(Value input, Value max, Value mask, unsigned part) {
  // Every kernel on record passes ODD for f32, which has no parts.
  Width width = widthOf(input.getType());
  return compute("vexpdif", registerType(builder.getF32Type()), {input, max, castMask(mask, width)},
                 keyword("part", part || width == maxWidth ? "ODD" : "EVEN"))
      ->getResult(0);
}

Value Emitter::convert(Value vector, ConvertOp op, unsigned part) {
  auto lane = [&](Value logical) {
    Type element = elementOf(logical);
    return isa<BF16x2Type>(element) ? builder.getBF16Type()
           : element.isInteger()    ? storageOf(logical)
                                    : element;
  };
  Type from = lane(op.getSource()), to = lane(op.getResult());
  const VectorConversion &conversion = *findConversion(from, to);
  SmallVector<NamedAttribute, 3> attributes;
  if (conversion.parts > 1)
    attributes.push_back(keyword("part", conversion.parts == 4 ? "P" + std::to_string(part)
                                         : part                ? "ODD"
                                                               : "EVEN"));
  if (std::optional<Rounding> mode = op.getRounding();
      mode && (conversion.flags & VectorConversion::Rounds)) {
    // "H" means ties away from zero, except that hif8 has a hybrid mode of that name.
    bool halfUp = mode == Rounding::Hybrid && !isa<HiF8Type>(to);
    attributes.push_back(keyword("rnd", stringifyRounding(halfUp ? Rounding::NearestAway : *mode)));
  }
  if (conversion.flags & VectorConversion::Saturates)
    attributes.push_back(keyword("sat", op.saturates() ? "SAT" : "NOSAT"));
  return compute("vcvt", registerType(to), {bitcast(vector, from), allTrue(widthOf(from))}, attributes)
      ->getResult(0);
}

} // namespace pto::vmi
