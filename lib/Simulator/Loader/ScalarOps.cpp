// LLVM's arithmetic, comparisons, casts and mathematical intrinsics, on scalars and on each lane of a vector.
#include "Loader/Decoder.h"
#include "Simt/Saturation.h"
#include "pto/Toolchain/FieldMetadata.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

namespace pto::sim {
namespace {

struct Shape {
  /// Of the first operand's lanes, and of the result's.
  Element from, to;
  uint8_t fromBits, toBits;
  uint8_t predicate;
};

/// One lane of each operand.
struct Operands {
  const Call &call;
  Shape shape;
  uint64_t a, b, c;

  int64_t sa() const { return llvm::SignExtend64(a, shape.fromBits); }
  int64_t sb() const { return llvm::SignExtend64(b, shape.fromBits); }
  double x() const { return decode(shape.from, a); }
  double y() const { return decode(shape.from, b); }
  double z() const { return decode(shape.from, c); }
  uint64_t signBit() const { return uint64_t{1} << (shape.fromBits - 1); }
  uint64_t real(double value) const { return encode(shape.to, value); }
  uint64_t computed(double value) const {
    return encode(shape.to, value, Rounding::NearestEven, threadSaturates(call, shape.to));
  }
  uint64_t integral(Rounding rounding) const { return real(roundToIntegral(x(), rounding)); }

  /// A thread's f32 division, square root, exponential and power take a subnormal number for zero, both in
  /// their operands and in their result.
  template <typename Function> uint64_t flushing(Function function) const {
    auto flush = [&](double value) {
      bool isTiny = call.thread.simt && shape.to == Element::F32 &&
                    std::fpclassify(static_cast<float>(value)) == FP_SUBNORMAL;
      return isTiny ? std::copysign(0.0, value) : value;
    };
    return computed(flush(function(flush(x()), flush(y()))));
  }

