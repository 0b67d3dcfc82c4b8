pto_add_library(PTOTransforms MLIR
  LINK PTOAnalysis PTODialect MLIRControlFlowDialect MLIRControlFlowToSCF MLIRFuncDialect MLIRLLVMDialect
       MLIRMathDialect MLIRPass MLIRSCFDialect)
