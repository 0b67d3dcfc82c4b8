// What the op records of TileBase.td expand to.
#pragma once

#include "pto/Dialect/Core/Instruction.h"
#include "pto/Dialect/Tile/Tile.h"

namespace pto {

template <typename Op> struct IsTileOp : mlir::OpTrait::TraitBase<Op, IsTileOp> {};
template <typename Op> struct WorksInPlace : mlir::OpTrait::TraitBase<Op, WorksInPlace> {};

/// The op's operands are those of `ins` and then the `outputs` of `outs`.
mlir::ParseResult parseInsOuts(mlir::OpAsmParser &parser, mlir::OperationState &state, unsigned outputs);
void printInsOuts(mlir::OpAsmPrinter &printer, mlir::Operation *op, unsigned outputs);

/// The bytes of all of a tile, and of a view. Each is neither a read nor
/// a write until its flags are set.
MemoryAccess wholeOf(mlir::Value tile);
MemoryAccess elementsOfView(mlir::Value view);
/// The same for `rows` x `cols` elements from (row, col) on. A null start is 0.
MemoryAccess windowOf(mlir::Value tile, mlir::Value row, mlir::Value col, mlir::OpFoldResult rows,
                      mlir::OpFoldResult cols);

/// On a tile op: the number of the operand that the vendor's tile library works in.
constexpr llvm::StringLiteral scratchAttrName = "pto.scratch";
/// Adds the write of that operand, if `op` has one.
MemoryAccesses withScratch(mlir::Operation *op, MemoryAccesses accesses);

/// Takes each operand that has a role to be touched anywhere in it.
MemoryAccesses accessesByRole(mlir::Operation *op);

/// The kind of core that has `op`. For a move, that depends on the memories of its tiles.
Core coreOf(Instruction op);

} // namespace pto
