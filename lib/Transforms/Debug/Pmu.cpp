#include "Pmu.h"

#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Transforms/Regions.h"

using namespace mlir;
using namespace pto;
namespace pmu = pto::debug::pmu;

static Word readPmuRegister(Word registers, unsigned offset) {
  ScalarBuilder &builder = *registers.builder;
  Value address = debugPointer(registers + offset, builder.getI32Type(), Space::GM);
  return word(builder, builder.create<LdDevOp>(builder.getI32Type(), address, builder.index(0)).getValue());
}

template <typename SetBit> static void switchPmuGate(ScalarBuilder &builder) {
  Value control = query<GetCtrlOp>(builder).value;
  builder.create<SetCtrlOp>(builder.create<SetBit>(builder.getI64Type(), control, builder.i64(pmu::gateBit)));
}

static Word ownPmuBlock(ScalarBuilder &builder, HelperFunctions &helpers) {
  return helpers.call(builder, "pmu_block", {}, [](ScalarBuilder &body, ArrayRef<Word>) {
    return findOwnPmuBlock(query<PmuSpaceOp>(body));
  });
}

static Word loadRegisterBase(Word block) {
  return whenElseZero(block != 0, [&] { return load(block, pmu::registers); });
}

/// Counters clear when they are read.
static std::optional<Word> defineClearCounters(ScalarBuilder &, ArrayRef<Word> arguments) {
  readPmuRegister(arguments[0], pmu::totalLowRegister);
  readPmuRegister(arguments[0], pmu::totalHighRegister);
  for (unsigned index = 0; index < pmu::counterCount; ++index)
    readPmuRegister(arguments[0], pmu::counterRegister(index));
  return std::nullopt;
}

static Word loadRegionCount(Word block) {
  flush(block + pmu::regionCount.offset);
  return load(block, pmu::regionCount);
}

/// The event counters hold their values, so they are in no hurry.
static std::optional<Word> defineStoreRecord(ScalarBuilder &body, ArrayRef<Word> arguments) {
  Word block = arguments[0], task = arguments[1], function = arguments[2], total = arguments[3];
  bool isCube = getKernelKind(body.getInsertionBlock()->getParentOp()) == KernelKind::Cube;
  Word count = loadRegionCount(block), offset = count * pmu::record::bytes + pmu::headBytes;
  Word blockBytes = load(block, debug::head::blockBytes);
  when(offset + pmu::record::bytes <= blockBytes, [&] {
    Word record = block + offset, registers = load(block, pmu::registers);
    store(record, pmu::record::taskId, task);
    store(record, pmu::record::functionId, function);
    store(record, pmu::record::coreType, isCube ? pmu::record::cubeCore : pmu::record::vectorCore);
    store(record, pmu::record::total, total);
    for (unsigned index = 0; index < pmu::counterCount; ++index)
      store(record, pmu::record::counter(index), readPmuRegister(registers, pmu::counterRegister(index)));
    flush(record);
  });
  store(block, pmu::regionCount, smallerOf(count + 1, UINT32_MAX));
  flush(block + pmu::regionCount.offset);
  return std::nullopt;
}

void pto::expandPmuRegion(PmuOp op, HelperFunctions &helpers) {
  ScalarBuilder builder(op);
  // The base is loaded now: CNT_TOTAL reads 0 if a cache miss comes between closing the gate and the read.
  Word block = ownPmuBlock(builder, helpers), registers = loadRegisterBase(block), isOn = registers != 0;
  when(isOn, [&] {
    helpers.call(builder, "pmu_clear", {registers}, defineClearCounters);
    awaitAllPipes(builder);
    switchPmuGate<Sbitset1Op>(builder);
  });

  builder.setInsertionPointAfter(op);
  when(isOn, [&] {
    awaitAllPipes(builder);
    switchPmuGate<Sbitset0Op>(builder);
    Word low = readPmuRegister(registers, pmu::totalLowRegister);
    Word high = readPmuRegister(registers, pmu::totalHighRegister);
    Word task = op.getTask() ? word(builder, op.getTask()) : loadRegionCount(block);
    helpers.call(builder, "pmu_store", {block, task, op.getFuncId(), high << 32 | low}, defineStoreRecord);
  });
  replaceWithBody(op, op.getBodyRegion().front());
}

void pto::expandPmuBase(PmuBaseOp op) {
  ScalarBuilder builder(op);
  Word registers = loadRegisterBase(findOwnPmuBlock(query<PmuSpaceOp>(builder)));
  op.getResult().replaceAllUsesWith(builder.create<CastPtrOp>(op.getType(), registers.value));
  op.erase();
}
