#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"
#include "pto/Compiler/Compiler.h"
#include "pto/Conversion/VMIToPhysical.h"
#include "pto/Optimizer/Passes.h"
#include "pto/Transforms/Bisheng/Passes.h"
#include "pto/Transforms/Debug/Passes.h"
#include "pto/Transforms/Legalize/Passes.h"
#include "pto/Transforms/Normalize/Passes.h"
#include "pto/Transforms/Simt/Passes.h"

using namespace mlir;

void pto::registerSourceDialects(DialectRegistry &registry) {
  registry
      .insert<PTODialect, arith::ArithDialect, cf::ControlFlowDialect, func::FuncDialect, scf::SCFDialect>();
  registerImportedDialects(registry);
}

void pto::registerPasses() {
  registerNormalizePasses();
  registerSimtPasses();
  registerLegalizePasses();
  registerBishengPasses();
  registerDebugPasses();
  registerOptimizerPasses();
  registerPass([] { return createLowerVMI(); });
}

/// Cleans up each loop body once, before unrolling copies it, and again after, when counters are constants.
static void addOptimizations(OpPassManager &passes, bool softPostUpdate) {
  using namespace pto;
  passes.addPass(createCombine());
  passes.addPass(createForwardStores());
  passes.addPass(createRemoveBarriers());
  passes.addPass(createSimplify());
  passes.addPass(createFuseAccesses());
  passes.addPass(createHoist());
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
  passes.addPass(createRematerialize());
}

void pto::buildPipeline(OpPassManager &passes, const CompileOptions &options) {
  // One function for each kernel and core, with all vector code in scopes.
  passes.addPass(createSplitCores());
  passes.addPass(createImportScalarOps());
  passes.addPass(createStructureControlFlow());
  passes.addPass(createMatchMasks());
  passes.addPass(createInlineCalls());
  passes.addPass(createExpandStructs());
  passes.addPass(createSimplify());
  passes.addPass(createCheckScalars());
  passes.addPass(createCheckCores());
  passes.addPass(createKeepThreadBuffers());
  passes.addPass(createCheckSimt());
  passes.addPass(createOutlineSimt());
  passes.addPass(createInferScopes());

  // Only instructions that exist.
  passes.addPass(createExpandDebugOps());
  passes.addPass(createLowerVMI(options.vmi));
  passes.addPass(createExpandCopies());
  passes.addPass(createExpandMissingOps());
  passes.addPass(createSimplify());

  if (options.insertBarriers)
    passes.addPass(createInsertBarriers());
  if (options.optimize) {
    addOptimizations(passes, options.softPostUpdate);
  } else if (options.softPostUpdate) {
    passes.addPass(createPostUpdateLoops());
    passes.addPass(createSimplify());
  }
  passes.addPass(createWarnSpills());

  // What Bisheng needs. The vci bases come after all folding.
  passes.addPass(createAvoidFaults());
  passes.addPass(createProtectVciBase({options.vciBase}));
  passes.addPass(createNarrowLoopCounters());
}
