// Builds the loops of a nest that has been planned.
#include "Nest.h"

#include "pto/Dialect/Core/StructureOps.h"
#include "pto/Dialect/Physical/CubeBase.h"

#include <map>

using namespace mlir;

namespace pto::tiles {

Vecs passThrough(VectorBuilder &, const Chunk &, ArrayRef<Vec> inputs) { return Vecs(inputs); }

void inScope(Operation *op, function_ref<void(VectorBuilder &)> body) {
  VectorBuilder builder(op);
  auto scope = builder.create<VecScopeOp>();
  builder.createBlock(&scope.getBody());
  builder.shareInvariantsOf(scope);
  body(builder);
  if (isMemoryEffectFree(scope))
    scope.erase();
}

/// Visits the numbers in [first, end), in either order. Going forward, a new loop starts at each of `cuts`.
static Vecs countThrough(VectorBuilder &builder, IntOperand first, Value end, bool backward,
                         ArrayRef<Vec> carried, function_ref<Vecs(Value, ArrayRef<Vec>)> visit,
                         ArrayRef<int64_t> cuts = {}) {
  if (!cuts.empty()) {
    Vecs before = countThrough(builder, first, builder.min(end, cuts.back()), backward, carried, visit,
                               cuts.drop_back());
    return countThrough(builder, cuts.back(), end, backward, before, visit);
  }
  return vecsOf(
      builder, builder.forEach(first, end, 1, valuesOf(carried), [&](Value counter, ValueRange values) {
        Value number = backward ? builder.sub(builder.sub(builder.add(end, first), 1), counter) : counter;
        return valuesOf(visit(number, vecsOf(builder, values)));
      }));
}

//===--- Columns ---===//

Columns::Columns(VectorBuilder &builder, const Domain &domain, int64_t width, int64_t granule)
    : builder(builder), width(width) {
  bool isOneChunk = domain.most.cols <= width;
  fullChunks = isOneChunk ? builder.index(0) : builder.div(domain.cols, width);
  Value left = builder.sub(domain.cols, builder.mul(fullChunks, width));
  tailWidth = knownNumber(left).value_or(std::min(width, domain.most.cols));
  if (granule > 1 && tailWidth)
    tailWidth = std::max<int64_t>(llvm::bit_ceil<uint64_t>(tailWidth), granule);
  if (knownNumber(left) != tailWidth)
    tailCount = left;
}

Chunk Columns::full(Value row, IntOperand number) const {
  return {row, builder.mul(number, width), 1, width};
}

std::optional<Chunk> Columns::tail(Value row, int64_t height) const {
  if (tailWidth == 0)
    return std::nullopt;
  return Chunk{row, builder.mul(fullChunks, width), height, tailWidth, tailCount};
}

Vecs Columns::forEachFull(Value row, int64_t first, ArrayRef<Vec> carried, Visitor visit,
                          bool backward) const {
  return countThrough(
      builder, first, fullChunks, backward, carried,
      [&](Value number, ArrayRef<Vec> values) { return visit(full(row, number), values); }, cuts);
}

Vecs Columns::forEach(Value row, int64_t height, ArrayRef<Vec> carried, Visitor visit, bool backward) const {
  std::optional<Chunk> last = tail(row, height);
  Vecs values(carried);
  if (last && backward)
    values = visit(*last, values);
  values = forEachFull(row, 0, values, visit, backward);
  return last && !backward ? visit(*last, values) : values;
}

//===--- Nests ---===//

namespace {

class NestEmitter {
public:
  NestEmitter(const Nest &nest, VectorBuilder &builder)
      : nest(nest), builder(builder), domain(domainOf(nest, builder)),
        columns(builder, domain, nest.width, nest.granule), zero(builder.index(0)) {}

