// What the passes of all stages have in common.
include "mlir/Pass/PassBase.td"

class PTO_Pass<string name, string text> : Pass<"pto-" # name, "::mlir::ModuleOp"> {
  let summary = text;
  let dependentDialects = ["::pto::PTODialect", "::mlir::scf::SCFDialect"];
}
