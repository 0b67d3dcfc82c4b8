#include "pto/Compiler/Pipeline.h"

#include "HIVMPrinter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/Timing.h"
#include "pto/Conversion/TileToPhysical.h"
#include "pto/Conversion/TileToVMI.h"
#include "pto/Conversion/ToCpp.h"
#include "pto/Conversion/VMIToPhysical.h"
#include "pto/Optimizer/Passes.h"
#include "pto/Transforms/Bisheng/Passes.h"
#include "pto/Transforms/Debug/Passes.h"
#include "pto/Transforms/Legalize/Passes.h"
#include "pto/Transforms/Normalize/Passes.h"
#include "pto/Transforms/Simt/Passes.h"
#include "pto/Transforms/Sync/Passes.h"
#include "pto/Transforms/Tile/Passes.h"

using namespace mlir;
using namespace pto;

void pto::registerSourceDialects(DialectRegistry &registry) {
  registry.insert<PTODialect, arith::ArithDialect, cf::ControlFlowDialect, func::FuncDialect,
                  memref::MemRefDialect, scf::SCFDialect>();
  registerImportedDialects(registry);
}

void pto::registerPasses() {
  registerNormalizePasses();
  registerSimtPasses();
  registerTilePasses();
  registerSyncPasses();
  registerLegalizePasses();
  registerBishengPasses();
  registerDebugPasses();
  registerOptimizerPasses();
  registerPass([] { return createExpandTableOps(); });
  registerPass([] { return createLowerTileOps(); });
  registerPass(createLowerTileMoves);
  registerPass(createPrepareLibraryCalls);
  registerPass(createFitLibraryOperands);
  registerPass([] { return createLowerVMI(); });
}

/// Both back ends need these passes, in this order.
static void inlineAndSimplify(OpPassManager &passes) {
  passes.addPass(createInlineCalls());
  passes.addPass(createExpandStructs());
  // These two read views that nothing uses, which the next pass drops.
  passes.addPass(createNoteExtents());
  passes.addPass(createFlushScalarStores());
  passes.addPass(createSimplify());
  passes.addPass(createRenumberEvents());
}

static void normalize(OpPassManager &passes, const CompileOptions &options) {
  passes.addPass(createInferSections());
  passes.addPass(createPairKernels());
  passes.addPass(createSplitCores());
  passes.addPass(createImportScalarOps());
  passes.addPass(createStructureControlFlow());
  passes.addPass(createExpandComposites());
  passes.addPass(createMatchMasks());
  inlineAndSimplify(passes);
  passes.addPass(createExpandCommunication({options.insertSync == false}));
  passes.addPass(createExpandPipes({options.level == Level::Three}));
  passes.addPass(createBindMatrixOperands());
  if (options.lineInfo && options.level == Level::Three)
    passes.addPass(createNoteTiles());
  passes.addPass(createResolveHandles({options.level == Level::Three}));
  passes.addPass(createExpandTableOps(options.insertSync == false));
  passes.addPass(createCheckScalars());
  passes.addPass(createCheckCores());
  passes.addPass(createKeepThreadBuffers());
  passes.addPass(createCheckSimt());
  passes.addPass(createOutlineSimt());
  passes.addPass(createInferScopes());
}

static void placeTiles(OpPassManager &passes, const CompileOptions &options) {
  passes.addPass(createPlanMemory(
      {options.insertSync != false, options.insertSync == true, options.printPlan, options.lineInfo}));
}

static void planMemory(OpPassManager &passes, const CompileOptions &options) {
  if (options.level == Level::Three && options.optimize && options.insertSync != false)
    passes.addPass(createRenameTiles());
  placeTiles(passes, options);
}

static void synchronizePipes(OpPassManager &passes, const CompileOptions &options) {
  passes.addPass(createInsertSync({options.insertSync != false, options.insertSync == true}));
}

static constexpr Stage synchronizeStage{"synchronize-pipes", synchronizePipes,
                                        "Flags order the tile ops of different pipes that share bytes"};

static void lowerTiles(OpPassManager &passes, const CompileOptions &options) {
  // Fused code leaves the order of its accesses to the barriers.
  passes.addPass(createLowerTileOps(options.fuseTileOps && options.insertBarriers));
  passes.addPass(createLowerTileMoves());
}

/// A dump of a logical vector becomes a logical store, so debug ops go first.
static void lowerToPhysical(OpPassManager &passes, const CompileOptions &options) {
  passes.addPass(createExpandDebugOps());
  passes.addPass(createLowerVMI(options.vmi));
}

/// This comes before the optimiser, so that it sees, and can improve, every instruction that will run.
static void legalize(OpPassManager &passes, const CompileOptions &) {
  passes.addPass(createExpandCopies());
  passes.addPass(createLegalizeSync());
  passes.addPass(createExpandAtomics());
  passes.addPass(createExpandScalarConversions());
  passes.addPass(createExpandMissingOps());
  passes.addPass(createSimplify());
  passes.addPass(createCheckAddresses());
}

