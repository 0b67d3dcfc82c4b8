// Proves addresses aligned by finding the low bits of integers and pointers.
#pragma once

#include "mlir/IR/Value.h"
#include "llvm/ADT/DenseMap.h"

#include <bit>

namespace pto {

/// A number of which the lowest `known` bits are those of `low`.
struct Residue {
  /// Eight bits outlast any integer cast, and are more than alignment asks about.
  static constexpr unsigned maxKnown = 8;
  unsigned known = 0;
  uint8_t low = 0;

  static Residue of(int64_t constant) { return {maxKnown, static_cast<uint8_t>(constant)}; }
  /// How many low bits are sure to be zero.
  unsigned zeros() const { return std::min<unsigned>(known, std::countr_zero(low)); }
  Residue operator+(Residue other) const;
  Residue operator*(Residue other) const;
  /// What is known of a number that is one or the other.
  Residue either(Residue other) const;
};

class AlignmentAnalysis {
public:
  /// For a pointer, its address in bytes.
  Residue residueOf(mlir::Value value);

private:
  /// Nothing while no input has been reached, as on a loop's back edge the first time round.
  std::optional<Residue> evaluate(mlir::Value value, llvm::ArrayRef<mlir::Value> inputs) const;

  llvm::DenseMap<mlir::Value, std::optional<Residue>> residues;
};

} // namespace pto