  void run() {
    if (domain.most.rows == 1)
      columns.cuts = nest.cuts;
    if (nest.columnsAreOuter) {
      columns.forEach(
          zero, 1, {}, [&](const Chunk &chunk, ArrayRef<Vec>) { return emitColumn(chunk); },
          nest.columnsGoBackward);
      return;
    }
    // Rows that are left over from the last chunk of several go one by one.
    Value tall = builder.div(domain.rows, nest.height), firstSingle = builder.mul(tall, nest.height);
    if (nest.rowIsOneChunk() && domain.most.rows > 1)
      for (int64_t height : {nest.height, int64_t{1}})
        if (std::optional<Chunk> chunk = columns.tail(zero, height))
          hold(*chunk, &Grid::rowStride);
    auto emitRows = [&](Value first, Value end, int64_t height) {
      countThrough(
          builder, first, end, nest.rowsGoBackward, {},
          [&](Value number, ArrayRef<Vec>) { return emitRow(builder.mul(number, height), height); },
          height == nest.height && domain.most.rows > 1 ? ArrayRef(nest.cuts) : ArrayRef<int64_t>());
    };
    if (nest.height > 1 && nest.rowsGoBackward)
      emitRows(firstSingle, domain.rows, 1);
    emitRows(zero, tall, nest.height);
    if (nest.height > 1 && !nest.rowsGoBackward)
      emitRows(firstSingle, domain.rows, 1);
  }

private:
  /// For each step that reduces, its state; for the others nothing.
  using States = SmallVector<Vecs, 1>;

  static Domain domainOf(const Nest &nest, VectorBuilder &builder) {
    const Domain &domain = nest.steps.front().domain;
    return nest.isFlat ? Domain{builder.index(1), builder.mul(domain.rows, domain.cols), nest.most()}
                       : domain;
  }

  /// Loads now, for all chunks of this shape, the inputs that do not move with `stride`.
  void hold(const Chunk &chunk, int64_t Grid::*stride) {
    for (auto [index, grid] : llvm::enumerate(nest.loads))
      if (grid.*stride == 0 && !grid.bounds && grid.isInMemory()) {
        Held &entry = held[{index, chunk.height, chunk.width}];
        builder.setLoc(readerOf(index)->getLoc());
        if (entry.parts.empty() || entry.stride == stride)
          entry = {grid.load(builder, chunk), stride};
      }
  }

  Operation *readerOf(size_t load) const {
    for (auto [step, sources] : llvm::zip_equal(nest.steps, nest.sources))
      if (llvm::any_of(sources, [&](auto source) { return !source.step && source.index == load; }))
        return step.op;
    llvm_unreachable("each load has a reader");
  }

  /// Runs every step on one chunk, and gives what the reductions have yet to combine.
  States emitChunk(const Chunk &chunk) {
    SmallVector<Vecs, 4> loaded(nest.loads.size());
    SmallVector<SmallVector<Vecs, 1>, 4> results;
    States states(nest.steps.size());
    for (auto [step, sources, state] : llvm::zip_equal(nest.steps, nest.sources, states)) {
      builder.setLoc(step.op->getLoc());
      Vecs inputs;
      for (auto [grid, source] : llvm::zip_equal(step.inputs, sources)) {
        Vecs &parts = source.step ? results[*source.step][source.index] : loaded[source.index];
        if (auto found = held.find({source.index, chunk.height, chunk.width}); parts.empty())
          parts = found != held.end() ? found->second.parts : nest.loads[source.index].load(builder, chunk);
        for (Vec part : parts)
          inputs.push_back(isa<VMIMaskType>(Value(part).getType()) ? part : part.as(grid.lane));
      }

      Vecs made = step.body(builder, chunk, inputs);
      SmallVector<Vecs, 1> &own = results.emplace_back();
      if (step.reduction && step.reduction->alongRows && nest.rowIsOneChunk()) {
        own.push_back(
            {finishRows(step, step.reduction->acrossLanes(made, chunk), chunk.row).repeated(chunk.width)});
      } else if (step.reduction) {
        state = made;
      } else {
        ArrayRef<Vec> left = made;
        for (const Grid &output : step.outputs) {
          own.emplace_back(left.take_front(output.ways));
          left = left.drop_front(output.ways);
          if (!step.isTemporary)
            output.store(chunk, own.back());
        }
      }
    }
    return states;
  }

