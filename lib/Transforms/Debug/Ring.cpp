#include "Ring.h"

#include "pto/Dialect/Physical/SimtMemoryOps.h"
#include "pto/Dialect/Physical/SyncOps.h"
#include "llvm/Support/Endian.h"

using namespace mlir;
using namespace pto;
namespace ring = pto::debug::print;

static void startRecord(Word record, ring::Type type, Word bytes) {
  store(record, ring::prefix::type, static_cast<uint64_t>(type));
  store(record, ring::prefix::length, bytes - ring::prefix::bytes);
}

static void publishOffset(Word block, Word offset) {
  Word start = load(block, ring::ringAddress);
  Word info = start + load(block, ring::ringBytes);
  store(info, ring::position::offset, offset);
  store(info, ring::position::recordCount, load(info, ring::position::recordCount) + 1);
  flush(info, ring::position::bytes);
}

static void wrapAround(Word block, Word offset) {
  ScalarBuilder &builder = *block.builder;
  Word size = load(block, ring::ringBytes);
  // Linked AscendC code may have left the offset too near the end for a skip.
  when(offset + ring::prefix::bytes <= size, [&] {
    Word skip = load(block, ring::ringAddress) + offset;
    startRecord(skip, ring::Type::Skip, size - offset);
    flush(skip);
  });
  publishOffset(block, word(builder, 0));
}

/// Its line is not left in the cache: the host changes it, and the ring may start within it.
static Word loadUncached(Word structure, debug::Field field) {
  flush(structure + field.offset);
  Word value = load(structure, field);
  flush(structure + field.offset);
  return value;
}

Word RingWriter::ownBlock(ScalarBuilder &builder) {
  return helpers.call(builder, "print_block", {}, [&](ScalarBuilder &body, ArrayRef<Word>) {
    return findOwnPrintBlock({&body, body.create<PrintSpaceOp>(body.getI64Type(), hasAsserts)});
  });
}

/// Sets the lock to `to` if it is not that already, and gives its old value.
static Word swapLock(Word block, uint64_t to) {
  ScalarBuilder &builder = *block.builder;
  Type type = builder.getI32Type();
  Value lock = debugPointer(block + ring::lock.offset, type, Space::GM);
  Value from = builder.i32(1 - to), wanted = builder.i32(to);
  return word(builder,
              builder.create<AtomicCasOp>(TypeRange(type), ValueRange{lock, from, wanted})->getResult(0));
}

/// A launch with more blocks than the chip has cores shares the rings, and two blocks with the same ring may
/// run at once. The lock lies in the head's cache line, which is therefore dropped once the lock is held.
void RingWriter::withOwnBlock(ScalarBuilder &builder, function_ref<void(Word)> body) {
  Word block = ownBlock(builder);
  when(block != 0, [&] {
    helpers.call(builder, "print_lock", {block}, [](ScalarBuilder &, ArrayRef<Word> arguments) {
      Word block = arguments[0];
      when(isSharedPrintBlock(block), [&] {
        iterate(
            swapLock(block, 1), [](Word old) { return old != 0; }, [&](Word) { return swapLock(block, 1); });
        flush(block);
      });
      return std::nullopt;
    });
    body(block);
    helpers.call(builder, "print_unlock", {block}, [](ScalarBuilder &inner, ArrayRef<Word> arguments) {
      when(isSharedPrintBlock(arguments[0]), [&] {
        inner.create<DsbOp>(DsbDomain::DDR);
        swapLock(arguments[0], 0);
      });
      return std::nullopt;
    });
  });
}

/// 1 once the writer can go from `offset` to `end` without reaching the reader, or 0 if it gives up.
Word RingWriter::awaitReader(Word block, Word offset, Word end) {
  auto define = [](ScalarBuilder &body, ArrayRef<Word> arguments) {
    Word block = arguments[0], offset = arguments[1], end = arguments[2];
    Word wraps = end == load(block, ring::ringBytes);
    auto isBlocked = [&] {
      Word reader = loadUncached(block + ring::headBytes, ring::position::offset);
      Word isAhead = offset < reader, isReached = reader <= end, isAtStart = reader == 0;
      Word overruns = isAhead & isReached;
      return overruns | (wraps & isAtStart);
    };
    auto pause = [&](Word waits) {
      Word start = query<GetSysCntOp>(body);
      iterate(
          start, [&](Word now) { return now - start < ring::ticksPerWait; },
          [&](Word) { return query<GetSysCntOp>(body); });
      return waits + 1;
    };
    auto keepsWaiting = [&](Word waits) {
      Word blocked = isBlocked();
      return blocked & (waits < ring::waits);
    };
    iterate(word(body, 0), keepsWaiting, pause);
    return choose(isBlocked(), 0, 1);
  };
  return helpers.call(*block.builder, "print_wait", {block, offset, end}, define);
}

/// The record reaches GM before the offset that tells the host of it.
void RingWriter::commit(Word block, Word record, Word bytes) {
  auto define = [](ScalarBuilder &body, ArrayRef<Word> arguments) {
    Word block = arguments[0], record = arguments[1], bytes = arguments[2];
    flush(record, bytes);
    Word end = record + bytes;
    publishOffset(block, end - load(block, ring::ringAddress));
    return std::nullopt;
  };
  helpers.call(*block.builder, "print_commit", {block, record, bytes}, define);
}

