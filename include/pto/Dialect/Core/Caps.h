// Bounds on how hard a pass tries. They keep compile time linear. Past a cap the program is still compiled
// rightly, though perhaps to slower code; past one of Limits.h it is refused.
#pragma once

#include "mlir/IR/Location.h"

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace pto {

struct Cap {
  uint64_t most;
  /// These complete the remark "more than 64 <counted>, so <consequence>".
  llvm::StringLiteral counted, consequence;

  /// Whether `count` is more than `most`. If so, there is a remark at `place`.
  bool isExceededBy(uint64_t count, mlir::Location place) const {
    if (count > most)
      remark(place);
    return count > most;
  }

  /// The lesser of `count` and `most`.
  uint64_t clamp(uint64_t count, mlir::Location place) const {
    return isExceededBy(count, place) ? most : count;
  }

  /// Says that the cap applied. A compile gives each cap's remark once, so a loop may call this freely.
  void remark(mlir::Location place) const;
};

/// Turns the remarks on, for the contexts that use `registry`.
void enableCapRemarks(mlir::DialectRegistry &registry);

namespace caps {

//===--- Layouts of logical vectors ---===//

inline constexpr Cap candidateLayouts{14, "layouts for vectors of one length",
                                      "the others are reached only by shuffles"};
inline constexpr Cap wholeRegisterResults{64, "groups in a reduction",
                                          "a register for each group's result is not considered"};

//===--- Analyses ---===//

inline constexpr Cap scalarDepth{48, "steps in computing an integer", "the earlier ones count as unknown"};
inline constexpr Cap affineTerms{8, "terms in an address", "their sum counts as unknown"};
inline constexpr Cap pointerSources{64, "loops and branches that hand on a pointer", "it may point anywhere"};
inline constexpr Cap followedLanes{64, "values computed from a load", "all of its lanes count as used"};
inline constexpr Cap laneDepth{12, "steps in computing a mask or a vector", "its lanes count as unknown"};
inline constexpr Cap indexDepth{4, "steps in computing the offsets of a gather or scatter",
                                "they may be any"};
inline constexpr Cap overlapGuesses{64, "cases in which two accesses could meet",
                                    "they are taken to overlap"};
inline constexpr Cap unorderedAccesses{2048, "accesses with no order between them",
                                       "a barrier or a flag is added"};
inline constexpr Cap comparedAccesses{256, "unordered accesses near the same bytes",
                                      "a barrier or a flag is added"};

//===--- Barriers and flags ---===//

inline constexpr Cap storeSources{256, "ops between a load and a store",
                                  "their registers are not trusted to order them"};
inline constexpr Cap orderedLevels{12, "loops and branches inside one another",
                                   "barriers stand on both sides of them"};
inline constexpr Cap comparedBuffers{16, "pairs of buffers that may overlap in a scope",
                                     "barriers order the rest"};
inline constexpr Cap comparedTensors{24, "tensors among the arguments",
                                     "they are ordered as if they overlapped"};

//===--- Placing tiles ---===//

inline constexpr Cap renamedLoopDepth{6, "loops in a nest",
                                      "the tiles keep the addresses that the source gives them"};
inline constexpr Cap tightlyPackedTiles{20'000, "tiles in a memory that is nearly full",
                                        "only one way to pack them is tried"};

//===--- The optimiser ---===//

inline constexpr Cap rememberedAccesses{64, "loads and stores to forward from", "the oldest are forgotten"};
inline constexpr Cap forwardedDistance{512, "ops between a store and a load",
                                       "the value goes through memory"};
inline constexpr Cap laterBarriers{64, "barriers after a barrier", "the later ones cannot make it needless"};
inline constexpr Cap pairsAtBarrier{4096, "pairs of accesses around a barrier", "it stays"};
inline constexpr Cap fusedDistance{32, "ops between two neighbouring accesses", "they are not fused"};
inline constexpr Cap hoistedLoops{4, "loops around a load or a division", "it leaves only the inner ones"};
inline constexpr Cap searchedLoopOps{2048, "ops in a loop", "no load is moved out of it"};
inline constexpr Cap searchedLoopStores{64, "stores in a loop", "no load is moved out of it"};
inline constexpr Cap jammedAccesses{128, "accesses in a loop", "it is not jammed with its neighbour"};
/// Each takes a scalar register.
inline constexpr Cap advancedPointers{16, "accesses in a loop",
                                      "the others do not advance their own pointers"};
inline constexpr Cap requestedBody{8192, "ops in a loop that is unrolled as it asks",
                                   "the hint is left to Bisheng"};
/// In the whole program, so that many small loops cannot exhaust memory.
inline constexpr Cap unrolledOps{250'000, "ops copied by unrolling", "the remaining loops stay as they are"};
inline constexpr Cap sharedMasks{16, "constant masks in a scope", "the rarer ones are not shared"};
inline constexpr Cap offsetGroups{32, "bases of accesses in a block", "the oldest are not used again"};
inline constexpr Cap scheduledAccesses{512, "accesses in a block", "none is moved past the last of them"};
inline constexpr Cap scheduledConflicts{24, "accesses that overlap one access", "none is moved past it"};
inline constexpr Cap schedulingWindow{768, "ops in a block", "none moves further up than that"};
inline constexpr Cap readyInstructions{48, "instructions that could come next", "only the first are weighed"};

//===--- Checks, and Bisheng's faults ---===//

inline constexpr Cap pmuAddressDepth{8, "steps in an address", "it is not recognised as a PMU register"};

} // namespace caps
} // namespace pto
