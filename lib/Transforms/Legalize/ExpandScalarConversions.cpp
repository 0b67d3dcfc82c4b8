// Builds some forms of pto.convert from others: those of more lanes than an instruction takes, those whose
// intrinsic is not known to exist, and those whose instruction ignores its `sat` or `nosat`.
#include "pto/Transforms/Legalize/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/Core/ScalarBuilder.h"
#include "pto/Dialect/Physical/SimtMathOps.h"
#include "llvm/ADT/bit.h"

namespace pto {
#define GEN_PASS_DEF_EXPANDSCALARCONVERSIONS
#include "pto/Transforms/Legalize/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

namespace {

/// f32 holds every value of the narrower floats, so the result is still rounded only once.
Value convertByWayOfF32(ConvertOp op, bool isPair) {
  ScalarBuilder builder(op);
  Type wide = isPair ? VectorType::get(2, builder.getF32Type()) : Type(builder.getF32Type());
  auto convert = [&](Type to, Value from, Rounding rounding, Saturation saturation) -> Value {
    return builder.create<ConvertOp>(to, from, rounding, saturation, StringAttr());
  };
  Value value = convert(wide, op.getInput(), Rounding::NearestEven, Saturation::NoSat);
  // A conversion to the same type rounds to a whole number.
  if (op.getInput().getType() == op.getType())
    value = convert(wide, value, op.getRounding(), Saturation::NoSat);
  return convert(op.getType(), value, op.getRounding(), op.getSaturation());
}

/// Each of the eight magnitudes of an fp4 type is a small whole number of `unit`s, kept in a nibble of
/// `table`.
struct Fp4Magnitudes {
  uint32_t table;
  float unit;

