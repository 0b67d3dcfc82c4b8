#include "Words.h"

#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Physical/SyncOps.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace pto {

Word word(ScalarBuilder &builder, IntOperand operand) {
  return {&builder, builder.castUnsigned(operand, builder.getI64Type())};
}

template <typename Op> static Word combineWords(Word left, IntOperand right) {
  return {left.builder, left.builder->binary<Op>(left, right)};
}

static Word compareWords(CmpIPredicate predicate, Word left, IntOperand right) {
  return {left.builder, left.builder->cmp(predicate, left, right)};
}

Word operator+(Word left, IntOperand right) { return combineWords<arith::AddIOp>(left, right); }
Word operator-(Word left, IntOperand right) { return combineWords<arith::SubIOp>(left, right); }
Word operator*(Word left, IntOperand right) { return combineWords<arith::MulIOp>(left, right); }
Word operator/(Word left, IntOperand right) { return {left.builder, left.builder->div(left, right)}; }
Word operator%(Word left, IntOperand right) { return {left.builder, left.builder->rem(left, right)}; }
Word operator&(Word left, IntOperand right) { return combineWords<arith::AndIOp>(left, right); }
Word operator|(Word left, IntOperand right) { return combineWords<arith::OrIOp>(left, right); }
Word operator<<(Word left, IntOperand right) { return combineWords<arith::ShLIOp>(left, right); }
Word operator==(Word left, IntOperand right) { return compareWords(CmpIPredicate::eq, left, right); }
Word operator!=(Word left, IntOperand right) { return compareWords(CmpIPredicate::ne, left, right); }
Word operator<(Word left, IntOperand right) { return compareWords(CmpIPredicate::ult, left, right); }
Word operator<=(Word left, IntOperand right) { return compareWords(CmpIPredicate::ule, left, right); }
Word operator!(Word condition) { return {condition.builder, condition.builder->logicalNot(condition.value)}; }
Word smallerOf(Word left, IntOperand right) { return combineWords<arith::MinUIOp>(left, right); }
Word largerOf(Word left, IntOperand right) { return combineWords<arith::MaxUIOp>(left, right); }
Word alignUp(Word number, uint64_t multiple) {
  return {number.builder, number.builder->alignUp(number, multiple)};
}

Word choose(Word condition, IntOperand yes, IntOperand no) {
  ScalarBuilder &builder = *condition.builder;
  return {&builder, builder.choose(condition.value, word(builder, yes), no)};
}

void when(Word condition, function_ref<void()> body) { condition.builder->when(condition.value, body); }

using Values = ScalarBuilder::Values;

Word whenElseZero(Word condition, function_ref<Word()> body) {
  ScalarBuilder &builder = *condition.builder;
  Values results = builder.ifElse(
      condition.value, [&] { return Values{body().value}; }, [&] { return Values{builder.i64(0)}; });
  return {&builder, results.front()};
}

Word iterate(Word first, function_ref<Word(Word)> goesOn, function_ref<Word(Word)> next) {
  ScalarBuilder *builder = first.builder;
  Values last = builder->whileLoop(
      first.value, [&](ValueRange state) { return goesOn({builder, state[0]}).value; },
      [&](ValueRange state) { return Values{next({builder, state[0]}).value}; });
  return {builder, last.front()};
}

static void forEachAddress(Word begin, Word end, uint64_t step, function_ref<void(Word)> body) {
  ScalarBuilder &builder = *begin.builder;
  Value lower = builder.index(begin), upper = builder.index(end);
  builder.forEach(lower, upper, step, [&](Value counter) { body({&builder, builder.i64(counter)}); });
}

static bool isOnCubeCore(ScalarBuilder &builder) {
  return getKernelKind(builder.getInsertionBlock()->getParentOp()) == KernelKind::Cube;
}

static Word ownSlot(ScalarBuilder &builder) {
  Word block = query<GetBlockIdxOp>(builder), blocks = query<GetBlockNumOp>(builder),
       subBlock = query<GetSubblockIdxOp>(builder);
  return debug::slotOf(isOnCubeCore(builder), block, blocks, subBlock, query<GetSubblockNumOp>(builder));
}

