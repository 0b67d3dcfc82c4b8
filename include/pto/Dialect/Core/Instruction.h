// What the op records of Base.td expand to.
#pragma once

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "pto/Dialect/Core/Dialect.h"
#include "pto/Dialect/Core/MemoryAccess.h"
#include "pto/Dialect/Core/Ordering.h"

namespace pto {

/// Where an op may stand relative to a vector scope.
enum class Placement { Anywhere, InScope, OutsideScope };

/// The kind of core that has an op.
enum class Core { Any, Vector, Cube };

struct OpInfo {
  Pipe pipe;
  Placement placement;
  Core core;
  llvm::StringLiteral intrinsic;
  llvm::StringLiteral intrinsicBeta1;
  /// The op in C++ and, if it has such a form, the names of its operands and attributes, with spaces between.
  llvm::StringLiteral cpp, argumentNames;
};

/// `value` in bits [shift, shift + width) of a control word. `name` is for the error when a constant is too
/// wide.
struct BitField {
  mlir::Value value;
  unsigned shift;
  unsigned width;
  const char *name;
};

/// One argument of an intrinsic, in terms of the op.
struct IntrinsicArg {
  enum class Kind { Operand, Constant, Integer, Bytes, Packed, Reinterpret };

  IntrinsicArg(mlir::Value operand) : kind(Kind::Operand), value(operand) {}
  /// An i32 immediate.
  IntrinsicArg(int number) : kind(Kind::Constant), constant(number) {}
  template <typename Enum>
    requires std::is_enum_v<Enum>
  IntrinsicArg(Enum keyword) : IntrinsicArg(static_cast<int>(keyword)) {}

  Kind kind;
  mlir::Value value;
  /// The immediate, or the bytes in an element for Kind::Bytes.
  int64_t constant = 0;
  /// The width of the integer, or of a lane for Kind::Reinterpret.
  unsigned bits = 32;
  std::vector<BitField> fields;
};
using IntrinsicArgs = llvm::SmallVector<IntrinsicArg, 8>;

/// An immediate of `bits` bits.
IntrinsicArg immediate(int64_t number, unsigned bits);
template <typename Number> IntrinsicArg i64(Number number) {
  return immediate(static_cast<int64_t>(number), 64);
}
/// The bit pattern of the scalar `value`, cut or zero-extended to `bits`.
IntrinsicArg asInteger(mlir::Value value, unsigned bits);
/// `count` elements of `pointer`, as an i32 of bytes.
IntrinsicArg bytesOf(mlir::Value count, mlir::Value pointer);
/// A control word of `bits` bits.
IntrinsicArg packed(std::initializer_list<BitField> fields, unsigned bits = 64);
/// The register `vector`, passed as integer lanes of `laneBits`.
IntrinsicArg asLanesOf(unsigned laneBits, mlir::Value vector);
void appendOperands(mlir::Operation *op, IntrinsicArgs &args);

/// Catches a misspelt optional attribute, which MLIR would keep and we would ignore.
mlir::LogicalResult verifyAttributeNames(mlir::Operation *op);

mlir::LogicalResult verifySameVectorTypes(mlir::Operation *op);
mlir::LogicalResult verifyMasksMatchLanes(mlir::Operation *op);
mlir::LogicalResult verifyScalarMatchesLanes(mlir::Operation *op);
mlir::LogicalResult verifyUpdatesBase(mlir::Operation *op);

/// All vector registers among the operands and results have one type.
template <typename Op> struct SameVectorTypes : mlir::OpTrait::TraitBase<Op, SameVectorTypes> {
  static mlir::LogicalResult verifyTrait(mlir::Operation *op) { return verifySameVectorTypes(op); }
};

/// All masks have the granularity of the op's first vector register or, if it has none, of its first mask.
template <typename Op> struct MasksMatchLanes : mlir::OpTrait::TraitBase<Op, MasksMatchLanes> {
  static mlir::LogicalResult verifyTrait(mlir::Operation *op) { return verifyMasksMatchLanes(op); }
};

/// In place of MasksMatchLanes where PTOAS takes a mask of any granularity. pto-match-masks casts it.
template <typename Op> struct MasksAdaptToLanes : mlir::OpTrait::TraitBase<Op, MasksAdaptToLanes> {};

/// The verifier looks at constant operands, so it runs again once inlining and folding have found more.
template <typename Op> struct ChecksConstants : mlir::OpTrait::TraitBase<Op, ChecksConstants> {};

/// A scalar operand has the lanes' type, or is a signless integer of their width.
template <typename Op> struct ScalarMatchesLanes : mlir::OpTrait::TraitBase<Op, ScalarMatchesLanes> {
  static mlir::LogicalResult verifyTrait(mlir::Operation *op) { return verifyScalarMatchesLanes(op); }
};

/// A pointer result, which makes this the post-update form, has the type of the pointer operand.
template <typename Op> struct UpdatesBase : mlir::OpTrait::TraitBase<Op, UpdatesBase> {
  static mlir::LogicalResult verifyTrait(mlir::Operation *op) { return verifyUpdatesBase(op); }
};

/// Each lane of the one result depends on that lane of the vector operands alone, and is zero where the last
/// operand, a mask, is clear.
template <typename Op> struct MaskedLanewise : mlir::OpTrait::TraitBase<Op, MaskedLanewise> {};

/// The one result combines the active lanes of the first operand.
template <typename Op> struct ReducesLanes : mlir::OpTrait::TraitBase<Op, ReducesLanes> {};

/// The op only gives a register another type, and so is no instruction.
template <typename Op> struct CastsRegister : mlir::OpTrait::TraitBase<Op, CastsRegister> {};

/// One instruction makes the result from scalars, so making it again costs less than spilling it.
template <typename Op> struct CheapToRebuild : mlir::OpTrait::TraitBase<Op, CheapToRebuild> {};

/// The op sets how often the hardware repeats later copies. See MemoryAccess::followsCopyLoops.
template <typename Op> struct SetsCopyLoops : mlir::OpTrait::TraitBase<Op, SetsCopyLoops> {};

/// The pipe that runs `op`. Everything in a vector scope or a SIMT section is on the vector pipe.
Pipe pipeOf(mlir::Operation *op);

/// What any op orders. One of another dialect orders nothing.
Ordering orderingOf(mlir::Operation *op);

/// The operands that the record of an op with a C++ form calls `name`, as their first position and their
/// number. No value if it has no such operand.
std::optional<std::pair<unsigned, unsigned>> findOperands(mlir::Operation *op, llvm::StringRef name);

/// Whether `op` returns its advanced pointer.
bool isPostUpdate(mlir::Operation *op);

/// The first vector register among the operands, or else the results; null if there is none.
VRegType getDataType(mlir::Operation *op);

struct StreamRegisters : mlir::SideEffects::Resource::Base<StreamRegisters> {
  llvm::StringRef getName() final { return "StreamRegisters"; }
};

} // namespace pto

#include "pto/Dialect/Core/Instruction.h.inc"
