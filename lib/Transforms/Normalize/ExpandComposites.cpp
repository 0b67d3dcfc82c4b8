#include "pto/Transforms/Normalize/Passes.h"

#include "mlir/IR/Verifier.h"
#include "pto/Dialect/VMI/CompositeOps.h"
#include "pto/Dialect/VMI/Vec.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/TypeSwitch.h"

namespace pto {
#define GEN_PASS_DEF_EXPANDCOMPOSITES
#include "pto/Transforms/Normalize/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

namespace {

/// Builds what one op stands for. Lanes only move here, so they are taken as unsigned integers.
class CompositeExpander {
public:
  explicit CompositeExpander(Operation *op) : op(op), builder(op) {}

  /// What replaces the op's results; nothing if it is no composite.
  std::optional<Vecs> expand() {
    return TypeSwitch<Operation *, std::optional<Vecs>>(op)
        .Case<vmi::ConstantOp, vmi::FmaOp, vmi::UnzipOp, vmi::ZipOp, vmi::ShuffleOp, vmi::ChannelSplitOp,
              vmi::ChannelMergeOp, vmi::ActivePrefixIndexOp, vmi::CompressOp, vmi::MaskedLoadOp,
              vmi::ExpandLoadOp, vmi::MergingGatherOp, vmi::CompressStoreOp, vmi::IndexedStoreOp,
              vmi::TransposeOp>([&](auto composite) { return expand(composite); })
        .Case<vmi::CmpFOp, vmi::CmpIOp>(
            [&](auto compare) { return expandComparison(compare.getPredicate()); })
        .Default([](Operation *) { return std::nullopt; });
  }

private:
  Vec vec(Value value) { return {builder, value}; }
  Vec bits(Value value) { return vec(value).asUnsigned(); }
  Type resultLane() { return VectorBuilder::laneOf(op->getResult(0)); }

  /// Lane numbers go up to 4,095, and `vselr` wants them as wide as the lanes that it moves.
  Type movableLane(Value vector) {
    return builder.unsignedLane(std::max(vmi::laneBits(vector.getType()), 16U));
  }

  Vec maskOf(ArrayRef<bool> lanes) {
    auto length = static_cast<int64_t>(lanes.size());
    return vec(
        builder.create<vmi::ConstantMaskOp>(VMIMaskType::get(op->getContext(), length),
                                            cast<DenseIntElementsAttr>(DenseElementsAttr::get(
                                                VectorType::get({length}, builder.getI1Type()), lanes))));
  }

  /// The mask of lane `phase` in each run of `period`.
  Vec everyOther(int64_t length, int64_t period, int64_t phase) {
    return maskOf(
        llvm::map_to_vector(llvm::seq(length), [&](int64_t lane) { return lane % period == phase; }));
  }

  /// It takes a select for each distinct distance from the straight line that fits the numbers best.
  Vec constant(Type lane, ArrayRef<int64_t> numbers) {
    auto length = static_cast<int64_t>(numbers.size());
    auto lanesBy = [&](int64_t step) {
      llvm::MapVector<int64_t, SmallVector<int64_t>> lanes;
      for (int64_t index : llvm::seq(length))
        lanes[numbers[index] - step * index].push_back(index);
      return lanes;
    };
    int64_t slope = std::ranges::min(std::initializer_list<int64_t>{0, 1, -1, 2, 4}, {},
                                     [&](int64_t each) { return lanesBy(each).size(); });
    std::optional<Vec> result;
    for (const auto &[number, lanes] : lanesBy(slope)) {
      Vec splat = Vec::splat(builder, lane, length, builder.integer(number, elementBits(lane)));
      SmallVector<bool> isOwn(length);
      for (int64_t index : lanes)
        isOwn[index] = true;
      result = result ? maskOf(isOwn).select(splat, *result) : splat;
    }
    Vec steps = Vec::ramp(builder, lane, length) * static_cast<double>(std::abs(slope));
    return slope > 0 ? *result + steps : slope < 0 ? *result - steps : *result;
  }

  /// Lane `phase` of each run of `period`.
  Vec thinned(Vec vector, int64_t period, int64_t phase) {
    if (period == 1)
      return vector;
    return vector.reduced("vcadd", everyOther(vector.length(), period, phase), vector.length() / period);
  }

