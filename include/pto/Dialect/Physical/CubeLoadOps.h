#pragma once

#include "pto/Dialect/Physical/CubeBase.h"

namespace pto {

/// Any load from L1 to L0A or L0B.
struct OperandLoad {
  /// A raw load's destination is an address in the scale buffer, and not that of the scales' operand.
  enum class Kind { Data, Scales, RawScales };

  Kind kind;
  mlir::Value source, destination;
  /// Two extents and two starts, or else the hardware's two starts, two steps and two strides.
  mlir::ValueRange controls;
  bool transpose;

  bool isLeft() const { return llvm::cast<PtrType>(destination.getType()).getSpace() == Space::L0A; }
  bool hasShape() const { return controls.size() == 4; }
  /// Of a load with a shape: m on the left and n on the right.
  mlir::Value getOuter() const { return controls[isLeft() ? 0 : 1]; }
  mlir::Value getK() const { return controls[isLeft() ? 1 : 0]; }
  /// The values in one row of a fractal.
  unsigned getFractalColumns() const;
  MemoryAccesses getAccesses() const;
};

/// The read of one n x d matrix by a fractal load.
MemoryAccess fractalSource(mlir::Value source, FractalMode mode, mlir::Value n, mlir::Value d,
                           mlir::Value rowStride);
MemoryAccesses biasLoad(mlir::Value source, mlir::Value destination, mlir::Value rows, mlir::Value blocks,
                        mlir::Value sourceGap, mlir::Value destinationGap);

} // namespace pto

#define GET_OP_CLASSES
#include "pto/Dialect/Physical/CubeLoadOps.h.inc"
