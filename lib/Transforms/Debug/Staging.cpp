// A vector scope cannot reach GM. It leaves an entry in UB for each record, with only the number of its op
// and the values, and scalar code after the scope makes the records.
#include "Print.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "pto/Dialect/Core/StructureOps.h"
#include "pto/Dialect/Physical/LoadStoreOps.h"
#include "pto/Dialect/Physical/ShuffleOps.h"
#include "pto/Dialect/Physical/SyncOps.h"
#include "pto/Dialect/Physical/VectorBuilder.h"
#include "pto/Dialect/VMI/VMIOps.h"

using namespace mlir;
using namespace pto;

namespace {

using debug::print::stagingBytes;

/// The staging area starts with the address after its last entry, and the count of entries that did not fit.
constexpr debug::Field stagedEnd{0, 4}, stagedDropped{4, 4};
constexpr uint64_t areaHeadBytes = 8;
/// An entry starts with the number of its op and the address of the next entry. Its payload follows.
constexpr debug::Field entryOp{0, 4}, entryNext{4, 4};
constexpr unsigned entryHeadBytes = 8, entryAlignment = 8;
/// The payload of a memory dump, before its data.
constexpr debug::Field dumpOrigin{0, 4}, dumpBytes{4, 4};
constexpr unsigned dumpHeadBytes = 8;

debug::Field stagedValue(unsigned index) { return {index * 8, 8}; }
uint64_t stagedValueBytes(size_t count) { return stagedValue(count).offset; }

/// A mask is shown as lanes of 0 and 1.
struct DumpedLanes {
  explicit DumpedLanes(Value vector) {
    Type type = vector.getType();
    auto unsignedLane = [&](unsigned bits) {
      return IntegerType::get(type.getContext(), bits, IntegerType::Unsigned);
    };
    if (auto mask = dyn_cast<MaskType>(type))
      type = VRegType::get(unsignedLane(mask.getLaneBits()));
    if (auto physical = dyn_cast<VRegType>(type)) {
      element = physical.getElementType();
      bytes = registerBits / 8;
      return;
    }
    element = isa<VMIMaskType>(type) ? unsignedLane(8) : cast<VMIVRegType>(type).getElementType();
    bytes = vmi::lengthOf(vector) * elementBits(element) / 8;
  }

  Type element;
  uint64_t bytes;
};

void storePhysicalLanes(VectorBuilder &builder, Value vector, Word address) {
  if (isa<MaskType>(vector.getType())) {
    Type lane = DumpedLanes(vector).element;
    Value ones = builder.splat(lane, builder.scalar(lane, 1)),
          zeros = builder.splat(lane, builder.scalar(lane, 0));
    vector = builder.create<VselOp>(ones.getType(), ones, zeros, vector);
  }
  Value words = builder.bitcast(vector, builder.getI32Type());
  Value target = debugPointer(address, builder.getI32Type(), Space::UB), offset = builder.index(0);
  builder.create<VstsOp>(TypeRange(), ValueRange{words, target, offset, builder.allLanesOf(words)});
}

void storeLogicalLanes(VectorBuilder &builder, Value vector, Word address) {
  Type lane = DumpedLanes(vector).element;
  if (isa<VMIMaskType>(vector.getType())) {
    Type type = VMIVRegType::get(builder.getContext(), vmi::lengthOf(vector), lane);
    auto splat = [&](int64_t number) -> Value {
      return builder.create<vmi::BroadcastOp>(type, builder.create<arith::ConstantIntOp>(number, 8),
                                              IntegerAttr());
    };
    Value ones = splat(1), zeros = splat(0);
    vector = builder.create<vmi::SelectOp>(type, vector, ones, zeros, StringAttr());
  }
  Value target = debugPointer(address, lane, Space::UB);
  builder.create<vmi::StoreOp>(ValueRange(vector), target, builder.index(0), Value(), Value(), Value(),
                               Value(), StringAttr(), IntegerAttr(), StringAttr());
}

Word payloadOf(Word entry, Operation *op) {
  return isa<VdumpOp>(op) ? alignUp(entry + entryHeadBytes, blockBytes) : entry + entryHeadBytes;
}

class ScopeStaging {
public:
  ScopeStaging(ArrayRef<Operation *> ops, uint64_t stagingAddress, RingWriter &writer)
      : ops(ops), stagingAddress(stagingAddress), firstEntry(stagingAddress + areaHeadBytes), writer(writer) {
    for (Operation *op : ops)
      if (auto assertion = dyn_cast<AssertOp>(op))
        assertBytes = std::max(assertBytes, entryHeadBytes + stagedValueBytes(assertion.getValues().size()));
  }

  LogicalResult checkSizes() const {
    uint64_t room = limitFor(nullptr) - llvm::alignTo(firstEntry + entryHeadBytes, blockBytes);
    for (Operation *op : ops)
      if (auto dump = dyn_cast<VdumpOp>(op); dump && DumpedLanes(dump.getValue()).bytes > room)
        return op->emitOpError() << "has " << DumpedLanes(dump.getValue()).bytes
                                 << " bytes, but a scope has room for " << room
                                 << "; store the vector to UB, and use pto.dump after the scope";
    return success();
  }

  void expand(VecScopeOp scope) {
    ScalarBuilder builder(&scope.getBody().front().front());
    builder.setLoc(ops.front()->getLoc());
    store(word(builder, stagingAddress), stagedEnd, firstEntry, Space::UB);
    store(word(builder, stagingAddress), stagedDropped, 0, Space::UB);
    builder.setInsertionPointAfter(scope);
    writeRecords(builder);
    for (auto [number, op] : llvm::enumerate(ops)) {
      stage(op, number);
      op->erase();
    }
  }

private:
  /// Other entries leave room for the first assert that fails.
  uint64_t limitFor(Operation *op) const {
    return stagingAddress + stagingBytes - (isa_and_present<AssertOp>(op) ? 0 : assertBytes);
  }

