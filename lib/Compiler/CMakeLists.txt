pto_add_library(PTOCompiler MLIR LINK PTOConversion PTOOptimizer PTOSupport PTOTransforms MLIRMemRefDialect MLIRParser)

# TileLang keys its cache of kernels on the version, so the version follows the sources, and ptodsl's too.
file(GLOB_RECURSE versioned CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/* ${PROJECT_SOURCE_DIR}/lib/*
     ${PROJECT_SOURCE_DIR}/tools/ptoas/* ${PROJECT_SOURCE_DIR}/python/*.py)
list(FILTER versioned EXCLUDE REGEX "/(lib|pto)/Simulator/")
add_custom_command(
  OUTPUT Version.inc
  COMMAND ${CMAKE_COMMAND} "-DSOURCES=${versioned}" -DRELEASE=${PROJECT_VERSION} -P ${PROJECT_SOURCE_DIR}/cmake/Version.cmake
  DEPENDS ${versioned}
  VERBATIM)
target_sources(PTOCompiler PRIVATE Version.inc)
target_include_directories(PTOCompiler PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
