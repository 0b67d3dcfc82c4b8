// Ops whose every lane depends on the same lane of the operands. Inactive lanes become zero.
#include "Vector/LaneMath.h"
#include "Vector/Saturation.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/MathExtras.h"

#include <cmath>

namespace pto::sim {
namespace {

/// Defines a lane function of a, b and c, which are of type V, for vectors of T.
#define PTO_LANE_FUNCTION(Name, value)                                                                       \
  struct Name {                                                                                              \
    template <typename T, typename V> PTO_INLINE static V apply(V a, V b, V c) { return (value); }           \
  }

template <typename T, typename V> PTO_INLINE V multiplyAdd(V a, V b, V c) {
  if constexpr (std::is_integral_v<T>) {
    return a * b + c;
  } else if constexpr (std::is_same_v<T, float>) {
    return __builtin_fmaf(a, b, c);
  } else {
    constexpr Element type = std::is_same_v<T, Half> ? Element::F16 : Element::BF16;
    return valueOf<T>(encode(type, multiplyAddToOdd(a, b, c)));
  }
}

/// The value as a lane of T, or zero if that is subnormal. Division, roots, exponentials and logarithms do
/// this to their operands and results.
template <typename T, typename V> PTO_INLINE V flushed(V value) {
  if constexpr (std::is_integral_v<T>) {
    return value;
  } else {
    constexpr float smallestNormal = std::is_same_v<T, Half> ? 0x1p-14F : 0x1p-126F;
    V rounded = valueOf<T>(laneOf<T>(value));
    return std::fabs(rounded) < smallestNormal ? std::copysign(0.0F, rounded) : rounded;
  }
}

template <typename T, typename V> PTO_INLINE V quotient(V a, V b) {
  if constexpr (std::is_integral_v<V>) {
    if (b == 0 || (std::is_signed_v<V> && b == static_cast<V>(-1)))
      return b ? -a : 0;
    return a / b;
  } else {
    constexpr uint32_t deviceNan = 0x7FFFFFFF;
    V result = flushed<T>(flushed<T>(a) / flushed<T>(b));
    return __builtin_isnan(result) ? std::bit_cast<V>(deviceNan) : result;
  }
}

template <typename V> PTO_INLINE V magnitude(V a) {
  if constexpr (std::is_floating_point_v<V>)
    return std::fabs(a);
  else
    return std::max<V>(a, std::is_signed_v<V> ? -a : a);
}

/// Integer forms of the transcendental ops have names but no definition; they get the nearest value.
template <typename V> PTO_INLINE V fromReal(double value) {
  if constexpr (std::is_integral_v<V>)
    return encode(Element::S64, value, Rounding::NearestEven, true);
  else
    return value;
}

template <typename V> PTO_INLINE bool isShiftInRange(V count) {
  return static_cast<Bits<V>>(count) < 8 * sizeof(V);
}
template <typename V> PTO_INLINE V signFill(V a) {
  return std::is_signed_v<V> ? a >> (8 * sizeof(V) - 1) : 0;
}

/// A signed lane keeps its sign bit, and loses the bits below it, unless the count exceeds the lane's width.
template <typename V> PTO_INLINE V shiftedLeft(V a, V count) {
  using B = Bits<V>;
  constexpr B sign = std::is_signed_v<V> ? B{1} << (8 * sizeof(V) - 1) : 0;
  B shifted = isShiftInRange(count) ? static_cast<B>(a) << count : 0;
  return static_cast<B>(count) > 8 * sizeof(V) ? 0 : (shifted & ~sign) | (a & sign);
}

PTO_LANE_FUNCTION(Add, a + b);
PTO_LANE_FUNCTION(Subtract, a - b);
PTO_LANE_FUNCTION(Multiply, a *b);
PTO_LANE_FUNCTION(Divide, quotient<T>(a, b));
PTO_LANE_FUNCTION(Maximum, maximumOf(a, b));
PTO_LANE_FUNCTION(Minimum, minimumOf(a, b));
PTO_LANE_FUNCTION(And, a &b);
PTO_LANE_FUNCTION(Or, a | b);
PTO_LANE_FUNCTION(Xor, a ^ b);
PTO_LANE_FUNCTION(Not, ~a);
PTO_LANE_FUNCTION(ShiftLeft, shiftedLeft(a, b));
PTO_LANE_FUNCTION(ShiftRight, isShiftInRange(b) ? a >> b : signFill(a));
PTO_LANE_FUNCTION(Negate, -a);
PTO_LANE_FUNCTION(Absolute, magnitude(a));
PTO_LANE_FUNCTION(Exponential, flushed<T>(fromReal<V>(exponential(a))));
PTO_LANE_FUNCTION(Logarithm, fromReal<V>(std::log(static_cast<double>(flushed<T>(a)))));
PTO_LANE_FUNCTION(SquareRoot, fromReal<V>(std::sqrt(static_cast<float>(flushed<T>(a)))));
PTO_LANE_FUNCTION(Relu, a > 0 ? a : 0);
PTO_LANE_FUNCTION(LeakyRelu, a > 0 ? a : a * b);
PTO_LANE_FUNCTION(AccumulateProduct, multiplyAdd<T>(b, c, a));
PTO_LANE_FUNCTION(MultiplyThenAdd, multiplyAdd<T>(a, b, c));
PTO_LANE_FUNCTION(First, a);

#undef PTO_LANE_FUNCTION

template <typename T, typename F>
PTO_INLINE void mapLanes(void *__restrict result, const void *a, const void *b, const void *c,
                         const void *mask) {
  using B = Bits<T>;
  for (unsigned lane = 0; lane < laneCount<T>; ++lane) {
    auto value = F::template apply<T>(valueOf<T>(static_cast<const B *>(a)[lane]),
                                      valueOf<T>(static_cast<const B *>(b)[lane]),
                                      valueOf<T>(static_cast<const B *>(c)[lane]));
    static_cast<B *>(result)[lane] = laneOf<T>(value) & activeBits(static_cast<const B *>(mask)[lane]);
  }
}

/// What CTRL can make an op saturate.
enum class Saturates : uint8_t { Nothing, Halves, HalvesAndSums, HalvesAndDifferences };

struct LaneMap {
  void (*run)(void *, const void *, const void *, const void *, const void *);
  uint8_t laneBytes, maskIndex;
  Element type;
  Saturates saturates;
};

void saturateIntegers(const Call &call, const LaneMap &map, const uint8_t *a, const uint8_t *b) {
  unsigned bits = 8 * map.laneBytes;
  bool isSigned = isSignedInteger(map.type);
  int64_t lowest = isSigned ? llvm::minIntN(bits) : 0, highest = llvm::maxIntN(bits + !isSigned);
  for (unsigned lane = 0; lane < vectorBytes / map.laneBytes; ++lane) {
    auto read = [&](const uint8_t *lanes) {
      return llvm::SignExtend64(readLane(lanes, lane, map.laneBytes), isSigned ? bits : 64);
    };
    int64_t exact = map.saturates == Saturates::HalvesAndSums ? read(a) + read(b) : read(a) - read(b);
    if (call.in(map.maskIndex)[lane * map.laneBytes])
      writeLane(call.out(), lane, map.laneBytes, std::clamp(exact, lowest, highest));
  }
}

PTO_INLINE void runMap(const Call &call, const uint8_t *a, const uint8_t *b, const uint8_t *c) {
  const auto &map = call.data<LaneMap>();
  map.run(call.out(), a, b, c, call.in(map.maskIndex));
  if (map.saturates == Saturates::Nothing)
    return;
  if (map.type == Element::F16)
    saturateHalfResult(call);
  else if (saturatesIntegerSums(call))
    saturateIntegers(call, map, a, b);
}

void mapVectors(Call call) { runMap(call, call.in(0), call.in(1), call.in(2)); }

/// The operand before the mask is a scalar.
PTO_INLINE void mapWithScalar(Call call) {
  const auto &map = call.data<LaneMap>();
  Register scalar;
  splat(scalar.bytes, call.arg(map.maskIndex - 1), map.laneBytes);
  runMap(call, map.maskIndex > 1 ? call.in(0) : scalar.bytes, map.maskIndex > 2 ? call.in(1) : scalar.bytes,
         scalar.bytes);
}

/// The count has 16 bits, whatever the lanes have.
void shiftByScalar(Call call) {
  if (auto given = call.arg<int16_t>(1); given < 0)
    call.report("bad-operand",
                "a shift by " + llvm::Twine(given) + " is undefined; the count cannot be negative");
  Register count;
  splat(count.bytes, std::min<uint64_t>(call.arg(1), INT8_MAX), call.data<LaneMap>().laneBytes);
  runMap(call, call.in(0), count.bytes, count.bytes);
}

template <bool highest> void duplicateLane(Call call) {
  const auto &map = call.data<LaneMap>();
  Register lane;
  splat(lane.bytes, readLane(call.in(0), highest ? vectorBytes / map.laneBytes - 1 : 0, map.laneBytes),
        map.laneBytes);
  runMap(call, lane.bytes, lane.bytes, lane.bytes);
}

/// `vabs` of the one-byte floats; the data has the sign bits.
void clearSigns(Call call) {
  for (unsigned lane = 0; lane < vectorBytes; ++lane)
    call.out()[lane] = call.in(0)[lane] & ~call.data<uint8_t>() & activeBits(call.in(1)[lane]);
}

bool worksOnDevice(llvm::StringRef name, Element type) {
  bool isIeee = type == Element::F16 || type == Element::F32;
  if (bytesOf(type) == 8)
    return false;
  return llvm::StringSwitch<bool>(name)
      .Cases("vdiv", "vexp", "vln", "vsqrt", "vlrelu", "vprelu", "vaxpy", isIeee)
      .Cases("vabs", "vneg", type != Element::BF16)
      .Case("vrelu", isIeee || type == Element::S32)
      .Cases("vmul", "vmula", bytesOf(type) > 1)
      .Case("vmuls", bytesOf(type) > 1 && type != Element::BF16)
      .Default(true);
}

/// Products never saturate, and nor do the ops that only choose or move lanes.
Saturates saturationOf(llvm::StringRef name, Element type) {
  auto saturates = llvm::StringSwitch<Saturates>(name)
                       .Cases("vadd", "vadds", Saturates::HalvesAndSums)
                       .Case("vsub", Saturates::HalvesAndDifferences)
                       .Cases("vdiv", "vexp", "vln", "vsqrt", "vlrelu", "vprelu", "vmula", "vaxpy", "vmadd",
                              Saturates::Halves)
                       .Default(Saturates::Nothing);
  bool applies =
      type == Element::F16 || (!isFloat(type) && bytesOf(type) < 8 && saturates != Saturates::Halves);
  return applies ? saturates : Saturates::Nothing;
}

using MapFinder = LaneMap (*)(Element);

template <typename F, TypeSet set> LaneMap findMap(Element type) {
  LaneMap map{nullptr, static_cast<uint8_t>(bytesOf(type))};
  withLaneType<set>(type, [&]<typename T>() { map.run = forHost<mapLanes<T, F>>(); });
  return map;
}

struct ElementwiseOp {
  llvm::StringLiteral name, signature;
  MapFinder find;
  /// By default, the signature says whether an operand is a scalar.
  Handler handler = nullptr;
};

constexpr ElementwiseOp elementwiseOps[] = {
    {"vadd", "V:VVM", findMap<Add, Modular>},
    {"vadds", "V:VsM", findMap<Add, Modular>},
    {"vsub", "V:VVM", findMap<Subtract, Modular>},
    {"vmul", "V:VVM", findMap<Multiply, Modular>},
    {"vmuls", "V:VsM", findMap<Multiply, Modular>},
    {"vdiv", "V:VVM", findMap<Divide, Numbers>},
    {"vmax", "V:VVM", findMap<Maximum, Numbers>},
    {"vmaxs", "V:VsM", findMap<Maximum, Numbers>},
    {"vmin", "V:VVM", findMap<Minimum, Numbers>},
    {"vmins", "V:VsM", findMap<Minimum, Numbers>},
    {"vand", "V:VVM", findMap<And, Raw>},
    {"vor", "V:VVM", findMap<Or, Raw>},
    {"vxor", "V:VVM", findMap<Xor, Raw>},
    {"vnot", "V:VM", findMap<Not, Raw>},
    {"vshl", "V:VVM", findMap<ShiftLeft, Integers>},
    {"vshls", "V:VsM", findMap<ShiftLeft, Integers>, shiftByScalar},
    {"vshr", "V:VVM", findMap<ShiftRight, Integers>},
    {"vshrs", "V:VsM", findMap<ShiftRight, Integers>, shiftByScalar},
    {"vneg", "V:VM", findMap<Negate, Modular>},
    {"vabs", "V:VM", findMap<Absolute, Numbers>},
    {"vexp", "V:VM", findMap<Exponential, Numbers>},
    {"vln", "V:VM", findMap<Logarithm, Numbers>},
    {"vsqrt", "V:VM", findMap<SquareRoot, Numbers>},
    {"vrelu", "V:VM", findMap<Relu, Numbers>},
    {"vlrelu", "V:VsM", findMap<LeakyRelu, Numbers>},
    {"vprelu", "V:VVM", findMap<LeakyRelu, Floats>},
    {"vmula", "V:VVVM", findMap<AccumulateProduct, Modular>},
    {"vaxpy", "V:VVsM", findMap<AccumulateProduct, Floats>},
    {"vmadd", "V:VVVM", findMap<MultiplyThenAdd, Floats>},
    {"vdups", "V:sMs", findMap<First, Raw>},
    {"vdup", "V:VMs", findMap<First, Raw>, duplicateLane<false>},
    {"vdupm", "V:VMs", findMap<First, Raw>, duplicateLane<true>},
};

void defineElementwise(const ElementwiseOp &op, Binder &binder, Element type) {
  if (op.name == "vabs" && type >= Element::E4M3)
    return binder.bind(clearSigns, static_cast<uint8_t>(bitsOf(type) == 4 ? 0x88 : 0x80));
  LaneMap map = op.find(type);
  if (!map.run)
    return;
  llvm::StringRef operands = op.signature.split(':').second;
  map.maskIndex = operands.find('M');
  map.type = type;
  map.saturates = saturationOf(op.name, type);
  if (!worksOnDevice(op.name, type))
    warnUnsupported(binder, op.name + " for " + nameOf(type));
  // A loop reads three operands, whatever it uses of them.
  for (unsigned index = map.maskIndex + 1; index < 3; ++index)
    binder.instruction.args[index] = binder.instruction.args[map.maskIndex];
  binder.bind(op.handler                           ? op.handler
              : operands[map.maskIndex - 1] == 's' ? forHost<mapWithScalar>()
                                                   : mapVectors,
              map);
}

template <bool subtracts, bool takesCarry> void addWithCarry(Call call) {
  const auto *mask = call.in<uint32_t>(2 + takesCarry);
  for (unsigned lane = 0; lane < laneCount<uint32_t>; ++lane) {
    uint32_t b = call.in<uint32_t>(1)[lane], carry = takesCarry ? call.in<uint32_t>(2)[lane] & 1 : subtracts;
    uint64_t sum = mask[lane] & 1 ? uint64_t{call.in<uint32_t>(0)[lane]} + (subtracts ? ~b : b) + carry : 0;
    call.out<uint32_t>(0)[lane] = sum;
    call.out<uint32_t>(1)[lane] = sum >> 32;
  }
}

template <typename T> void multiplyLong(Call call) {
  for (unsigned lane = 0; lane < laneCount<T>; ++lane) {
    uint64_t product = call.in<T>(2)[lane] & 1 ? int64_t{call.in<T>(0)[lane]} * call.in<T>(1)[lane] : 0;
    call.out<uint32_t>(0)[lane] = product;
    call.out<uint32_t>(1)[lane] = product >> 32;
  }
}

template <typename T> PTO_INLINE void exponentialOfDifference(Call call) {
  constexpr unsigned stride = 4 / sizeof(T);
  unsigned part = call.arg(3) % stride;
  const auto *a = call.in<Bits<T>>(0) + part, *b = call.in<Bits<T>>(1) + part,
             *mask = call.in<Bits<T>>(2) + part;
  auto *__restrict result = call.out<uint32_t>();
  for (unsigned lane = 0; lane < laneCount<float>; ++lane)
    result[lane] = laneOf<float>(flushed<float>(
                       exponential(valueOf<T>(a[lane * stride]) - valueOf<T>(b[lane * stride])))) &
                   activeBits<uint32_t>(mask[lane * stride]);
}

} // namespace

void addElementwise(IntrinsicTable &table) {
  for (const ElementwiseOp &op : elementwiseOps)
    addVectorOp(table, op.name, op.signature,
                [&op](Binder &binder, Element type) { defineElementwise(op, binder, type); });
  for (std::string type : {".v64s32", ".v64u32"}) {
    table.add("vaddc" + type, "VM:VVM", Pipe::V, addWithCarry<false, false>);
    table.add("vsubc" + type, "VM:VVM", Pipe::V, addWithCarry<true, false>);
    table.add("vaddcs" + type, "VM:VVMM", Pipe::V, addWithCarry<false, true>);
    table.add("vsubcs" + type, "VM:VVMM", Pipe::V, addWithCarry<true, true>);
  }
  table.add("vmull.v64s32", "VV:VVM", Pipe::V, multiplyLong<int32_t>);
  table.add("vmull.v64u32", "VV:VVM", Pipe::V, multiplyLong<uint32_t>);
  for (const char *name : {"vexpdif.v64f32", "vexpdif.v64f32f32"})
    table.add(name, "V:VVMs", Pipe::V, forHost<exponentialOfDifference<float>>());
  for (const char *name : {"vexpdif.interleave.v128f16", "vexpdif.v128f16f32"})
    table.add(name, "V:VVMs", Pipe::V, forHost<exponentialOfDifference<Half>>());
}

} // namespace pto::sim