  Vec resized(Vec vector, int64_t length) {
    if (vector.length() == length)
      return vector;
    return vec(
        builder.make<vmi::ResizeOp>(VMIVRegType::get(op->getContext(), length, vector.lane()), {vector}));
  }

  Vec ones(Value mask, Type lane) {
    return vec(mask).select(1, Vec::splat(builder, lane, vec(mask).length(), builder.scalar(lane, 0)));
  }

  /// The active lanes side by side, and the mask of those that they fill.
  std::pair<Vec, Vec> compress(Value source, Value mask) {
    Vec wide = bits(source).to(movableLane(source)), counts = ones(mask, wide.lane()).runningSums();
    Vec lanes = Vec::ramp(builder, wide.lane(), wide.length()), from = lanes.filled(0);
    auto last = static_cast<double>(wide.length() - 1);
    // Lane j comes from the first lane at which more than j are counted, which halving finds.
    for (uint64_t step = llvm::bit_floor<uint64_t>(wide.length()); step; step /= 2) {
      Vec probe = (from + static_cast<double>(step - 1)).min(last);
      from = (counts.apply("vselr", {probe}) <= lanes).select(probe + 1, from);
    }
    Vec filled = lanes < counts.apply("vselr", {lanes.filled(last)});
    Vec packed = filled.select(wide.apply("vselr", {from.min(last)}), 0);
    return {packed.to(bits(source).lane()).as(vec(source).lane()), filled};
  }

  Vecs gatherOver(Value pointer, Value offsets, Value mask, Value passthru) {
    Value gathered = builder.create<vmi::GatherOp>(passthru.getType(), pointer, offsets, mask, nullptr);
    return {vec(mask).select(vec(gathered), vec(passthru))};
  }

  Vecs expandComparison(StringRef predicate) {
    Vec left = vec(op->getOperand(0)), right = vec(op->getOperand(1));
    if (predicate.size() == 3 && left.lane().isInteger()) {
      Type lane = builder.getIntegerType(elementBits(left.lane()), /*isSigned=*/predicate.front() == 's');
      return {left.as(lane).compare(predicate.drop_front(), right.as(lane))};
    }
    return {left.compare(predicate, right)};
  }

  Vecs expand(vmi::ConstantOp given) {
    auto value = cast<DenseElementsAttr>(given.getValue());
    Type lane = builder.unsignedLane(elementBits(resultLane()));
    auto numbers = llvm::map_to_vector(value.bitcast(lane).getValues<APInt>(),
                                       [](const APInt &number) -> int64_t { return number.getZExtValue(); });
    return {constant(lane, numbers).as(resultLane())};
  }

  Vecs expand(vmi::FmaOp fma) {
    return {vec(fma.getAcc()).plusProduct(vec(fma.getLhs()), vec(fma.getRhs()))};
  }

  Vecs expand(vmi::UnzipOp unzip) {
    Vec whole = bits(unzip.getSource());
    unsigned width = elementBits(resultLane());
    Type half = builder.unsignedLane(width);
    return {whole.to(half).as(resultLane()), (whole >> width).to(half).as(resultLane())};
  }

  Vecs expand(vmi::ZipOp zip) {
    unsigned width = elementBits(resultLane());
    Type whole = builder.unsignedLane(width);
    Vec high = bits(zip.getHigh()).to(whole) << (0.5 * width);
    return {(bits(zip.getLow()).to(whole) | high).as(resultLane())};
  }

  /// `vselr` keeps a vector's length, so it works at the longer of the two.
  Vecs expand(vmi::ShuffleOp shuffle) {
    Vec source = bits(shuffle.getSource()), wide = source.to(movableLane(source));
    ArrayRef<int64_t> indices = shuffle.getIndices();
    auto count = static_cast<int64_t>(indices.size());
    int64_t length = std::max(source.length(), count);
    // The lanes past the result's need indices that exist, too.
    Vec from = resized(constant(wide.lane(), indices), length).min(static_cast<double>(source.length() - 1));
    return {resized(resized(wide, length).apply("vselr", {from}), count).to(source.lane()).as(resultLane())};
  }

