// Creates physical ops. It casts operands to the types that an op wants, picks scalar forms for splats, and
// builds whatever depends only on constants once for the whole scope, outside its loops.
#pragma once

#include "Types.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Allocator.h"

namespace pto::vmi {

class Emitter {
  using Value = mlir::Value;
  using Type = mlir::Type;
  using StringRef = llvm::StringRef;
  using Values = llvm::ArrayRef<Value>;
  using Types = llvm::ArrayRef<Type>;
  using Attributes = llvm::ArrayRef<mlir::NamedAttribute>;

public:
  explicit Emitter(mlir::Operation *scope);
  /// Until the next call, ops go before `op` and get `location`.
  void moveBefore(mlir::Operation *op, mlir::Location location);

  /// The physical op `pto.<mnemonic>`, which must be pure.
  mlir::Operation *compute(StringRef mnemonic, Types results, Values operands, Attributes attributes = {});
  /// A physical op that stays in its place, as it touches memory.
  mlir::Operation *access(StringRef mnemonic, Types results, Values operands, Attributes attributes = {});
  mlir::NamedAttribute keyword(StringRef name, const llvm::Twine &value);

  Type unsignedType(Width width);
  Type registerType(Type element) { return VRegType::get(element); }
  Type maskType(Width width);

  // Scalars. Operations on constants fold.
  Value index(int64_t number) { return constant(builder.getIndexAttr(number)); }
  Value integer(int64_t number, unsigned bits);
  Value real(double number, Type type) { return constant(builder.getFloatAttr(type, number)); }
  Value signless(Value scalar);
  /// Truncates or zero-extends an integer to `bits`, or to an index for 0.
  Value resize(Value scalar, unsigned bits);
  Value offsetBy(Value scalar, int64_t offset);
  template <typename ArithOp> Value scalarOp(Value lhs, Value rhs) {
    return foldedScalar(ArithOp::getOperationName(), lhs.getType(), {lhs, rhs});
  }
  Value advance(Value pointer, Value elements);

  // Predicates.
  Value castMask(Value mask, Width width);
  /// One predicate, with every bit set, serves all widths.
  Value allTrue(Width width);
  bool isAllTrue(Value mask) const;
  /// The bits between those of the lanes are clear.
  Value firstLanes(unsigned count, Width width);
  Value firstLanes(Value count, Width width);
  Value maskLogic(StringRef mnemonic, Values masks, Width width);
  Value both(Value a, Value b, Width width);
  /// `rhs` is a vector or a scalar.
  Value compare(Value lhs, StringRef mode, Value rhs, Value mask = {});
  Value compare(Value lhs, StringRef mode, int64_t rhs);

  // Vectors.
  Value bitcast(Value vector, Type element);
  Value splat(Value scalar, Type element);
  Value splatBits(int64_t bits, Type element);
  Value ramp(Value base, bool descending);
  /// 0, 1, 2, ... in unsigned lanes.
  Value laneNumbers(Width width);
  /// An op whose result has the type of the first input. A null mask stands for all lanes.
  Value lanewise(StringRef mnemonic, Values inputs, Value mask = {});
  Value shiftLeft(Value vector, unsigned count);
  Value shiftRight(Value vector, unsigned count);
  Value times(Value vector, int64_t factor);
  Value plus(Value vector, int64_t addend);
  Value select(Value mask, Value active, Value inactive);
  Value permute(Value vector, Value indices);
  /// `vintlv` or `vdintlv` on lanes of `width`, or their forms for predicates.
  std::pair<Value, Value> interleave(bool interleaves, Value lhs, Value rhs, Width width);
  Value expDif(Value input, Value max, Value mask, unsigned part);
  /// The instruction for `op`, on one part of a register.
  Value convert(Value vector, ConvertOp op, unsigned part);

private:
  mlir::OperationState describe(StringRef prefix, StringRef name, Types results, Values operands,
                                Attributes attributes);
  mlir::Operation *createPure(mlir::OperationState state);
  Value constant(mlir::TypedAttr value);
  Value foldedScalar(StringRef name, Type result, Values operands);
  /// An equal value that is available at the top of the scope; null if there is none.
  Value invariantForm(Value value);
  Value withScalarOperand(StringRef mnemonic, Value lhs, Value rhs, Value mask);

  mlir::Operation *scope;
  mlir::OpBuilder builder;
  mlir::Location location;
  /// The op in the scope's own block that holds the insertion point. Invariant ops go before it.
  mlir::Operation *outermost = nullptr;
  llvm::StringMap<mlir::OperationName> names;
  llvm::DenseSet<mlir::Operation *> invariantOps;
  /// By name, types, operands and attributes.
  llvm::DenseMap<llvm::ArrayRef<const void *>, mlir::Operation *> sharedOps;
  llvm::BumpPtrAllocator keys;
  std::array<Value, maxWidth + 1> allTrueByWidth;
};

} // namespace pto::vmi
