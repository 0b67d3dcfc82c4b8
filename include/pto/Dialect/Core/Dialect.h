#pragma once

#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "pto/Dialect/Core/Types.h"

#include "pto/Dialect/Core/Dialect.h.inc"

namespace pto {
namespace chip {
struct Architecture;
} // namespace chip

constexpr llvm::StringLiteral kernelAttrName = "pto.kernel";
constexpr llvm::StringLiteral kernelKindAttrName = "pto.kernel_kind";
constexpr llvm::StringLiteral simtEntryAttrName = "pto.simt_entry";
constexpr llvm::StringLiteral targetArchAttrName = "pto.target_arch";
constexpr llvm::StringLiteral backendAttrName = "pto.backend";
/// On an scf.for, from the source: "full", "enable" or "disable", and a number of copies.
constexpr llvm::StringLiteral unrollAttrName = "pto.unroll";
constexpr llvm::StringLiteral unrollFactorAttrName = "pto.unroll_factor";
/// On an scf.for: Bisheng must keep the loop rolled.
constexpr llvm::StringLiteral noUnrollAttrName = "pto.no_unroll";
/// On a function whose tiles and views have become pointers and extents: the type that it had.
constexpr llvm::StringLiteral sourceTypeAttrName = "pto.source_type";

/// Whether `function` is marked as launchable, in any of the three spellings.
bool isKernel(mlir::Operation *function);

/// The kind of core that `op`, or the nearest op around it that says, runs on.
std::optional<KernelKind> getKernelKind(mlir::Operation *op);

/// The chip that the outermost module around `op` names, or else the A5.
const chip::Architecture &architectureOf(mlir::Operation *op);

} // namespace pto
