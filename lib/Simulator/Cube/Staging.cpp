// Moves into L1, and from there to UB, the bias table and the fixpipe buffer.
#include "Core/Dma.h"
#include "Cube/Cube.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

namespace pto::sim {
namespace {

/// The control word of the copies on the chip.
struct Bursts {
  uint64_t count, length, sourceGap, destinationGap;
  explicit Bursts(uint64_t word)
      : count(bitField(word, 4, 12)), length(bitField(word, 16, 16)), sourceGap(bitField(word, 32, 16)),
        destinationGap(bitField(word, 48, 16)) {}
};

void copyGmToL1(Call call) {
  copyInFromGm(call, Space::L1, call.registers().cube.gmToL1, call.data<unsigned>(), 0);
}

/// Bit 0 of the control word says which vector core's UB the cube core writes.
template <Space to, Space from> void copyBetweenL1AndUb(Call call) {
  Bursts bursts(call.arg(2));
  auto subBlock = static_cast<uint8_t>(to == Space::UB ? bitField(call.arg(2), 0, 1) : 0);
  copyBlocks(call, {to, call.arg(0), subBlock}, {from, call.arg(1)}, bursts.count, bursts.length,
             bursts.sourceGap, bursts.destinationGap);
}

void fillL1(Call call) {
  uint64_t repeats = bitField(call.arg(1), 0, 15), blocks = bitField(call.arg(1), 16, 15),
           gap = bitField(call.arg(1), 32, 15);
  unsigned wordBytes = call.data<unsigned>();
  std::vector<uint8_t> run(blocks * blockBytes);
  for (size_t at = 0; at < run.size(); ++at)
    run[at] = call.in(2)[at % wordBytes];
  Address to{Space::L1, call.arg(0)};
  call.checkAlignment(to, blockBytes);
  // Fills of zero may overlap, as they do where the tails of two axes meet.
  Path path = call.arg(2) ? Path::Direct : Path::Atomic;
  for (uint64_t repeat = 0; repeat < repeats && call.charge(static_cast<int64_t>(1 + blocks / 8)); ++repeat)
    call.write(to + repeat * (blocks + gap) * blockBytes, run.data(), run.size(), path);
}

struct FractalSource {
  unsigned elementBytes;
  /// Whether a row in GM runs along n.
  bool transposed;
};

/// Reads an n x d matrix into zero-padded rows of `pitch` bytes.
std::vector<std::byte> readMatrix(const Call &call, Address from, uint64_t stride, uint64_t n, uint64_t d,
                                  uint64_t pitch) {
  auto [width, transposed] = call.data<FractalSource>();
  std::vector<std::byte> matrix(llvm::alignTo(n * pitch, blockBytes)), column(transposed ? n * width : 0);
  if (!transposed) {
    for (uint64_t row = 0; row < n; ++row)
      call.read(from + row * stride, &matrix[row * pitch], d * width);
    return matrix;
  }
  for (uint64_t index = 0; index < d; ++index) {
    call.read(from + index * stride, column.data(), column.size());
    for (uint64_t row = 0; row < n; ++row)
      std::memcpy(&matrix[row * pitch + index * width], &column[row * width], width);
  }
  return matrix;
}

void loadFractals(Call call) {
  constexpr unsigned smallColumns = 4;
  uint64_t rowStride = bitField(call.arg(2), 4, 40), n = bitField(call.arg(2), 48, 16);
  uint64_t d = bitField(call.arg(3), 0, 21), matrixStride = bitField(call.arg(3), 21, 40);
  bool small = bitField(call.arg(3), 61, 1);
  auto placement = [&](unsigned index) {
    return bitField(call.registers().cube.fractalPlacement, 16 * index, 16);
  };
  uint64_t matrices = placement(0), rowStep = placement(1) * blockBytes,
           columnStep = placement(2) * blockBytes, matrixStep = placement(3) * blockBytes;
  uint64_t width = call.data<FractalSource>().elementBytes;
  uint64_t pitch = small ? smallColumns * width : llvm::alignTo(d * width, blockBytes);
  if (small && d > smallColumns)
    return call.fail("bad-operand",
                     llvm::formatv("small-C0 mode takes at most {0} columns, not {1}", smallColumns, d));
  if (n * pitch > capacityOf(Space::L1))
    return call.fail("out-of-bounds", llvm::formatv("a {0} x {1} matrix takes {2} bytes, and L1 has {3}", n,
                                                    d, n * pitch, capacityOf(Space::L1)));
  call.checkAlignment({Space::L1, call.arg(0)}, blockBytes);

  std::vector<std::byte> column(n * blockBytes);
  for (uint64_t index = 0;
       n && d && index < matrices && call.charge(static_cast<int64_t>(1 + n * pitch / vectorBytes));
       ++index) {
    std::vector<std::byte> matrix =
        readMatrix(call, {Space::GM, call.arg(1) + index * matrixStride}, rowStride, n, d, pitch);
    Address to{Space::L1, call.arg(0) + index * matrixStep};
    if (small) {
      call.write(to, matrix.data(), matrix.size());
      continue;
    }
    // Rows that follow each other go in one write, which the checks of memory handle much faster.
    uint64_t run = rowStep == blockBytes ? n : 1;
    for (uint64_t at = 0; at < pitch; at += blockBytes, to = to + columnStep) {
      for (uint64_t row = 0; row < n; ++row)
        std::memcpy(&column[row * blockBytes], &matrix[row * pitch + at], blockBytes);
      for (uint64_t row = 0; row < n; row += run)
        call.write(to + row * rowStep, &column[row * blockBytes], run * blockBytes);
    }
  }
}

/// Each bias takes 32 bits of the table. An f16 that is not converted fills the low half.
void loadBias(Call call) {
  Bursts bursts(call.arg(2));
  Element type = call.data<Element>();
  bool widens = type == Element::BF16 || (type == Element::F16 && bitField(call.arg(2), 3, 1));
  Address from{Space::L1, call.arg(1)}, to{Space::Bias, call.arg(0)};
  call.checkAlignment(from, blockBytes);
  call.checkAlignment(to, resultRowBytes);
  std::vector<std::byte> given(bursts.length * blockBytes);
  std::vector<uint32_t> biases(given.size() / bytesOf(type));
  if (bursts.count && biases.size() % resultColumns)
    call.report("misaligned",
                llvm::formatv("the bias table is written {0} biases at a time, so a row cannot have {1}",
                              resultColumns, biases.size()));
  for (uint64_t burst = 0; burst < bursts.count && call.charge(static_cast<int64_t>(1 + bursts.length));
       ++burst) {
    call.read(from + burst * (given.size() + bursts.sourceGap * blockBytes), given.data(), given.size());
    for (size_t index = 0; index < biases.size(); ++index) {
      uint32_t bits = 0;
      std::memcpy(&bits, &given[index * bytesOf(type)], bytesOf(type));
      biases[index] = widens ? encode(Element::F32, decode(type, bits)) : bits;
    }
    size_t bytes = biases.size() * sizeof(uint32_t);
    call.write(to + burst * (bytes + bursts.destinationGap * blockBytes), biases.data(), bytes);
  }
}

/// The address has the bank from bit 16.
void loadFixpipeParameters(Call call) {
  // The length and the gap in the destination count units of two blocks, but the gap in L1 counts blocks.
  constexpr unsigned unitBlocks = 2, scaleRowBytes = 128;
  Bursts bursts(call.arg(2));
  uint64_t bank = call.arg(0) >> 16, offset = bitField(call.arg(0), 0, 16);
  uint64_t units =
      bursts.count ? bursts.count * (bursts.length + bursts.destinationGap) - bursts.destinationGap : 0;
  if (bank > 1 || offset + units * unitBlocks * blockBytes > fixpipeBankBytes)
    return call.fail(
        "out-of-bounds",
        llvm::formatv("{0} bytes at fixpipe buffer address {1:x} do not fit: it has {2} bytes of "
                      "scales at 0 and of ReLU slopes at 0x10000",
                      units * unitBlocks * blockBytes, call.arg(0), fixpipeBankBytes));
  Address to{Space::Fixpipe, bank * fixpipeBankBytes + offset};
  call.checkAlignment(to, bank ? unitBlocks * blockBytes : scaleRowBytes);
  copyBlocks(call, to, {Space::L1, call.arg(1)}, bursts.count, bursts.length * unitBlocks, bursts.sourceGap,
             bursts.destinationGap * unitBlocks);
}

} // namespace

void addCubeStaging(IntrinsicTable &table) {
  table.add("SET.LOOP.SIZE.OUTTOL1", ":s", Pipe::S,
            [](Call call) { call.registers().cube.gmToL1.sizes = call.arg(0); });
  table.add("SET.LOOP1.STRIDE.OUTTOL1", ":s", Pipe::S,
            [](Call call) { call.registers().cube.gmToL1.innerStrides = call.arg(0); });
  table.add("SET.LOOP2.STRIDE.OUTTOL1", ":s", Pipe::S,
            [](Call call) { call.registers().cube.gmToL1.outerStrides = call.arg(0); });
  table.addFamily("MOV.OUT.TO.L1.ALIGN.V2", ":21ss", Pipe::MTE2, [](Binder &binder) {
    if (binder.suffix.size() != 2 || binder.suffix[1] != "DV")
      return;
    if (std::optional<Element> type =
            binder.suffix[0] == "e8m0" ? Element::U8 : parseElement(binder.suffix[0]))
      binder.bind(copyGmToL1, bytesOf(*type));
  });

  table.add("SET.MTE2.NZ.PARA", ":s", Pipe::S,
            [](Call call) { call.registers().cube.fractalPlacement = call.arg(0); });
  for (unsigned bytes : {1, 2, 4}) {
    std::string bits = std::to_string(8 * bytes);
    table.add("MOV.OUT.TO.L1.MULTI.ND2NZ.U" + bits + ".V310", ":21ss", Pipe::MTE2,
              [=](Binder &binder) { binder.bind(loadFractals, FractalSource{bytes, false}); });
    table.add("MOV.OUT.TO.L1.MULTI.DN2NZ.u" + bits, ":21ss", Pipe::MTE2,
              [=](Binder &binder) { binder.bind(loadFractals, FractalSource{bytes, true}); });
  }
  table.add("CREATE.CBUF.MATRIX.v3.u16.h", ":2ss", Pipe::MTE2,
            [](Binder &binder) { binder.bind(fillL1, 2U); });
  table.add("CREATE.CBUF.MATRIX.v3.u32", ":2ss", Pipe::MTE2, [](Binder &binder) { binder.bind(fillL1, 4U); });

  table.add("MOV.L1.TO.UB.v310", ":62s", Pipe::MTE1, copyBetweenL1AndUb<Space::UB, Space::L1>);
  table.add("MOV.UB.TO.L1.v310", ":26s", Pipe::MTE3, copyBetweenL1AndUb<Space::L1, Space::UB>);
  const std::pair<std::string, Element> biases[] = {
      {"f16", Element::F16}, {"bf16", Element::BF16}, {"f32", Element::F32}, {"s32", Element::S32}};
  for (const auto &bias : biases)
    table.add("MOV.L1.TO.BT." + bias.first, ":s2s", Pipe::MTE1,
              [type = bias.second](Binder &binder) { binder.bind(loadBias, type); });
  table.add("MOV.L1.TO.FB.v220", ":72s", Pipe::Fix, loadFixpipeParameters);
}

} // namespace pto::sim