/// Cleans up each loop body once, before unrolling copies it.
static void simplifyScopes(OpPassManager &passes, const CompileOptions &options) {
  if (!options.optimize)
    return;
  passes.addPass(createCombine());
  passes.addPass(createForwardStores());
  // A barrier may also order stores through the loads after it, and only insertion would put that right.
  if (options.insertBarriers)
    passes.addPass(createRemoveBarriers());
  passes.addPass(createSimplify());
  passes.addPass(createFuseAccesses());
  passes.addPass(createHoist());
}

/// This comes after the passes that remove or move accesses, and before unrolling hides the shape of the
/// loops.
static void orderAccesses(OpPassManager &passes, const CompileOptions &options) {
  if (options.insertBarriers)
    passes.addPass(createInsertBarriers());
}

/// Cleans up again after unrolling, when counters are constants.
static void addOptimizations(OpPassManager &passes, bool softPostUpdate) {
  passes.addPass(createJamLoops());
  if (softPostUpdate)
    passes.addPass(createPostUpdateLoops());
  passes.addPass(createUnroll());
  passes.addPass(createSimplify());
  passes.addPass(createCombine());
  passes.addPass(createRelaxMasks());
  passes.addPass(createFoldOffsets());
  passes.addPass(createSimplify());
  passes.addPass(createReassociate());
  passes.addPass(createSchedule());
}

static void optimize(OpPassManager &passes, const CompileOptions &options) {
  if (options.optimize) {
    addOptimizations(passes, options.softPostUpdate);
  } else if (options.softPostUpdate) {
    passes.addPass(createPostUpdateLoops());
    passes.addPass(createSimplify());
  }
  passes.addPass(createFitRegisters({options.optimize}));
  if (options.optimize)
    passes.addPass(createMarkOptimized());
}

/// The vci bases come after all folding, which could turn one into a constant.
static void suitBisheng(OpPassManager &passes, const CompileOptions &options) {
  passes.addPass(createSetUpVectorUnit());
  passes.addPass(createAvoidFaults());
  passes.addPass(createProtectVciBase({options.vciBase}));
  passes.addPass(createNarrowLoopCounters());
}

static constexpr Stage vptoStages[] = {
    {"normalize", normalize,
     "Each kernel is one function for each core, with structured control flow, and its vector code is in "
     "scopes"},
    {"plan-memory", planMemory, "Every tile has an address"},
    synchronizeStage,
    {"lower-tiles", lowerTiles, "Tile ops have become logical vector code, copies and matrix multiplies"},
    {"lower-to-physical", lowerToPhysical, "No debug op and no logical vector is left"},
    {"legalize", legalize, "Every op is an instruction that works on the device"},
    {"simplify-scopes", simplifyScopes, "Scopes have no needless op or access, and store the same bits"},
    {"order-accesses", orderAccesses, "Barriers order the accesses in a scope that share bytes"},
    {"optimize", optimize, "Loops are unrolled and scheduled, and store the same bits"},
    {"suit-bisheng", suitBisheng, "Nothing is left that the vendor's compiler is known to get wrong"},
};

const BackEnd pto::vptoBackEnd{"vpto", vptoStages, printHIVMModules};

/// Each function of the source stays one, and the library takes over the pipes and the signals.
static void normalizeForLibrary(OpPassManager &passes, const CompileOptions &options) {
  passes.addPass(createInferSections({.everyFunction = true}));
  passes.addPass(createPairKernels({.keepsFunctions = true}));
  passes.addPass(createSplitCores());
  passes.addPass(createImportScalarOps());
  passes.addPass(createStructureControlFlow());
  inlineAndSimplify(passes);
  passes.addPass(
      createExpandCommunication({.addBarriers = options.insertSync == false, .callsLibrary = true}));
  passes.addPass(
      createExpandPipes({.explicitAddresses = options.level == Level::Three, .callsLibrary = true}));
  passes.addPass(createBindMatrixOperands());
  passes.addPass(createResolveHandles({options.level == Level::Three}));
  passes.addPass(createCheckScalars());
  passes.addPass(createCheckCores());
  passes.addPass(createCheckChip());
  passes.addPass(createPrepareLibraryCalls());
}

static void fitLibrary(OpPassManager &passes, const CompileOptions &) {
  passes.addPass(createFitLibraryOperands());
  passes.addPass(createLegalizeSync());
  passes.addPass(createSimplify());
}

static LogicalResult printCppUnit(ModuleOp module, const CompileOptions &, CompileResult &result,
                                  TimingScope &timing) {
  TimingScope printing = timing.nest("Print C++");
  llvm::raw_string_ostream stream(result.cpp);
  return printCpp(module, stream);
}

/// No level-3 tile is moved here, since the library may touch more of a tile than its valid region.
static constexpr Stage emitcStages[] = {
    {"normalize-for-library", normalizeForLibrary,
     "Each function is one for each core, with structured control flow, and each tile op has its scratch "
     "space"},
    {"plan-memory", placeTiles, "Every tile has an address"},
    synchronizeStage,
    {"fit-library", fitLibrary, "Every op is a call of the tile library, or scalar code"},
};

const BackEnd pto::emitcBackEnd{"emitc", emitcStages, printCppUnit};

void BackEnd::addPasses(OpPassManager &passes, const CompileOptions &options) const {
  for (const Stage &stage : stages)
    stage.addPasses(passes, options);
}
