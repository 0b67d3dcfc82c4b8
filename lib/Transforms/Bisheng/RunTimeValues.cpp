#include "RunTimeValues.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "pto/Dialect/Core/Caps.h"
#include "pto/Dialect/Core/Loops.h"
#include "pto/Dialect/Core/ScalarOps.h"

using namespace mlir;
using namespace pto;

/// Adds `root` and all that it is computed from, as far as the counters of loops.
static void addWithInputs(Value root, DenseSet<Value> &values, DenseSet<Operation *> &visited) {
  SmallVector<Value> pending{root};
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    if (!values.insert(value).second || loopCountedBy(value))
      continue;
    Operation *maker = value.getDefiningOp() ? value.getDefiningOp() : value.getParentRegion()->getParentOp();
    if (isa<func::FuncOp>(maker) || !visited.insert(maker).second)
      continue;
    llvm::append_range(pending, maker->getOperands());
    for (Region &region : maker->getRegions())
      for (Block &block : region)
        llvm::append_range(pending, block.back().getOperands());
  }
}

static bool readsMemory(Operation *op) { return isa_and_present<LoadOp, LoadScalarOp>(op); }

static unsigned widthOf(Type type) { return type.isIntOrFloat() ? type.getIntOrFloatBitWidth() : 64; }

RunTimeValues::RunTimeValues(func::FuncOp function) {
  DenseSet<Operation *> testing, bounding;
  function.walk([&](Operation *op) {
    if (isa<scf::IfOp, scf::ConditionOp>(op)) {
      addWithInputs(op->getOperand(0), tested, testing);
    } else if (auto loop = dyn_cast<scf::ForOp>(op)) {
      addWithInputs(loop.getLowerBound(), tested, testing);
      addWithInputs(loop.getUpperBound(), limiting, bounding);
    }
    // A load may be given the constant that was stored.
    loadsAreUnknown &= !isa<StoreOp, StoreScalarOp>(op);
  });
  loadsAreUnknown &= llvm::none_of(testing, readsMemory);
}

bool RunTimeValues::keepUnknown(Value value) {
  std::optional<Unknown> unknown = describe(value, 0);
  if (!unknown)
    return false;
  for (Value source : unknown->sources)
    if (scf::ForOp loop = source ? loopCountedBy(source) : nullptr)
      loop->setAttr(noUnrollAttrName, UnitAttr::get(loop.getContext()));
  return true;
}

std::optional<RunTimeValues::Unknown> RunTimeValues::describe(Value value, unsigned depth) {
  if (auto found = described.find(value); found != described.end())
    return found->second;
  if (caps::vciBaseDepth.isExceededBy(depth, value.getLoc()) || tested.contains(value))
    return std::nullopt;
  std::optional<Unknown> unknown = isa<BlockArgument>(value)
                                       ? describeArgument(cast<BlockArgument>(value), depth + 1)
                                       : describeResult(value.getDefiningOp(), depth + 1);
  if (unknown) {
    unsigned width = widthOf(value.getType());
    unknown->isWide &= unknown->fixedBits + 16 <= width;
    // i * 256 + 64 is a constant once it is cut to 8 bits.
    if (unknown->fixedBits >= width || (!unknown->isWide && limiting.contains(value)))
      unknown.reset();
  }
  return described[value] = unknown;
}

std::optional<RunTimeValues::Unknown> RunTimeValues::describeArgument(BlockArgument argument,
                                                                      unsigned depth) {
  if (isKernel(argument.getOwner()->getParentOp()))
    return Unknown{{argument}};
  scf::ForOp loop = loopCountedBy(argument);
  APInt step;
  if (!loop || !matchPattern(loop.getLowerBound(), m_Constant()) ||
      !matchPattern(loop.getStep(), m_ConstantInt(&step)))
    return std::nullopt;
  // pto-simplify has removed the loops with constant bounds and one trip, but Bisheng might prove that a
  // bound with few values gives one trip too.
  if (!matchPattern(loop.getUpperBound(), m_Constant()) && !describe(loop.getUpperBound(), depth))
    return std::nullopt;
  return Unknown{{argument}, step.countr_zero(), /*isWide=*/false};
}

std::optional<RunTimeValues::Unknown> RunTimeValues::describeResult(Operation *op, unsigned depth) {
  if (isa<GetBlockIdxOp, GetBlockNumOp, GetSubblockIdxOp, OpaqueOp>(op))
    return Unknown{{op->getResult(0)}, 0, /*isWide=*/!isa<GetSubblockIdxOp>(op)};
  if (isa<LdDevOp>(op) || (readsMemory(op) && loadsAreUnknown))
    return Unknown{{Value()}};
  if (isa<UnrealizedConversionCastOp, arith::IndexCastOp, arith::IndexCastUIOp, arith::ExtSIOp,
          arith::ExtUIOp, arith::TruncIOp, arith::SIToFPOp, arith::UIToFPOp, arith::ExtFOp, arith::TruncFOp>(
          op) &&
      op->getNumOperands() == 1)
    return describe(op->getOperand(0), depth);
  if (APFloat constant(0.0); isa<arith::AddFOp, arith::SubFOp, arith::MulFOp>(op) &&
                             matchPattern(op->getOperand(1), m_ConstantFloat(&constant)) &&
                             constant.isFiniteNonZero())
    return describe(op->getOperand(0), depth);
  if (isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::ShLIOp>(op))
    return describeArithmetic(op, depth);
  return std::nullopt;
}

std::optional<RunTimeValues::Unknown> RunTimeValues::describeArithmetic(Operation *op, unsigned depth) {
  std::optional<Unknown> left = describe(op->getOperand(0), depth);
  // Folding has put the constant of a sum or a product on the right.
  if (APInt constant; left && matchPattern(op->getOperand(1), m_ConstantInt(&constant))) {
    left->fixedBits += isa<arith::MulIOp>(op)   ? constant.countr_zero()
                       : isa<arith::ShLIOp>(op) ? constant.getLimitedValue(constant.getBitWidth())
                                                : 0;
    return left;
  }
  if (isa<arith::MulIOp, arith::ShLIOp>(op))
    return std::nullopt;
  std::optional<Unknown> right = describe(op->getOperand(1), depth);
  if (matchPattern(op->getOperand(0), m_Constant()))
    return right;
  // A source on both sides can cancel, as in (x + 64) - x.
  if (!left || !right ||
      caps::vciBaseSources.isExceededBy(left->sources.size() + right->sources.size(), op->getLoc()) ||
      llvm::any_of(left->sources, [&](Value source) { return llvm::is_contained(right->sources, source); }))
    return std::nullopt;
  left->sources.append(right->sources);
  left->fixedBits = std::min(left->fixedBits, right->fixedBits);
  left->isWide |= right->isWide;
  return left;
}
