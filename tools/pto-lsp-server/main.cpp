#include "Guard.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"
#include "pto/Compiler/Compiler.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  pto::registerSourceDialects(registry);
  llvm::ExitOnError("pto-lsp-server: error: ")(pto::guardStandardInput(registry));
  return mlir::failed(mlir::MlirLspServerMain(argc, argv, registry));
}
