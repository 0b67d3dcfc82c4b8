#include "Liveness.h"

#include "pto/Analysis/VectorOps.h"

using namespace mlir;

namespace pto::opt {

std::optional<RegisterFile> registerFileOf(Value value) {
  if (isa<VRegType>(value.getType()))
    return Vectors;
  return isa<MaskType>(value.getType()) ? std::optional(Predicates) : std::nullopt;
}

Liveness::Liveness(VecScopeOp scope) {
  number(scope.getBody().front());
  pressure.resize(ops.size() + 1);
  for (const Range &range : ranges) {
    ++pressure[range.first][range.file];
    --pressure[range.last + 1][range.file];
  }
  for (size_t at = 1; at < pressure.size(); ++at)
    for (RegisterFile file : registerFiles)
      pressure[at][file] += pressure[at - 1][file];
}

void Liveness::number(Block &block) {
  define(block.getArguments());
  for (Operation &op : block) {
    int position = static_cast<int>(ops.size());
    ops.push_back(&op);
    if (isRegisterCast(&op)) {
      spans[&op] = {position, position};
      continue;
    }
    for (Value operand : op.getOperands())
      use(operand);
    if (op.getNumRegions()) {
      captured.emplace_back();
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          number(inner);
      for (unsigned index : captured.back())
        ranges[index].last = static_cast<int>(ops.size()) - 1;
      captured.pop_back();
    }
    spans[&op] = {position, ops.size() - 1};
    define(op.getResults());
  }
}

void Liveness::define(ValueRange values) {
  int next = static_cast<int>(ops.size());
  for (Value value : values)
    if (std::optional<RegisterFile> file = registerFileOf(value)) {
      rangeIndices[value] = ranges.size();
      ranges.push_back({value, *file, next, next - 1});
      depths.push_back(captured.size());
    }
}

void Liveness::use(Value value) {
  Range *range = registerFileOf(value) ? rangeOf(registerOf(value)) : nullptr;
  if (!range)
    return;
  range->last = static_cast<int>(ops.size()) - 1;
  unsigned index = range - ranges.data();
  if (depths[index] < captured.size())
    captured[depths[index]].push_back(index);
}

Liveness::Range *Liveness::rangeOf(Value value) {
  auto found = rangeIndices.find(value);
  return found == rangeIndices.end() ? nullptr : &ranges[found->second];
}

Pressure Liveness::peakIn(Operation *op) const {
  auto [first, last] = spans.lookup(op);
  return peakOf(ArrayRef(pressure).slice(first, last - first + 1));
}

Pressure peakOf(ArrayRef<Pressure> pressure) {
  Pressure peak{};
  for (const Pressure &live : pressure)
    peak = {std::max(peak[Vectors], live[Vectors]), std::max(peak[Predicates], live[Predicates])};
  return peak;
}

} // namespace pto::opt
