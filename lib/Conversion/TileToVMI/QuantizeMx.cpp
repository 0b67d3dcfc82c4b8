// tquant.mx: groups of 32 elements become fp8 or fp4 and one shared power of two.
#include "Formulas.h"
#include "Lowerings.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/Physical/CubeBase.h"
#include "pto/Dialect/Tile/AxisOps.h"

using namespace mlir;

namespace pto::tiles {
namespace {

class MxQuantizer {
public:
  explicit MxQuantizer(TQuantMxOp op)
      : op(op), builder(op), source(Tile::of(op.getSrc())), isFp4(op.getQuantType() == QuantType::MxFp4),
        codes(Grid::of(Tile::of(op.getDst())).sharedBy(isFp4 ? 2 : 1)) {}

  LogicalResult alongRows() {
    Domain domain = Domain::of(source);
    // A result of one row has the groups of all rows, end to end.
    auto groupsIn = [&](Value value) {
      Tile tile = Tile::of(value);
      Grid grid = Grid::of(tile).sharedBy(groupSize);
      if (mostValid(tile.type).rows == 1)
        grid.rowStride = domain.most.cols / groupSize;
      return grid;
    };
    Grid exponents = groupsIn(op.getExp());
    Step step{
        op, domain, {Grid::of(source)}, {codes, exponents, groupsIn(op.getMax()), groupsIn(op.getScaling())}};
    step.laneBytes = 4;
    step.body = [&](VectorBuilder &inner, const Chunk &chunk, ArrayRef<Vec> x) -> Vecs {
      Vec wide = x[0].toF32();
      Vec largest = wide.abs().reduced("vcmax", inner.allLanesOf(wide), chunk.width / groupSize);
      Vec exponent = exponentOf(largest), scale = scaleOf(exponent);
      return {encode(wide, scale.repeated(groupSize)), asByte(exponent), largest.to(x[0].lane()),
              scale.to(x[0].lane())};
    };
    return failure(failed(emitAlone(step)) || (op.getExpZz() && failed(packExponents(domain, exponents))));
  }

  LogicalResult downColumns() {
    Domain whole = Domain::of(source);
    Domain groups = Domain::of(builder.div(whole.rows, groupSize), whole.cols,
                               {whole.most.rows / groupSize, whole.most.cols});
    Grid largest = Grid::of(Tile::of(op.getMax()));
    return failure(failed(encodeBands(groups, largest)) || failed(storeScales(groups, largest)));
  }

private:
  static constexpr int64_t groupSize = TQuantMxOp::groupSize;
  /// The code of E8M0 that stands for NaN.
  static constexpr int notANumber = 255;

  /// The biased exponent of a group whose largest magnitude is `largest`, in words.
  Vec exponentOf(Vec largest) {
    Vec exponent = largest;
    if (op.getQuantScaleAlg() == ScaleAlgorithm::Ocp) {
      // The group's top binade becomes the format's.
      exponent = ((largest.asWords() >> 23) - (isFp4 ? 2 : 8)).max(0);
    } else {
      // The least power of two that brings the group within the format's range.
      Vec bits = (largest * (1.0F / (isFp4 ? 6.0F : 448.0F))).asWords();
      exponent = (bits > 0x400000).select(((bits + 0x7FFFFF) >> 23).min(notANumber - 1), 0);
    }
    return largest.isNaN().select(notANumber, exponent);
  }

  /// The reciprocal of the power of two.
  static Vec scaleOf(Vec exponent) {
    Vec scale = ((exponent.filled(254) - exponent) << 23).max(0x400000).asF32();
    return exponent.equals(notANumber).select(NAN, scale);
  }

  static Vec asByte(Vec exponent) { return exponent.to(exponent.builder->unsignedLane(8)); }

  Vec encode(Vec x, Vec scale) {
    MLIRContext *context = op.getContext();
    Vec scaled = x * scale;
    if (!isFp4)
      return scaled.to(Float8E4M3FNType::get(context), Rounding::NearestEven, true);
    // Only bf16 converts to fp4. A sticky bit keeps the bits that it lacks from being rounded twice.
    Vec bits = scaled.asUnsigned();
    if (!source.type.getElementType().isBF16())
      scaled = (bits | ((bits & 0xFFFF).min(1) << 16)).asF32();
    return convert(scaled.to(BFloat16Type::get(context), Rounding::TowardZero), F4E2M1x2Type::get(context),
                   {})[0];
  }

