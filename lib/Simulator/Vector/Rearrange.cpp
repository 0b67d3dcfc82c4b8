// Ops that make lanes from a scalar, or move them within and between registers and masks.
#include "Vector/Rearrange.h"

#include "Launch.h"
#include "llvm/ADT/StringExtras.h"

namespace pto::sim {
namespace {

constexpr unsigned halfBytes = vectorBytes / 2;

template <typename B> void interleaveRegisters(Call call) {
  for (unsigned half = 0; half < 2; ++half)
    interleave<B>(call.out(half), call.in(0) + half * halfBytes, call.in(1) + half * halfBytes,
                  laneCount<B> / 2);
}

template <typename B> void deinterleaveRegisters(Call call) {
  for (unsigned half = 0; half < 2; ++half)
    deinterleave<B>(call.out(0) + half * halfBytes, call.out(1) + half * halfBytes, call.in(half),
                    laneCount<B> / 2);
}

template <typename From, typename To> void packIntoHalf(Call call) {
  std::memset(call.out(), 0, vectorBytes);
  resizeLanes<From, To>(call.out() + halfNamedBy(call, 1) * halfBytes, call.in(0));
}

template <typename From, typename To> void unpackHalf(Call call) {
  resizeLanes<From, To>(call.out(), call.in(0) + halfNamedBy(call, 1) * halfBytes);
}

/// Adds `vpack` or an unpack. Its name has the wider type, or both.
void addResize(IntrinsicTable &table, llvm::StringRef name, Handler between8And16, Handler between16And32) {
  table.addFamily(name, "V:Vs", Pipe::V, [=](Binder &binder) {
    llvm::erase(binder.suffix, "x");
    if (binder.suffix.size() != 1)
      return;
    llvm::StringRef word = binder.suffix[0];
    auto types = parseConversion(word);
    unsigned wide = types               ? std::max(bytesOf(types->first), bytesOf(types->second))
                    : word == "v128i16" ? 2
                    : word == "v64i32"  ? 4
                                        : 0;
    binder.bind(wide == 2 ? between8And16 : wide == 4 ? between16And32 : nullptr);
  });
}

template <typename B> void selectByIndex(Call call) {
  const B *source = call.in<B>(0), *indices = call.in<B>(1);
  B *__restrict result = call.out<B>();
  for (unsigned lane = 0; lane < laneCount<B>; ++lane)
    result[lane] = source[indices[lane] % laneCount<B>];
}

void squeeze(Call call) {
  unsigned bytes = call.data<unsigned>(), kept = 0;
  std::memset(call.out(), 0, vectorBytes);
  for (unsigned lane = 0; lane < vectorBytes / bytes; ++lane)
    if (call.in(1)[lane * bytes])
      writeLane(call.out(), kept++, bytes, readLane(call.in(0), lane, bytes));
  if (call.arg(2) && std::exchange(call.registers().squeezedBytes, kept * bytes))
    call.report("bad-operand",
                "no vstur has stored the lanes of the vsqz before this one; the two must alternate");
}

void countActiveBefore(Call call) {
  unsigned bytes = call.data<unsigned>(), count = 0;
  for (unsigned lane = 0; lane < vectorBytes / bytes; count += call.in(1)[lane++ * bytes])
    writeLane(call.out(), lane, bytes, count);
}

/// The data says whether the toolchain loses the base.
template <typename T> void makeIndices(Call call) {
  bool dropsBase = call.data<bool>() && call.core().launch.options.modelFaults, descends = call.arg(1);
  Value<T> base = valueOf<T>(dropsBase ? 0 : call.arg(0));
  auto *result = call.out<Bits<T>>();
  for (unsigned lane = 0; lane < laneCount<T>; ++lane)
    result[lane] = laneOf<T>(base + static_cast<Value<T>>(descends ? laneCount<T> - 1 - lane : lane));
}

void defineIndices(Binder &binder, Element type) {
  bool hasSignedName =
      llvm::StringRef("su").contains(binder.suffix[0].drop_front().drop_while(llvm::isDigit).take_front());
  uint64_t immediateBase = binder.constant(0).value_or(0);
  if (hasSignedName)
    binder.warn("vci-base", "Bisheng ignores the base of '" + binder.site.intrinsic +
                                "'; only the signless overloads honour it");
  else if (immediateBase)
    binder.warn("vci-base",
                "Bisheng encodes the immediate base of this vci as 0; compile with --vci-base=sreg or vadds");
  withLaneType<Modular>(type,
                        [&]<typename T>() { binder.bind(makeIndices<T>, hasSignedName || immediateBase); });
}

template <typename B> void addMaskInterleaves(IntrinsicTable &table) {
  std::string width = std::to_string(8 * sizeof(B));
  table.add("pintlv.b" + width, "MM:MM", Pipe::V, interleaveRegisters<B>);
  table.add("pdintlv.b" + width, "MM:MM", Pipe::V, deinterleaveRegisters<B>);
}

} // namespace

void addRearrangements(IntrinsicTable &table) {
  addVectorOp(table, "vci", "V:ss", defineIndices);
  addVectorOp(table, "vbr", "V:s", [](Call call) { splat(call.out(), call.arg(0), call.data<unsigned>()); });
  addVectorOp(table, "vintlv", "VV:VV", [](Binder &binder, Element type) {
    withLaneType<Raw>(type, [&]<typename B>() { binder.bind(interleaveRegisters<B>); });
  });
  addVectorOp(table, "vdintlv", "VV:VV", [](Binder &binder, Element type) {
    withLaneType<Raw>(type, [&]<typename B>() { binder.bind(deinterleaveRegisters<B>); });
  });
  addVectorOp(table, "vselr", "V:VV", [](Binder &binder, Element type) {
    withLaneType<Raw>(type, [&]<typename B>() { binder.bind(selectByIndex<B>); });
  });
  addVectorOp(table, "vsqz", "V:VMs", squeeze);
  addVectorOp(table, "vusqz", "V:VM", countActiveBefore);
  addResize(table, "vpack", packIntoHalf<uint16_t, uint8_t>, packIntoHalf<uint32_t, uint16_t>);
  addResize(table, "vzunpack", unpackHalf<uint8_t, uint16_t>, unpackHalf<uint16_t, uint32_t>);
  addResize(table, "vsunpack", unpackHalf<int8_t, int16_t>, unpackHalf<int16_t, int32_t>);

  // A mask lies in a frame like a vector of bytes, so the same permutations serve.
  addMaskInterleaves<uint8_t>(table);
  addMaskInterleaves<uint16_t>(table);
  addMaskInterleaves<uint32_t>(table);
  table.add("ppack.z", "M:Ms", Pipe::V, packIntoHalf<uint16_t, uint8_t>);
  table.add("punpack", "M:Ms", Pipe::V, unpackHalf<uint8_t, uint16_t>);
}

} // namespace pto::sim
