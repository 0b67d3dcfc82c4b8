#include "pto/Analysis/Alignment.h"

#include "pto/Analysis/Flow.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "pto/Dialect/Core/DebugOps.h"
#include "pto/Dialect/Core/Loops.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace pto {

Residue Residue::operator+(Residue other) const {
  return {std::min(known, other.known), static_cast<uint8_t>(low + other.low)};
}

Residue Residue::operator*(Residue other) const {
  return {std::min({known + other.zeros(), other.known + zeros(), maxKnown}),
          static_cast<uint8_t>(low * other.low)};
}

Residue Residue::either(Residue other) const {
  unsigned agreeing = std::countr_zero(static_cast<uint8_t>(low ^ other.low));
  return {std::min({known, other.known, agreeing}), low};
}

static bool keepsLowBits(Operation *op) {
  return isa<arith::IndexCastOp, arith::IndexCastUIOp, arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp,
             UnrealizedConversionCastOp, CastPtrOp, DebugPtrOp>(op);
}

static bool picksAnOperand(Operation *op) {
  return isa<arith::MinSIOp, arith::MinUIOp, arith::MaxSIOp, arith::MaxUIOp>(op);
}

/// The values that `evaluate` needs for `value`.
static SmallVector<Value> inputsOf(Value value) {
  if (value.getType().isInteger() && value.getType().getIntOrFloatBitWidth() < Residue::maxKnown)
    return {};
  if (scf::ForOp loop = loopCountedBy(value))
    return {loop.getLowerBound(), loop.getStep()};
  Operation *op = value.getDefiningOp();
  if (op && (keepsLowBits(op) || picksAnOperand(op) ||
             isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::ShLIOp, arith::AndIOp, arith::OrIOp,
                 arith::RemSIOp, arith::RemUIOp, arith::DivSIOp, arith::DivUIOp, arith::FloorDivSIOp,
                 arith::ShRSIOp, arith::ShRUIOp, AddPtrOp>(op)))
    return op->getOperands();
  return flowsInto(value);
}

static Residue shiftedRight(Residue number, int64_t count) {
  if (count < 0 || count >= number.known)
    return {};
  return {number.known - static_cast<unsigned>(count), static_cast<uint8_t>(number.low >> count)};
}

static Residue evaluateBinary(Operation *op, Residue a, Residue b) {
  int64_t constant = getConstantIntValue(op->getOperand(1)).value_or(-1);
  auto multipleOf = [](unsigned zeros) { return Residue{zeros, 0}; };
  return TypeSwitch<Operation *, Residue>(op)
      .Case([&](arith::AddIOp) { return a + b; })
      .Case([&](arith::SubIOp) { return a + (b * Residue::of(-1)); })
      .Case([&](arith::MulIOp) { return a * b; })
      .Case([&](AddPtrOp add) { return a + (b * Residue::of(pointeeBytes(add))); })
      .Case([&](arith::ShLIOp) {
        return constant < 0 ? multipleOf(a.zeros()) : a * Residue::of(1 << std::min<int64_t>(constant, 8));
      })
      .Case([&](arith::AndIOp) { return multipleOf(std::max(a.zeros(), b.zeros())); })
      .Case<arith::OrIOp, arith::RemSIOp, arith::RemUIOp>(
          [&](auto) { return multipleOf(std::min(a.zeros(), b.zeros())); })
      .Case<arith::ShRSIOp, arith::ShRUIOp>([&](auto) { return shiftedRight(a, constant); })
      .Default([&](Operation *) { // An exact division by a power of two is a shift.
        auto count = std::countr_zero(static_cast<uint64_t>(constant));
        bool exact =
            constant > 0 && llvm::isPowerOf2_64(constant) && static_cast<unsigned>(count) <= a.zeros();
        return exact ? shiftedRight(a, count) : Residue{};
      });
}

std::optional<Residue> AlignmentAnalysis::evaluate(Value value, ArrayRef<Value> inputs) const {
  if (inputs.empty()) {
    std::optional<int64_t> constant = getConstantIntValue(value);
    return constant && !value.getType().isInteger(1) ? Residue::of(*constant) : Residue{};
  }
  Operation *op = value.getDefiningOp();
  if (loopCountedBy(value) ||
      (op && !op->getNumRegions() && !keepsLowBits(op) && !picksAnOperand(op) && !isa<arith::SelectOp>(op))) {
    std::optional<Residue> a = residues.lookup(inputs[0]), b = residues.lookup(inputs[1]);
    if (!a || !b)
      return std::nullopt;
    return op ? evaluateBinary(op, *a, *b) : *a + (*b * Residue{});
  }
  std::optional<Residue> result;
  for (Value input : inputs)
    if (std::optional<Residue> residue = residues.lookup(input))
      result = result ? result->either(*residue) : residue;
  return result;
}

Residue AlignmentAnalysis::residueOf(Value value) {
  // Collect what `value` depends on and no earlier query has seen, inputs first.
  struct Node {
    Value value;
    SmallVector<Value> inputs;
    unsigned visited = 0;
  };
  SmallVector<Node> stack, order;
  auto reach = [&](Value reached) {
    if (residues.try_emplace(reached).second)
      stack.push_back({reached, inputsOf(reached)});
  };
  for (reach(value); !stack.empty();) {
    Node &node = stack.back();
    if (node.visited < node.inputs.size())
      reach(node.inputs[node.visited++]);
    else
      order.push_back(stack.pop_back_val());
  }

  // Assume the best of values that loops carry, and weaken that until it holds.
  for (bool changed = true; changed;) {
    changed = false;
    for (const Node &node : order) {
      std::optional<Residue> old = residues.lookup(node.value), updated = evaluate(node.value, node.inputs);
      if (old && updated)
        updated = old->either(*updated);
      if (updated && (!old || old->known != updated->known)) {
        residues[node.value] = updated;
        changed = true;
      }
    }
  }
  return residues.lookup(value).value_or(Residue{});
}

} // namespace pto
