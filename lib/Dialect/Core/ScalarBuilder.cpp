#include "pto/Dialect/Core/ScalarBuilder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/BuiltinOps.h"
#include "pto/Dialect/Core/ScalarOps.h"

using namespace mlir;
using namespace pto;

IntOperand::IntOperand(OpFoldResult either) : value(dyn_cast<Value>(either)) {
  if (!value)
    number = cast<IntegerAttr>(cast<Attribute>(either)).getValue().getSExtValue();
}

std::optional<int64_t> IntOperand::known() const { return value ? getConstantIntValue(value) : number; }

void ScalarBuilder::moveBefore(Operation *op, Location location) {
  setInsertionPoint(op);
  setLoc(location);
}

//===--- Folding and sharing ---===//

Value ScalarBuilder::invariantForm(Value value) {
  if (invariantOps.contains(value.getDefiningOp()))
    return value;
  if (isVectorUnitType(value.getType()))
    return {};
  if (auto known = value.getDefiningOp<arith::ConstantOp>())
    return constant(known.getValue());
  return value.getParentRegion()->isProperAncestor(&sharedScope->getRegion(0)) ? value : Value();
}

Operation *ScalarBuilder::createPure(OperationState state) {
  if (!sharedScope)
    return OpBuilder::create(state);
  for (Value &operand : state.operands) {
    Value invariant = invariantForm(operand);
    if (!invariant)
      return OpBuilder::create(state);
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

  InsertionGuard guard(*this);
  if (Operation *parent = getInsertionBlock()->getParentOp(); parent != sharedScope) {
    assert(sharedScope->isAncestor(parent) && "the builder has left the scope whose ops it shares");
    setInsertionPoint(sharedScope->getRegion(0).findAncestorOpInRegion(*parent));
  }
  Operation *op = OpBuilder::create(state);
  invariantOps.insert(op);
  return sharedOps[ArrayRef(key).copy(keys)] = op;
}

Value ScalarBuilder::folded(StringRef name, Type result, ValueRange operands, Attributes attributes) {
  OperationState state(getLoc(), name, operands, result, attributes);
  // A folder needs an op to look at. This one is in no block, so nothing is left behind if it folds.
  OwningOpRef<Operation *> trial = Operation::create(state);
  SmallVector<OpFoldResult, 1> results;
  if (failed(trial.get()->fold(results)) || results.empty())
    return createPure(std::move(state))->getResult(0);
  if (auto value = dyn_cast<Value>(results.front()))
    return value;
  return constant(cast<TypedAttr>(cast<Attribute>(results.front())));
}

//===--- Constants and casts ---===//

Value ScalarBuilder::constant(TypedAttr value) {
  return createPure({getLoc(),
                     arith::ConstantOp::getOperationName(),
                     {},
                     value.getType(),
                     getNamedAttr("value", value)})
      ->getResult(0);
}

Value ScalarBuilder::integer(int64_t number, Type type) {
  if (type.isIndex())
    return constant(getIndexAttr(number));
  unsigned bits = type.getIntOrFloatBitWidth();
  return constant(getIntegerAttr(getIntegerType(bits), APInt(64, number).sextOrTrunc(bits)));
}

Value ScalarBuilder::signless(Value scalar) {
  auto type = dyn_cast<IntegerType>(scalar.getType());
  if (!type || type.isSignless())
    return scalar;
  return folded(UnrealizedConversionCastOp::getOperationName(), getIntegerType(type.getWidth()), scalar);
}

Value ScalarBuilder::bitcastScalar(Value scalar, Type type) {
  scalar = signless(scalar);
  return scalar.getType() == type ? scalar : folded(arith::BitcastOp::getOperationName(), type, scalar);
}

Value ScalarBuilder::resize(IntOperand operand, Type type, bool isSigned) {
  assert(type.isSignlessIntOrIndex() && "arith has no signed or unsigned types");
  if (!operand.value)
    return integer(operand.number, type);
  Value value = isa<PtrType>(operand.value.getType()) ? addressOf(operand.value) : signless(operand.value);
  Type from = value.getType();
  if (from == type)
    return value;
  StringRef name;
  if (from.isIndex() || type.isIndex())
    name = isSigned ? arith::IndexCastOp::getOperationName() : arith::IndexCastUIOp::getOperationName();
  else if (type.getIntOrFloatBitWidth() < from.getIntOrFloatBitWidth())
    name = arith::TruncIOp::getOperationName();
  else
    name = isSigned ? arith::ExtSIOp::getOperationName() : arith::ExtUIOp::getOperationName();
  return folded(name, type, value);
}

Value ScalarBuilder::castSigned(IntOperand operand, Type type) { return resize(operand, type, true); }

Value ScalarBuilder::castUnsigned(IntOperand operand, Type type) { return resize(operand, type, false); }

//===--- Integer arithmetic ---===//

Type ScalarBuilder::commonType(ArrayRef<IntOperand> operands) {
  for (IntOperand operand : operands)
    if (operand.value)
      return operand.value.getType();
  return getIndexType();
}

Value ScalarBuilder::valueOf(IntOperand operand, Type type) {
  assert((!operand.value || operand.value.getType() == type) && "operands of different types need a cast");
  return operand.value ? operand.value : integer(operand.number, type);
}

Value ScalarBuilder::binary(StringRef name, IntOperand left, IntOperand right, bool commutes) {
  // The folders look for a constant on the right.
  if (commutes && left.known())
    std::swap(left, right);
  Type type = commonType({left, right});
  return folded(name, type, {valueOf(left, type), valueOf(right, type)});
}

Value ScalarBuilder::ceilDiv(IntOperand left, IntOperand right) {
  Value divisor = valueOf(right, commonType({left, right}));
  return div(add(left, sub(divisor, 1)), divisor);
}

Value ScalarBuilder::alignUp(IntOperand number, uint64_t multiple) {
  if (llvm::isPowerOf2_64(multiple))
    return bitAnd(add(number, multiple - 1), ~(multiple - 1));
  return mul(ceilDiv(number, multiple), multiple);
}

Value ScalarBuilder::cmp(arith::CmpIPredicate predicate, IntOperand left, IntOperand right) {
  Type type = commonType({left, right});
  return folded(arith::CmpIOp::getOperationName(), getI1Type(), {valueOf(left, type), valueOf(right, type)},
                getNamedAttr("predicate", arith::CmpIPredicateAttr::get(getContext(), predicate)));
}

Value ScalarBuilder::choose(Value condition, IntOperand yes, IntOperand no) {
  Type type = commonType({yes, no});
  return folded(arith::SelectOp::getOperationName(), type,
                {condition, valueOf(yes, type), valueOf(no, type)});
}

//===--- Pointers ---===//

Value ScalarBuilder::pointerAt(IntOperand address, Type element, Space space) {
  return folded(CastPtrOp::getOperationName(), PtrType::get(element, space),
                castUnsigned(address, getI64Type()));
}

Value ScalarBuilder::addressOf(Value pointer) {
  if (auto source = pointer.getDefiningOp<CastPtrOp>(); source && source.getInput().getType() == getI64Type())
    return source.getInput();
  return folded(CastPtrOp::getOperationName(), getI64Type(), pointer);
}

Value ScalarBuilder::castPointer(Value pointer, Type element) {
  Type type = PtrType::get(element, cast<PtrType>(pointer.getType()).getSpace());
  if (auto source = pointer.getDefiningOp<CastPtrOp>(); source && pointer.getType() != type)
    pointer = source.getInput();
  return folded(CastPtrOp::getOperationName(), type, pointer);
}

Value ScalarBuilder::advance(Value pointer, IntOperand elements) {
  if (elements.known() == 0)
    return pointer;
  return folded(AddPtrOp::getOperationName(), pointer.getType(), {pointer, index(elements)});
}

Value ScalarBuilder::advanceBytes(Value pointer, IntOperand bytes) {
  Type element = cast<PtrType>(pointer.getType()).getElementType();
  int64_t elementBytes = elementBits(element) / 8;
  if (std::optional<int64_t> known = bytes.known(); known && elementBytes && *known % elementBytes == 0)
    return advance(pointer, *known / elementBytes);
  return castPointer(advance(castPointer(pointer, getI8Type()), bytes), element);
}

//===--- Control flow ---===//

void ScalarBuilder::when(Value condition, function_ref<void()> body) {
  if (std::optional<int64_t> known = getConstantIntValue(condition)) {
    if (*known)
      body();
    return;
  }
  auto branch = create<scf::IfOp>(condition, /*withElseRegion=*/false);
  InsertionGuard guard(*this);
  setInsertionPoint(branch.thenYield());
  body();
}

ScalarBuilder::Values ScalarBuilder::ifElse(Value condition, function_ref<Values()> yes,
                                            function_ref<Values()> no) {
  if (std::optional<int64_t> known = getConstantIntValue(condition))
    return *known ? yes() : no();
  // The result types are known only once a body is built. So the bodies start in an op without results, where
  // they can already find the function and scope around them.
  auto draft = create<scf::IfOp>(TypeRange(), condition, /*addThenBlock=*/true, /*addElseBlock=*/true);
  auto fill = [&](Block *block, function_ref<Values()> body) {
    InsertionGuard guard(*this);
    setInsertionPointToStart(block);
    return create<scf::YieldOp>(body());
  };
  scf::YieldOp yield = fill(draft.thenBlock(), yes);
  fill(draft.elseBlock(), no);
  auto branch = create<scf::IfOp>(yield.getOperandTypes(), condition);
  branch.getThenRegion().takeBody(draft.getThenRegion());
  branch.getElseRegion().takeBody(draft.getElseRegion());
  draft.erase();
  return branch.getResults();
}

void ScalarBuilder::forEach(IntOperand begin, IntOperand end, IntOperand step,
                            function_ref<void(Value)> body) {
  forEach(begin, end, step, {}, [&](Value counter, ValueRange) {
    body(counter);
    return Values();
  });
}

ScalarBuilder::Values ScalarBuilder::forEach(IntOperand begin, IntOperand end, IntOperand step,
                                             ValueRange carried,
                                             function_ref<Values(Value, ValueRange)> body) {
  Type type = commonType({begin, end, step});
  if (std::optional<int64_t> first = begin.known(), last = end.known(); first && last) {
    if (*last <= *first)
      return carried;
    if (static_cast<uint64_t>(*last) - *first <= static_cast<uint64_t>(step.known().value_or(1)))
      return body(valueOf(begin, type), carried);
  }
  Value lower = valueOf(begin, type), upper = valueOf(end, type), stride = valueOf(step, type);
  // With a callback, even an empty one, the loop gets no terminator of its own.
  auto loop =
      create<scf::ForOp>(lower, upper, stride, carried, [](OpBuilder &, Location, Value, ValueRange) {});
  InsertionGuard guard(*this);
  setInsertionPointToStart(loop.getBody());
  create<scf::YieldOp>(body(loop.getInductionVar(), loop.getRegionIterArgs()));
  return loop.getResults();
}

ScalarBuilder::Values ScalarBuilder::whileLoop(ValueRange carried, function_ref<Value(ValueRange)> goesOn,
                                               function_ref<Values(ValueRange)> body) {
  auto loop = create<scf::WhileOp>(carried.getTypes(), carried);
  InsertionGuard guard(*this);
  SmallVector<Location> locations(carried.size(), getLoc());
  ValueRange before = createBlock(&loop.getBefore(), {}, carried.getTypes(), locations)->getArguments();
  create<scf::ConditionOp>(goesOn(before), before);
  ValueRange after = createBlock(&loop.getAfter(), {}, carried.getTypes(), locations)->getArguments();
  create<scf::YieldOp>(body(after));
  return loop.getResults();
}
