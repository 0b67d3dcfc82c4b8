// The streams that load and store at any byte, and the AR register that some of them use.
#include "Vector/Lanes.h"

namespace pto::sim {
namespace {

/// A load stream holds the block in which its next load starts. An aligned load needs none of it, so the
/// first byte is free for the low bits of the block's number.
using LoadStream = std::array<uint8_t, blockBytes>;

/// This only looks: the checks see the bytes when a load uses them.
LoadStream streamAt(const Call &call, uint64_t address) {
  const Storage &ub = call.core().cluster.memory(Space::UB, call.core().subBlock);
  LoadStream stream{};
  if (address < ub.size())
    std::memcpy(stream.data(), ub.data() + address / blockBytes * blockBytes, blockBytes);
  stream[0] = address / blockBytes;
  return stream;
}

void checkLoadStream(const Call &call, const LoadStream &held, Address address) {
  unsigned skipped = address.offset % blockBytes;
  LoadStream current = streamAt(call, address.offset);
  if (held[0] != current[0])
    call.report("misaligned", "this vldus reads " + call.describe(address) +
                                  ", but its stream is elsewhere; start one here with vldas");
  else if (!std::equal(held.begin() + skipped, held.end(), current.begin() + skipped))
    call.report("stale-read",
                "this vldus takes its first bytes from its stream, which does not hold what is now at " +
                    call.describe(address) + "; start a new one here with vldas");
}

template <bool post> void loadUnaligned(Call call) {
  Address address{Space::UB, call.arg(0)};
  if (address.offset % blockBytes)
    checkLoadStream(call, *call.in<LoadStream>(1), address);
  call.read(address, call.out(0), vectorBytes);
  uint64_t next = address.offset + (post ? call.arg<int32_t>(2) : int64_t{vectorBytes});
  *call.out<LoadStream>(1) = streamAt(call, next);
  *call.out<uint64_t>(2) = next;
}

/// A store stream writes up to a block's end. It holds back the rest, which belongs just below its next
/// address.
struct StoreStream {
  uint8_t count;
  uint8_t held[blockBytes - 1];
};

/// How many bytes the stream holds. They lie in the block of `address`, unless the kernel has jumped.
unsigned countHeld(const Call &call, const StoreStream &stream, uint64_t address) {
  unsigned count = stream.count % blockBytes;
  if (count > address % blockBytes)
    call.report("misaligned", "this store is at " + call.describe({Space::UB, address}) +
                                  ", but its stream stopped elsewhere; go on, or flush it, from there");
  return count;
}

void appendToStream(const Call &call, unsigned streamOperand, uint64_t address, const uint8_t *data,
                    uint64_t bytes) {
  const StoreStream &before = *call.in<StoreStream>(streamOperand);
  uint8_t joined[blockBytes + vectorBytes];
  uint64_t earlier = countHeld(call, before, address),
           total = earlier + std::min<uint64_t>(bytes, vectorBytes);
  if (bytes > vectorBytes)
    call.report("out-of-bounds", "this stores " + llvm::Twine(bytes) + " bytes of a register that has " +
                                     llvm::Twine(vectorBytes));
  std::memcpy(joined, before.held, earlier);
  std::memcpy(joined + earlier, data, total - earlier);
  uint64_t start = address - earlier;
  StoreStream after{static_cast<uint8_t>(std::min(total, (start + total) % blockBytes))};
  std::memcpy(after.held, joined + total - after.count, after.count);
  call.write({Space::UB, start}, joined, total - after.count);
  *call.out<StoreStream>(0) = after;
}

void flushStream(const Call &call, uint64_t address) {
  const StoreStream &stream = *call.in<StoreStream>(0);
  unsigned count = countHeld(call, stream, address);
  call.write({Space::UB, address - count}, stream.held, count);
}

template <bool post> void storeUnaligned(Call call) {
  appendToStream(call, 3, call.arg(1), call.in(0), call.arg(2));
  if (post)
    *call.out<uint64_t>(1) = call.arg(1) + call.arg(2);
}

uint32_t readAr(const Call &call) {
  std::optional<uint32_t> ar = call.registers().ar;
  if (!ar)
    call.report("bad-operand",
                "AR still holds what an earlier kernel left in it; clear it first with sprclr");
  return ar.value_or(0);
}

void storeSqueezed(Call call) {
  std::optional<uint32_t> bytes = std::exchange(call.registers().squeezedBytes, std::nullopt);
  if (!bytes)
    call.report("bad-operand", "no vsqz has given this vstur a length; the two must alternate");
  uint32_t offset = readAr(call);
  appendToStream(call, 2, call.arg(1) + offset, call.in(0), bytes.value_or(0));
  if (call.arg(3))
    call.registers().ar = offset + bytes.value_or(0);
}

/// Stores one bit for each lane.
template <typename B> void storeMaskUnaligned(Call call) {
  uint8_t packed[laneCount<B> / 8] = {};
  for (unsigned lane = 0; lane < laneCount<B>; ++lane)
    packed[lane / 8] |= (call.in<B>(0)[lane] & 1) << lane % 8;
  call.checkAlignment({Space::UB, call.arg(1)}, sizeof packed);
  appendToStream(call, 2, call.arg(1), packed, sizeof packed);
  *call.out<uint64_t>(1) = call.arg(1) + sizeof packed;
}

/// The address of a store whose operands 1 and 2 are a pointer and an offset.
template <bool post> uint64_t offsetAddress(const Call &call, int64_t offsetUnit) {
  uint64_t moved = call.arg(1) + call.arg<int32_t>(2) * offsetUnit;
  if (post)
    *call.out<uint64_t>() = moved;
  return post ? call.arg(1) : moved;
}

template <bool post, int offsetUnit> void storeAr(Call call) {
  Address address{Space::UB, offsetAddress<post>(call, offsetUnit)};
  call.checkAlignment(address, sizeof(uint32_t));
  uint32_t ar = readAr(call);
  call.write(address, &ar, sizeof ar);
}

} // namespace

void addUnaligned(IntrinsicTable &table) {
  table.add("vldas", "A:6", Pipe::V,
            [](Call call) { *call.out<LoadStream>() = streamAt(call, call.arg(0)); });
  addVectorOp(table, "vldus", "VA6:6A", loadUnaligned<false>);
  addVectorOp(table, "vldus.post", "VA6:6As", loadUnaligned<true>);

  table.add("init.vector.align.data", "A:", Pipe::V, [](Call call) { *call.out<StoreStream>() = {}; });
  addVectorOp(table, "vstus", "A:V6sA", storeUnaligned<false>);
  addVectorOp(table, "vstus.post", "A6:V6sA", storeUnaligned<true>);
  table.add("vstur", "A:V6Ass", Pipe::V, storeSqueezed);
  table.add("pstu.b16", "A6:M6A", Pipe::V, storeMaskUnaligned<uint16_t>);
  table.add("pstu.b32", "A6:M6A", Pipe::V, storeMaskUnaligned<uint32_t>);
  table.add("vstas", ":A6ss", Pipe::V, [](Call call) { flushStream(call, offsetAddress<false>(call, 1)); });
  table.add("vstas.post", "6:A6ss", Pipe::V,
            [](Call call) { flushStream(call, offsetAddress<true>(call, 1)); });
  table.add("vstar", ":A6s", Pipe::V, [](Call call) { flushStream(call, call.arg(1) + readAr(call)); });

  table.add("sprclr", ":s", Pipe::V, [](Call call) { call.registers().ar = 0; });
  table.add("sprsts", ":s6ss", Pipe::V, storeAr<false, 1>);
  table.add("sprsts.post", "6:s6ss", Pipe::V, storeAr<true, 1>);
  table.add("sprsti", ":s6ss", Pipe::V, storeAr<false, 4>);
  table.add("sprsti.post", "6:s6ss", Pipe::V, storeAr<true, 4>);
}

} // namespace pto::sim
