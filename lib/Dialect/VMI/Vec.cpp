#include "pto/Dialect/VMI/Vec.h"

using namespace mlir;

namespace pto {

static std::string vmiName(StringRef mnemonic) { return ("pto.vmi." + mnemonic).str(); }

static Type vectorType(Type lane, int64_t length) {
  return VMIVRegType::get(lane.getContext(), length, lane);
}

Vec Vec::splat(VectorBuilder &builder, Type lane, int64_t length, Value scalar) {
  return {builder, builder.make(vmiName("vbrc"), vectorType(lane, length), scalar)};
}

Vec Vec::ramp(VectorBuilder &builder, Type lane, int64_t length, int64_t groups) {
  return {builder, builder.make(vmiName("vci"), vectorType(lane, length), builder.scalar(lane, 0),
                                builder.groupsOf(groups))};
}

Vec Vec::firstLanes(VectorBuilder &builder, int64_t length, IntOperand count) {
  return {builder, builder.make(vmiName("create_mask"), VMIMaskType::get(builder.getContext(), length),
                                builder.index(count))};
}

int64_t Vec::length() const {
  auto mask = dyn_cast<VMIMaskType>(value.getType());
  return mask ? mask.getLength() : cast<VMIVRegType>(value.getType()).getLength();
}

Vec Vec::as(Type other) const {
  if (other == lane())
    return *this;
  Type type = vectorType(other, length() * elementBits(lane()) / elementBits(other));
  return with(builder->make(vmiName("vinterpret_cast"), type, value));
}

Vec Vec::to(Type other, std::optional<Rounding> rounding, bool saturates) const {
  if (other == lane())
    return *this;
  SmallVector<NamedAttribute, 2> attributes;
  if (!isa<F4E1M2x2Type, F4E2M1x2Type>(other))
    attributes.push_back(builder->keyword("saturate", saturates ? "SAT" : "NOSAT"));
  if (rounding)
    attributes.push_back(builder->keyword("rounding", stringifyRounding(*rounding)));
  return with(builder->make(vmiName("vcvt"), vectorType(other, length()), value, attributes));
}

Vec Vec::rounded(Rounding rounding) const {
  return with(builder->make(vmiName("vtrc"), value.getType(), value,
                            builder->keyword("rounding", stringifyRounding(rounding))));
}

Vec Vec::apply(StringRef mnemonic, ArrayRef<Value> others) const {
  SmallVector<Value, 4> operands{value};
  llvm::append_range(operands, others);
  return with(builder->make(vmiName(mnemonic), value.getType(), operands));
}

std::pair<Vec, Vec> Vec::applyPair(StringRef mnemonic, Value other) const {
  Operation *op =
      builder->compute(("vmi." + mnemonic).str(), {value.getType(), value.getType()}, {value, other});
  return {with(op->getResult(0)), with(op->getResult(1))};
}

Vec Vec::reduced(StringRef mnemonic, Value mask, int64_t groups) const {
  SmallVector<NamedAttribute, 2> attributes{builder->groupsOf(groups)};
  if (!lane().isInteger() && (mnemonic == "vcadd" || mnemonic == "vcmul"))
    attributes.push_back(builder->getNamedAttr("fixed_order", builder->getUnitAttr()));
  return with(builder->make(vmiName(mnemonic), vectorType(lane(), groups), {value, mask}, attributes));
}

Vec Vec::repeated(int64_t times) const {
  if (times == 1)
    return *this;
  return with(builder->make(vmiName("vbrc"), vectorType(lane(), length() * times), value,
                            builder->groupsOf(length())));
}

Vec Vec::runningSums() const {
  Vec lanes = ramp(*builder, lane(), length()), sums = *this;
  for (int64_t distance = 1; distance < length(); distance *= 2) {
    auto back = static_cast<double>(distance);
    sums = sums + (lanes < back).select(0, sums.apply("vselr", {lanes.max(back) - back}));
  }
  return sums;
}

Vec Vec::compare(StringRef mode, Value other) const {
  return with(builder->compareLanes(value, mode, other, builder->allLanesOf(value)));
}

Vec Vec::select(Vec yes, Vec no) const {
  return with(builder->make(vmiName("vsel"), yes.value.getType(), {value, yes, no}));
}

ScalarBuilder::Values valuesOf(ArrayRef<Vec> vectors) { return {vectors.begin(), vectors.end()}; }

Vecs vecsOf(VectorBuilder &builder, ValueRange values) {
  return llvm::map_to_vector<3>(values, [&](Value value) { return Vec(builder, value); });
}

} // namespace pto
