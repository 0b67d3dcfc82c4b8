#include "Webs.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "pto/Analysis/Overwrites.h"
#include "pto/Dialect/Core/Caps.h"
#include "pto/Dialect/Tile/TileBase.h"
#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace pto;
using namespace pto::plan;

namespace {

/// What one operand of a tile op does to the memory.
struct Use {
  OpOperand *operand;
  Interval whole;
  /// It may read or write these, and surely replaces `replaced`. Each may be empty.
  Interval read{0, -1}, written{0, -1}, replaced{0, -1};
};

Interval including(Interval some, Interval more) { return some.isEmpty() ? more : some.hull(more); }

/// The bytes from `start` on that a write of the tile's valid region leaves no gap in.
Interval solidPartOf(const Tile &tile, int64_t start) {
  bool across = tile.type.runsAcross();
  int64_t along = getConstantIntValue(across ? tile.validCols : tile.validRows).value_or(0),
          lines = getConstantIntValue(across ? tile.validRows : tile.validCols).value_or(0);
  int64_t allLines = across ? tile.type.getRows() : tile.type.getCols();
  int64_t elements = along == tile.pitch ? along * lines : std::min<int64_t>(lines, 1) * along;
  if (tile.type.isBoxed() && (along != tile.pitch || lines != allLines))
    elements = 0;
  return {start, start + elements * tile.type.getElementBytes() - 1};
}

class WebFinder {
public:
  WebFinder(chip::Memory memory, AccessAnalysis &analysis) : memory(memory), analysis(analysis) {}

  std::optional<std::vector<Web>> run(func::FuncOp function) {
    if (function.walk<WalkOrder::PreOrder>([&](Operation *op) { return WalkResult(collect(op)); })
            .wasInterrupted())
      return std::nullopt;
    for (const Use &use : uses)
      for (Interval part : {use.read, use.written, use.replaced})
        if (!part.isEmpty())
          cuts.insert(cuts.end(), {part.least, part.greatest + 1});
    llvm::sort(cuts);
    cuts.erase(llvm::unique(cuts), cuts.end());

    unsigned entry = uses.size();
    classes.grow(entry);
    State state(cuts.size(), entry);
    follow(function, state);
    llvm::MapVector<unsigned, Web> webs;
    for (auto [index, use] : llvm::enumerate(uses)) {
      Web &web = webs[classes.findLeader(index)];
      web.bytes = web.operands.empty() ? use.whole : web.bytes.hull(use.whole);
      web.operands.push_back(use.operand);
      web.reachesEntry |= readsEntry.contains(index);
    }
    return std::vector<Web>(llvm::make_second_range(webs).begin(), llvm::make_second_range(webs).end());
  }

private:
  /// For each run of bytes between two cuts, the writes that may be the last: the index of a use,
  /// `uses.size()` for none, or a later number for one of `choices`.
  using State = std::vector<unsigned>;
  struct Choice {
    unsigned one, other;
    /// A read that has been joined with both.
    std::optional<unsigned> reader;
  };

  LogicalResult collect(Operation *op) {
    unsigned loops = 0;
    for (Operation *outer = op->getNumRegions() ? op : nullptr; outer; outer = outer->getParentOp())
      if (isa<LoopLikeOpInterface>(outer) && caps::renamedLoopDepth.isExceededBy(++loops, op->getLoc()))
        return failure();
    SmallVector<Access, 1> accesses = analysis.of(op);
    llvm::erase_if(accesses, [&](const Access &access) { return access.memory != memory; });
    auto effects = dyn_cast<MemoryEffectOpInterface>(op);
    if (accesses.empty() || !op->hasTrait<IsTileOp>() || !effects)
      return success(accesses.empty());

    size_t first = uses.size();
    for (OpOperand &operand : op->getOpOperands()) {
      auto type = dyn_cast<TileType>(operand.get().getType());
      if (!type || memoryOf(type.getSpace()) != memory)
        continue;
      Tile tile = Tile::of(operand.get());
      Interval start = analysis.scalars().affineOf(tile.pointer).span();
      MemoryAccess whole = wholeOf(operand.get());
      Interval extent{0, whole.bytes.constant - 1};
      for (const MemoryAccess::Level &level : whole.levels)
        extent.greatest += (level.count.constant - 1) * level.stride.constant;
      Use use{&operand, start + extent};
      for (const Access &access : accesses)
        if (access.base == tile.pointer) {
          use.whole = use.whole.hull(access.bytes);
          use.read = access.reads ? including(use.read, access.bytes) : use.read;
          use.written = access.writes ? including(use.written, access.bytes) : use.written;
        }
      if (!use.whole.isBounded())
        return failure();
      if (use.read.isEmpty() && use.written.isEmpty())
        continue;
      if (use.read.isEmpty() && start.least == start.greatest &&
          effects.getEffectOnValue<MemoryEffects::Write>(operand.get()) &&
          !effects.getEffectOnValue<MemoryEffects::Read>(operand.get()) &&
          fillsValidRegion(op, operand.get()))
        use.replaced = solidPartOf(tile, start.least).common(use.written);
      splitInPlace(use, effects);
      uses.push_back(use);
    }
    spans[op] = {first, uses.size()};
    return success(llvm::all_of(accesses, [&](const Access &access) {
      return llvm::any_of(ArrayRef(uses).drop_front(first), [&](const Use &use) {
        return Tile::of(use.operand->get()).pointer == access.base;
      });
    }));
  }

