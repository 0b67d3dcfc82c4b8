#include "pto/Debug/PrintBuffer.h"

#include "pto/Debug/Format.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

#include <map>

namespace pto::debug {
namespace {

using namespace print;

constexpr uint64_t firstRingOffset = headBytes + position::bytes;

/// 0 for an unknown type. Four-bit elements come in pairs.
unsigned storageBytesOf(uint64_t dataType) {
  using enum DataType;
  constexpr std::pair<DataType, unsigned> sizes[] = {
      {F32, 4}, {F16, 2},  {I8, 1},   {I32, 4},  {U8, 1},   {I16, 2},  {U16, 2},  {U32, 4}, {I64, 8},
      {U64, 8}, {Bool, 1}, {BF16, 2}, {HiF8, 1}, {E5M2, 1}, {E4M3, 1}, {E2M1, 1}, {E1M2, 1}};
  for (auto [type, bytes] : sizes)
    if (static_cast<uint64_t>(type) == dataType)
      return bytes;
  return 0;
}

bool hasType(Bytes structure, Type type) {
  return read(structure, prefix::type) == static_cast<uint64_t>(type);
}

void startPosition(Bytes info, Type type) {
  write(info, prefix::type, static_cast<uint64_t>(type));
  write(info, prefix::length, position::bytes - prefix::bytes);
}

/// Reads one core's ring. Nothing is used before it has been checked.
class RingReader {
public:
  RingReader(const Blocks &blocks, uint64_t slot) : blocks(blocks), slot(slot), block(blocks[slot]) {}

  llvm::Error locate(uint64_t blockAddress) {
    uint64_t start = read(block, ringAddress) - blockAddress, lastEnd = block.size() - position::bytes;
    if (start < firstRingOffset || start > lastEnd)
      return corrupt(block, ringAddress,
                     llvm::formatv("the ring must lie in the core's block, at {0}", blockAddress));
    if (read(block, ringBytes) > lastEnd - start)
      return corrupt(block, ringBytes, llvm::formatv("the block has room for {0}", lastEnd - start));
    ring = block.slice(start, read(block, ringBytes));
    readInfo = block.slice(headBytes, position::bytes);
    writeInfo = block.slice(start + ring.size(), position::bytes);
    if (llvm::Error error = checkPosition(readInfo, Type::ReadInfo))
      return error;
    return checkPosition(writeInfo, Type::WriteInfo);
  }

  llvm::Error drain(llvm::function_ref<void(const PrintRecord &)> consume) {
    uint64_t end = read(writeInfo, position::offset);
    for (uint64_t at = read(readInfo, position::offset); at != end; write(readInfo, position::offset, at)) {
      Bytes unread = ring.take_front(at < end ? end : ring.size()).drop_front(at);
      // Only an empty skip fits in the last eight bytes, and a writer need not put it there.
      if (at > end && unread.size() <= prefix::bytes) {
        at = 0;
        continue;
      }
      if (unread.size() < prefix::bytes)
        return corrupt(writeInfo, position::offset, "that is inside a record");
      uint64_t bytes = prefix::bytes + read(unread, prefix::length);
      if (bytes > unread.size())
        return corrupt(unread, prefix::length,
                       llvm::formatv("only {0} bytes follow", unread.size() - prefix::bytes));
      if (hasType(unread, Type::Skip) && at + bytes != ring.size())
        return corrupt(unread, prefix::length, "a skip must reach the end of the ring");
      if (!hasType(unread, Type::Skip)) {
        llvm::Expected<PrintRecord> record = readRecord(unread.take_front(bytes));
        if (!record)
          return record.takeError();
        consume(*record);
      }
      at += bytes;
    }
    return llvm::Error::success();
  }

private:
  llvm::Error corrupt(Bytes structure, Field field, const llvm::Twine &problem) const {
    const std::byte *start = structure.data();
    std::string owner = start == block.data()       ? ""
                        : start == readInfo.data()  ? "the read info"
                        : start == writeInfo.data() ? "the write info"
                                                    : "the record at " + std::to_string(start - ring.data());
    return blocks.corrupt(slot, owner, field, read(structure, field), problem);
  }

  llvm::Error checkPosition(Bytes info, Type type) const {
    if (!hasType(info, type))
      return corrupt(info, prefix::type, "should be " + llvm::Twine(static_cast<int>(type)));
    if (read(info, prefix::length) != position::bytes - prefix::bytes)
      return corrupt(info, prefix::length, "should be " + llvm::Twine(position::bytes - prefix::bytes));
    if (read(info, position::offset) > ring.size())
      return corrupt(info, position::offset, llvm::formatv("the ring has {0} bytes", ring.size()));
    return llvm::Error::success();
  }

  llvm::Expected<PrintRecord> readRecord(Bytes record) const {
    bool isMessage = hasType(record, Type::Print) || hasType(record, Type::Assert);
    uint64_t least = isMessage                          ? message::firstSlot
                     : hasType(record, Type::Tensor)    ? tensor::bytes
                     : hasType(record, Type::Timestamp) ? timestamp::bytes
                                                        : 0;
    if (!least)
      return corrupt(record, prefix::type, "that is no print, assert, tensor, timestamp or skip");
    if (record.size() < least)
      return corrupt(record, prefix::length,
                     llvm::formatv("a record of its type needs {0}", least - prefix::bytes));
    if (isMessage)
      return readMessage(record);
    if (hasType(record, Type::Tensor))
      return readTensor(record);
    return Timestamp{static_cast<uint32_t>(read(record, timestamp::id)), read(record, timestamp::ticks),
                     read(record, timestamp::entryTicks), read(record, timestamp::blockIndex)};
  }

