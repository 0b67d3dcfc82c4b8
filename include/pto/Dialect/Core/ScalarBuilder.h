// Builds scalar arithmetic, pointer arithmetic and structured control flow.
//
// It folds as it builds, so one piece of lowering code serves constant and run-time shapes alike:
//
//   builder.forEach(0, rows, 1, [&](Value row) { copyRow(builder.advance(base, builder.mul(row, stride)));
//   });
//
// gives no loop if `rows` is the constant 1, and no multiplication if `stride` is. Constants that end up
// unused are left for pto-simplify.
#pragma once

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "pto/Dialect/Core/Types.h"
#include "llvm/Support/Allocator.h"

#include <concepts>

namespace pto {

/// A signless integer or an index: a value, or a number that takes the type of the values beside it. Among
/// numbers alone, that type is index.
class IntOperand {
public:
  IntOperand(mlir::Value value) : value(value) {}
  IntOperand(std::integral auto number) : number(static_cast<int64_t>(number)) {}
  IntOperand(mlir::OpFoldResult either);

  /// The number, or that of a constant value.
  std::optional<int64_t> known() const;

private:
  friend class ScalarBuilder;
  mlir::Value value;
  int64_t number = 0;
};

class ScalarBuilder : public mlir::ImplicitLocOpBuilder {
protected:
  using Value = mlir::Value;
  using Type = mlir::Type;
  using ValueRange = mlir::ValueRange;
  using Attributes = llvm::ArrayRef<mlir::NamedAttribute>;

public:
  using Values = llvm::SmallVector<Value>;

  /// New ops go before `before`, and take its location.
  explicit ScalarBuilder(mlir::Operation *before) : ImplicitLocOpBuilder(before->getLoc(), before) {}
  void moveBefore(mlir::Operation *op, mlir::Location location);

  /// From now on, a pure op that depends on nothing in `scope` is built once, outside the scope's loops. The
  /// builder must then stay in the scope, and only move forwards.
  void shareInvariantsOf(mlir::Operation *scope) { sharedScope = scope; }

  //===--- Constants ---===//

  Value constant(mlir::TypedAttr value);
  /// An index or a signless integer of `type`'s width, which keeps the low bits of `number`.
  Value integer(int64_t number, Type type);
  Value integer(int64_t number, unsigned bits) { return integer(number, getIntegerType(bits)); }
  Value boolean(bool truth) { return integer(truth, 1); }
  Value real(double number, Type type) { return constant(getFloatAttr(type, number)); }

  //===--- Casts ---===//

  /// A number, an integer or index of any width, or a pointer's address, as `type`: truncated or
  /// sign-extended.
  Value castSigned(IntOperand operand, Type type);
  /// The same with zero extension.
  Value castUnsigned(IntOperand operand, Type type);
  Value index(IntOperand operand) { return castSigned(operand, getIndexType()); }
  Value i32(IntOperand operand) { return castSigned(operand, getI32Type()); }
  Value i64(IntOperand operand) { return castSigned(operand, getI64Type()); }
  /// `si32` or `ui32` as `i32`, and so on, since arith takes nothing else. Other types pass unchanged.
  Value signless(Value scalar);
  /// The bits of a scalar as another type of the same width.
  Value bitcastScalar(Value scalar, Type type);

  //===--- Integer arithmetic. Two values must have the same type ---===//

