#include "Trigonometry.h"

#include <numbers>

namespace {

/// An angle as whole quarter turns, of which the low two bits count, and a rest within pi / 4 of zero.
struct ReducedAngle {
  llvm::Value *quarters, *rest;
};

class SineBuilder {
public:
  explicit SineBuilder(pto::Emitter &emitter) : emitter(emitter), builder(emitter.builder) {}

  llvm::Value *build(llvm::Value *x, bool isCosine) {
    llvm::Value *sign = builder.CreateAnd(bitsOf(x), signBit);
    auto [quarters, rest] = reduce(realOf(builder.CreateXor(bitsOf(x), sign)));
    if (isCosine)
      quarters = builder.CreateAdd(quarters, builder.getInt32(1));

    // Taylor series, which stop below 2e-9 of the result on this range.
    llvm::Value *square = builder.CreateFMul(rest, rest);
    llvm::Value *sine = polynomial(square, {1.0 / 362880, -1.0 / 5040, 1.0 / 120, -1.0 / 6});
    sine = fused(builder.CreateFMul(rest, square), sine, rest);
    llvm::Value *cosine = polynomial(square, {-1.0 / 3628800, 1.0 / 40320, -1.0 / 720, 1.0 / 24, -0.5, 1});
    llvm::Value *value =
        builder.CreateSelect(builder.CreateTrunc(quarters, builder.getInt1Ty()), cosine, sine);

    llvm::Value *flip = builder.CreateAnd(builder.CreateShl(quarters, 30), signBit);
    flip = isCosine ? flip : builder.CreateXor(flip, sign);
    return realOf(builder.CreateXor(bitsOf(value), flip));
  }

private:
  static constexpr uint32_t signBit = 0x80000000;

  llvm::Value *real(double number) { return llvm::ConstantFP::get(builder.getFloatTy(), number); }
  llvm::Value *bitsOf(llvm::Value *value) { return emitter.toInteger(value, 32); }
  llvm::Value *realOf(llvm::Value *bits) { return builder.CreateBitCast(bits, builder.getFloatTy()); }
  llvm::Value *fused(llvm::Value *x, llvm::Value *y, llvm::Value *z) {
    return emitter.callIntrinsic("ffma.f32.rrr", x->getType(), {x, y, z});
  }

  llvm::Value *polynomial(llvm::Value *x, llvm::ArrayRef<double> highestFirst) {
    llvm::Value *sum = real(highestFirst.front());
    for (double coefficient : highestFirst.drop_front())
      sum = fused(sum, x, real(coefficient));
    return sum;
  }

  ReducedAngle reduce(llvm::Value *magnitude) {
    ReducedAngle quick = reduceSmall(magnitude);
    llvm::BasicBlock *start = builder.GetInsertBlock(), *next = start->getNextNode();
    llvm::BasicBlock *large = llvm::BasicBlock::Create(builder.getContext(), "", start->getParent(), next);
    llvm::BasicBlock *join = llvm::BasicBlock::Create(builder.getContext(), "", start->getParent(), next);
    builder.CreateCondBr(builder.CreateFCmpOLT(magnitude, real(0x1p17)), join, large);
    builder.SetInsertPoint(large);
    ReducedAngle exact = reduceLarge(magnitude);
    builder.CreateBr(join);
    builder.SetInsertPoint(join);
    auto merge = [&](llvm::Value *ofSmall, llvm::Value *ofLarge) {
      llvm::PHINode *phi = builder.CreatePHI(ofSmall->getType(), 2);
      phi->addIncoming(ofSmall, start);
      phi->addIncoming(ofLarge, large);
      return phi;
    };
    return {merge(quick.quarters, exact.quarters), merge(quick.rest, exact.rest)};
  }

  /// Cody and Waite's way: takes pi / 2 away in three pieces.
  ReducedAngle reduceSmall(llvm::Value *magnitude) {
    // Adding this rounds to a whole number, and leaves that in the low bits.
    llvm::Value *rounder = real(0x1.8p23),
                *shifted = fused(magnitude, real(2 * std::numbers::inv_pi), rounder);
    llvm::Value *quarters = builder.CreateFSub(shifted, rounder), *rest = magnitude;
    for (double piece : {0x1.921fb6p0, -0x1.777a5cp-25, -0x1.ee59dap-50})
      rest = fused(quarters, real(-piece), rest);
    return {bitsOf(shifted), rest};
  }

  /// Payne and Hanek's way: multiplies by the 96 bits of 2 / pi that matter for this exponent.
  ReducedAngle reduceLarge(llvm::Value *magnitude) {
    llvm::Value *bits = emitter.toInteger(magnitude, 64);
    llvm::Value *significand = builder.CreateOr(builder.CreateAnd(bits, 0x7FFFFF), 0x800000);
    // Earlier bits would add only whole turns.
    llvm::Value *position = builder.CreateSub(builder.CreateLShr(bits, 23), builder.getInt64(120));
    llvm::Value *word = builder.CreateLShr(position, 5), *shift = builder.CreateAnd(position, 31);
    std::array<llvm::Value *, 3> products{};
    for (auto [part, product] : llvm::enumerate(products))
      product = builder.CreateMul(significand,
                                  builder.CreateLShr(builder.CreateShl(wordsFrom(word, part), shift), 32));
    llvm::Value *angle = builder.CreateAdd(builder.CreateShl(products[0], 32), products[1]);
    angle = builder.CreateAdd(angle, builder.CreateLShr(products[2], 32));

    // The angle is in quarter turns, with 62 bits after the point.
    llvm::Value *quarters = builder.CreateLShr(builder.CreateAdd(angle, builder.getInt64(1ULL << 61)), 62);
    llvm::Value *fraction = builder.CreateSub(angle, builder.CreateShl(quarters, 62));
    fraction = emitter.callIntrinsic("s64.to.fp32", builder.getFloatTy(),
                                     {fraction, builder.getInt32(0), builder.getInt32(0)});
    llvm::Value *nanUnlessFinite = builder.CreateFSub(magnitude, magnitude);
    return {bitsOf(quarters), fused(fraction, real(std::numbers::pi * 0x1p-63), nanUnlessFinite)};
  }

  /// Words `word + part` and the next of 2 / pi. They are selected, since a thread has no constant memory.
  llvm::Value *wordsFrom(llvm::Value *word, size_t part) {
    static constexpr uint64_t twoOverPi[] = {0,          0xA2F9836E, 0x4E441529, 0xFC2757D1,
                                             0xF534DDC0, 0xDB629599, 0x3C439041, 0xFE5163AB};
    auto pairAt = [&](size_t at) {
      return builder.getInt64(twoOverPi[at + part] << 32 | twoOverPi[at + part + 1]);
    };
    llvm::Value *pair = pairAt(0);
    for (size_t at = 1; at < 5; ++at)
      pair = builder.CreateSelect(builder.CreateICmpEQ(word, builder.getInt64(at)), pairAt(at), pair);
    return pair;
  }

  pto::Emitter &emitter;
  llvm::IRBuilder<> &builder;
};

} // namespace

llvm::Value *pto::emitSineOrCosine(Emitter &emitter, llvm::Value *x, bool isCosine) {
  return SineBuilder(emitter).build(x, isCosine);
}
