#pragma once

#include "pto/Dialect/Physical/CubeBase.h"

namespace pto {

/// What a product is added to.
enum class Accumulator { Zero, Kept, Bias };

/// The name after "llvm.hivm."; empty if the cube cannot multiply these types.
std::string madIntrinsic(mlir::Type lhs, mlir::Type rhs, mlir::Type dst, bool scaled);
/// The types that it can multiply, for messages.
llvm::StringRef madTypes(bool scaled);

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

  std::string getIntrinsic() const {
    return madIntrinsic(pointeeOf(lhs), pointeeOf(rhs), pointeeOf(dst), scaled);
  }
  MemoryAccesses getAccesses() const;
};

} // namespace pto

#define GET_OP_CLASSES
#include "pto/Dialect/Physical/CubeComputeOps.h.inc"
