// The one loop generator. A tile op describes itself as a Step: a body on logical vectors, and the grids that
// it reads and writes. A Nest supplies the loops and the tails for one step, or for several that share them.
#pragma once

#include "Grid.h"
#include "pto/Dialect/Tile/Computation.h"

namespace pto::tiles {

/// Combines values along rows or down columns. Its state is a vector of `lane`, and for an arg reduction a
/// second one of positions.
struct Reduction {
  Formula formula;
  Type lane;
  bool alongRows;

  Vecs identity(VectorBuilder &builder, int64_t length) const;
  /// Lane by lane. `earlier` holds the lower positions.
  Vecs combine(llvm::ArrayRef<Vec> earlier, llvm::ArrayRef<Vec> later) const;
  /// A lane for each row of `chunk`.
  Vecs acrossLanes(llvm::ArrayRef<Vec> lanes, const Chunk &chunk) const;
  bool dependsOnOrder() const {
    return !lane.isInteger() && (formula == Formula::Add || formula == Formula::Mul);
  }
};

struct Step {
  /// From what the inputs' loads give, in order, to what the outputs' stores take, or to a reduction's state.
  using Body = std::function<Vecs(VectorBuilder &, const Chunk &, llvm::ArrayRef<Vec>)>;

  mlir::Operation *op;
  Domain domain;
  llvm::SmallVector<Grid, 3> inputs;
  llvm::SmallVector<Grid, 1> outputs;
  Body body;
  /// If set, there is one output, which gets the last vector of the final state.
  std::optional<Reduction> reduction;
  /// What the body gathers from.
  llvm::SmallVector<Span, 0> tables;
  /// The widest lanes that the body computes in, if no grid has them.
  int64_t laneBytes = 1;
  /// Roughly how many vectors the body needs at once, besides its inputs.
  int64_t temporaries = 1;
  /// Whether only steps of the same nest read the outputs, which then need not be stored.
  bool isTemporary = false;

  /// Transposes it if that lets vectors follow memory.
  void orient();
};

/// The body of a step that only moves elements.
Vecs passThrough(VectorBuilder &, const Chunk &, llvm::ArrayRef<Vec> inputs);

/// How a row is cut into chunks: some full ones, and then a tail.
class Columns {
public:
  /// The tail's width is rounded up to a power of two and to at least `granule`, if that is more than 1.
  Columns(VectorBuilder &builder, const Domain &domain, int64_t width, int64_t granule = 1);

  using Visitor = llvm::function_ref<Vecs(const Chunk &, llvm::ArrayRef<Vec> carried)>;
  /// Hands `carried` through all chunks of `height` rows from `row` on.
  Vecs forEach(Value row, int64_t height, llvm::ArrayRef<Vec> carried, Visitor visit,
               bool backward = false) const;
  /// The same for the full chunks from number `first` on.
  Vecs forEachFull(Value row, int64_t first, llvm::ArrayRef<Vec> carried, Visitor visit,
                   bool backward = false) const;
  Chunk full(Value row, IntOperand number) const;
  std::optional<Chunk> tail(Value row, int64_t height = 1) const;

  /// Where to split the loop over the full chunks, if it goes forward.
  llvm::ArrayRef<int64_t> cuts;
  /// How many full chunks there are. A row that fits in one chunk has only a tail.
  Value fullChunks;

private:
  VectorBuilder &builder;
  int64_t width, tailWidth = 0;
  Value tailCount;
};

/// Builds a vector scope before `op`, and runs `body` with a builder inside it.
void inScope(mlir::Operation *op, llvm::function_ref<void(VectorBuilder &)> body);

class Nest {
public:
  /// The steps must be oriented. Nothing if no one nest gives the results of running them one after another,
  /// each reading all its inputs before it writes.
  static std::optional<Nest> plan(llvm::ArrayRef<Step> steps);
  /// Builds a vector scope before `op`.
  void emit(mlir::Operation *op) const;

  /// Where an input comes from: an output of an earlier step, or else one of `loads`.
  struct Source {
    std::optional<unsigned> step;
    unsigned index;
  };

  llvm::SmallVector<Step, 1> steps;
  llvm::SmallVector<llvm::SmallVector<Source, 3>, 1> sources;
  llvm::SmallVector<Grid, 4> loads;
  /// Whether the rows follow one another in every grid, and are taken as one long row.
  bool isFlat = false;
  int64_t height = 1, width = 1, granule = 1;
  bool columnsAreOuter = false, rowsGoBackward = false, columnsGoBackward = false;

  /// The outer loop, over chunks of rows or else along the one row, is split before these trips: see cutLoop.
  llvm::SmallVector<int64_t> cuts;

  Extents most() const;
  bool rowIsOneChunk() const { return most().cols <= width; }

private:
  bool connect();
  void chooseChunks();
  bool chooseOrder();
  bool cutLoop();
  bool storesFollowFromLoads() const;
  bool keepsOrderOfSums() const;
  bool fitsInRegisters() const;
  llvm::SmallVector<Grid, 8> grids() const;
  int64_t widestLaneBytes() const;
  bool reduces(bool alongRows) const;
};

/// Whether any of `writtenPart` of one grid is known to lie in `readPart` of another.
bool overwrites(const Grid &written, Extents writtenPart, const Grid &read, Extents readPart);

/// Plans and builds the nest of one step, by default before its op. It fails, with an error, if the step's
/// results lie on its sources in a way that no order of the chunks survives.
mlir::LogicalResult emitAlone(Step step, mlir::Operation *before = nullptr);

} // namespace pto::tiles
