pto_add_library(PTOTransforms MLIR
  LINK PTODialect MLIRControlFlowDialect MLIRControlFlowToSCF MLIRFuncDialect MLIRLLVMDialect
       MLIRMathDialect MLIRPass MLIRSCFDialect)