  /// Each band of 32 rows is read twice: for its largest magnitudes, and then to be scaled.
  LogicalResult encodeBands(const Domain &groups, const Grid &largest) {
    auto loop = builder.create<scf::ForOp>(builder.index(0), groups.rows, builder.index(1));
    Operation *end = loop.getBody()->getTerminator();
    ScalarBuilder inLoop(end);
    Value first = inLoop.mul(loop.getInductionVar(), groupSize);
    Domain band{inLoop.index(groupSize), groups.cols, {groupSize, groups.most.cols}};
    Grid values = Grid::of(source).from(inLoop, first, 0);
    Grid own = largest.from(inLoop, loop.getInductionVar(), 0).firstRow();

    Step measure{op, band, {values}, {own}};
    measure.reduction = {Formula::Max, values.lane, /*alongRows=*/false};
    measure.body = [](VectorBuilder &, const Chunk &, ArrayRef<Vec> x) { return Vecs{x[0].abs()}; };
    Step scale{op, band, {values, own}, {codes.from(inLoop, first, 0)}};
    scale.laneBytes = 4;
    scale.body = [&](VectorBuilder &, const Chunk &, ArrayRef<Vec> x) {
      return Vecs{encode(x[0].toF32(), scaleOf(exponentOf(x[1].toF32())))};
    };
    return failure(failed(emitAlone(measure, end)) || failed(emitAlone(scale, end)));
  }

  LogicalResult storeScales(Domain groups, const Grid &largest) {
    // Interleaved, the exponents of two bands share a row.
    int64_t bands = op.getInterleave() ? 2 : 1;
    Step step{op, Domain::of(builder.div(groups.rows, bands), groups.cols,
                             {groups.most.rows / bands, groups.most.cols})};
    step.outputs = {Grid::of(Tile::of(op.getExp())).inWays(bands)};
    for (int64_t band = 0; band < bands; ++band) {
      step.inputs.emplace_back(largest.from(builder, band, 0)).rowStride *= bands;
      step.outputs.emplace_back(Grid::of(Tile::of(op.getScaling())).from(builder, band, 0)).rowStride *=
          bands;
    }
    step.laneBytes = 4;
    step.body = [&](VectorBuilder &, const Chunk &, ArrayRef<Vec> x) {
      Vecs exponents, scales;
      for (Vec magnitude : x) {
        Vec exponent = exponentOf(magnitude.toF32());
        exponents.push_back(asByte(exponent));
        scales.push_back(scaleOf(exponent).to(magnitude.lane()));
      }
      exponents.append(scales);
      return exponents;
    };
    return emitAlone(step);
  }

  /// Into boxes of two exponents for each of 16 rows, which go across first.
  LogicalResult packExponents(const Domain &domain, const Grid &exponents) {
    Type pair = builder.unsignedLane(16);
    int64_t pairs = domain.most.cols / groupSize / 2;
    Value boxes = builder.castPointer(Tile::of(op.getExpZz()).pointer, pair);
    Step step{op, Domain::of(builder.alignUp(domain.rows, fractalRows), builder.index(pairs),
                             {static_cast<int64_t>(llvm::alignTo(domain.most.rows, fractalRows)), pairs})};
    step.inputs = {exponents.sharedBy(1).as(builder, pair), Grid::rowNumbers(pair),
                   Grid::columnNumbers(pair)};
    step.inputs[0].bounds = Domain::of(domain.rows, step.domain.cols, {domain.most.rows, pairs});
    step.body = [&](VectorBuilder &inner, const Chunk &chunk, ArrayRef<Vec> x) {
      Vec row = x[2], line = row & (fractalRows - 1);
      scatter(x[0], boxes, ((row - line) * static_cast<double>(pairs)) + (x[3] * fractalRows) + line,
              chunk.mask(inner));
      return Vecs();
    };
    return emitAlone(step);
  }

  TQuantMxOp op;
  VectorBuilder builder;
  Tile source;
  bool isFp4;
  Grid codes;
};

} // namespace

std::optional<LogicalResult> lowerQuantizeMx(Operation *op) {
  auto quantize = dyn_cast<TQuantMxOp>(op);
  if (!quantize)
    return std::nullopt;
  MxQuantizer quantizer(quantize);
  return quantize.getGrpAxis() == GroupAxis::Axis1 ? quantizer.alongRows() : quantizer.downColumns();
}

} // namespace pto::tiles
