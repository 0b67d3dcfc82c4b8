// Builds vector code, on registers or on logical vectors, in few words. An op's result has the type of its
// first operand unless a comment says otherwise.
#pragma once

#include "pto/Dialect/Core/ScalarBuilder.h"
#include "pto/Dialect/Physical/ConversionOps.h"
#include "pto/Layout/Layout.h"
#include "llvm/ADT/StringMap.h"

namespace pto {

class VectorBuilder : public ScalarBuilder {
  using Width = layout::Width;
  using StringRef = llvm::StringRef;
  using Operands = llvm::ArrayRef<Value>;
  using Types = llvm::ArrayRef<Type>;

public:
  using ScalarBuilder::ScalarBuilder;

  //===--- Types ---===//

  static VRegType typeOf(Value vector) { return llvm::cast<VRegType>(vector.getType()); }
  /// The element of a register or of a logical vector.
  static Type laneOf(Value vector);
  Type signedLane(unsigned bits) { return getIntegerType(bits, /*isSigned=*/true); }
  Type unsignedLane(unsigned bits) { return getIntegerType(bits, /*isSigned=*/false); }
  Type unsignedType(Width width) { return unsignedLane(8U << width); }
  MaskType maskType(Width width) { return MaskType::get(getContext(), Granularity{8U << width}); }

  //===--- For registers and logical vectors alike ---===//

  /// A constant that a vector-scalar op accepts beside lanes of type `lane`.
  Value scalar(Type lane, double value);
  Value shiftCount(int64_t bits) { return integer(bits, 16); }
  Value allLanesOf(Value vector);
  /// The same bits as lanes of another type. A logical vector keeps its length, so the widths must agree.
  Value bitcast(Value vector, Type lane);

  //===--- Exactly this physical op ---===//

  /// `Op` on `operands`, under `mask`.
  template <typename Op> Value masked(ValueRange operands, Value mask) {
    return generic(Op::getOperationName(), operands, mask);
  }
  /// `Op` on `operands`, in every lane.
  template <typename Op> Value lanewise(ValueRange operands) {
    return masked<Op>(operands, allLanesOf(operands.front()));
  }
  Value generic(StringRef name, ValueRange operands, Value mask);
  /// The op `pto.<mnemonic>`, which must be pure.
  mlir::Operation *compute(StringRef mnemonic, Types results, Operands operands, Attributes attributes = {});
  /// The same for an op that touches memory, and so is never shared.
  mlir::Operation *access(StringRef mnemonic, Types results, Operands operands, Attributes attributes = {});
  mlir::NamedAttribute keyword(StringRef name, const llvm::Twine &value);

  //===--- Predicates ---===//

  Value pattern(MaskType type, MaskPattern pattern);
  /// While ops are shared, one register with every bit set serves all widths.
  Value allTrue(Width width);
  /// Whether `mask` is that register.
  bool isAllTrue(Value mask) const { return llvm::is_contained(allTrueByWidth, mask); }
  Value castMask(Value mask, Width width);
  /// The bits between those of the lanes are clear.
  Value firstLanes(unsigned count, Width width);
  Value firstLanes(Value count, Width width);
  Value maskLogic(StringRef mnemonic, Operands masks, Width width);
  Value both(Value a, Value b, Width width) { return maskLogic("pand", {a, b}, width); }
  /// `right` is a register or a scalar. A null mask stands for all lanes, here and below.
  Value compare(Comparison comparison, Value left, Value right, Value mask = {});
  Value compare(Comparison comparison, Value left, int64_t right);

  //===--- Registers, by the cheapest instruction ---===//

  Value splat(Type lane, Value scalar);
  Value splatBits(int64_t bits, Type lane);
  Value ramp(Value base, bool descending);
  /// 0, 1, 2, ... in unsigned lanes.
  Value laneNumbers(Width width);
  /// `pto.<mnemonic>`, or its vector-scalar form if an input is a splat, which saves a register.
  Value lanewise(StringRef mnemonic, Operands inputs, Value mask = {});
  Value shiftLeft(Value vector, unsigned count);
  Value shiftRight(Value vector, unsigned count);
  Value times(Value vector, int64_t factor);
  Value plus(Value vector, int64_t addend);
  Value select(Value mask, Value active, Value inactive);
  /// Zero in the lanes that `mask` leaves out.
  Value keepActive(Value vector, Value mask);
  /// Merges vectors that are zero in each other's lanes.
  Value merge(ValueRange vectors);
  Value permute(Value vector, Value indices);
  /// `vintlv` or `vdintlv` on lanes of `width`, or their forms for predicates.
  std::pair<Value, Value> interleave(bool interleaves, Value left, Value right, Width width);
  Value expDif(Value input, Value max, Value mask, unsigned part);
  /// One `vcvt`. It gets only those of the last three settings that this pair of types has.
  Value convert(Value vector, Type lane, unsigned part = 0, Value mask = {},
                std::optional<Rounding> rounding = Rounding::NearestEven, bool saturate = false);

  //===--- Logical vectors ---===//

  /// A logical vector as long as `like`.
  Type vectorOf(Type lane, Value like);
  Value splatLike(Value like, double value);
  /// The lanes of `seed` in which `left` is `mode` to `right`.
  Value compareLanes(Value left, StringRef mode, Value right, Value seed) {
    return make("pto.vmi.vcmp", seed.getType(), {left, right, seed}, keyword("cmp", mode));
  }
  mlir::NamedAttribute groupsOf(int64_t count) { return getNamedAttr("group", getI64IntegerAttr(count)); }
  /// The VMI op `Op`, with no attributes. Its result has the type of its last vector operand.
  template <typename Op> Value apply(Operands operands) { return apply(Op::getOperationName(), operands); }
  template <typename Op> Value apply(Value vector, double number) {
    return apply(Op::getOperationName(), vector, number);
  }
  template <typename Op> Value make(Type result, Operands operands, Attributes attributes = {}) {
    return make(Op::getOperationName(), result, operands, attributes);
  }
  /// Any pure op with one result, by its full name.
  Value make(StringRef name, Type result, Operands operands, Attributes attributes = {});

private:
  Value apply(StringRef name, Operands operands);
  Value apply(StringRef name, Value vector, double number);
  mlir::OperationName nameOf(StringRef mnemonic);
  Value withScalarOperand(StringRef mnemonic, Value left, Value right, Value mask);

  llvm::StringMap<mlir::OperationName> namesByMnemonic;
  std::array<Value, layout::maxWidth + 1> allTrueByWidth;
};

} // namespace pto
