// The fixpipe, which converts results and moves them from L0C to GM, L1 or UB.
#include "Cube/ControlWords.h"
#include "HybridRounding.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace pto::sim {
namespace {

enum class Scaling : uint8_t { None, PerColumn, Single };

struct Quantization {
  /// `to` is U8 where each parameter says whether its column is signed.
  Element from, to;
  Scaling scaling;
  bool throughF16 = false, isHybrid = false;

  /// S8 stands for four bits, since the 8-bit modes have U8.
  unsigned resultBits() const { return to == Element::S8 ? 4 : bitsOf(to); }
};

constexpr unsigned noConversion = 0, toF16 = 1, toBF16 = 16, firstHybridMode = 4;

/// Nothing for a number that is no mode.
std::optional<Quantization> quantizationOf(unsigned mode) {
  using enum Element;
  if (mode == noConversion || mode == toF16 || mode == toBF16)
    return Quantization{F32, mode == toF16 ? F16 : mode == toBF16 ? BF16 : F32, Scaling::None};
  // A family has two modes: `first` reads a parameter for each column, and the next a single one.
  struct Family {
    unsigned first;
    Element from, to;
    bool throughF16 = false;
  };
  constexpr Family families[] = {
      {2, F32, HiF8},  {4, F32, HiF8}, {6, S32, S32},       {8, S32, U8},         {10, S32, F16},
      {12, F32, E4M3}, {14, F32, F32}, {17, F32, U8, true}, {19, F32, S8, true},  {21, S32, S8},
      {23, F32, U8},   {25, F32, S8},  {27, S32, S16},      {29, S32, S16, true}, {31, F32, F16},
      {33, F32, BF16}, {35, S32, BF16}};
  for (const Family &family : families)
    if (mode == family.first || mode == family.first + 1)
      return Quantization{family.from, family.to, mode == family.first ? Scaling::PerColumn : Scaling::Single,
                          family.throughF16, family.first == firstHybridMode};
  return std::nullopt;
}

/// Scales and slopes keep the top 19 bits of an f32.
double factorIn(uint64_t parameter) {
  return std::bit_cast<float>(static_cast<uint32_t>(parameter) & ~0x1FFFU);
}

enum class Relu : uint8_t { None, Normal, SingleSlope, ColumnSlopes };

/// The arithmetic of one store.
class Converter {
public:
  Converter(const Call &call, const Quantization &quantization, Relu relu, bool clips, size_t columns);

