// Chooses the shape of a nest's chunks, and the order in which it visits them.
#include "Nest.h"

#include "pto/Dialect/Physical/CubeBase.h"
#include "llvm/ADT/SmallBitVector.h"

using namespace mlir;

namespace pto::tiles {

/// A row of up to this many registers is one chunk, and needs no loop over its columns.
constexpr int64_t registersInRow = 4, registersInReducedRow = 8;
constexpr int64_t blocksInRegister = chip::vectorBytes / blockBytes;

void Step::orient() {
  const Grid &lead = reduction || outputs.empty() ? inputs.front() : outputs.front();
  bool runsDown = domain.most.cols == 1 ? domain.most.rows > 1 : domain.most.rows > 1 && lead.colStride > 1;
  auto all = llvm::concat<Grid>(inputs, outputs);
  if (runsDown && llvm::all_of(all, [](const Grid &grid) { return grid.isPlain(); })) {
    domain = domain.transposed();
    for (Grid &grid : all)
      grid = grid.transposed();
    if (reduction)
      reduction->alongRows = !reduction->alongRows;
  }
  // The one row of a tile is the same grid whatever its pitch.
  if (domain.most.rows == 1)
    for (Grid &grid : all)
      grid.rowStride = 0;
}

Extents Nest::most() const {
  Extents extents = steps.front().domain.most;
  return isFlat ? Extents{1, extents.rows * extents.cols} : extents;
}

SmallVector<Grid, 8> Nest::grids() const {
  SmallVector<Grid, 8> all(loads.begin(), loads.end());
  for (const Step &step : steps)
    if (!step.isTemporary)
      llvm::append_range(all, step.outputs);
  return all;
}

int64_t Nest::widestLaneBytes() const {
  int64_t bytes = 1;
  for (const Step &step : steps) {
    bytes = std::max(bytes, step.laneBytes);
    for (const Grid &grid : llvm::concat<const Grid>(step.inputs, step.outputs))
      bytes = std::max(bytes, grid.elementBytes() / grid.share);
  }
  return bytes;
}

bool Nest::reduces(bool alongRows) const {
  return llvm::any_of(
      steps, [&](const Step &step) { return step.reduction && step.reduction->alongRows == alongRows; });
}

//===--- Which values stay in registers ---===//

bool Nest::connect() {
  Extents extents = most();
  for (auto [number, step] : llvm::enumerate(steps)) {
    if (!step.domain.isSameAs(steps.front().domain))
      return false;
    SmallVector<Source, 3> &own = sources.emplace_back();
    for (const Grid &input : step.inputs) {
      std::optional<Source> source;
      // The latest step that writes any of the input must have written just that.
      for (unsigned earlier = number; input.isInMemory() && !source && earlier-- > 0;)
        for (auto [index, output] : llvm::enumerate(steps[earlier].outputs)) {
          if (!output.span(extents).mayMeet(input.span(extents)))
            continue;
          const std::optional<Reduction> &reduction = steps[earlier].reduction;
          if (!output.isSameAs(input) || input.bounds || output.rowLength ||
              (reduction && !reduction->alongRows))
            return false;
          source = {earlier, static_cast<unsigned>(index)};
        }
      if (!source) {
        const Grid *equal = llvm::find_if(
            loads, [&](const Grid &load) { return load.isSameAs(input) && !load.bounds && !input.bounds; });
        source = {std::nullopt, static_cast<unsigned>(equal - loads.begin())};
        if (equal == loads.end())
          loads.push_back(input);
      }
      own.push_back(*source);
    }
  }
  return true;
}

//===--- The shape of a chunk ---===//

/// Whether one instruction moves several rows of `grid`, or one for each of their blocks.
static bool suitsShortRows(const Grid &grid, int64_t cols) {
  if (!grid.isInMemory())
    return grid.rowStride == 0;
  if (!grid.isPlain() || grid.bounds || grid.colStride > 1)
    return false;
  auto fillsBlocks = [&](int64_t elements) { return elements * grid.elementBytes() % blockBytes == 0; };
  return grid.colStride == 0 ||
         (grid.address.constant % blockBytes == 0 &&
          (grid.rowStride == cols || (fillsBlocks(cols) && fillsBlocks(grid.rowStride))));
}

void Nest::chooseChunks() {
  const Domain &domain = steps.front().domain;
  SmallVector<Grid, 8> all = grids();
  std::optional<int64_t> cols = knownNumber(domain.cols);
  bool reducesAny = reduces(true) || reduces(false);
  isFlat = cols && domain.most.rows > 1 && !reducesAny && llvm::all_of(all, [&](const Grid &grid) {
             return grid.rowStride * grid.share == *cols * grid.colStride && !grid.bounds && !grid.rowLength;
           });

  int64_t perRegister = chip::vectorBytes / widestLaneBytes();
  int64_t longestRow = registersInRow * perRegister;
  width = reducesAny || (most().rows > 1 && most().cols <= longestRow) ? longestRow : perRegister;
  // A row that is one chunk has its reduction at once, so the ops that use that can share its nest.
  auto findsPosition = [](const Step &step) {
    return step.reduction && llvm::is_contained({Formula::ArgMax, Formula::ArgMin}, step.reduction->formula);
  };
  if (reduces(true) && most().cols > longestRow && most().cols <= registersInReducedRow * perRegister &&
      llvm::none_of(steps, findsPosition) &&
      llvm::all_of(all, [](const Grid &grid) { return grid.isPlain(); }))
    width = registersInReducedRow * perRegister;
  for (const Step &step : steps)
    for (const Grid &grid : llvm::concat<const Grid>(step.inputs, step.outputs)) {
      if (!grid.isPlain())
        granule = std::max({granule, grid.share, grid.ways > 1 ? blockBytes / grid.elementBytes() : 1});
      // A chunk's part of a shared grid should be a whole block, since shorter loads and stores are slow.
      if (grid.share > 1)
        width = std::max(width,
                         std::min<int64_t>(grid.share * blockBytes / grid.elementBytes(), chip::vectorBytes));
    }

  int64_t rows = std::max(blocksInRegister, perRegister / domain.most.cols);
  if (!isFlat && cols && *cols > 1 && llvm::isPowerOf2_64(*cols) && 2 * *cols <= perRegister &&
      granule == 1 && domain.most.rows >= blocksInRegister && !reduces(false) &&
      llvm::all_of(all, [&](const Grid &grid) { return suitsShortRows(grid, *cols); }))
    height = std::min<int64_t>(rows, llvm::bit_floor<uint64_t>(domain.most.rows));
}

/// Fusion changes no stored bit, so a sum must be cut into the same chunks as when it runs alone.
bool Nest::keepsOrderOfSums() const {
  return llvm::all_of(steps, [&](const Step &step) {
    if (!step.reduction || !step.reduction->alongRows || !step.reduction->dependsOnOrder())
      return true;
    Step stored = step;
    stored.isTemporary = false;
    std::optional<Nest> alone = plan(stored);
    return alone && alone->height == height && alone->width == width && alone->granule == granule;
  });
}

bool Nest::fitsInRegisters() const {
  // The others are left for constants, and for the scheduler to overlap chunks with.
  constexpr int64_t usableRegisters = 24;
  int64_t perVector =
      llvm::divideCeilSigned(height * std::min(width, most().cols) * widestLaneBytes(), chip::vectorBytes);
  // A vector lives from the step that makes or first loads it to the last that uses it.
  DenseMap<std::pair<unsigned, unsigned>, std::pair<unsigned, unsigned>> lives;
  int64_t held = 0;
  for (auto [number, own] : llvm::enumerate(sources))
    for (const Source &source : own)
      lives
          .try_emplace({source.step.value_or(steps.size()), source.index},
                       source.step.value_or(number - 1) + 1, 0)
          .first->second.second = number;
  for (const Grid &load : loads)
    held += load.rowStride == 0 && most().rows > 1;
  for (const Step &step : steps)
    held += step.reduction && !(step.reduction->alongRows && rowIsOneChunk());
  return llvm::all_of(llvm::seq<unsigned>(steps.size()), [&](unsigned number) {
    int64_t live = llvm::count_if(llvm::make_second_range(lives), [&](std::pair<unsigned, unsigned> life) {
      return life.first <= number && number <= life.second;
    });
    return (held + live + steps[number].temporaries - 1) * perVector <= usableRegisters;
  });
}

//===--- The order of the chunks ---===//

namespace {

/// The orders in which no store overwrites what a later chunk loads.
struct SafeOrders {
  bool rowsForward = true, rowsBackward = true, columnsForward = true, columnsBackward = true;
  bool columnsOuter = true;

