// The `mad` family.
//
// Each product is exact in the type that it is summed in, so the results are the same on every host, with or
// without fused multiply-add. The hardware's order of summation is not published: this sums along k, in float
// where that cannot overflow and otherwise in double, and then adds the accumulator.
#include "Cube/ControlWords.h"
#include "Timing/CoreTimer.h"
#include "Vector/Lanes.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <cmath>

namespace pto::sim {
namespace {

struct MadTypes {
  Element left, right;
  bool scaled;
};

/// An operand, seen as rows that run along k: m of them on the left and n on the right.
struct Factor {
  Address address;
  Element type;
  size_t rows, k;
  /// A single row whose blocks follow each other, outside any fractal.
  bool isVector;

  size_t storedRows() const { return isVector ? 1 : llvm::alignTo(rows, fractalRows); }
  size_t perBlock() const { return blockBytes * 8 / bitsOf(type); }
  size_t bytes() const { return llvm::divideCeil(k, perBlock()) * storedRows() * blockBytes; }
};

float roundToTf32(float value, bool tiesAway) {
  constexpr unsigned dropped = 13;
  constexpr uint32_t half = 1U << (dropped - 1);
  auto bits = std::bit_cast<uint32_t>(value);
  uint32_t bias = tiesAway ? half : half - 1 + (bits >> dropped & 1);
  return std::isnan(value) ? value : std::bit_cast<float>((bits + bias) >> dropped << dropped);
}

template <typename T> PTO_INLINE T saturated(T value, T largest) {
  return std::isnan(value) ? 0 : std::min(std::max(value, -largest), largest);
}

template <typename T> PTO_INLINE void widenAll(float *values, const uint8_t *stored, size_t count) {
  for (size_t index = 0; index < count; ++index)
    values[index] = valueOf<T>(reinterpret_cast<const Bits<T> *>(stored)[index]);
}

PTO_INLINE void saturateAll(float *values, size_t count, float largest) {
  for (size_t index = 0; index < count; ++index)
    values[index] = saturated(values[index], largest);
}

void widenNarrow(std::vector<float> &values, const std::vector<uint8_t> &stored, Element type) {
  std::array<float, 256> table{};
  for (unsigned code = 0; code < 1U << bitsOf(type); ++code)
    table[code] = static_cast<float>(decode(type, code));
  bool pairs = bitsOf(type) == 4;
  for (size_t index = 0; index < values.size(); ++index)
    values[index] = table[pairs ? stored[index / 2] >> index % 2 * 4 & 0xF : stored[index]];
}

/// The factor's elements as the multiplier sees them, in the order that they are stored.
std::vector<float> readValues(const Call &call, const Factor &factor) {
  std::vector<uint8_t> stored(factor.bytes());
  // A block of scales belongs to 64 elements along k, which take two fractals if they have 8 bits.
  bool scalesSpanTwoFractals = call.data<MadTypes>().scaled && bitsOf(factor.type) == 8;
  call.checkAlignment(factor.address, scalesSpanTwoFractals ? 2 * fractalBytes : fractalBytes);
  call.read(factor.address, stored.data(), stored.size());
  std::vector<float> values(stored.size() * 8 / bitsOf(factor.type));
  if (factor.type == Element::F16)
    forHost<widenAll<Half>>()(values.data(), stored.data(), values.size());
  else if (factor.type == Element::BF16)
    widenAll<BFloat>(values.data(), stored.data(), values.size());
  else if (factor.type == Element::F32)
    widenAll<float>(values.data(), stored.data(), values.size());
  else
    widenNarrow(values, stored, factor.type);

  if (factor.type == Element::F32 && isSet(call, ControlBit::Tf32))
    for (float &value : values)
      value = roundToTf32(value, isSet(call, ControlBit::Tf32RoundsAway));
  if (isFloat(factor.type) && !isSet(call, ControlBit::NoSaturation)) {
    double largest = decode(factor.type, encode(factor.type, INFINITY, Rounding::NearestEven, true));
    forHost<saturateAll>()(values.data(), values.size(), static_cast<float>(largest));
  }
  return values;
}

/// Where element `k` of `row` lies in a panel: each 16 rows follow each other, interleaved.
size_t panelIndex(const Factor &factor, size_t row, size_t k) {
  return (row / fractalRows * factor.k + k) * fractalRows + row % fractalRows;
}

/// Rows past the factor's last are zero.
template <typename Sum> std::vector<Sum> readPanel(const Call &call, const Factor &factor) {
  std::vector<float> values = readValues(call, factor);
  std::vector<Sum> panel(llvm::alignTo(factor.rows, fractalRows) * factor.k);
  size_t perBlock = factor.perBlock(), storedRows = factor.storedRows();
  for (size_t first = 0; first < factor.k; first += perBlock)
    for (size_t row = 0, count = std::min(perBlock, factor.k - first); row < factor.rows; ++row) {
      const float *block = &values[first * storedRows + row * perBlock];
      Sum *target = &panel[panelIndex(factor, row, first)];
      for (size_t index = 0; index < count; ++index)
        target[index * fractalRows] = block[index];
    }
  return panel;
}

template <typename Sum>
void applyScales(const Call &call, const Factor &factor, Space space, std::vector<Sum> &panel) {
  constexpr unsigned groupLength = 32, perRow = 2, exponentBias = 127, notANumber = 0xFF;
  size_t blocksPerRow = llvm::divideCeil(factor.k, perRow * groupLength);
  std::vector<uint8_t> exponents(factor.storedRows() * blocksPerRow * perRow);
  call.read({space, factor.address.offset / scaleAddressRatio}, exponents.data(), exponents.size());
  for (size_t row = 0; row < factor.rows; ++row)
    for (size_t group = 0; group * groupLength < factor.k; ++group) {
      size_t block = row / fractalRows * blocksPerRow + group / perRow;
      int exponent =
          exponents[factor.isVector ? group
                                    : block * blockBytes + row % fractalRows * perRow + group % perRow];
      Sum scale = exponent != notANumber                  ? std::ldexp(Sum{1}, exponent - int{exponentBias})
                  : isSet(call, ControlBit::NoSaturation) ? NAN
                                                          : 0;
      for (size_t k = group * groupLength; k < std::min(factor.k, (group + 1) * groupLength); ++k)
        panel[panelIndex(factor, row, k)] *= scale;
    }
}

/// One fractal of sums, from 16 rows of each panel.
template <typename Sum>
PTO_INLINE void multiplyPanels(Sum *sums, const Sum *left, const Sum *right, size_t length) {
  using Lanes [[gnu::vector_size(32)]] = Sum;
  // Eight registers of sums keep two multiply-add units busy.
  constexpr unsigned lanes = sizeof(Lanes) / sizeof(Sum), perRow = resultColumns / lanes, rows = 8 / perRow;
  for (size_t first = 0; first < fractalRows; first += rows) {
    Lanes total[rows][perRow] = {};
    for (size_t k = 0; k < length; ++k)
      for (size_t part = 0; part < perRow; ++part) {
        Lanes columns;
        std::memcpy(&columns, right + k * fractalRows + part * lanes, sizeof(columns));
        for (size_t row = 0; row < rows; ++row)
          total[row][part] += left[k * fractalRows + first + row] * columns;
      }
    std::memcpy(sums + first * resultColumns, total, sizeof(total));
  }
}

constexpr unsigned resultsPerFractal = fractalRows * resultColumns;

template <typename Sum> PTO_INLINE void addFloats(uint32_t *results, const Sum *sums, bool saturates) {
  // The fixpipe's ReLU looks only at the sign bit, so a NaN must not have one.
  constexpr uint32_t positiveNaN = 0x7FFFFFFF;
  for (unsigned index = 0; index < resultsPerFractal; ++index) {
    auto total = static_cast<float>(std::bit_cast<float>(results[index]) + sums[index]);
    total = saturates ? saturated(total, std::numeric_limits<float>::max()) : total;
    results[index] = std::isnan(total) ? positiveNaN : std::bit_cast<uint32_t>(total);
  }
}

/// Adds the product to `results`, which are laid out as in L0C.
template <typename Sum>
void accumulate(const Call &call, const Factor &left, const Factor &right, uint32_t *results) {
  std::vector<Sum> leftPanel = readPanel<Sum>(call, left), rightPanel = readPanel<Sum>(call, right);
  if (call.data<MadTypes>().scaled) {
    applyScales(call, left, Space::L0AScale, leftPanel);
    applyScales(call, right, Space::L0BScale, rightPanel);
  }
  auto multiply = forHost<multiplyPanels<Sum>>();
  auto add = forHost<addFloats<Sum>>();
  std::array<Sum, resultsPerFractal> sums;
  for (size_t column = 0; column < right.rows; column += resultColumns)
    for (size_t row = 0; row < left.rows; row += fractalRows, results += resultsPerFractal) {
      multiply(sums.data(), &leftPanel[row * left.k], &rightPanel[column * left.k], left.k);
      if (isFloat(left.type))
        add(results, sums.data(), !isSet(call, ControlBit::NoSaturation));
      else
        for (unsigned index = 0; index < resultsPerFractal; ++index)
          results[index] = std::clamp<int64_t>(
              static_cast<int32_t>(results[index]) + static_cast<int64_t>(sums[index]), INT32_MIN, INT32_MAX);
    }
}

bool fitsIn(const Call &call, Space space, size_t rows, size_t columns, size_t bytes) {
  if (bytes > capacityOf(space))
    call.fail("out-of-bounds", llvm::formatv("a {0} x {1} matrix takes {2} bytes, and {3} has {4}", rows,
                                             columns, bytes, nameOf(space), capacityOf(space)));
  return bytes <= capacityOf(space);
}

void multiplyMatrices(Call call) {
  uint64_t control = call.arg(3);
  auto [m, k, n] = shapeOfMad(call);
  bool allowsVector = !bitField(control, 61, 1), startsAtBias = bitField(control, 62, 1),
       startsAtZero = bitField(control, 63, 1);
  MadTypes types = call.data<MadTypes>();
  if (!types.scaled && types.left == Element::E4M3 && types.right == Element::E4M3 &&
      isSet(call, ControlBit::HiF8))
    types.left = types.right = Element::HiF8;
  Factor left{{Space::L0A, call.arg(1)}, types.left, m, k, m == 1 && allowsVector};
  Factor right{{Space::L0B, call.arg(2)}, types.right, n, k, false};

  // The upper half of the destination is the address of the bias.
  Address destination{Space::L0C, bitField(call.arg(0), 0, 32)}, bias{Space::Bias, call.arg(0) >> 32};
  uint64_t rows = llvm::alignTo(m, fractalRows), groups = llvm::divideCeil(n, resultColumns),
           bytes = rows * groups * resultRowBytes;
  if (!m || !n || !k || !fitsIn(call, Space::L0A, m, k, left.bytes()) ||
      !fitsIn(call, Space::L0B, k, n, right.bytes()) || !fitsIn(call, Space::L0C, m, n, bytes) ||
      !call.charge(static_cast<int64_t>(rows * groups * k / 64)))
    return;
  call.checkAlignment(destination, fractalRows * resultRowBytes);
  if (CoreTimer *timer = timerOf(call)) {
    timer->work.mad = durationOfMad(m, k, n, bitsOf(types.left), types.scaled, isSet(call, ControlBit::Tf32));
    timer->work.madOperations = uint64_t{2} * m * k * n;
  }
  ResultTile tile{destination.offset, rows, groups, rows};
  UnitFlagMode unitFlagMode = unitFlagModeOf(call);
  awaitUnitFlags(call, unitFlagMode, tile);

  std::vector<uint32_t> results(bytes / sizeof(uint32_t));
  if (!startsAtZero && startsAtBias) {
    std::vector<uint32_t> biases(groups * resultColumns);
    call.checkAlignment(bias, resultRowBytes);
    call.read(bias, biases.data(), n * sizeof(uint32_t));
    for (size_t row = 0; row < groups * rows; ++row)
      std::memcpy(&results[row * resultColumns], &biases[row / rows * resultColumns], resultRowBytes);
  } else if (!startsAtZero) {
    call.read(destination, results.data(), bytes);
  }
  bool fitsFloat =
      !types.scaled &&
      llvm::is_contained({Element::F16, Element::E4M3, Element::E5M2, Element::HiF8}, types.left);
  (fitsFloat ? accumulate<float> : accumulate<double>)(call, left, right, results.data());
  call.write(destination, results.data(), bytes);
  flipUnitFlags(call, unitFlagMode, tile);
}

} // namespace

void addCubeMultiply(IntrinsicTable &table) {
  auto add = [&](const std::string &name, MadTypes types) {
    table.add(name, ":534s", Pipe::M, [=](Binder &binder) { binder.bind(multiplyMatrices, types); });
  };
  for (Element type : {Element::F16, Element::BF16, Element::F32})
    add("MAD." + nameOf(type).str() + "2f32.c310", {type, type, false});
  add("MAD.s8.c310", {Element::S8, Element::S8, false});

  using Spelling = std::pair<std::string, Element>;
  const std::array<Spelling, 2> fp8{{{"e4m3", Element::E4M3}, {"e5m2", Element::E5M2}}};
  const std::array<Spelling, 2> fp4{{{"e2m1x2", Element::E2M1}, {"e1m2x2", Element::E1M2}}};
  for (unsigned left : {0, 1})
    for (unsigned right : {0, 1}) {
      add("MAD." + fp8[left].first + fp8[right].first + ".c310",
          {fp8[left].second, fp8[right].second, false});
      add("MMAD.MX." + fp8[left].first + fp8[right].first, {fp8[left].second, fp8[right].second, true});
      add("MMAD.MX." + fp4[left].first + fp4[right].first, {fp4[left].second, fp4[right].second, true});
    }
}

} // namespace pto::sim
