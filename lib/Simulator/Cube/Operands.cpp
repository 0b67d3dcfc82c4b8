// Loads of operands and their scales from L1 into L0A and L0B.
#include "Cube/Cube.h"
#include "llvm/Support/FormatVariadic.h"

namespace pto::sim {
namespace {

/// A rectangle of fractals. A stride counts the fractals from one column of them to the next.
struct Rectangle {
  uint64_t firstRow, firstColumn, rows, columns, sourceStride, destinationStride;

  explicit Rectangle(const Call &call)
      : firstRow(bitField(call.arg(2), 0, 16)), firstColumn(bitField(call.arg(2), 16, 16)),
        rows(bitField(call.arg(2), 32, 8)), columns(bitField(call.arg(2), 40, 8)),
        sourceStride(bitField(call.arg(3), 0, 16)), destinationStride(bitField(call.arg(3), 16, 16)) {}

  uint64_t sourceOffset(uint64_t column) const {
    return ((firstColumn + column) * sourceStride + firstRow) * fractalBytes;
  }
};

struct OperandTarget {
  Space space;
  unsigned elementBits;
};

/// Transposes a matrix of `rows` x `columns` elements. Both it and the result lie column of blocks after
/// column.
template <unsigned bits> void transposeBlocks(uint8_t *to, const uint8_t *from, size_t rows, size_t columns) {
  constexpr size_t perBlock = blockBytes * 8 / bits;
  for (size_t column = 0; column < columns; ++column)
    for (size_t row = 0; row < rows; ++row) {
      size_t source = (column / perBlock * rows + row) * perBlock + column % perBlock;
      size_t target = (row / perBlock * columns + column) * perBlock + row % perBlock;
      if constexpr (bits == 4)
        to[target / 2] |= (from[source / 2] >> source % 2 * 4 & 0xF) << target % 2 * 4;
      else
        std::memcpy(to + target * (bits / 8), from + source * (bits / 8), bits / 8);
    }
}

void loadTransposed(const Call &call, Address to, Address from, const Rectangle &area, unsigned bits) {
  size_t perBlock = blockBytes * 8 / bits, rows = area.rows * fractalRows, columns = area.columns * perBlock;
  if (rows % perBlock || columns % fractalRows)
    return call.fail(
        "bad-operand",
        llvm::formatv("a load transposes {0}-bit elements in squares of {1}, so not {2} x {3} of them", bits,
                      std::max<size_t>(perBlock, fractalRows), rows, columns));
  std::vector<uint8_t> given(rows * area.columns * blockBytes), turned(given.size());
  for (uint64_t column = 0; column < area.columns; ++column)
    call.read(from + area.sourceOffset(column), &given[column * rows * blockBytes], rows * blockBytes);
  auto transpose = bits == 4    ? transposeBlocks<4>
                   : bits == 8  ? transposeBlocks<8>
                   : bits == 16 ? transposeBlocks<16>
                                : transposeBlocks<32>;
  transpose(turned.data(), given.data(), rows, columns);
  for (uint64_t column = 0; column < rows / perBlock; ++column)
    call.write(to + column * area.destinationStride * fractalBytes, &turned[column * columns * blockBytes],
               columns * blockBytes);
}

void loadOperand(Call call) {
  Rectangle area(call);
  auto [space, bits] = call.data<OperandTarget>();
  Address to{space, call.arg(0)}, from{Space::L1, call.arg(1)};
  call.checkAlignment(to, fractalBytes);
  call.checkAlignment(from, blockBytes);
  if (!area.rows || !area.columns || !call.charge(static_cast<int64_t>(2 * area.rows * area.columns)))
    return;
  if (call.arg(4))
    return loadTransposed(call, to, from, area, bits);
  for (uint64_t column = 0; column < area.columns; ++column)
    call.copy(to + column * area.destinationStride * fractalBytes, from + area.sourceOffset(column),
              area.rows * fractalBytes);
}

/// A block holds two scales for each of 16 rows. Unlike fractals of data, the blocks lie row after row.
void loadScales(Call call) {
  Rectangle area(call);
  Address to{call.data<Space>(), call.arg(0)}, from{Space::L1, call.arg(1)};
  call.checkAlignment(from, blockBytes);
  for (uint64_t row = 0; row < area.rows; ++row)
    call.copy(to + row * area.destinationStride * blockBytes,
              from + ((area.firstRow + row) * area.sourceStride + area.firstColumn) * blockBytes,
              area.columns * blockBytes);
}

void addOperandLoads(IntrinsicTable &table, const std::string &name, llvm::StringRef signature, Space data,
                     Space scales) {
  table.addFamily(name + ".2Dv2", signature, Pipe::MTE1, [=](Binder &binder) {
    if (binder.suffix.size() != 1)
      return;
    if (binder.suffix[0] == "s4")
      binder.bind(loadOperand, OperandTarget{data, 4});
    else if (std::optional<Element> type = parseElement(binder.suffix[0]); type && bitsOf(*type) <= 32)
      binder.bind(loadOperand, OperandTarget{data, bitsOf(*type)});
  });
  table.add(name + ".MX.2Dv2.v", ":s2ss", Pipe::MTE1,
            [=](Binder &binder) { binder.bind(loadScales, scales); });
}

} // namespace

void addCubeOperands(IntrinsicTable &table) {
  addOperandLoads(table, "LOAD.L1.TO.L0A", ":32sss", Space::L0A, Space::L0AScale);
  addOperandLoads(table, "LOAD.L1.TO.L0B", ":42sss", Space::L0B, Space::L0BScale);
}

} // namespace pto::sim
