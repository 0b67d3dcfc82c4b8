// A thread's conversions, roundings, fused products and wide integer products.
#include "HybridRounding.h"
#include "Intrinsics.h"
#include "Simt/Saturation.h"
#include "llvm/ADT/APInt.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace pto::sim {
namespace {

/// One number, or a pair packed low first.
struct Packing {
  Element type;
  uint8_t lanes;

  double get(uint64_t bits, unsigned lane) const {
    return decode(type, bits >> lane * bitsOf(type) & llvm::maxUIntN(bitsOf(type)));
  }
  uint64_t place(uint64_t bits, unsigned lane) const { return bits << lane * bitsOf(type); }
};

std::optional<Packing> parsePacking(llvm::StringRef name) {
  uint8_t lanes = name.consume_back("x2") ? 2 : 1;
  std::optional<Element> type = parseElement(name);
  return type && lanes * bitsOf(*type) <= 64 ? std::optional(Packing{*type, lanes}) : std::nullopt;
}

struct ScalarConversion {
  Packing from, to;
  Rounding rounding;
  bool saturates, isHybrid;
};

/// Between a float type and itself, this rounds to a whole number.
void convertScalar(const Call &call, bool saturates) {
  const auto &conversion = call.data<ScalarConversion>();
  auto [from, to, rounding] = std::tie(conversion.from, conversion.to, conversion.rounding);
  uint64_t result = 0;
  for (unsigned lane = 0; lane < from.lanes; ++lane) {
    double value = from.get(call.arg(0), lane);
    if (conversion.isHybrid)
      value = roundHybrid(value, from.type);
    result |= to.place(
        encode(to.type, from.type == to.type ? roundToIntegral(value, rounding) : value, rounding, saturates),
        lane);
  }
  *call.out<uint64_t>() = result;
}

/// Between floats, the CTRL register has a say beside the instruction's own flag.
bool saturates(const Call &call) {
  const auto &conversion = call.data<ScalarConversion>();
  Element from = conversion.from.type, to = conversion.to.type;
  if (to == Element::F32)
    return false;
  if (!isFloat(to))
    return true;
  if (!isFloat(from))
    return conversion.saturates;
  uint64_t control = call.registers().ctrl;
  bool hasNoFlag = from == to || (from == Element::F16 && to == Element::BF16) || bitsOf(from) == 8;
  if (hasNoFlag || bitField(control, Registers::globalSaturationBit, 1))
    return !bitField(control, Registers::noSaturationBit, 1);
  return conversion.saturates;
}

void defineScalarConversion(Binder &binder) {
  std::optional<Packing> from = parsePacking(binder.name.split('.').first);
  std::optional<Packing> to = binder.suffix.size() == 1 ? parsePacking(binder.suffix[0]) : std::nullopt;
  if (from && to && from->lanes == to->lanes && (isFloat(from->type) || isFloat(to->type)))
    binder.bind([](Call call) { convertScalar(call, saturates(call)); },
                ScalarConversion{*from, *to, binder.rounding(1), binder.immediate(2) != 0,
                                 to->type == Element::HiF8 && binder.constant(1) == hybridMode});
}

void fuseProduct(Call call) {
  const auto &packing = call.data<Packing>();
  uint64_t result = 0;
  for (unsigned lane = 0; lane < packing.lanes; ++lane) {
    auto operand = [&](unsigned index) { return packing.get(call.arg(index), lane); };
    double sum = multiplyAddToOdd(operand(0), operand(1), operand(2));
    result |= packing.place(
        encode(packing.type, sum, Rounding::NearestEven, threadSaturates(call, packing.type)), lane);
  }
  *call.out<uint64_t>() = result;
}

template <typename Factor> uint64_t fullProduct(const Call &call) {
  return static_cast<uint64_t>(call.arg<Factor>(0)) * static_cast<uint64_t>(call.arg<Factor>(1));
}

void permuteBytes(Call call) {
  uint64_t bytes = call.arg(0) << 32 | call.arg(1);
  for (unsigned byte = 0; byte < 4; ++byte)
    call.out()[byte] = bytes >> 8 * bitField(call.arg(2), 4 * byte, 3);
}

} // namespace

void addSimtMaths(IntrinsicTable &table) {
  for (std::string source : {"s32", "u32", "s64", "u64", "fp32", "fp16", "bf16", "f32x2", "f16x2", "bf16x2",
                             "f8e4m3x2", "f8e5m2x2", "hif8x2", "f4e1m2x2", "f4e2m1x2"})
    table.addFamily(source.append(".to"), "s:sss", Pipe::S, defineScalarConversion);

  constexpr std::pair<const char *, Rounding> roundings[] = {{"ceil.", Rounding::Up},
                                                             {"floor.", Rounding::Down},
                                                             {"rint.", Rounding::NearestEven},
                                                             {"round.", Rounding::NearestAway}};
  for (auto [stem, rounding] : roundings)
    for (auto [letter, type] : {std::pair('f', Element::F32), {'h', Element::F16}, {'y', Element::BF16}})
      table.add(std::string(stem) + letter, "s:s", Pipe::S,
                [bound = ScalarConversion{{type, 1}, {type, 1}, rounding}](Binder &binder) {
                  binder.bind([](Call call) { convertScalar(call, /*saturates=*/false); }, bound);
                });

  table.addFamily("ffma", "s:sss", Pipe::S, [](Binder &binder) {
    std::optional<Packing> packing = binder.suffix.size() == 2 && binder.suffix[1] == "rrr"
                                         ? parsePacking(binder.suffix[0])
                                         : std::nullopt;
    if (packing && llvm::is_contained({Element::F32, Element::F16, Element::BF16}, packing->type))
      binder.bind(fuseProduct, *packing);
  });

  table.add("prmt", "s:sss", Pipe::S, permuteBytes);
  table.add("mul.i32toi64.i", "s:ss", Pipe::S,
            [](Call call) { *call.out<uint64_t>() = fullProduct<int32_t>(call); });
  table.add("mul.i32toi64.ui", "s:ss", Pipe::S,
            [](Call call) { *call.out<uint64_t>() = fullProduct<uint32_t>(call); });
  table.add("mulhi.i", "s:ss", Pipe::S,
            [](Call call) { *call.out<uint64_t>() = fullProduct<int32_t>(call) >> 32; });
  table.add("mulhi.ui", "s:ss", Pipe::S,
            [](Call call) { *call.out<uint64_t>() = fullProduct<uint32_t>(call) >> 32; });
  table.add("mul64hi.ui", "s:ss", Pipe::S, [](Call call) {
    *call.out<uint64_t>() =
        llvm::APIntOps::mulhu(llvm::APInt(64, call.arg(0)), llvm::APInt(64, call.arg(1))).getZExtValue();
  });
}

} // namespace pto::sim
