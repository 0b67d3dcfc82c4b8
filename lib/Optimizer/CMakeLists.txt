pto_add_library(PTOOptimizer MLIR LINK PTOTarget PTOTransforms)