  /// Stores a lane for each row from `row` on.
  Vec finishRows(const Step &step, ArrayRef<Vec> state, Value row) {
    Vec result = state.back().to(step.outputs[0].lane);
    if (!step.isTemporary)
      step.outputs[0].store({row, zero, result.length(), 1}, result);
    return result;
  }

  static Vecs flattened(const States &states) {
    Vecs all;
    for (const Vecs &state : states)
      llvm::append_range(all, state);
    return all;
  }

  Vecs identities(int64_t length) {
    Vecs all;
    for (const Step &step : nest.steps)
      if (step.reduction)
        llvm::append_range(all, step.reduction->identity(builder, length));
    return all;
  }

  /// Calls `visit` with each step that reduces and its part of `all`.
  void forEachState(ArrayRef<Vec> all, function_ref<void(unsigned, const Reduction &, ArrayRef<Vec>)> visit) {
    for (auto [number, step] : llvm::enumerate(nest.steps))
      if (step.reduction) {
        size_t size =
            step.reduction->formula == Formula::ArgMax || step.reduction->formula == Formula::ArgMin ? 2 : 1;
        builder.setLoc(step.op->getLoc());
        visit(number, *step.reduction, all.take_front(size));
        all = all.drop_front(size);
      }
  }

  Vecs accumulate(const Chunk &chunk, ArrayRef<Vec> carried) {
    States states = emitChunk(chunk);
    forEachState(carried, [&](unsigned number, const Reduction &reduction, ArrayRef<Vec> earlier) {
      states[number] = reduction.combine(earlier, states[number]);
    });
    return flattened(states);
  }

  Vecs emitColumn(Chunk chunk) {
    hold(chunk, &Grid::rowStride);
    Vecs totals = countThrough(builder, 0, domain.rows, false, identities(chunk.width),
                               [&](Value row, ArrayRef<Vec> carried) {
                                 return accumulate({row, chunk.col, 1, chunk.width, chunk.count}, carried);
                               });
    forEachState(totals, [&](unsigned number, const Reduction &, ArrayRef<Vec> state) {
      if (const Step &step = nest.steps[number]; !step.isTemporary)
        step.outputs[0].store(chunk, state.back().to(step.outputs[0].lane));
    });
    return {};
  }

  Vecs emitRow(Value row, int64_t height) {
    std::optional<Chunk> tail = columns.tail(row, height);
    if (tail && nest.rowIsOneChunk()) {
      hold(*tail, &Grid::colStride);
      emitChunk(*tail);
      return {};
    }
    if (!nest.rowIsOneChunk())
      hold(columns.full(row, 0), &Grid::colStride);
    if (tail)
      hold(*tail, &Grid::colStride);
    auto visit = [&](const Chunk &chunk, ArrayRef<Vec> carried) { return accumulate(chunk, carried); };
    if (llvm::none_of(nest.steps, [](const Step &step) { return step.reduction.has_value(); }))
      return columns.forEach(row, height, {}, visit, nest.columnsGoBackward);

    // Lanes are combined with one another only once, after the loop.
    bool startsWithChunk = knownNumber(columns.fullChunks) > 0;
    Vecs totals = startsWithChunk ? flattened(emitChunk(columns.full(row, 0))) : identities(nest.width);
    totals = columns.forEachFull(row, startsWithChunk, totals, visit);
    States rest = tail ? emitChunk(*tail) : States();
    forEachState(totals, [&](unsigned number, const Reduction &reduction, ArrayRef<Vec> state) {
      Vecs total = reduction.acrossLanes(state, columns.full(row, 0));
      finishRows(nest.steps[number],
                 tail ? reduction.combine(total, reduction.acrossLanes(rest[number], *tail)) : total, row);
    });
    return {};
  }

  struct Held {
    Vecs parts;
    int64_t Grid::*stride = nullptr;
  };

  const Nest &nest;
  VectorBuilder &builder;
  Domain domain;
  Columns columns;
  Value zero;
  /// By the load's index, and the height and width of a chunk.
  std::map<std::tuple<size_t, int64_t, int64_t>, Held> held;
};

} // namespace

void Nest::emit(Operation *op) const {
  inScope(op, [&](VectorBuilder &builder) { NestEmitter(*this, builder).run(); });
}

} // namespace pto::tiles