  /// In `tadd ins(%a, %b) outs(%a)` the last operand only writes, and the first only reads.
  void splitInPlace(Use &use, MemoryEffectOpInterface op) {
    if (!op->hasTrait<WorksInPlace>() || use.read.isEmpty() || use.written.isEmpty())
      return;
    Tile tile = Tile::of(use.operand->get());
    if (use.operand->getOperandNumber() + 1 < op->getNumOperands()) {
      use.written = {0, -1};
      return;
    }
    use.read = {0, -1};
    if (Interval start = analysis.scalars().affineOf(tile.pointer).span();
        start.least == start.greatest && fillsValidRegion(op, use.operand->get()))
      use.replaced = solidPartOf(tile, start.least).common(use.written);
  }

  MutableArrayRef<unsigned> partOf(State &state, Interval bytes) const {
    if (bytes.isEmpty())
      return {};
    size_t begin = llvm::lower_bound(cuts, bytes.least) - cuts.begin();
    return MutableArrayRef(state).slice(begin,
                                        llvm::lower_bound(cuts, bytes.greatest + 1) - cuts.begin() - begin);
  }

  unsigned either(unsigned one, unsigned other) {
    if (one == other)
      return one;
    if (choices.empty() || choices.back().one != one || choices.back().other != other)
      choices.push_back({one, other});
    return uses.size() + choices.size();
  }

  void join(unsigned reader, unsigned writes) {
    for (SmallVector<unsigned> work{writes}; !work.empty();) {
      unsigned next = work.pop_back_val();
      if (next < uses.size()) {
        classes.join(reader, next);
      } else if (next == uses.size()) {
        readsEntry.insert(reader);
      } else if (Choice &choice = choices[next - uses.size() - 1]; choice.reader) {
        classes.join(reader, *choice.reader);
      } else {
        choice.reader = reader;
        work.append({choice.one, choice.other});
      }
    }
  }

  void merge(State &state, const State &other) {
    for (auto [own, theirs] : llvm::zip_equal(state, other))
      own = either(own, theirs);
  }

  void follow(Operation *op, State &state) {
    if (op->getNumRegions())
      return followRegions(op, state);
    auto [first, end] = spans.lookup(op);
    for (unsigned index = first; index < end; ++index) {
      for (unsigned writes : partOf(state, uses[index].read))
        join(index, writes);
      // Other ops may rely on two operands being at one address.
      for (unsigned other = first; other < index && !op->hasTrait<WorksInPlace>(); ++other)
        if (uses[other].whole.meets(uses[index].whole))
          classes.join(index, other);
    }
    for (unsigned index = first; index < end; ++index) {
      for (unsigned &writes : partOf(state, uses[index].written))
        writes = either(writes, index);
      for (unsigned &writes : partOf(state, uses[index].replaced))
        writes = index;
    }
  }

  /// Any region may be skipped. The second round of a loop brings each write to the reads of later trips.
  void followRegions(Operation *op, State &state) {
    auto run = [&](Region &region, State &inside) {
      for (Operation &inner : region.getOps())
        follow(&inner, inside);
    };
    if (auto branch = dyn_cast<scf::IfOp>(op)) {
      State otherwise = state;
      run(branch.getThenRegion(), state);
      run(branch.getElseRegion(), otherwise);
      return merge(state, otherwise);
    }
    for (unsigned rounds = isa<LoopLikeOpInterface>(op) ? 2 : 1; rounds > 0; --rounds)
      for (Region &region : op->getRegions()) {
        State inside = state;
        run(region, inside);
        merge(state, inside);
      }
  }

  chip::Memory memory;
  AccessAnalysis &analysis;
  std::vector<Use> uses;
  /// The uses of each op, as a half-open range.
  DenseMap<Operation *, std::pair<unsigned, unsigned>> spans;
  std::vector<int64_t> cuts;
  std::vector<Choice> choices;
  llvm::IntEqClasses classes;
  DenseSet<unsigned> readsEntry;
};

} // namespace

std::optional<std::vector<Web>> pto::plan::findWebs(func::FuncOp function, chip::Memory memory,
                                                    AccessAnalysis &analysis) {
  return WebFinder(memory, analysis).run(function);
}