  static Fp4Magnitudes of(Type pair) {
    return isa<F4E2M1x2Type>(pair) ? Fp4Magnitudes{0xC8643210, 0.5F} : Fp4Magnitudes{0x76543210, 0.25F};
  }
  float operator[](unsigned code) const { return static_cast<float>(table >> 4 * code & 0xF) * unit; }
};

Value widenFp4Pair(ConvertOp op) {
  ScalarBuilder builder(op);
  auto magnitudes = Fp4Magnitudes::of(op.getInput().getType());
  Type f32 = builder.getF32Type(), i32 = builder.getI32Type();
  Value codes =
      builder.castUnsigned(Value(builder.create<pto::BitcastOp>(builder.getI8Type(), op.getInput())), i32);
  Value table = builder.i32(magnitudes.table), unit = builder.real(magnitudes.unit, f32);
  Value pair = builder.i32(0);
  for (int lane : {0, 1}) {
    Value code = builder.shr(codes, 4 * lane);
    Value units = builder.bitAnd(builder.shr(table, builder.mul(builder.bitAnd(code, 7), 4)), 0xF);
    Value magnitude = builder.create<arith::MulFOp>(builder.create<arith::SIToFPOp>(f32, units), unit);
    Value high = builder.shr(builder.bitcastScalar(magnitude, i32), 16);
    Value sign = builder.shl(builder.bitAnd(code, 8), 12);
    pair = builder.bitOr(pair, builder.shl(builder.bitOr(high, sign), 16 * lane));
  }
  return builder.create<pto::BitcastOp>(op.getType(), pair);
}

/// The bits of the least bf16 magnitude that rounds to more than `code`.
uint32_t leastAbove(const Fp4Magnitudes &magnitudes, unsigned code, Rounding rounding, bool isNegative) {
  auto bitsOf = [](float exact) { return llvm::bit_cast<uint32_t>(exact) >> 16; };
  float below = magnitudes[code], above = magnitudes[code + 1];
  if (rounding == Rounding::NearestEven || rounding == Rounding::NearestAway)
    return bitsOf((below + above) / 2) + (rounding == Rounding::NearestEven && code % 2 == 0);
  return rounding == (isNegative ? Rounding::Floor : Rounding::Ceil) ? bitsOf(below) + 1 : bitsOf(above);
}

/// A code counts the steps that the magnitude has passed. fp4 has no infinity, and NaN gives 0.
Value narrowToFp4Pair(ConvertOp op) {
  using arith::CmpIPredicate;
  constexpr unsigned infinity = 0x7F80, largestCode = 7;
  ScalarBuilder builder(op);
  auto magnitudes = Fp4Magnitudes::of(op.getType());
  Type i32 = builder.getI32Type();
  Value halves = builder.create<pto::BitcastOp>(i32, op.getInput()), pair = builder.i32(0);
  for (int lane : {0, 1}) {
    Value bits = builder.shr(halves, 16 * lane), magnitude = builder.bitAnd(bits, 0x7FFF);
    Value code = builder.bitAnd(builder.shr(bits, 12), 8),
          isNegative = builder.cmp(CmpIPredicate::ne, code, 0);
    for (unsigned step = 0; step < largestCode; ++step) {
      Value least =
          builder.choose(isNegative, builder.i32(leastAbove(magnitudes, step, op.getRounding(), true)),
                         builder.i32(leastAbove(magnitudes, step, op.getRounding(), false)));
      code = builder.add(code, builder.castUnsigned(builder.cmp(CmpIPredicate::uge, magnitude, least), i32));
    }
    code = builder.choose(builder.cmp(CmpIPredicate::ugt, magnitude, infinity), 0, code);
    pair = builder.bitOr(pair, builder.shl(code, 4 * lane));
  }
  return builder.create<pto::BitcastOp>(op.getType(), builder.castUnsigned(pair, builder.getI8Type()));
}

/// The instruction takes `from` and gives `to`, which are both lanes or both pairs. A last lane with no
/// partner fills its pair twice.
Value convertInParts(ConvertOp op, Type from, Type to) {
  ScalarBuilder builder(op);
  auto whole = dyn_cast<VectorType>(op.getType());
  int64_t lanes = whole ? whole.getNumElements() : 1, step = isa<VectorType>(from) ? 2 : 1;
  auto laneOf = [&](Value value, int64_t lane) -> Value {
    auto vector = dyn_cast<VectorType>(value.getType());
    return vector ? builder.create<ExtractLaneOp>(vector.getElementType(), value, builder.index(lane))
                  : value;
  };
  auto joined = [&](Type type, ArrayRef<Value> elements) {
    if (!isa<VectorType>(type))
      return elements.front();
    Value vector = builder.create<UndefOp>(type);
    for (auto [lane, element] : llvm::enumerate(elements))
      vector = builder.create<InsertLaneOp>(type, element, vector, builder.index(lane));
    return vector;
  };
  SmallVector<Value> results;
  for (int64_t first = 0; first < lanes; first += step) {
    SmallVector<Value> inputs;
    for (int64_t lane = first; lane < first + step; ++lane)
      inputs.push_back(laneOf(op.getInput(), std::min(lane, lanes - 1)));
    Value part = builder.create<ConvertOp>(to, joined(from, inputs), op.getRoundingAttr(),
                                           op.getSaturationAttr(), op.getSignednessAttr());
    for (int64_t lane = first; lane < std::min(first + step, lanes); ++lane)
      results.push_back(laneOf(part, lane - first));
  }
  return joined(op.getType(), results);
}

Value partsOf(ConvertOp op) {
  auto [from, to] = instructionTypesOf(op);
  return to == op.getType() ? Value() : convertInParts(op, from, to);
}

/// Null if the instruction will do.
Value expansionOf(ConvertOp op) {
  std::string from = threadTypeName(op.getInput().getType()), to = threadTypeName(op.getType());
  if (StringRef(from).starts_with("f4"))
    return widenFp4Pair(op);
  if (StringRef(to).starts_with("f4"))
    return narrowToFp4Pair(op);
  // Hybrid rounding looks at the low bits of its own source type.
  if ((to == "f16x2" && from != "f32x2") ||
      (from == "f16x2" && to == "hif8x2" && op.getRounding() != Rounding::Hybrid))
    return convertByWayOfF32(op, /*isPair=*/true);
  if ((from == "fp16" && (to == "fp16" || to == "bf16")) || (from == "bf16" && to == "bf16"))
    return convertByWayOfF32(op, /*isPair=*/false);
  return {};
}

struct ExpandScalarConversions : pto::impl::ExpandScalarConversionsBase<ExpandScalarConversions> {
  void runOnOperation() override {
    bool converts = replaceEach(partsOf);
    if (converts)
      replaceEach(expansionOf);
  }

  /// Returns whether there is any conversion.
  bool replaceEach(Value (*replacementOf)(ConvertOp)) {
    bool converts = false;
    getOperation().walk([&](ConvertOp op) {
      converts = true;
      if (Value result = replacementOf(op)) {
        op.getResult().replaceAllUsesWith(result);
        op.erase();
      }
    });
    return converts;
  }
};

} // namespace