  template <typename ArithOp> Value binary(IntOperand left, IntOperand right) {
    return binary(ArithOp::getOperationName(), left, right,
                  ArithOp::template hasTrait<mlir::OpTrait::IsCommutative>());
  }
  Value add(IntOperand left, IntOperand right) { return binary<mlir::arith::AddIOp>(left, right); }
  Value sub(IntOperand left, IntOperand right) { return binary<mlir::arith::SubIOp>(left, right); }
  Value mul(IntOperand left, IntOperand right) { return binary<mlir::arith::MulIOp>(left, right); }
  Value bitAnd(IntOperand left, IntOperand right) { return binary<mlir::arith::AndIOp>(left, right); }
  Value bitOr(IntOperand left, IntOperand right) { return binary<mlir::arith::OrIOp>(left, right); }
  Value shl(IntOperand left, IntOperand right) { return binary<mlir::arith::ShLIOp>(left, right); }
  /// These two are signed.
  Value min(IntOperand left, IntOperand right) { return binary<mlir::arith::MinSIOp>(left, right); }
  Value max(IntOperand left, IntOperand right) { return binary<mlir::arith::MaxSIOp>(left, right); }
  /// These five are for sizes and counts, so they are unsigned.
  Value shr(IntOperand left, IntOperand right) { return binary<mlir::arith::ShRUIOp>(left, right); }
  Value div(IntOperand left, IntOperand right) { return binary<mlir::arith::DivUIOp>(left, right); }
  Value rem(IntOperand left, IntOperand right) { return binary<mlir::arith::RemUIOp>(left, right); }
  Value ceilDiv(IntOperand left, IntOperand right);
  Value alignUp(IntOperand number, uint64_t multiple);

  Value cmp(mlir::arith::CmpIPredicate predicate, IntOperand left, IntOperand right);
  Value logicalNot(Value condition) { return binary<mlir::arith::XOrIOp>(condition, 1); }
  /// `condition ? yes : no`. The values may be of any one type.
  Value choose(Value condition, IntOperand yes, IntOperand no);

  //===--- Pointers ---===//

  /// The pointer with this byte address.
  Value pointerAt(IntOperand address, Type element, Space space);
  /// The byte address of a pointer, as an i64.
  Value addressOf(Value pointer);
  Value castPointer(Value pointer, Type element);
  Value advance(Value pointer, IntOperand elements);
  Value advanceBytes(Value pointer, IntOperand bytes);

  //===--- Control flow. Each body is built with the builder inside it ---===//

  /// A constant condition builds only the body that runs, in place.
  void when(Value condition, llvm::function_ref<void()> body);
  /// Gives what the body that runs gives. Both must give values of the same types, or nothing.
  Values ifElse(Value condition, llvm::function_ref<Values()> yes, llvm::function_ref<Values()> no);
  /// `for (i = begin; i < end; i += step) body(i)`, compared as signed. Constant bounds that give no trip or
  /// one give no loop.
  void forEach(IntOperand begin, IntOperand end, IntOperand step, llvm::function_ref<void(Value)> body);
  /// The same, with `carried = body(i, carried)`. Gives the last values.
  Values forEach(IntOperand begin, IntOperand end, IntOperand step, ValueRange carried,
                 llvm::function_ref<Values(Value, ValueRange)> body);
  /// `while (goesOn(carried)) carried = body(carried)`. Gives the last values.
  Values whileLoop(ValueRange carried, llvm::function_ref<Value(ValueRange)> goesOn,
                   llvm::function_ref<Values(ValueRange)> body);

  //===--- Any op, by its full name ---===//

  /// A pure op with one result, or what it folds to.
  Value folded(llvm::StringRef name, Type result, ValueRange operands, Attributes attributes = {});

protected:
  bool sharesInvariants() const { return sharedScope; }
  /// Creates a pure op, or finds the shared one that equals it.
  mlir::Operation *createPure(mlir::OperationState state);

private:
  Value binary(llvm::StringRef name, IntOperand left, IntOperand right, bool commutes);
  Value resize(IntOperand operand, Type type, bool isSigned);
  Type commonType(llvm::ArrayRef<IntOperand> operands);
  Value valueOf(IntOperand operand, Type type);
  /// An equal value that is available at the top of the shared scope; null if there is none.
  Value invariantForm(Value value);

  mlir::Operation *sharedScope = nullptr;
  llvm::DenseSet<mlir::Operation *> invariantOps;
  /// By name, types, operands and attributes.
  llvm::DenseMap<llvm::ArrayRef<const void *>, mlir::Operation *> sharedOps;
  llvm::BumpPtrAllocator keys;
};

} // namespace pto
