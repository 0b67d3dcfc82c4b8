// One rule for each family of VMI ops: the layouts that it accepts, and its lowering in any of them.
#pragma once

#include "Types.h"
#include "pto/Analysis/Alignment.h"

#include "pto/Layout/Shuffle.h"

#include <map>

namespace pto::vmi {

class Lowering;

/// One way to carry out an op.
struct Option {
  Layout operands;
  Layout results;
  Cost cost;
  /// Tells apart options that the layouts alone do not. Its meaning is the rule's own.
  uint8_t method = 0;
};
/// Never empty. The first is the plainest.
using Options = llvm::SmallVector<Option, 4>;

/// What rules may ask about a vector scope.
class ScopeFacts {
public:
  explicit ScopeFacts(mlir::Operation *scope) : scopeLocation(scope->getLoc()) {}

  /// Makes the in-order and deinterleaved layouts candidates for vectors of this shape.
  void proposeUsualLayouts(unsigned length, Width width);
  void propose(unsigned length, Layout layout);
  /// The layouts worth trying for `length` elements of `width`. The first has them in order.
  llvm::SmallVector<Layout, 8> candidates(unsigned length, Width width) const;

  /// `element` is absent for a mask.
  const layout::ShufflePlan &shuffle(Layout from, Layout to, unsigned length, std::optional<Width> element);
  /// Remembered by use, so that the answer outlives the rewriting of the loops that it came through.
  Residue residueOf(mlir::OpOperand &use);

private:
  mlir::Location scopeLocation;
  llvm::SmallDenseMap<unsigned, llvm::SmallVector<Layout, 8>, 4> layoutsByLength;
  std::map<std::tuple<uint64_t, uint64_t, unsigned, std::optional<Width>>, layout::ShufflePlan> shuffles;
  AlignmentAnalysis alignment;
  llvm::DenseMap<mlir::OpOperand *, Residue> residues;
};

struct Rule {
  Options (*options)(mlir::Operation *, ScopeFacts &);
  void (*lower)(mlir::Operation *, const Option &, Lowering &);
  /// Adds unusual layouts that suit the op to the candidates, so that the ops around it can use them too.
  void (*propose)(mlir::Operation *, ScopeFacts &) = nullptr;
  /// The number of an operand that takes the results' layout.
  std::optional<unsigned> operandLikeResults;

  Layout layoutOf(unsigned operand, const Option &option) const {
    return operand == operandLikeResults ? option.results : option.operands;
  }
};

extern const Rule loadRule, storeRule, loadMaskRule, storeMaskRule, gatherScatterRule, convertRule,
    reinterpretRule, resizeRule, reduceRule, histogramRule, broadcastRule, selectLanesRule, interleaveRule;

/// Null for the two families below, and for ops of other dialects.
const Rule *ruleFor(mlir::Operation *op);

/// Whether the op works on each lane alone, so that any layout does if all its vectors share it.
bool isLanewise(mlir::Operation *op);
void lowerLanewise(mlir::Operation *op, Layout layout, Lowering &lowering);

/// Whether `value` is a splat, a ramp or a mask made from scalars. Those are built in the layout of each use.
bool isGenerated(mlir::Value value);
Registers generate(mlir::Value value, Layout layout, Lowering &lowering);
/// An estimate.
Cost generationCost(mlir::Value value, Layout layout);

/// For a generated mask that is known at compile time, whether each lane is active. Otherwise null.
std::function<bool(unsigned)> constantLanes(mlir::Value mask);
/// How many lanes are active, if they are known to be the first ones.
std::optional<unsigned> activePrefix(mlir::Value mask);

} // namespace pto::vmi
