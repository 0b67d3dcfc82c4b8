#include "ScalarBuilder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Physical/SyncOps.h"

using namespace mlir;

namespace pto {

template <typename Op> static Word combineWords(Word left, WordOperand right) {
  return left.builder->wrap(left.builder->create<Op>(left.value, left.builder->word(right).value));
}

static Word compareWords(arith::CmpIPredicate predicate, Word left, WordOperand right) {
  return left.builder->wrap(
      left.builder->create<arith::CmpIOp>(predicate, left.value, left.builder->word(right).value));
}

Word operator+(Word left, WordOperand right) { return combineWords<arith::AddIOp>(left, right); }
Word operator-(Word left, WordOperand right) { return combineWords<arith::SubIOp>(left, right); }
Word operator*(Word left, WordOperand right) { return combineWords<arith::MulIOp>(left, right); }
Word operator&(Word left, WordOperand right) { return combineWords<arith::AndIOp>(left, right); }
Word operator|(Word left, WordOperand right) { return combineWords<arith::OrIOp>(left, right); }
Word operator<<(Word left, WordOperand right) { return combineWords<arith::ShLIOp>(left, right); }
Word operator==(Word left, WordOperand right) { return compareWords(arith::CmpIPredicate::eq, left, right); }
Word operator!=(Word left, WordOperand right) { return compareWords(arith::CmpIPredicate::ne, left, right); }
Word operator<(Word left, WordOperand right) { return compareWords(arith::CmpIPredicate::ult, left, right); }
Word operator<=(Word left, WordOperand right) { return compareWords(arith::CmpIPredicate::ule, left, right); }
Word smallerOf(Word left, WordOperand right) { return combineWords<arith::MinUIOp>(left, right); }
Word largerOf(Word left, WordOperand right) { return combineWords<arith::MaxUIOp>(left, right); }
Word alignUp(Word number, uint64_t alignment) { return (number + (alignment - 1)) & ~(alignment - 1); }

Word operator!(Word condition) {
  ScalarBuilder &builder = *condition.builder;
  return combineWords<arith::XOrIOp>(condition, builder.wrap(builder.create<arith::ConstantIntOp>(1, 1)));
}

Word ScalarBuilder::word(WordOperand operand) {
  if (operand.value)
    return wrap(operand.value);
  return wrap(create<arith::ConstantIntOp>(static_cast<int64_t>(operand.constant), 64));
}

Word ScalarBuilder::widen(Value value, bool isSigned) {
  Type type = value.getType();
  if (isa<PtrType>(type))
    return wrap(create<CastPtrOp>(getI64Type(), value));
  if (type.isIndex())
    return wrap(create<arith::IndexCastOp>(getI64Type(), value));
  Type signless = getIntegerType(type.getIntOrFloatBitWidth());
  if (type != signless)
    value = create<UnrealizedConversionCastOp>(signless, value).getResult(0);
  if (signless == getI64Type())
    return wrap(value);
  return isSigned ? wrap(create<arith::ExtSIOp>(getI64Type(), value))
                  : wrap(create<arith::ExtUIOp>(getI64Type(), value));
}

Value ScalarBuilder::narrow(Word word, unsigned bits) {
  return bits == 64 ? word.value : create<arith::TruncIOp>(getIntegerType(bits), word.value);
}

Value ScalarBuilder::index(WordOperand operand) {
  return createOrFold<arith::IndexCastOp>(getIndexType(), word(operand).value);
}

Word ScalarBuilder::select(Word condition, WordOperand yes, WordOperand no) {
  return wrap(create<arith::SelectOp>(condition.value, word(yes).value, word(no).value));
}

static bool isOnCubeCore(ScalarBuilder &builder) {
  return getKernelKind(builder.getInsertionBlock()->getParentOp()) == KernelKind::Cube;
}

Word ScalarBuilder::slot() {
  Word block = query<GetBlockIdxOp>(), blocks = query<GetBlockNumOp>(), subBlock = query<GetSubblockIdxOp>();
  return debug::slotOf(isOnCubeCore(*this), block, blocks, subBlock, query<GetSubblockNumOp>());
}

Word ScalarBuilder::blockIndex() { return isOnCubeCore(*this) ? slot() : slot() - query<GetBlockNumOp>(); }

Value ScalarBuilder::pointer(Word address, Type element, Space space) {
  return create<DebugPtrOp>(PtrType::get(element, space), address.value);
}

Word ScalarBuilder::load(Word structure, debug::Field field, Space space) {
  Type type = getIntegerType(8 * field.bytes);
  Value address = pointer(structure + field.offset, type, space);
  return widen(create<LoadOp>(type, address, index(0)));
}

void ScalarBuilder::store(Word structure, debug::Field field, WordOperand value, Space space) {
  Value bits = narrow(word(value), 8 * field.bytes);
  Value address = pointer(structure + field.offset, bits.getType(), space);
  create<StoreOp>(address, index(0), bits);
}

void ScalarBuilder::copy(Word to, Space toSpace, Word from, Space fromSpace, Word bytes, unsigned unitBytes) {
  forEach(word(0), bytes, unitBytes, [&](Word done) {
    Word unit = load(from + done, {0, unitBytes}, fromSpace);
    store(to + done, {0, unitBytes}, unit, toSpace);
  });
}

void ScalarBuilder::flush(Word address) {
  create<DcciOp>(pointer(address, getI8Type(), Space::GM), CacheScope::Line,
                 CacheTargetAttr::get(getContext(), CacheTarget::Out));
}

void ScalarBuilder::flush(Word address, Word bytes) {
  Word firstLine = address & ~uint64_t{debug::cacheLineBytes - 1};
  forEach(firstLine, address + bytes, debug::cacheLineBytes, [&](Word line) { flush(line); });
}

void ScalarBuilder::awaitAllPipes() { create<BarrierOp>(Pipe::All); }

void ScalarBuilder::when(Word condition, Body body) {
  auto branch = create<scf::IfOp>(condition.value, /*withElseRegion=*/false);
  InsertionGuard guard(*this);
  setInsertionPoint(branch.thenYield());
  body();
}

Word ScalarBuilder::whenElseZero(Word condition, function_ref<Word()> body) {
  auto branch = create<scf::IfOp>(TypeRange(getI64Type()), condition.value, /*withElseRegion=*/true);
  InsertionGuard guard(*this);
  setInsertionPointToStart(branch.thenBlock());
  create<scf::YieldOp>(body().value);
  setInsertionPointToStart(branch.elseBlock());
  create<scf::YieldOp>(word(0).value);
  return wrap(branch.getResult(0));
}

void ScalarBuilder::forEach(Word begin, Word end, uint64_t step, function_ref<void(Word)> body) {
  Value lower = index(begin), upper = index(end);
  auto counted = create<scf::ForOp>(lower, upper, index(step));
  InsertionGuard guard(*this);
  setInsertionPointToStart(counted.getBody());
  body(widen(counted.getInductionVar()));
}

Word ScalarBuilder::loop(Word first, function_ref<Word(Word)> goesOn, function_ref<Word(Word)> next) {
  auto op = create<scf::WhileOp>(TypeRange(getI64Type()), ValueRange(first.value));
  InsertionGuard guard(*this);
  auto enter = [&](Region &region) {
    return wrap(createBlock(&region, {}, getI64Type(), getLoc())->getArgument(0));
  };
  Word state = enter(op.getBefore());
  create<scf::ConditionOp>(goesOn(state).value, state.value);
  create<scf::YieldOp>(next(enter(op.getAfter())).value);
  return wrap(op.getResult(0));
}

Word HelperFunctions::call(ScalarBuilder &builder, StringRef name, ArrayRef<WordOperand> arguments,
                           Definition define) {
  auto operands =
      llvm::map_to_vector(arguments, [&](WordOperand operand) { return builder.word(operand).value; });
  func::FuncOp function = functions.lookup(name);
  if (!function) {
    ValueRange values(operands);
    function = func::FuncOp::create(builder.getLoc(), ("__pto_" + name).str(),
                                    builder.getFunctionType(values.getTypes(), {}));
    function.setPrivate();
    if (!symbols)
      symbols.emplace(module);
    symbols->insert(functions[name] = function);

    ScalarBuilder body(function);
    body.setInsertionPointToStart(function.addEntryBlock());
    std::optional<Word> result = define(
        body, llvm::map_to_vector(function.getArguments(), [&](Value value) { return body.wrap(value); }));
    auto exit = body.create<func::ReturnOp>(result ? ValueRange(result->value) : ValueRange());
    function.setType(builder.getFunctionType(values.getTypes(), exit.getOperandTypes()));
  }
  auto call = builder.create<func::CallOp>(function, operands);
  return builder.wrap(call.getNumResults() ? call.getResult(0) : Value());
}

Word findOwnBlock(Word buffer, uint64_t magic) {
  ScalarBuilder &builder = *buffer.builder;
  return builder.whenElseZero(buffer != 0, [&] {
    Word slot = builder.slot();
    Word block = debug::addressOfSlot(buffer, slot, builder.load(buffer, debug::head::blockBytes));
    return builder.select(builder.load(block, debug::head::magic) == magic, block, 0);
  });
}

} // namespace pto