  /// Whether results come out as they are.
  bool isCopy() const { return keepsType && relu == Relu::None; }
  uint32_t convert(uint32_t bits, size_t column) const;

private:
  Quantization quantization;
  Relu relu;
  bool keepsType, clips, saturates, keepsNaN;
  uint16_t clipBits;
  std::vector<uint64_t> parameters;
  std::vector<uint32_t> slopes;
};

Converter::Converter(const Call &call, const Quantization &quantization, Relu relu, bool clips,
                     size_t columns)
    : quantization(quantization), relu(relu),
      keepsType(quantization.to == Element::F32 && quantization.scaling == Scaling::None), clips(clips),
      saturates(quantization.to != Element::F32 && !isSet(call, ControlBit::NoSaturation)),
      keepsNaN(quantization.to == Element::E4M3 && isSet(call, ControlBit::KeepsNaN)),
      clipBits(call.registers().cube.clip), parameters(columns, call.registers().cube.quantization),
      slopes(columns, call.registers().cube.reluSlope) {
  constexpr unsigned parameterRowBytes = 128, slopeRowBytes = 64;
  uint64_t rows = call.registers().cube.parameterRows;
  if (quantization.scaling == Scaling::PerColumn)
    call.read({Space::Fixpipe, bitField(rows, 8, 8) * parameterRowBytes}, parameters.data(),
              columns * sizeof(uint64_t));
  if (relu == Relu::ColumnSlopes)
    call.read({Space::Fixpipe, fixpipeBankBytes + bitField(rows, 0, 8) * slopeRowBytes}, slopes.data(),
              columns * sizeof(uint32_t));
  auto isUnusable = [](uint64_t parameter) {
    auto factor = static_cast<float>(factorIn(parameter));
    return factor != 0 && !std::isnormal(factor);
  };
  if ((quantization.scaling != Scaling::None && llvm::any_of(parameters, isUnusable)) ||
      (relu >= Relu::SingleSlope && llvm::any_of(slopes, isUnusable)))
    call.report("bad-operand", "a scale or a ReLU slope cannot be infinite, NaN or subnormal");
}

uint32_t Converter::convert(uint32_t bits, size_t column) const {
  // The instruction does not say whether a result that keeps its type is an f32 or an i32.
  if (keepsType && relu == Relu::Normal)
    return bits >> 31 ? 0 : bits;
  Element to = quantization.to;
  double value = decode(quantization.from, bits);
  if (quantization.throughF16)
    value = decode(Element::F16, encode(Element::F16, value, Rounding::NearestEven, true));
  // There is one multiplication. Under a ReLU, a negative result takes the slope in place of the scale.
  uint64_t parameter = parameters[column];
  bool scales = quantization.scaling != Scaling::None;
  if (relu != Relu::None && value < 0)
    value = relu == Relu::Normal ? 0 : value * factorIn(slopes[column]);
  else if (scales)
    value *= factorIn(parameter);
  if (scales && !isFloat(to))
    value = roundToIntegral(value, Rounding::NearestEven) +
            static_cast<double>(llvm::SignExtend64<9>(bitField(parameter, 37, 9)));
  if (scales && to == Element::U8 && bitField(parameter, 46, 1))
    to = Element::S8;
  if (clips)
    value = std::min(value, decode(isFloat(to)         ? Element::F16
                                   : to == Element::U8 ? Element::U16
                                                       : Element::S16,
                                   clipBits));
  if (quantization.resultBits() == 4)
    value = std::clamp(value, -8.0, 7.0);
  if (quantization.isHybrid)
    value = roundHybrid(static_cast<float>(value), Element::F32);
  return encode(to, value, to == Element::HiF8 ? Rounding::NearestAway : Rounding::NearestEven,
                !isFloat(to) || (saturates && !(keepsNaN && std::isnan(value))));
}

/// Some of the converted results, each in the low bits of a word.
struct ResultView {
  const uint32_t *first;
  size_t rows, columns, pitch;
};

struct OutputFormat {
  enum class Layout : uint8_t { Rows, Columns, Fractals } layout;
  unsigned elementBits;
  /// In elements, between rows, columns or groups of columns.
  uint64_t stride;
  unsigned groupColumns;
};

void packNibbles(std::vector<uint8_t> &values) {
  for (size_t pair = 0; pair < values.size() / 2; ++pair)
    values[pair] = (values[2 * pair] & 0xF) | values[2 * pair + 1] << 4;
  values.resize(values.size() / 2);
}

void writeResults(const Call &call, Address to, const ResultView &view, const OutputFormat &format) {
  unsigned width = llvm::divideCeil(format.elementBits, 8);
  std::vector<uint8_t> run;
  // Writes `rows` x `columns` results back to back, at `index` strides from the start.
  auto writeRun = [&](size_t index, const uint32_t *first, size_t rows, size_t columns) {
    run.resize(rows * columns * width);
    for (size_t row = 0; row < rows; ++row)
      for (size_t at = 0; at < columns; ++at) {
        uint32_t bits = first[row * view.pitch + at];
        for (unsigned byte = 0; byte < width; ++byte)
          run[(row * columns + at) * width + byte] = bits >> 8 * byte;
      }
    if (format.elementBits == 4)
      packNibbles(run);
    Address target = to + index * format.stride * format.elementBits / 8;
    if (to.space == Space::GM)
      call.writeWithAtomicMode(target, run.data(), run.size());
    else
      call.write(target, run.data(), run.size());
  };
  if (format.layout == OutputFormat::Layout::Rows)
    for (size_t row = 0; row < view.rows; ++row)
      writeRun(row, view.first + row * view.pitch, 1, view.columns);
  else if (format.layout == OutputFormat::Layout::Columns)
    for (size_t column = 0; column < view.columns; ++column)
      writeRun(column, view.first + column, view.rows, 1);
  else
    for (size_t column = 0; column < view.columns; column += format.groupColumns)
      writeRun(column / format.groupColumns, view.first + column, view.rows, format.groupColumns);
}

/// Converts `rows` x `columns` results, of which each row is `rowStep` rows of L0C after the last.
void readResults(const Call &call, const ResultTile &tile, uint64_t rowStep, const Converter &converter,
                 const ResultView &view, uint32_t *results) {
  std::vector<uint32_t> group(tile.rows * resultColumns);
  for (size_t first = 0; first < view.columns; first += resultColumns) {
    call.read({Space::L0C, tile.offset + first / resultColumns * tile.stride * resultRowBytes}, group.data(),
              tile.rows * resultRowBytes);
    size_t count = std::min<size_t>(resultColumns, view.columns - first);
    for (size_t row = 0; row < view.rows; ++row) {
      const uint32_t *from = &group[row * rowStep * resultColumns];
      uint32_t *to = results + row * view.pitch + first;
      for (size_t index = 0; index < count; ++index)
        to[index] = converter.isCopy() ? from[index] : converter.convert(from[index], first + index);
    }
  }
}

/// Bits 16 and 17 of a store to UB split the result between the vector cores; else bit 18 picks one.
void deliver(const Call &call, Address to, ResultView view, const OutputFormat &format) {
  constexpr unsigned splitRows = 1;
  unsigned split = to.space == Space::UB ? bitField(call.arg(3), 16, 2) : 0;
  if (!split) {
    to.subBlock = to.space == Space::UB && bitField(call.arg(3), 18, 1);
    return writeResults(call, to, view, format);
  }
  size_t &extent = split == splitRows ? view.rows : view.columns,
         unit = split == splitRows ? 2 : 2 * resultColumns;
  if (extent % unit)
    return call.fail("bad-operand", llvm::formatv("a split along {0} needs a multiple of {1}, not {2}",
                                                  split == splitRows ? "m" : "n", unit, extent));
  extent /= 2;
  writeResults(call, to, view, format);
  view.first += split == splitRows ? extent * view.pitch : extent;
  to.subBlock = 1;
  writeResults(call, to, view, format);
}

OutputFormat formatOfStore(const Call &call, unsigned bits) {
  using Layout = OutputFormat::Layout;
  uint64_t control = call.arg(3);
  bool splitsChannels = bitField(control, 42, 1);
  return {bitField(control, 43, 1)   ? Layout::Rows
          : bitField(control, 62, 1) ? Layout::Columns
                                     : Layout::Fractals,
          bits, call.arg(2) >> 32, bits <= 8 || splitsChannels ? blockBytes * 8 / bits : resultColumns};
}

/// L1 and UB take rows, or columns, of whole blocks. Fractals have whole groups of columns, in GM too.
void checkExtents(const Call &call, Space destination, const OutputFormat &format, uint64_t m, uint64_t n) {
  bool isFractals = format.layout == OutputFormat::Layout::Fractals,
       isColumns = format.layout == OutputFormat::Layout::Columns;
  uint64_t extent = isColumns ? m : n;
  uint64_t multiple = isFractals                 ? std::min(format.groupColumns, resultColumns)
                      : destination == Space::GM ? 1
                                                 : blockBytes * 8 / format.elementBits;
  if (extent % multiple)
    call.report("misaligned", llvm::formatv("this store to {0} needs {1} to be a multiple of {2}, not {3}",
                                            nameOf(destination), isColumns ? "m" : "n", multiple, extent));
}

struct StoreTarget {
  Space space;
  /// The conversion that the intrinsic's name implies, if its control word asks for none.
  unsigned impliedMode;
};

void storeResults(Call call) {
  const CubeRegisters &registers = call.registers().cube;
  auto [space, impliedMode] = call.data<StoreTarget>();
  uint64_t n = bitField(call.arg(2), 4, 12), m = bitField(call.arg(2), 16, 16), control = call.arg(3);
  unsigned mode = bitField(control, 34, 5) | bitField(control, 29, 1) << 5, relu = bitField(control, 39, 3);
  std::optional<Quantization> quantization = quantizationOf(mode ? mode : impliedMode);
  if (!quantization || relu > static_cast<unsigned>(Relu::ColumnSlopes))
    return call.fail(
        "bad-operand",
        llvm::formatv("the simulator has no fixpipe with quantisation mode {0} and ReLU mode {1}", mode,
                      relu));
  if (!m || !n)
    return;

  OutputFormat format = formatOfStore(call, quantization->resultBits());
  uint64_t repeats = format.layout == OutputFormat::Layout::Fractals ? 1 : bitField(registers.loop3, 0, 16),
           repeatStride = repeats > 1 ? registers.loop3 >> 32 : 0;
  for (uint64_t count : {format.layout == OutputFormat::Layout::Columns ? m : n, format.stride, repeatStride})
    if (count * format.elementBits % 8)
      return call.fail("bad-operand",
                       llvm::formatv("4-bit results go in pairs, so a run or a stride cannot be {0}", count));
  uint64_t rowStep = format.layout == OutputFormat::Layout::Columns ? registers.channel >> 48 : 1;
  if (!rowStep || (rowStep != 1 && bitField(control, 32, 2)))
    call.report(
        "bad-operand",
        llvm::formatv("the source stride of nz2dn is at least 1, and just 1 with a unit flag, not {0}",
                      rowStep));
  if (space == Space::UB && bitField(control, 16, 2) && (mode || relu))
    call.report("bad-operand", "a store that is split between the vector cores cannot convert or activate");
  ResultTile tile{call.arg(1), (m - 1) * rowStep + 1, llvm::divideCeil(n, resultColumns),
                  bitField(control, 0, 16)};
  if (std::max(m, tile.rows) * tile.groups * resultRowBytes > capacityOf(Space::L0C))
    return call.fail("out-of-bounds",
                     llvm::formatv("{0} x {1} results are more than L0C holds", std::max(m, tile.rows), n));
  Address to{space, call.arg(0)};
  call.checkAlignment({Space::L0C, tile.offset}, resultRowBytes);
  bool takesAnyElement = space == Space::GM && format.layout == OutputFormat::Layout::Rows;
  call.checkAlignment(to, takesAnyElement ? bytesOf(quantization->to) : blockBytes);
  checkExtents(call, space, format, m, n);

  Converter converter(call, *quantization, static_cast<Relu>(relu), bitField(control, 30, 2), n);
  std::vector<uint32_t> results(m * llvm::alignTo(n, format.groupColumns));
  ResultView view{results.data(), m, n, results.size() / m};
  UnitFlagMode unitFlagMode = unitFlagModeOf(call);
  for (uint64_t repeat = 0; repeat < repeats && call.charge(static_cast<int64_t>(m * tile.groups));
       ++repeat) {
    awaitUnitFlags(call, unitFlagMode, tile);
    readResults(call, tile, rowStep, converter, view, results.data());
    flipUnitFlags(call, unitFlagMode, tile);
    deliver(call, to, view, format);
    tile.offset += bitField(registers.loop3, 16, 16) * resultRowBytes;
    to = to + repeatStride * format.elementBits / 8;
  }
}

template <uint64_t CubeRegisters::*member> void setCubeRegister(Call call) {
  call.registers().cube.*member = call.arg(0);
}

} // namespace

