#pragma once

#include "pto/Dialect/Tile/TileBase.h"

namespace pto {

template <typename Op> struct IsPipeOp : mlir::OpTrait::TraitBase<Op, IsPipeOp> {};

/// Tile-level front ends write a mixed kernel NAME as two functions, with these endings.
constexpr llvm::StringLiteral cubeHalfSuffix = "_aic", vectorHalfSuffix = "_aiv";

/// The cube core adds this to a signal's number to reach vector core 1.
constexpr int32_t secondVectorCore = 16;

/// The pipe on which a consumer waits for a slot in `memory`, and gives it back. The hardware lets only one
/// pipe use each signal, so this is the one that usually reads the slot.
inline Pipe signalPipeOf(Space memory) {
  return memory == Space::UB ? Pipe::V : memory == Space::L1 ? Pipe::MTE1 : Pipe::MTE2;
}

/// Any op that allocates, pushes, pops or frees an entry of a pipe. An operand that the op lacks is null.
struct PipeStep {
  enum class Kind { Allocate, Push, Pop, Free };

  Kind kind;
  /// An operand or the result.
  mlir::Value entry;
  /// The pipe has either a handle or a number.
  mlir::Value handle;
  int64_t id = 0;
  /// 0 for vector core 0 alone, odd for halves of the rows, and even for halves of the columns.
  int64_t split = 0;
  mlir::Value subBlock, validRows, validCols;

  /// No value for any other op.
  static std::optional<PipeStep> of(mlir::Operation *op);

  bool produces() const { return kind == Kind::Allocate || kind == Kind::Push; }
  bool splitsRows() const { return split % 2; }
  bool splitsColumns() const { return split && !splitsRows(); }
};

} // namespace pto

#define GET_OP_CLASSES
#include "pto/Dialect/Tile/PipeOps.h.inc"
