pto_add_library(PTOAnalysis MLIR LINK PTODialect MLIRFuncDialect)