  Vecs expand(vmi::ChannelSplitOp split) {
    Vecs channels;
    for (int64_t phase : llvm::seq<int64_t>(op->getNumResults()))
      channels.push_back(thinned(bits(split.getSource()), op->getNumResults(), phase).as(resultLane()));
    return channels;
  }

  Vecs expand(vmi::ChannelMergeOp merge) {
    int64_t count = op->getNumOperands();
    Vec merged = vec(op->getOperand(0)).repeated(count);
    for (int64_t phase = 1; phase < count; ++phase)
      merged = everyOther(merged.length(), count, phase)
                   .select(vec(op->getOperand(phase)).repeated(count), merged);
    return {merged};
  }

  Vecs expand(vmi::ActivePrefixIndexOp prefix) {
    Vec active = ones(prefix.getMask(), movableLane(prefix));
    return {
        (active.runningSums() - active).to(builder.unsignedLane(elementBits(resultLane()))).as(resultLane())};
  }

  Vecs expand(vmi::CompressOp packing) { return {compress(packing.getSource(), packing.getMask()).first}; }

  Vecs expand(vmi::MaskedLoadOp load) {
    auto masked = builder.create<vmi::LoadOp>(load.getType(), load.getSource(), load.getOffset(), Value(),
                                              Value(), Value(), load.getMask(), nullptr, nullptr, nullptr);
    return {vec(load.getMask()).select(vec(masked.getResult(0)), vec(load.getPassthru()))};
  }

  Vecs expand(vmi::ExpandLoadOp load) {
    Vec active = ones(load.getMask(), movableLane(load));
    return gatherOver(builder.advance(load.getSource(), load.getOffset()), active.runningSums() - active,
                      load.getMask(), load.getPassthru());
  }

  Vecs expand(vmi::MergingGatherOp gather) {
    return gatherOver(gather.getSource(), gather.getOffset(), gather.getMask(), gather.getPassthru());
  }

  Vecs expand(vmi::CompressStoreOp store) {
    auto [packed, filled] = compress(store.getValue(), store.getMask());
    builder.create<vmi::StoreOp>(Value(packed), store.getDestination(), store.getOffset(), Value(), Value(),
                                 Value(), filled, nullptr, nullptr, nullptr);
    return {};
  }

  Vecs expand(vmi::IndexedStoreOp store) {
    builder.create<vmi::ScatterOp>(store.getValue(), store.getDestination(), store.getOffset(),
                                   store.getMask(), nullptr);
    return {};
  }

  Vecs expand(vmi::TransposeOp transpose) {
    constexpr int64_t side = 16, length = side * side;
    Type lane = builder.unsignedLane(16);
    Vec lanes = Vec::ramp(builder, lane, length), all = Vec::firstLanes(builder, length, length);
    Vec from = ((lanes & (side - 1)) * side) + (lanes >> llvm::Log2_64(side));
    Value moved = builder.create<vmi::GatherOp>(
        Value(lanes).getType(), builder.castPointer(transpose.getSource(), lane), from, all, nullptr);
    builder.create<vmi::StoreOp>(moved, builder.castPointer(transpose.getDestination(), lane),
                                 builder.index(0), Value(), Value(), Value(), all, nullptr, nullptr, nullptr);
    return {};
  }

  Operation *op;
  VectorBuilder builder;
};

LogicalResult expandComposite(Operation *op) {
  Operation *before = op->getPrevNode();
  std::optional<Vecs> results = CompositeExpander(op).expand();
  if (!results)
    return success();
  // The loads and stores that were just built check the pointer's element type.
  for (Operation *built = op->getPrevNode(); built != before; built = built->getPrevNode())
    if (failed(verify(built)))
      return failure();
  op->replaceAllUsesWith(valuesOf(*results));
  op->erase();
  return success();
}

struct ExpandComposites : pto::impl::ExpandCompositesBase<ExpandComposites> {
  void runOnOperation() override {
    WalkResult result = getOperation().walk([](Operation *op) {
      bool mayBeComposite =
          op->getName().getStringRef().starts_with(vmi::opPrefix) || isa<vmi::TransposeOp>(op);
      return WalkResult(mayBeComposite ? expandComposite(op) : success());
    });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};

} // namespace