Word recordBlockIndex(ScalarBuilder &builder) {
  Word slot = ownSlot(builder);
  return isOnCubeCore(builder) ? slot : slot - query<GetBlockNumOp>(builder);
}

static Word blockInSlot(Word buffer, Word slot, uint64_t magic) {
  Word block = debug::addressOfSlot(buffer, slot, load(buffer, debug::head::blockBytes));
  return choose(load(block, debug::head::magic) == magic, block, 0);
}

Word findOwnPmuBlock(Word buffer) {
  return whenElseZero(buffer != 0,
                      [&] { return blockInSlot(buffer, ownSlot(*buffer.builder), debug::pmu::magic); });
}

/// `head` is that of any block.
static std::pair<Word, Word> printSlotsOfOwnKind(Word head) {
  Word blocks = query<GetBlockNumOp>(*head.builder);
  return debug::print::slotsOfKind(isOnCubeCore(*head.builder), blocks, load(head, debug::head::blockCount));
}

Word findOwnPrintBlock(Word buffer) {
  return whenElseZero(buffer != 0, [&] {
    std::pair<Word, Word> slots = printSlotsOfOwnKind(buffer);
    return whenElseZero(slots.second != 0, [&] {
      return blockInSlot(buffer, slots.first + recordBlockIndex(*buffer.builder) % slots.second,
                         debug::print::magic);
    });
  });
}

Word isSharedPrintBlock(Word block) {
  Word slots = printSlotsOfOwnKind(block).second, blocks = query<GetBlockNumOp>(*block.builder);
  return slots < blocks * query<GetSubblockNumOp>(*block.builder);
}

Value debugPointer(Word address, Type element, Space space) {
  return address.builder->create<DebugPtrOp>(PtrType::get(element, space), address.value);
}

Word load(Word structure, debug::Field field, Space space) {
  ScalarBuilder &builder = *structure.builder;
  Type type = builder.getIntegerType(8 * field.bytes);
  Value address = debugPointer(structure + field.offset, type, space);
  return word(builder, builder.create<LoadOp>(type, address, builder.index(0)).getValue());
}

void store(Word structure, debug::Field field, IntOperand value, Space space) {
  ScalarBuilder &builder = *structure.builder;
  Value bits = builder.castUnsigned(value, builder.getIntegerType(8 * field.bytes));
  Value address = debugPointer(structure + field.offset, bits.getType(), space);
  builder.create<StoreOp>(address, builder.index(0), bits);
}

void copyBytes(Word to, Space toSpace, Word from, Space fromSpace, Word bytes, unsigned unitBytes) {
  forEachAddress(word(*to.builder, 0), bytes, unitBytes, [&](Word done) {
    Word unit = load(from + done, {0, unitBytes}, fromSpace);
    store(to + done, {0, unitBytes}, unit, toSpace);
  });
}

void flush(Word address) {
  ScalarBuilder &builder = *address.builder;
  builder.create<DcciOp>(debugPointer(address, builder.getI8Type(), Space::GM), CacheScope::Line,
                         CacheTargetAttr::get(builder.getContext(), CacheTarget::Out));
}

void flush(Word address, IntOperand bytes) {
  Word firstLine = address & ~uint64_t{debug::cacheLineBytes - 1};
  forEachAddress(firstLine, address + bytes, debug::cacheLineBytes, [](Word line) { flush(line); });
}

void awaitAllPipes(ScalarBuilder &builder) { builder.create<BarrierOp>(Pipe::All); }

Word HelperFunctions::call(ScalarBuilder &builder, StringRef name, ArrayRef<IntOperand> arguments,
                           Definition define) {
  auto operands =
      llvm::map_to_vector(arguments, [&](IntOperand operand) { return word(builder, operand).value; });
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
        body, llvm::map_to_vector(function.getArguments(), [&](Value value) { return Word{&body, value}; }));
    auto exit = body.create<func::ReturnOp>(result ? ValueRange(result->value) : ValueRange());
    function.setType(builder.getFunctionType(values.getTypes(), exit.getOperandTypes()));
  }
  auto call = builder.create<func::CallOp>(function, operands);
  return {&builder, call.getNumResults() ? call.getResult(0) : Value()};
}

} // namespace pto