/// The address of `bytes` free bytes, or 0. A record always leaves room for a skip after it, so the offset
/// never rests in the last bytes of the ring, where readers differ on when to wrap.
Word RingWriter::reserve(Word block, Word bytes) {
  auto define = [&](ScalarBuilder &body, ArrayRef<Word> arguments) {
    Word block = arguments[0], bytes = arguments[1];
    Word start = load(block, ring::ringAddress), size = load(block, ring::ringBytes);
    Word info = start + size, needed = bytes + ring::prefix::bytes;
    return whenElseZero(needed <= size, [&] {
      Word oldOffset = loadUncached(info, ring::position::offset);
      when(size < oldOffset + needed,
           [&] { when(awaitReader(block, oldOffset, size) != 0, [&] { wrapAround(block, oldOffset); }); });
      Word offset = loadUncached(info, ring::position::offset);
      return whenElseZero(offset + needed <= size, [&] {
        Word isFree = awaitReader(block, offset, offset + bytes) != 0;
        return choose(isFree, start + offset, 0);
      });
    });
  };
  return helpers.call(*block.builder, "print_reserve", {block, bytes}, define);
}

static void addToDropped(Word block, IntOperand records) {
  store(block, ring::dropped, load(block, ring::dropped) + records);
  flush(block + ring::dropped.offset);
}

void RingWriter::countDropped(Word records) {
  helpers.call(*records.builder, "print_drop", {records}, [&](ScalarBuilder &body, ArrayRef<Word> arguments) {
    withOwnBlock(body, [&](Word block) { addToDropped(block, arguments[0]); });
    return std::nullopt;
  });
}

void RingWriter::writeRecord(ring::Type type, Word bytes, function_ref<void(Word)> fill) {
  withOwnBlock(*bytes.builder, [&](Word block) {
    Word record = reserve(block, bytes);
    when(record == 0, [&] { addToDropped(block, 1); });
    when(record != 0, [&] {
      startRecord(record, type, bytes);
      fill(record);
      commit(block, record, bytes);
    });
  });
}

/// The ring holds what earlier records left, also where this one has no fields.
static void clearHeader(Word record, unsigned headerBytes) {
  for (unsigned offset = ring::prefix::bytes; offset < headerBytes; offset += sizeof(uint64_t))
    store(record, {offset, sizeof(uint64_t)}, 0);
}

void RingWriter::writeMessage(ScalarBuilder &builder, ring::Type type, StringRef format,
                              ArrayRef<Word> slots) {
  using namespace ring::message;
  unsigned start = formatStart(slots.size()), size = bytes(slots.size(), format.size() + 1);
  // The text goes in as immediates, so the kernel needs no constant data.
  std::string text = format.str();
  text.resize(size - start);
  writeRecord(type, word(builder, size), [&](Word record) {
    clearHeader(record, formatOffset.offset);
    store(record, blockIndex, recordBlockIndex(builder));
    store(record, formatOffset, start - formatOffset.offset);
    for (auto [index, slot] : llvm::enumerate(slots))
      store(record, {static_cast<unsigned>(formatStart(index)), slotBytes}, slot);
    for (unsigned done = 0; done < text.size(); done += sizeof(uint64_t))
      store(record, {start + done, sizeof(uint64_t)}, llvm::support::endian::read64le(&text[done]));
  });
}

void RingWriter::writeTensor(const Tensor &tensor) {
  ScalarBuilder &builder = *tensor.data.builder;
  ring::Memory memory = tensor.space == Space::GM ? ring::Memory::GM : ring::Memory::UB;
  Word size = alignUp(tensor.bytes, ring::tensor::padding) + ring::tensor::bytes;
  writeRecord(ring::Type::Tensor, size, [&](Word record) {
    clearHeader(record, ring::tensor::bytes);
    store(record, ring::tensor::address, tensor.shownAddress);
    store(record, ring::tensor::dataType, static_cast<uint64_t>(tensor.type));
    store(record, ring::tensor::id, tensor.id);
    store(record, ring::tensor::memory, static_cast<uint64_t>(memory));
    store(record, ring::tensor::blockIndex, recordBlockIndex(builder));
    store(record, ring::tensor::dataBytes, tensor.bytes);
    // GM is read through the cache: old lines go before, and none stay behind.
    auto flushData = [&] {
      if (tensor.space == Space::GM)
        flush(tensor.data, tensor.bytes);
    };
    flushData();
    copyBytes(record + ring::tensor::bytes, Space::GM, tensor.data, tensor.space, tensor.bytes,
              tensor.unitBytes);
    flushData();
  });
}

void RingWriter::writeTimestamp(uint64_t id, Word ticks, Word entryTicks) {
  ScalarBuilder &builder = *ticks.builder;
  writeRecord(ring::Type::Timestamp, word(builder, ring::timestamp::bytes), [&](Word record) {
    clearHeader(record, ring::timestamp::bytes);
    store(record, ring::timestamp::id, id);
    store(record, ring::timestamp::blockIndex, recordBlockIndex(builder));
    store(record, ring::timestamp::ticks, ticks);
    store(record, ring::timestamp::entryTicks, entryTicks);
  });
}
