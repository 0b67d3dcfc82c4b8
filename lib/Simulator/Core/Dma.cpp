// Copies between GM and UB, and within UB.
#include "Core/Dma.h"

#include "Checks/Checker.h"
#include "pto/Target/Copies.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

namespace pto::sim {
namespace {

/// A stride register holds the GM stride in its low 40 bits, and the local one above.
struct Strides {
  uint64_t gm, local;
  explicit Strides(uint64_t word) : gm(bitField(word, 0, 40)), local(bitField(word, 40, 21)) {}
};

uint64_t burstCount(const Call &call) { return bitField(call.arg(2), 4, 21); }
uint64_t burstBytes(const Call &call) { return bitField(call.arg(2), 25, 21); }

void checkRowCount(const Call &call, uint64_t rows) {
  if (rows > chip::mostCopyRows)
    call.report("field-overflow",
                llvm::formatv("a copy has at most {0} rows, not {1}", chip::mostCopyRows, rows));
}

/// Calls `move(gm, local, row)` for each burst. Bursts whose local stride equals their length may lie back to
/// back.
template <typename F>
void forEachBurst(const Call &call, const DmaLoops &loops, Address gm, Address local, F move) {
  Strides burst(call.arg(3)), inner(loops.innerStrides), outer(loops.outerStrides);
  uint64_t bytes = burstBytes(call);
  if (!bytes)
    return;
  checkRowCount(call, burstCount(call));
  for (uint64_t j = 0; j < bitField(loops.sizes, 21, 21); ++j)
    for (uint64_t i = 0; i < bitField(loops.sizes, 0, 21) && call.charge(1); ++i)
      for (uint64_t row = 0; row < burstCount(call); ++row) {
        Address rowStart = local + (j * outer.local + i * inner.local + row * burst.local);
        if (row == 0 || burst.local != bytes)
          call.checkAlignment(rowStart, blockBytes);
        move(gm + (j * outer.gm + i * inner.gm + row * burst.gm), rowStart, row);
        if (!call.charge(static_cast<int64_t>(1 + bytes / vectorBytes)))
          return;
      }
}

void fillWithPadding(const Call &call, Address to, uint64_t bytes, unsigned elementBytes, uint64_t value) {
  if (!bytes)
    return;
  llvm::SmallVector<uint8_t, vectorBytes> padding(bytes);
  for (uint64_t at = 0; at < bytes; ++at)
    padding[at] = value >> 8 * ((to.offset + at) % elementBytes);
  call.write(to, padding.data(), bytes);
}

void copyGmToUb(Call call) {
  copyInFromGm(call, Space::UB, call.registers().gmToUb, call.data<unsigned>(), call.registers().padValue);
}

void copyUbToGm(Call call) {
  uint64_t bytes = burstBytes(call);
  std::vector<std::byte> staged(call.hasAtomicMode() ? bytes : 0);
  forEachBurst(call, call.registers().ubToGm, {Space::GM, call.arg(0)}, {Space::UB, call.arg(1)},
               [&](Address gm, Address ub, uint64_t) {
                 if (staged.empty())
                   return call.copy(gm, ub, bytes);
                 call.read(ub, staged.data(), bytes);
                 call.writeWithAtomicMode(gm, staged.data(), bytes);
               });
}

void copyUbToUb(Call call) {
  auto field = [&](unsigned index) { return bitField(call.arg(2), 16 * index, 16); };
  checkRowCount(call, field(0));
  copyBlocks(call, {Space::UB, call.arg(0)}, {Space::UB, call.arg(1)}, field(0), field(1), field(2),
             field(3));
}

template <DmaLoops Registers::*loops>
void addLoopRegisters(IntrinsicTable &table, const std::string &direction) {
  table.add("SET.LOOP.SIZE." + direction, ":s", Pipe::S,
            [](Call call) { (call.registers().*loops).sizes = call.arg(0); });
  table.add("SET.LOOP1.STRIDE." + direction, ":s", Pipe::S,
            [](Call call) { (call.registers().*loops).innerStrides = call.arg(0); });
  table.add("SET.LOOP2.STRIDE." + direction, ":s", Pipe::S,
            [](Call call) { (call.registers().*loops).outerStrides = call.arg(0); });
}

} // namespace

void copyInFromGm(const Call &call, Space destination, const DmaLoops &loops, unsigned elementBytes,
                  uint64_t padValue) {
  uint64_t bytes = burstBytes(call);
  uint64_t left = bitField(call.arg(2), 46, 6) * elementBytes,
           right = bitField(call.arg(2), 52, 6) * elementBytes;
  bool hasPadValue = bitField(call.arg(2), 58, 1);
  uint64_t rows = burstCount(call);
  bool isBackToBack = rows > 1 && Strides(call.arg(3)).local == bytes;
  if (std::max(left, right) > chip::mostPaddingBytes)
    call.report("field-overflow",
                llvm::formatv("a row takes at most {0} bytes of padding on each side, not {1}",
                              chip::mostPaddingBytes, std::max(left, right)));
  if (isBackToBack && bytes && (left || right))
    call.report("bad-operand", "rows that lie back to back have no room for padding; widen their stride");
  if (rows && bytes % elementBytes)
    call.report("misaligned", llvm::formatv("a row of {0} bytes does not hold whole {1}-byte elements", bytes,
                                            elementBytes));

  bool padsAtRandom = !hasPadValue && (left || right);
  if (Checker *checker = call.core().cluster.checker.get(); checker && padsAtRandom)
    checker->twin.noteUndefined(call.site(), "this copy pads its rows but has no pad value");
  auto moveRow = [&](Address gm, Address row, uint64_t number) {
    call.copy(row + left, gm, bytes);
    // The engine writes whole blocks. Without a pad value it fills them with the row's first element.
    uint64_t end = row.offset + left + bytes;
    uint64_t tail = isBackToBack && number + 1 < rows ? 0 : llvm::alignTo(end + right, blockBytes) - end;
    uint64_t value = hasPadValue ? padValue : 0;
    if (!hasPadValue && (left || tail))
      call.read(gm, &value, std::min<uint64_t>(elementBytes, bytes));
    if (padsAtRandom && call.isTwin())
      value = ~value;
    fillWithPadding(call, row, left, elementBytes, value);
    fillWithPadding(call, row + left + bytes, tail, elementBytes, value);
  };
  forEachBurst(call, loops, {Space::GM, call.arg(1)}, {destination, call.arg(0)}, moveRow);
}

void copyBlocks(const Call &call, Address to, Address from, uint64_t count, uint64_t blocks,
                uint64_t sourceGap, uint64_t destinationGap) {
  call.checkAlignment(to, blockBytes);
  call.checkAlignment(from, blockBytes);
  for (uint64_t row = 0; row < count && call.charge(static_cast<int64_t>(1 + blocks / 8)); ++row)
    call.copy(to + row * (blocks + destinationGap) * blockBytes,
              from + row * (blocks + sourceGap) * blockBytes, blocks * blockBytes);
}

void addDma(IntrinsicTable &table) {

  addLoopRegisters<&Registers::gmToUb>(table, "OUTTOUB");
  addLoopRegisters<&Registers::ubToGm>(table, "UBTOOUT");
  table.add("SET.MOV.PAD.VAL", ":s", Pipe::S, [](Call call) { call.registers().padValue = call.arg(0); });
  table.addFamily("MOV.OUT.TO.UB.ALIGN.V2", ":61ss", Pipe::MTE2, [](Binder &binder) {
    if (binder.suffix.size() == 2 && binder.suffix[1] == "DV")
      if (std::optional<Element> type = parseElement(binder.suffix[0]))
        binder.bind(copyGmToUb, bytesOf(*type));
  });
  table.add("MOV.UB.TO.OUT.ALIGN.V2.DV", ":16ss", Pipe::MTE3, copyUbToGm);
  table.add("MOV.UB.TO.UB.v310", ":66s", Pipe::V, copyUbToUb);
}

} // namespace pto::sim
