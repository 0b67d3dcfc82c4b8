// Corrupts valid buffers at random. Each lives in an allocation of just its size, for the sanitizers.
#include "pto/Debug/PrintBuffer.h"
#include "pto/Simulator/Debug.h"
#include "llvm/Support/Regex.h"

#include <gtest/gtest.h>

#include <cstring>
#include <random>
#include <set>

using namespace pto;
using namespace pto::debug;

namespace {

using Buffer = std::vector<std::byte>;
constexpr Grid oneMixedBlock{1, 2};
constexpr uint64_t seenAt = 0x7000'0000, blockBytes = 512;

Bytes addRecord(Bytes ring, uint64_t &at, print::Type type, uint64_t bytes) {
  Bytes record = ring.slice(std::exchange(at, (at + bytes) % ring.size()), bytes);
  write(record, print::prefix::type, static_cast<uint64_t>(type));
  write(record, print::prefix::length, bytes - print::prefix::bytes);
  return record;
}

/// Each ring has a record of every kind, and has wrapped.
Buffer validPrintBuffer() {
  using namespace print;
  Buffer buffer(oneMixedBlock.slots() * blockBytes);
  PrintBuffer rings = PrintBuffer::create(buffer, seenAt, oneMixedBlock);
  for (uint64_t slot = 0; slot < oneMixedBlock.slots(); ++slot) {
    Bytes block = rings.blocks[slot],
          ring = block.drop_back(position::bytes).take_back(read(block, ringBytes));
    uint64_t at = 200;
    write(block.drop_front(headBytes), position::offset, at);
    Bytes dump = addRecord(ring, at, Type::Tensor, tensor::bytes + tensor::padding);
    write(dump, tensor::dataBytes, 24);
    (void)addRecord(ring, at, Type::Skip, ring.size() - at);
    (void)addRecord(ring, at, Type::Timestamp, timestamp::bytes);
    for (Type type : {Type::Print, Type::Assert}) {
      constexpr char format[] = "%-8.3f %#x\n";
      Bytes text = addRecord(ring, at, type, message::bytes(2, sizeof format));
      write(text, message::formatOffset, message::formatStart(2) - message::formatOffset.offset);
      std::memcpy(&text[message::formatStart(2)], format, sizeof format);
    }
    write(block.take_back(position::bytes), position::offset, at);
  }
  return buffer;
}

Buffer validPmuBuffer() {
  Buffer buffer(oneMixedBlock.slots() * blockBytes);
  Blocks blocks = Blocks::create(buffer, oneMixedBlock, pmu::magic);
  for (uint64_t slot = 0; slot < blocks.slots(); ++slot)
    write(blocks[slot], pmu::regionCount, 2 + slot);
  return buffer;
}

Buffer corrupted(Buffer buffer, std::mt19937_64 &random) {
  for (uint64_t changes = 1 + random() % 4; changes--;) {
    unsigned bytes = 1U << random() % 4;
    Field field{static_cast<unsigned>(random() % (buffer.size() / bytes) * bytes), bytes, ""};
    uint64_t old = read(buffer, field);
    uint64_t values[] = {
        0,        old + 8,       old - 8,           old ^ uint64_t{1} << random() % (8 * bytes),
        random(), random() % 64, random() % 64 * 8, ~uint64_t{0} - random() % 32,
        '%'};
    write(buffer, field, values[random() % std::size(values)]);
  }
  return {buffer.begin(), random() % 50 ? buffer.end() : buffer.begin() + random() % buffer.size()};
}

/// The fields that the errors named.
std::set<std::string> fuzz(Buffer (*makeValid)()) {
  const Buffer valid = makeValid();
  llvm::Regex shape("^(block [0-9]+, (cube core|vector core [01])|slot [0-9]+): ([a-zA-Z ]+)"
                    "( of the (read info|write info|record at [0-9]+)| of record [0-9]+)? is [0-9]+, but .");
  std::mt19937_64 random(1);
  std::set<std::string> fields;
  for (unsigned round = 0; round < 10'000; ++round) {
    Buffer buffer = round ? corrupted(valid, random) : valid;
    sim::DebugOutput output;
    llvm::Error errors =
        sim::decodeDebugBuffer(buffer, round % 2 ? std::optional(seenAt) : std::nullopt, output);
    llvm::handleAllErrors(std::move(errors), [&](const llvm::ErrorInfoBase &error) {
      std::string text = error.message();
      llvm::SmallVector<llvm::StringRef> parts;
      ASSERT_TRUE(round && shape.match(text, &parts)) << "round " << round << ": " << text;
      fields.insert(parts[3].split(" of ").first.str());
    });
    EXPECT_TRUE(round || !output.printed.empty() || !output.pmu.empty());
    EXPECT_LT(output.printed.size(), 100 * valid.size()) << "round " << round;
    EXPECT_LE(output.pmu.size() * pmu::record::bytes, buffer.size()) << "round " << round;
  }
  return fields;
}

TEST(DecoderFuzz, PrintBuffer) {
  EXPECT_EQ(fuzz(validPrintBuffer),
            (std::set<std::string>{"block length", "bufOffset", "data bytes", "dataType", "fmtOffset", "len",
                                   "magic", "position", "ringBufAddr", "ringBufLen", "type"}));
}

TEST(DecoderFuzz, PmuBuffer) {
  EXPECT_EQ(fuzz(validPmuBuffer), (std::set<std::string>{"block length", "core type", "magic"}));
}

} // namespace