  void append(Operation *op, unsigned number, Word payloadBytes,
              function_ref<void(Word payload)> fill) const {
    ScalarBuilder &builder = *payloadBytes.builder;
    Word area = word(builder, stagingAddress), entry = load(area, stagedEnd, Space::UB);
    Word payload = payloadOf(entry, op), next = alignUp(payload + payloadBytes, entryAlignment);
    Word fits = next <= limitFor(op);
    when(fits, [&] {
      store(entry, entryOp, number, Space::UB);
      store(entry, entryNext, next, Space::UB);
      store(area, stagedEnd, next, Space::UB);
      fill(payload);
    });
    when(!fits, [&] { store(area, stagedDropped, load(area, stagedDropped, Space::UB) + 1, Space::UB); });
  }

  void stage(Operation *op, unsigned number) const {
    VectorBuilder builder(op);
    if (auto dump = dyn_cast<VdumpOp>(op)) {
      Value vector = dump.getValue();
      return append(op, number, word(builder, DumpedLanes(vector).bytes), [&](Word payload) {
        (vmi::isLogical(vector.getType()) ? storeLogicalLanes : storePhysicalLanes)(builder, vector, payload);
      });
    }
    if (auto dump = dyn_cast<DumpOp>(op)) {
      Word origin = word(builder, dump.getSource()), bytes = bytesToDump(builder, dump);
      return append(op, number, bytes + dumpHeadBytes, [&](Word payload) {
        store(payload, dumpOrigin, origin, Space::UB);
        store(payload, dumpBytes, bytes, Space::UB);
        builder.create<MemBarOp>(MemBarKind::VST_LD);
        copyBytes(payload + dumpHeadBytes, Space::UB, origin, Space::UB, bytes,
                  describeDump(dump, origin, bytes, origin).unitBytes);
        builder.create<MemBarOp>(MemBarKind::LD_VST);
      });
    }
    PrintedMessage message(op);
    auto stageValues = [&] {
      append(op, number, word(builder, stagedValueBytes(message.values.size())), [&](Word payload) {
        for (auto [index, value] : llvm::enumerate(message.values))
          store(payload, stagedValue(index), bitsOfScalar(builder, value), Space::UB);
      });
    };
    message.condition ? when(!Word{&builder, message.condition}, stageValues) : stageValues();
  }

  void writeRecord(Operation *op, Word payload) const {
    ScalarBuilder &builder = *payload.builder;
    if (auto dump = dyn_cast<VdumpOp>(op)) {
      DumpedLanes lanes(dump.getValue());
      return writer.writeTensor({payload, Space::UB, word(builder, lanes.bytes),
                                 elementBits(lanes.element) / 8, word(builder, debug::print::vectorAddress),
                                 *dumpTypeOf(lanes.element), recordIdOf(op)});
    }
    if (auto dump = dyn_cast<DumpOp>(op)) {
      Word bytes = load(payload, dumpBytes, Space::UB), origin = load(payload, dumpOrigin, Space::UB);
      return writer.writeTensor(describeDump(dump, payload + dumpHeadBytes, bytes, origin));
    }
    PrintedMessage message(op);
    SmallVector<Word> bits;
    for (unsigned index = 0; index < message.values.size(); ++index)
      bits.push_back(load(payload, stagedValue(index), Space::UB));
    message.write(builder, writer, bits);
  }

  void writeRecords(ScalarBuilder &builder) const {
    awaitAllPipes(builder);
    Word area = word(builder, stagingAddress), dropped = load(area, stagedDropped, Space::UB);
    when(dropped != 0, [&] { writer.countDropped(dropped); });
    // The bounds keep the loop finite when the kernel has written over the entries.
    Word end = smallerOf(load(area, stagedEnd, Space::UB), stagingAddress + stagingBytes);
    auto writeEntry = [&](Word entry) {
      Word number = load(entry, entryOp, Space::UB), next = load(entry, entryNext, Space::UB);
      next = largerOf(next, entry + entryHeadBytes);
      for (size_t candidate = 0; candidate < ops.size(); ++candidate) {
        builder.setLoc(ops[candidate]->getLoc());
        when(number == candidate, [&] { writeRecord(ops[candidate], payloadOf(entry, ops[candidate])); });
      }
      return next;
    };
    iterate(word(builder, firstEntry), [&](Word entry) { return entry < end; }, writeEntry);
  }

  ArrayRef<Operation *> ops;
  uint64_t stagingAddress, firstEntry;
  RingWriter &writer;
  uint64_t assertBytes = 0;
};

} // namespace

bool pto::isTooLongToStage(DumpOp op) {
  constexpr uint64_t room = stagingBytes - (areaHeadBytes + entryHeadBytes + dumpHeadBytes);
  uint64_t count = getConstantIntValue(op.getCount()).value_or(0);
  return count > room / (elementBits(op.getSource().getType().getElementType()) / 8);
}

LogicalResult pto::expandStagedPrints(VecScopeOp scope, ArrayRef<Operation *> ops, uint64_t stagingAddress,
                                      RingWriter &writer) {
  ScopeStaging staging(ops, stagingAddress, writer);
  if (failed(staging.checkSizes()))
    return failure();
  staging.expand(scope);
  return success();
}
