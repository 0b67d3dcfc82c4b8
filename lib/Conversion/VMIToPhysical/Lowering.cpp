#include "Lowering.h"

#include "LanePatterns.h"
#include "Shuffles.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "pto/Dialect/Core/StructureOps.h"

using namespace mlir;

namespace pto::vmi {

void Lowering::run() {
  lowerRegion(scope->getRegion(0));
  for (Operation *op : replacedOps)
    op->dropAllReferences();
  for (Operation *op : replacedOps)
    op->erase();
  for (Block *block : blocksWithReplacedArguments)
    block->eraseArguments([](BlockArgument argument) { return isLogical(argument.getType()); });
}

static std::string describe(Layout layout, Value value) {
  return layout.str(lengthOf(value), elementWidthOf(value).value_or(layout.width()));
}

void Lowering::set(Value value, Registers registers) {
  if (options.printLayouts)
    emitRemark(value.getLoc()) << value.getType() << " has " << describe(registers.layout, value);
  if (options.poisonPadding)
    poisonPadding(registers);
  lowered[value].push_back(std::move(registers));
}

Registers Lowering::get(Value value, Layout layout) {
  SmallVector<Registers, 1> &versions = lowered[value];
  for (const Registers &version : versions)
    if (version.layout == layout)
      return version;

  // In the value's own block, the new version is outside any loop that uses it and reaches all later uses.
  emit.moveBefore(value.getParentBlock()->findAncestorOpInBlock(*user), user->getLoc());
  if (isGenerated(value)) {
    versions.push_back(generate(value, layout, *this));
  } else {
    auto costFrom = [&](const Registers &version) {
      return facts.shuffle(version.layout, layout, version.length, version.elementWidth()).cost.each;
    };
    const Registers &nearest = *llvm::min_element(
        versions, [&](const Registers &a, const Registers &b) { return costFrom(a) < costFrom(b); });
    if (options.remarks)
      explainShuffle(value, nearest, layout);
    versions.push_back(shuffle(nearest, layout));
    if (options.poisonPadding)
      poisonPadding(versions.back());
  }
  emit.moveBefore(user, user->getLoc());
  return versions.back();
}

SmallVector<Value, 4> Lowering::getExactMask(Value mask, Layout layout, Width width) {
  SmallVector<Value, 4> result;
  unsigned length = lengthOf(mask);
  std::optional<unsigned> prefix = activePrefix(mask);
  std::function<bool(unsigned)> lanes = prefix ? nullptr : constantLanes(mask);
  Registers computed = prefix || lanes ? Registers{} : get(mask, layout);
  for (unsigned reg = 0; reg < layout.numRegisters(length); ++reg) {
    if (lanes)
      result.push_back(
          exactLanes(emit, layout, reg, width, [&](unsigned i) { return i < length && lanes(i); }));
    else if (computed.exact)
      result.push_back(emit.castMask(computed.values[reg], width));
    else if (prefix)
      result.push_back(lanesBelow(emit, layout, reg, width, *prefix));
    else
      result.push_back(emit.both(computed.values[reg], lanesBelow(emit, layout, reg, width, length), width));
  }
  return result;
}

Registers Lowering::shuffle(const Registers &source, Layout layout) {
  if (source.layout == layout)
    return source;
  return runShuffle(emit, source, layout,
                    facts.shuffle(source.layout, layout, source.length, source.elementWidth()));
}

void Lowering::explainShuffle(Value value, const Registers &source, Layout wanted) {
  const layout::ShufflePlan &plan =
      facts.shuffle(source.layout, wanted, source.length, source.elementWidth());
  InFlightDiagnostic remark = emitRemark(user->getLoc());
  remark << "added a shuffle of " << plan.cost.each
         << (plan.cost.each == 1 ? " instruction" : " instructions")
         << (plan.selects ? " (lane selects)" : " (interleaves)") << ", as " << user->getName()
         << " takes its " << value.getType() << " in " << describe(wanted, value);
  remark.attachNote(value.getLoc()) << "the value is made here, in " << describe(source.layout, value);
}

void Lowering::poisonPadding(Registers &registers) {
  // Huge, hugely negative and tiny, so that sums, maxima and minima all notice.
  constexpr std::array<int64_t, 3> junk{0x7A7A7A7A, 0xFAFAFAFA, 0x01010101};
  Width width = registers.elementWidth().value_or(0);
  for (auto [reg, value] : llvm::enumerate(registers.values)) {
    Value valid = lanesBelow(emit, registers.layout, reg, width, registers.length);
    if (emit.isAllTrue(valid))
      continue;
    if (registers.isMask())
      value = emit.maskLogic("por", {value, emit.maskLogic("pnot", valid, width)}, width);
    else
      value =
          emit.select(valid, value, emit.splatBits(junk[replacedOps.size() % junk.size()], elementOf(value)));
  }
  registers.exact = false;
}

SmallVector<Type> Lowering::carrierTypes(Value value) {
  if (!isLogical(value.getType()))
    return {value.getType()};
  Layout layout = assignment.layouts.at(value);
  Type type = elementWidthOf(value) ? Type(VRegType::get(storageOf(value))) : emit.maskType(layout.width());
  return SmallVector<Type>(layout.numRegisters(lengthOf(value)), type);
}

void Lowering::lowerRegion(Region &region) {
  for (Block &block : region) {
    if (llvm::none_of(block.getArgumentTypes(), isLogical))
      continue;
    blocksWithReplacedArguments.push_back(&block);
    for (BlockArgument argument : llvm::to_vector(block.getArguments())) {
      if (!isLogical(argument.getType()))
        continue;
      Registers registers{assignment.layouts.at(argument), lengthOf(argument)};
      for (Type type : carrierTypes(argument))
        registers.values.push_back(block.insertArgument(argument.getArgNumber(), type, argument.getLoc()));
      lowered[argument].push_back(std::move(registers));
    }
  }
  for (Operation &op : llvm::make_early_inc_range(region.getOps()))
    lowerOp(&op);
}

void Lowering::lowerOp(Operation *op) {
  user = op;
  if (!isVMI(op) && !(isa<UndefOp>(op) && holdsLogical(op))) {
    if (holdsLogical(op))
      return lowerControlFlow(op);
    for (Region &region : op->getRegions())
      lowerRegion(region);
    return;
  }
  replacedOps.push_back(op);
  emit.moveBefore(op, op->getLoc());
  if (const Rule *rule = ruleFor(op))
    rule->lower(op, assignment.options.at(op), *this);
  else if (isLanewise(op))
    lowerLanewise(op, assignment.layouts.at(op->getResult(0)), *this);
}

void Lowering::lowerControlFlow(Operation *op) {
  emit.moveBefore(op, op->getLoc());
  auto carry = [&](Value value, Layout layout) {
    SmallVector<Value, 4> values = get(value, layout).values;
    if (!elementWidthOf(value))
      for (Value &mask : values)
        mask = emit.castMask(mask, layout.width());
    return values;
  };
  SmallVector<Value> operands;
  for (OpOperand &use : op->getOpOperands()) {
    if (isLogical(use.get().getType()))
      llvm::append_range(operands, carry(use.get(), assignment.handedOn.at(&use)));
    else
      operands.push_back(use.get());
  }
  if (op->hasTrait<OpTrait::IsTerminator>())
    return op->setOperands(operands);

  replacedOps.push_back(op);
  OpBuilder builder(op);
  if (isa<arith::SelectOp>(op)) {
    Registers result{assignment.layouts.at(op->getResult(0)), lengthOf(op->getResult(0))};
    for (size_t count = operands.size() / 2, reg = 1; reg <= count; ++reg)
      result.values.push_back(
          builder.create<arith::SelectOp>(op->getLoc(), operands[0], operands[reg], operands[reg + count]));
    lowered[op->getResult(0)].push_back(std::move(result));
    return;
  }

  OperationState state(op->getLoc(), op->getName(), operands, {}, op->getAttrs());
  for (Value result : op->getResults())
    state.addTypes(carrierTypes(result));
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *replacement = builder.create(state);
  ValueRange results = replacement->getResults();
  for (Value result : op->getResults()) {
    size_t count = carrierTypes(result).size();
    if (isLogical(result.getType()))
      lowered[result].push_back({assignment.layouts.at(result), lengthOf(result), results.take_front(count)});
    else
      result.replaceAllUsesWith(results.front());
    results = results.drop_front(count);
  }
  for (Region &region : replacement->getRegions())
    lowerRegion(region);
}

} // namespace pto::vmi