  llvm::Expected<PrintRecord> readMessage(Bytes record) const {
    Field field = message::formatOffset;
    uint64_t offset = read(record, field);
    if (offset < field.bytes || offset % message::slotBytes || offset >= record.size() - field.offset)
      return corrupt(record, field, "the format must follow whole argument slots, inside the record");
    llvm::SmallVector<uint64_t> slots;
    while (message::formatStart(slots.size()) < field.offset + offset)
      slots.push_back(read(record.drop_front(message::formatStart(slots.size())), {0, message::slotBytes}));

    Bytes tail = record.drop_front(field.offset + offset);
    llvm::StringRef text(reinterpret_cast<const char *>(tail.data()), tail.size());
    if (!text.contains('\0'))
      return corrupt(record, prefix::length, "the format does not end within that");
    llvm::Expected<Format> format = Format::parseStored(text);
    if (!format)
      return corrupt(record, field, "in the format there " + llvm::toString(format.takeError()));
    if (format->conversions.size() != slots.size())
      return corrupt(record, field,
                     llvm::formatv("the format takes {0} arguments", format->conversions.size()));
    return Message{hasType(record, Type::Assert), format->fill(slots), read(record, message::blockIndex)};
  }

  llvm::Expected<PrintRecord> readTensor(Bytes record) const {
    uint64_t type = read(record, tensor::dataType), memory = read(record, tensor::memory),
             bytes = read(record, tensor::dataBytes);
    if (!storageBytesOf(type))
      return corrupt(record, tensor::dataType, "there is no such type");
    if (memory > static_cast<uint64_t>(Memory::L0C))
      return corrupt(record, tensor::memory, "there is no such memory");
    if (bytes > record.size() - tensor::bytes || bytes % storageBytesOf(type))
      return corrupt(record, tensor::dataBytes,
                     llvm::formatv("the record has room for {0}, in elements of {1}",
                                   record.size() - tensor::bytes, storageBytesOf(type)));
    return Tensor{static_cast<uint32_t>(read(record, tensor::id)),
                  static_cast<uint32_t>(read(record, tensor::address)),
                  static_cast<Memory>(memory),
                  static_cast<DataType>(type),
                  record.slice(tensor::bytes, bytes),
                  read(record, tensor::blockIndex)};
  }

  const Blocks &blocks;
  uint64_t slot;
  Bytes block, ring, readInfo, writeInfo;
};

/// Where most heads put the buffer, so that a damaged one cannot shift the blame to the others. Of two that
/// disagree, the rounder address is the one that an allocator gave.
uint64_t inferAddress(const Blocks &blocks) {
  std::map<uint64_t, uint64_t> votes;
  for (uint64_t slot = 0; slot < blocks.slots(); ++slot) {
    uint64_t end = read(blocks[slot], ringAddress) + read(blocks[slot], ringBytes) + position::bytes;
    ++votes[end - blocks.offsetOf(slot + 1)];
  }
  auto weight = [](auto vote) { return std::pair(vote.second, llvm::countr_zero(vote.first)); };
  return llvm::max_element(votes, [&](auto a, auto b) { return weight(a) < weight(b); })->first;
}

} // namespace

PrintBuffer PrintBuffer::create(Bytes zeros, uint64_t address, Grid grid) {
  // A core writes back whole lines, so the ring shares none with the offset that the host writes.
  uint64_t ringOffset = llvm::alignTo(firstRingOffset, cacheLineBytes);
  Blocks blocks = Blocks::create(zeros, grid, magic);
  for (uint64_t slot = 0; slot < blocks.slots(); ++slot) {
    Bytes block = blocks[slot];
    write(block, ringAddress, address + blocks.offsetOf(slot) + ringOffset);
    write(block, ringBytes, block.size() - ringOffset - position::bytes);
    startPosition(block.drop_front(headBytes), Type::ReadInfo);
    startPosition(block.take_back(position::bytes), Type::WriteInfo);
  }
  return {blocks, address};
}

llvm::Expected<PrintBuffer> PrintBuffer::open(Bytes bytes, std::optional<uint64_t> address) {
  llvm::Expected<Blocks> blocks = Blocks::open(bytes, magic, firstRingOffset + position::bytes);
  if (!blocks)
    return blocks.takeError();
  return PrintBuffer(*blocks, address ? *address : inferAddress(*blocks));
}

llvm::Error PrintBuffer::drain(uint64_t slot, llvm::function_ref<void(const PrintRecord &)> consume) const {
  if (llvm::Error error = blocks.check(slot))
    return error;
  RingReader reader(blocks, slot);
  if (llvm::Error error = reader.locate(address + blocks.offsetOf(slot)))
    return error;
  return reader.drain(consume);
}

} // namespace pto::debug