  void keepFor(const Grid &written, const Grid &read, Extents most);

private:
  /// The written row starts `lead` bytes past the row that is read.
  void keepWithinRow(const Grid &written, const Grid &read, int64_t lead, int64_t cols);
};

} // namespace

/// The first and the last row of `grid` that reach into the bytes [begin, end), counted from its pointer.
static std::pair<int64_t, int64_t> rowsAmong(const Grid &grid, Extents part, int64_t begin, int64_t end) {
  int64_t pitch = grid.rowStride * grid.elementBytes(), length = grid.rowBytes(part.cols);
  if (pitch == 0)
    return {begin < length && end > 0 ? 0 : part.rows, part.rows - 1};
  return {std::max<int64_t>(llvm::divideFloorSigned(begin - length, pitch) + 1, 0),
          std::min(llvm::divideFloorSigned(end - 1, pitch), part.rows - 1)};
}

bool overwrites(const Grid &written, Extents writtenPart, const Grid &read, Extents readPart) {
  Span to = written.span(writtenPart), from = read.span(readPart);
  return to.surelyMeets(from) && llvm::any_of(llvm::seq(writtenPart.rows), [&](int64_t row) {
           int64_t begin = from.start.distanceTo(to.start).value_or(0) +
                           (row * written.rowStride * written.elementBytes());
           auto [first, last] = rowsAmong(read, readPart, begin, begin + written.rowBytes(writtenPart.cols));
           return first <= last;
         });
}

void SafeOrders::keepWithinRow(const Grid &written, const Grid &read, int64_t lead, int64_t cols) {
  // A row's own value is loaded before all its chunks, or stored after them.
  if (written.colStride == 0 || read.colStride == 0)
    return;
  auto advance = [&](const Grid &grid) { return cols * grid.colStride * grid.elementBytes() / grid.share; };
  int64_t lastLead = lead + advance(written) - advance(read);
  columnsForward &= std::max(lead, lastLead) <= 0;
  columnsBackward &= std::min(lead, lastLead) >= 0;
}

void SafeOrders::keepFor(const Grid &written, const Grid &read, Extents most) {
  Span to = written.span(most), from = read.span(most);
  if (!to.surelyMeets(from) || written.isSameAs(read))
    return;
  int64_t writtenPitch = written.rowStride * written.elementBytes(),
          readPitch = read.rowStride * read.elementBytes();
  // A column reduction stores its one row after it has loaded the same columns of all rows.
  bool storesOnce = writtenPitch == 0;
  for (int64_t row = 0; row < (storesOnce ? 1 : most.rows); ++row) {
    int64_t begin = from.start.distanceTo(to.start).value_or(0) + (row * writtenPitch);
    auto [first, last] = rowsAmong(read, most, begin, begin + written.rowBytes(most.cols));
    if (first > last)
      continue;
    if (storesOnce) {
      keepWithinRow(written, read, begin - (first * readPitch), most.cols);
      keepWithinRow(written, read, begin - (last * readPitch), most.cols);
      columnsOuter &= read.colStride != 0;
      continue;
    }
    columnsOuter = false;
    rowsForward &= last <= row;
    rowsBackward &= first >= row;
    if (first <= row && row <= last)
      keepWithinRow(written, read, begin - (row * readPitch), most.cols);
  }
}

bool Nest::chooseOrder() {
  Extents extents = most();
  bool isFused = steps.size() > 1;
  auto flattened = [&](const Grid &grid) { return isFlat ? grid.firstRow() : grid; };
  SafeOrders safe;
  SmallVector<Span> stored;
  for (auto [number, step] : llvm::enumerate(steps))
    for (const Grid &output : step.outputs) {
      Span span = flattened(output).span(extents);
      auto meets = [&](const Span &other) { return span.mayMeet(other); };
      // A gather reads memory, and anywhere in its table.
      for (auto [reader, other] : llvm::enumerate(steps))
        if (isFused && (!step.isTemporary || reader > number) && llvm::any_of(other.tables, meets))
          return false;
      if (step.isTemporary)
        continue;
      if (isFused && llvm::any_of(stored, meets))
        return false;
      stored.push_back(span);
      for (const Grid &load : loads) {
        // If a row is one chunk, what all rows share is loaded before the loop.
        if (!load.isInMemory() || (load.rowStride == 0 && rowIsOneChunk()))
          continue;
        Span read = flattened(load).span(extents);
        if (isFused && span.mayMeet(read) && !span.surelyMeets(read))
          return false;
        safe.keepFor(flattened(output), flattened(load), extents);
      }
    }

  rowsGoBackward = !safe.rowsForward && !(extents.rows == height && knownNumber(steps.front().domain.rows));
  columnsGoBackward = !safe.columnsForward && !rowIsOneChunk();
  if ((rowsGoBackward && (!safe.rowsBackward || reduces(false))) ||
      (columnsGoBackward && (!safe.columnsBackward || reduces(true))))
    return false;
  if (reduces(false)) {
    columnsAreOuter = true;
    return !reduces(true) && (safe.columnsOuter || rowIsOneChunk());
  }
  // With the columns outside, what all rows share is loaded once.
  auto count = [&](int64_t Grid::*stride) {
    return llvm::count_if(loads, [&](const Grid &load) { return load.isInMemory() && load.*stride == 0; });
  };
  columnsAreOuter = safe.columnsOuter && !rowIsOneChunk() && !reduces(true) &&
                    extents.rows >= blocksInRegister && count(&Grid::rowStride) > count(&Grid::colStride);
  return true;
}

//===--- Barriers ---===//

/// A store that lands on what an earlier trip loaded needs a barrier before it, and a barrier in every trip
/// would stall the unit. A result that is narrower than its source falls ever further behind it, so a few
/// loops of growing length need barriers only between them. False if no such cuts exist.
bool Nest::cutLoop() {
  constexpr size_t mostCuts = 8;
  Extents extents = most();
  SmallVector<std::pair<Grid, Grid>, 0> trailing;
  for (const Step &step : steps)
    for (const Grid &output : ArrayRef(step.outputs).take_front(step.isTemporary ? 0 : step.outputs.size()))
      for (const Grid &load : loads) {
        Grid written = isFlat ? output.firstRow() : output, read = isFlat ? load.firstRow() : load;
        bool isLoadedFirst = load.rowStride == 0 && rowIsOneChunk();
        if (load.isInMemory() && !isLoadedFirst && !written.isSameAs(read) &&
            overwrites(written, extents, read, extents))
          trailing.emplace_back(written, read);
      }
  if (trailing.empty() || columnsAreOuter)
    return true;
  // Within a trip too, the fewer chunks the fewer barriers.
  width = std::max(width, registersInRow * chip::vectorBytes / widestLaneBytes());
  if (rowsGoBackward || columnsGoBackward || (extents.rows == 1 && reduces(true)))
    return false;

  bool byRows = extents.rows > 1;
  auto pitchOf = [&](const Grid &grid) {
    return grid.elementBytes() * (byRows ? height * grid.rowStride : width * grid.colStride / grid.share);
  };
  int64_t trips = byRows ? extents.rows / height : extents.cols / width;
  for (int64_t first = 0; cuts.size() <= mostCuts;) {
    int64_t end = trips;
    for (const auto &[written, read] : trailing) {
      int64_t length = written.span(byRows ? Extents{height, extents.cols} : Extents{1, width}).bytes;
      int64_t room = (first * pitchOf(read)) - read.address.distanceTo(written.address).value_or(0) - length;
      end = std::min(end, llvm::divideFloorSigned(room, std::max<int64_t>(pitchOf(written), 1)) + 1);
    }
    first = std::max(end, first + 1);
    if (first >= trips)
      return true;
    cuts.push_back(first);
  }
  cuts.clear();
  return false;
}

/// Whether each store over a load has a value that comes from that load, so that registers order the two.
bool Nest::storesFollowFromLoads() const {
  SmallVector<llvm::SmallBitVector> usedLoads;
  for (auto [step, own] : llvm::zip_equal(steps, sources)) {
    llvm::SmallBitVector used(loads.size());
    for (const Source &source : own)
      source.step ? used |= usedLoads[*source.step] : used.set(source.index);
    usedLoads.push_back(used);
    for (auto [index, load] : llvm::enumerate(loads))
      if (!step.isTemporary && !used[index] && (most().rows > height || !rowIsOneChunk()) &&
          llvm::any_of(step.outputs, [&](const Grid &output) { return output.isSameAs(load); }))
        return false;
  }
  return true;
}

std::optional<Nest> Nest::plan(ArrayRef<Step> steps) {
  Nest nest;
  nest.steps.assign(steps.begin(), steps.end());
  if (!nest.connect())
    return std::nullopt;
  nest.chooseChunks();
  if (!nest.chooseOrder())
    return std::nullopt;
  bool hasFewBarriers = nest.cutLoop();
  if (steps.size() == 1)
    return nest;
  if (!hasFewBarriers || !nest.storesFollowFromLoads())
    return std::nullopt;
  // A row's reduction is complete only after its last chunk.
  for (ArrayRef<Source> own : nest.sources)
    for (const Source &source : own)
      if (source.step && steps[*source.step].reduction && !nest.rowIsOneChunk())
        return std::nullopt;
  if (!nest.keepsOrderOfSums() || !nest.fitsInRegisters())
    return std::nullopt;
  return nest;
}

LogicalResult emitAlone(Step step, Operation *before) {
  step.orient();
  std::optional<Nest> nest = Nest::plan(step);
  if (!nest)
    return step.op->emitOpError(
        "would overwrite elements of a source before it has read them; give its result "
        "an address of its own");
  nest->emit(before ? before : step.op);
  return success();
}

} // namespace pto::tiles
