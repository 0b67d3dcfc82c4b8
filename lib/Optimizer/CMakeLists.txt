pto_add_library(PTOOptimizer MLIR LINK PTOTarget PTOTransforms)
target_include_directories(PTOOptimizer PRIVATE ${PROJECT_SOURCE_DIR}/lib)