  bool canDivide() const {
    if (!b)
      call.report("division-by-zero", "integer division by zero");
    return b;
  }
  /// A floating-point predicate has a bit each for equal, greater, less and unordered.
  uint64_t compareFloats() const {
    return shape.predicate >> (x() == y() ? 0 : x() > y() ? 1 : x() < y() ? 2 : 3);
  }
  uint64_t extremum(bool maximum, bool keepsNan) const {
    if (std::isnan(x()) || std::isnan(y()))
      return std::isnan(x()) == keepsNan ? a : b;
    return (x() == y() ? std::signbit(y()) : x() > y()) == maximum ? a : b;
  }
  uint64_t fromInteger(Element type, uint64_t bits) const {
    if (shape.to != Element::F64)
      return real(decode(type, bits));
    return real(type == Element::S64 ? static_cast<double>(static_cast<int64_t>(bits))
                                     : static_cast<double>(bits));
  }
  uint64_t toInteger(bool isSigned) const {
    return encode(static_cast<Element>(static_cast<int>(shape.to) + !isSigned), x(), Rounding::TowardZero,
                  true);
  }
  uint64_t funnel(unsigned left) const {
    return left == 0 ? a : left == shape.fromBits ? b : a << left | b >> (shape.fromBits - left);
  }
};

using LaneFunction = uint64_t (*)(const Operands &);

struct Operation {
  Handler scalar = nullptr;
  LaneFunction lane = nullptr;
};

template <typename F> void runScalar(Call call) {
  auto shape = call.data<Shape>();
  uint64_t bits = F()(Operands{call, shape, call.arg(0), call.arg(1), call.arg(2)});
  *call.out<uint64_t>() = bits & (~uint64_t{0} >> (64 - shape.toBits));
}

struct LaneLoop {
  LaneFunction function;
  Shape shape;
  unsigned count, resultBytes;
  /// 0 for an operand that is absent or a scalar flag.
  std::array<unsigned, 3> operandBytes;
};

void runOnLanes(Call call) {
  const auto &loop = call.data<LaneLoop>();
  for (unsigned lane = 0; lane < loop.count; ++lane) {
    std::array<uint64_t, 3> values{};
    for (auto [index, bytes] : llvm::enumerate(loop.operandBytes))
      std::memcpy(&values[index], call.in(index) + lane * bytes, bytes);
    uint64_t bits = loop.function({call, loop.shape, values[0], values[1], values[2]}) &
                    llvm::maxUIntN(loop.shape.toBits);
    std::memcpy(call.out() + lane * loop.resultBytes, &bits, loop.resultBytes);
  }
}

template <typename F> Operation operation(F function) { return {runScalar<F>, function}; }

#define PTO_LANE(name, value)                                                                                \
  case name:                                                                                                 \
    return operation([](const Operands &o) -> uint64_t { return (value); })

Operation operationOfOpcode(unsigned opcode) {
  using I = llvm::Instruction;
  switch (opcode) {
    PTO_LANE(I::Add, o.a + o.b);
    PTO_LANE(I::Sub, o.a - o.b);
    PTO_LANE(I::Mul, o.a * o.b);
    PTO_LANE(I::UDiv, o.canDivide() ? o.a / o.b : 0);
    PTO_LANE(I::URem, o.canDivide() ? o.a % o.b : 0);
    PTO_LANE(I::SDiv, !o.canDivide() ? 0 : o.sb() == -1 ? -o.a : o.sa() / o.sb());
    PTO_LANE(I::SRem, !o.canDivide() || o.sb() == -1 ? 0 : o.sa() % o.sb());
    PTO_LANE(I::Shl, o.b < 64 ? o.a << o.b : 0);
    PTO_LANE(I::LShr, o.b < 64 ? o.a >> o.b : 0);
    PTO_LANE(I::AShr, o.sa() >> std::min<uint64_t>(o.b, 63));
    PTO_LANE(I::And, o.a & o.b);
    PTO_LANE(I::Or, o.a | o.b);
    PTO_LANE(I::Xor, o.a ^ o.b);
    PTO_LANE(I::Select, o.a ? o.b : o.c);
    // Double is wide enough that rounding its result again gives the right one in the narrower formats.
    PTO_LANE(I::FAdd, o.computed(o.x() + o.y()));
    PTO_LANE(I::FSub, o.computed(o.x() - o.y()));
    PTO_LANE(I::FMul, o.computed(o.x() * o.y()));
    PTO_LANE(I::FDiv, o.flushing(std::divides()));
    PTO_LANE(I::FRem, o.real(std::fmod(o.x(), o.y())));
    PTO_LANE(I::FNeg, o.a ^ o.signBit());
    PTO_LANE(I::FCmp, o.compareFloats());
    PTO_LANE(I::SExt, o.sa());
    PTO_LANE(I::SIToFP, o.fromInteger(Element::S64, o.sa()));
    PTO_LANE(I::UIToFP, o.fromInteger(Element::U64, o.a));
    PTO_LANE(I::FPToSI, o.toInteger(true));
    PTO_LANE(I::FPToUI, o.toInteger(false));
  case I::FPExt:
    PTO_LANE(I::FPTrunc, o.real(o.x()));
  case I::ZExt:
  case I::PtrToInt:
  case I::IntToPtr:
    PTO_LANE(I::Trunc, o.a);
  default:
    return {};
  }
}

Operation operationOfIntegerComparison(llvm::CmpInst::Predicate predicate) {
  using enum llvm::CmpInst::Predicate;
  switch (predicate) {
    PTO_LANE(ICMP_EQ, o.a == o.b);
    PTO_LANE(ICMP_NE, o.a != o.b);
    PTO_LANE(ICMP_UGT, o.a > o.b);
    PTO_LANE(ICMP_UGE, o.a >= o.b);
    PTO_LANE(ICMP_ULT, o.a < o.b);
    PTO_LANE(ICMP_ULE, o.a <= o.b);
    PTO_LANE(ICMP_SGT, o.sa() > o.sb());
    PTO_LANE(ICMP_SGE, o.sa() >= o.sb());
    PTO_LANE(ICMP_SLT, o.sa() < o.sb());
    PTO_LANE(ICMP_SLE, o.sa() <= o.sb());
  default:
    return {};
  }
}

Operation operationOfIntrinsic(llvm::Intrinsic::ID id) {
  using namespace llvm::Intrinsic;
  switch (id) {
    PTO_LANE(smax, std::max(o.sa(), o.sb()));
    PTO_LANE(smin, std::min(o.sa(), o.sb()));
    PTO_LANE(umax, std::max(o.a, o.b));
    PTO_LANE(umin, std::min(o.a, o.b));
    PTO_LANE(llvm::Intrinsic::abs, o.sa() < 0 ? -o.a : o.a);
    PTO_LANE(ctpop, std::popcount(o.a));
    PTO_LANE(ctlz, o.shape.fromBits - std::bit_width(o.a));
    PTO_LANE(cttz, o.a ? std::countr_zero(o.a) : o.shape.fromBits);
    PTO_LANE(bswap, llvm::byteswap(o.a) >> (64 - o.shape.fromBits));
    PTO_LANE(bitreverse, llvm::reverseBits(o.a) >> (64 - o.shape.fromBits));
    PTO_LANE(fshl, o.funnel(o.c % o.shape.fromBits));
    PTO_LANE(fshr, o.funnel(o.shape.fromBits - o.c % o.shape.fromBits));
    PTO_LANE(expect, o.a);
    PTO_LANE(llvm::Intrinsic::fabs, o.a & ~o.signBit());
    PTO_LANE(llvm::Intrinsic::copysign, (o.a & ~o.signBit()) | (o.b & o.signBit()));
    PTO_LANE(maxnum, o.extremum(true, false));
    PTO_LANE(minnum, o.extremum(false, false));
    PTO_LANE(maximum, o.extremum(true, true));
    PTO_LANE(minimum, o.extremum(false, true));
    PTO_LANE(llvm::Intrinsic::sqrt, o.flushing([](double x, double) { return std::sqrt(x); }));
    PTO_LANE(llvm::Intrinsic::exp, o.flushing([](double x, double) { return std::exp(x); }));
    PTO_LANE(llvm::Intrinsic::exp2, o.real(std::exp2(o.x())));
    PTO_LANE(llvm::Intrinsic::log, o.computed(std::log(o.x())));
    PTO_LANE(llvm::Intrinsic::log2, o.real(std::log2(o.x())));
    PTO_LANE(llvm::Intrinsic::log10, o.real(std::log10(o.x())));
    PTO_LANE(llvm::Intrinsic::sin, o.real(std::sin(o.x())));
    PTO_LANE(llvm::Intrinsic::cos, o.real(std::cos(o.x())));
    PTO_LANE(llvm::Intrinsic::pow, o.flushing([](double x, double y) { return std::pow(x, y); }));
    PTO_LANE(llvm::Intrinsic::floor, o.integral(Rounding::Down));
    PTO_LANE(llvm::Intrinsic::ceil, o.integral(Rounding::Up));
    PTO_LANE(llvm::Intrinsic::trunc, o.integral(Rounding::TowardZero));
    PTO_LANE(llvm::Intrinsic::round, o.integral(Rounding::NearestAway));
  case llvm::Intrinsic::rint:
  case llvm::Intrinsic::nearbyint:
    PTO_LANE(llvm::Intrinsic::roundeven, o.integral(Rounding::NearestEven));
  case fmuladd:
    PTO_LANE(llvm::Intrinsic::fma,
             o.real(o.shape.to == Element::F64 ? std::fma(o.x(), o.y(), o.z())
                                               : multiplyAddToOdd(o.x(), o.y(), o.z())));
  default:
    return {};
  }
}

#undef PTO_LANE

struct ControlField {
  std::string name;
  uint64_t most, multiple;
};

std::optional<ControlField> fieldFilledBy(const llvm::Instruction &instruction) {
  if (instruction.getOpcode() != llvm::Instruction::Shl || !instruction.getType()->isIntegerTy(64))
    return std::nullopt;
  const llvm::MDNode *mark = instruction.getMetadata(fieldMetadata);
  if (!mark || mark->getNumOperands() != 3)
    return std::nullopt;
  const auto *name = llvm::dyn_cast_or_null<llvm::MDString>(mark->getOperand(0).get());
  const auto *most = llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(mark->getOperand(1));
  const auto *multiple = llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(mark->getOperand(2));
  if (!name || !most || !multiple || multiple->isZero())
    return std::nullopt;
  return ControlField{name->getString().str(), most->getLimitedValue(), multiple->getLimitedValue()};
}

void fillField(Call call) {
  const auto &field = call.data<ControlField>();
  uint64_t value = call.arg(0);
  if (value > field.most || (field.multiple > 1 && value % field.multiple))
    call.report("field-overflow",
                llvm::formatv("the {0} is {1}, but the hardware takes 0 to {2}{3}", field.name,
                              static_cast<int64_t>(value), field.most,
                              field.multiple > 1 ? " in steps of " + std::to_string(field.multiple) : ""));
  *call.out<uint64_t>() = call.arg(1) < 64 ? value << call.arg(1) : 0;
}

} // namespace

bool FunctionDecoder::decodeArithmetic(const llvm::Instruction &instruction) {
  const auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  const auto *comparison = llvm::dyn_cast<llvm::CmpInst>(&instruction);
  Operation found = call ? operationOfIntrinsic(call->getIntrinsicID())
                    : comparison && comparison->isIntPredicate()
                        ? operationOfIntegerComparison(comparison->getPredicate())
                        : operationOfOpcode(instruction.getOpcode());
  if (!found.lane)
    return false;
  const llvm::Type *from = instruction.getOperand(0)->getType(), *to = instruction.getType();
  Shape shape{elementOf(from), elementOf(to), static_cast<uint8_t>(laneBitsOf(from)),
              static_cast<uint8_t>(laneBitsOf(to)),
              static_cast<uint8_t>(comparison ? comparison->getPredicate() : 0)};
  LaneLoop loop{found.lane, shape, laneCountOf(to), laneBytesOf(to)};
  std::array<Slot, 3> args{};
  for (unsigned index = 0; index < (call ? call->arg_size() : instruction.getNumOperands()); ++index) {
    const llvm::Value *operand = instruction.getOperand(index);
    args[index] = slotOf(operand);
    loop.operandBytes[index] = operand->getType()->isVectorTy() ? laneBytesOf(operand->getType()) : 0;
  }
  if (std::optional<ControlField> field = fieldFilledBy(instruction))
    emit(fillField, slotOf(&instruction), args, std::move(*field));
  else if (to->isVectorTy())
    emit(runOnLanes, slotOf(&instruction), args, loop);
  else
    emit(found.scalar, slotOf(&instruction), args, shape);
  return true;
}

} // namespace pto::sim
