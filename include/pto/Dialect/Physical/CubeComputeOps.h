#pragma once

#include "pto/Dialect/Physical/CubeBase.h"

namespace pto {

/// What a product is added to.
enum class Accumulator { Zero, Kept, Bias };

/// Any op of the `mad` family.
struct Mad {
  Accumulator start;
  bool scaled;
  mlir::Value lhs, rhs, dst, bias, m, n, k;
  std::optional<MadUnitFlag> unitFlag;
  bool disableGemv;
  std::optional<MadSaturation> saturation;
  std::optional<Tf32Mode> tf32;
  bool nDirection;

  /// The name after "llvm.hivm."; empty if the cube cannot multiply these types.
  std::string getIntrinsic() const;
  MemoryAccesses getAccesses() const;
};

} // namespace pto

#define GET_OP_CLASSES
#include "pto/Dialect/Physical/CubeComputeOps.h.inc"