void addCubeFixpipe(IntrinsicTable &table) {
  table.add("SET.LOOP3.PARA", ":s", Pipe::S, setCubeRegister<&CubeRegisters::loop3>);
  table.add("SET.CHANNEL.PARA", ":s", Pipe::S, setCubeRegister<&CubeRegisters::channel>);
  table.add("SET.QUANT.PRE.v300", ":s", Pipe::S, setCubeRegister<&CubeRegisters::quantization>);
  table.add("SET.RELU.ALPHA", ":s", Pipe::S, setCubeRegister<&CubeRegisters::reluSlope>);
  table.add("SET.FIX.CLIP.RELU", ":s", Pipe::S, setCubeRegister<&CubeRegisters::clip>);
  table.add("SET.FPC", ":s", Pipe::S, setCubeRegister<&CubeRegisters::parameterRows>);

  auto add = [&](llvm::StringRef name, llvm::StringRef signature, StoreTarget target) {
    table.add(name, signature, Pipe::Fix, [=](Binder &binder) { binder.bind(storeResults, target); });
  };
  add("FIX.L0C.TO.OUT.f32.EXT", ":15ss", {Space::GM, noConversion});
  add("FIX.L0C.TO.L1.f32.EXT", ":25ss", {Space::L1, noConversion});
  add("FIX.L0C.TO.UB.f32.EXT", ":65ss", {Space::UB, noConversion});
  add("FIX.L0C.TO.UB.f322f16.EXT", ":65ss", {Space::UB, toF16});
}

} // namespace pto::sim
