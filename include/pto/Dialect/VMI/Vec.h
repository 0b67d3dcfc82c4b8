// Logical vectors with C++ operators, so that a lowering reads like its formula: `(x - max) * 0.5`.
#pragma once

#include "pto/Dialect/Physical/VectorBuilder.h"

namespace pto {

/// A logical vector or mask. Each use of an operator builds an op.
class Vec {
  using Type = mlir::Type;
  using Value = mlir::Value;

public:
  Vec(VectorBuilder &builder, Value value) : builder(&builder), value(value) {}
  operator Value() const { return value; }

  static Vec splat(VectorBuilder &builder, Type lane, int64_t length, Value scalar);
  /// 0, 1, 2 ... in each of `groups` runs.
  static Vec ramp(VectorBuilder &builder, Type lane, int64_t length, int64_t groups = 1);
  /// The mask of the first `count` lanes.
  static Vec firstLanes(VectorBuilder &builder, int64_t length, IntOperand count);

  Type lane() const { return VectorBuilder::laneOf(value); }
  int64_t length() const;
  Vec filled(double number) const { return with(builder->splatLike(value, number)); }
  Vec with(Value other) const { return {*builder, other}; }

  /// The same bits, as lanes of another type.
  Vec as(Type lane) const;
  Vec asWords() const { return as(builder->signedLane(32)); }
  Vec asUnsigned() const { return as(builder->unsignedLane(elementBits(lane()))); }
  Vec asF32() const { return as(builder->getF32Type()); }
  /// The same values in another type.
  Vec to(Type lane, std::optional<Rounding> rounding = {}, bool saturates = false) const;
  Vec toF32() const { return to(builder->getF32Type()); }
  Vec rounded(Rounding rounding) const;

  /// The op `pto.vmi.<mnemonic>` of this and `others`. The result has this vector's type.
  Vec apply(llvm::StringRef mnemonic, llvm::ArrayRef<Value> others = {}) const;
  /// The two results of such an op.
  std::pair<Vec, Vec> applyPair(llvm::StringRef mnemonic, Value other) const;
  /// One of `vcadd`, `vcmul`, `vcmax` and `vcmin`, in an order that only the types decide.
  Vec reduced(llvm::StringRef mnemonic, Value mask, int64_t groups = 1) const;
  /// Each lane, `times` times over.
  Vec repeated(int64_t times) const;
  /// Lane i gets the sum of lanes 0 to i.
  Vec runningSums() const;
  Vec compare(llvm::StringRef mode, Value other) const;
  Vec equals(double number) const { return compare("eq", filled(number)); }
  Vec isNaN() const { return compare("ne", value); }
  /// For a mask: `yes` where it is set, else `no`.
  Vec select(Vec yes, Vec no) const;
  Vec select(double yes, Vec no) const { return select(no.filled(yes), no); }
  Vec select(Vec yes, double no) const { return select(yes, yes.filled(no)); }

  Vec abs() const { return lane().isUnsignedInteger() ? *this : apply("vabs"); }
  Vec max(double number) const { return apply("vmax", {filled(number)}); }
  Vec min(double number) const { return apply("vmin", {filled(number)}); }
  /// `*this + left * right`, rounded once.
  Vec plusProduct(Vec left, Vec right) const { return apply("vmula", {left, right}); }
  Vec operator-() const { return apply("vneg"); }
  Vec operator~() const { return apply("vnot"); }

#define PTO_VEC_OPERATOR(symbol, method, word)                                                               \
  Vec operator symbol(Vec other) const { return method(word, other.value); }                                 \
  Vec operator symbol(double number) const { return *this symbol filled(number); }
  PTO_VEC_OPERATOR(+, apply, "vadd")
  PTO_VEC_OPERATOR(-, apply, "vsub")
  PTO_VEC_OPERATOR(*, apply, "vmul")
  PTO_VEC_OPERATOR(/, apply, "vdiv")
  PTO_VEC_OPERATOR(&, apply, "vand")
  PTO_VEC_OPERATOR(|, apply, "vor")
  PTO_VEC_OPERATOR(^, apply, "vxor")
  PTO_VEC_OPERATOR(<<, apply, "vshl")
  PTO_VEC_OPERATOR(>>, apply, "vshr")
  PTO_VEC_OPERATOR(<, compare, "lt")
  PTO_VEC_OPERATOR(>, compare, "gt")
  PTO_VEC_OPERATOR(<=, compare, "le")
  PTO_VEC_OPERATOR(>=, compare, "ge")
#undef PTO_VEC_OPERATOR

  VectorBuilder *builder;

private:
  Value value;
};

using Vecs = llvm::SmallVector<Vec, 3>;

ScalarBuilder::Values valuesOf(llvm::ArrayRef<Vec> vectors);
Vecs vecsOf(VectorBuilder &builder, mlir::ValueRange values);

} // namespace pto
