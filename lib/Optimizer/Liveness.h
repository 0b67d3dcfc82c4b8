// How many vector registers and predicates a scope needs at each op.
#pragma once

#include "pto/Dialect/Core/StructureOps.h"
#include "pto/Target/VectorUnit.h"

#include <array>

namespace pto::opt {

enum RegisterFile : uint8_t { Vectors, Predicates };
constexpr RegisterFile registerFiles[] = {Vectors, Predicates};

/// A count for each register file.
using Pressure = std::array<int, 2>;
constexpr Pressure capacity{vector_unit::vectorRegisters, vector_unit::predicateRegisters};
/// What hoisting and forwarding may fill. The rest is left for the scheduler to interleave with.
constexpr Pressure roomForReuse{capacity[Vectors] - 6, capacity[Predicates] - 1};

std::optional<RegisterFile> registerFileOf(mlir::Value value);
Pressure peakOf(llvm::ArrayRef<Pressure> pressure);

/// Ops are numbered in textual order. A value that a region uses is live to the end of that region's op, and
/// a cast shares its operand's register.
class Liveness {
public:
  /// The value is live just before each of the ops from `first` to `last`. If it is dead, `last` is less.
  struct Range {
    mlir::Value value;
    RegisterFile file;
    int first, last;
  };

  explicit Liveness(VecScopeOp scope);

  int positionOf(mlir::Operation *op) const { return spans.lookup(op).first; }
  /// The most that is live anywhere inside `op`.
  Pressure peakIn(mlir::Operation *op) const;
  /// Null for a cast, and for a value that is newer than the analysis.
  Range *rangeOf(mlir::Value value);

  std::vector<mlir::Operation *> ops;
  /// What is live just before each op.
  std::vector<Pressure> pressure;
  /// In order of `first`.
  std::vector<Range> ranges;

private:
  void number(mlir::Block &block);
  void define(mlir::ValueRange values);
  void use(mlir::Value value);

  /// Each op's position, and that of the last op inside it.
  llvm::DenseMap<mlir::Operation *, std::pair<int, int>> spans;
  llvm::DenseMap<mlir::Value, unsigned> rangeIndices;
  /// While numbering: how deep each range's value is defined, and for each open op the outer values it uses.
  std::vector<unsigned> depths;
  std::vector<llvm::SmallVector<unsigned>> captured;
};

} // namespace pto::opt
