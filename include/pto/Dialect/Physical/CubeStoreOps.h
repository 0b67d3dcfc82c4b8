#pragma once

#include "pto/Dialect/Physical/CubeBase.h"

namespace pto {

/// Any of the three `mte_l0c_*` ops. An operand that the op lacks is null.
struct Fixpipe {
  mlir::Value source, destination, m, n, sourceStride, destinationStride;
  /// `layoutOperand` is the source stride of nz2dn, or the channel split of nz2nz.
  mlir::Value quant, relu, clip, layoutOperand;
  /// Empty, or a count and two strides.
  mlir::ValueRange loop3;
  std::optional<FixpipeUnitFlag> unitFlag;
  std::optional<QuantMode> quantMode;
  std::optional<ReluMode> reluMode;
  std::optional<FixpipeLayout> layout;
  std::optional<FixpipeSaturation> saturation;

  // To GM.
  mlir::Value sid, l2Cache;
  std::optional<FixpipeAtomicType> atomicType;
  std::optional<FixpipeAtomicOp> atomicOp;

  // To UB.
  mlir::Value subBlock;
  std::optional<SplitMode> split;

  /// The mode that was written, or else the plain conversion to the destination's type.
  QuantMode getConversion() const;
  MemoryAccesses getAccesses() const;
};

/// Whether `mode` reads a scale for each column from the fixpipe buffer.
inline bool scalesEachColumn(QuantMode mode) { return stringifyEnum(mode).ends_with("_vec"); }

} // namespace pto

#define GET_OP_CLASSES
#include "pto/Dialect/Physical/CubeStoreOps.h.inc"
