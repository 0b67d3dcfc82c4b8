#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "pto/Compiler/Compiler.h"
#include "pto/Optimizer/Passes.h"
#include "pto/Transforms/Passes.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  pto::registerSourceDialects(registry);
  pto::registerTransformsPasses();
  pto::registerOptimizerPasses();
  mlir::registerPass([] { return pto::createLowerVMI(); });
  mlir::PassPipelineRegistration<>("pto-pipeline", "Every pass that ptoas runs",
                                   [](mlir::OpPassManager &passes) { pto::buildPipeline(passes, {}); });
  return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, "Runs single passes of ptoas\n", registry));
}
