# The extension module and the generated ops. The wheel adds the Python sources: see pyproject.toml.
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

pybind11_add_module(_native NO_EXTRAS extension/Native.cpp)
target_link_libraries(_native PRIVATE PTOCompiler PTOSimulator)
# The process may hold another LLVM, as TVM and Triton do.
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ptoas)

set(dialect ${PROJECT_SOURCE_DIR}/include/pto/Dialect)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/ptodsl/_generated)
file(GLOB groups CONFIGURE_DEPENDS ${dialect}/*/*Ops.td)
file(GLOB inputs CONFIGURE_DEPENDS ${dialect}/*/*.td ptodsl/_surface/*.py)
add_custom_command(
  OUTPUT ${generated}/ops.py
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/generate_ops.py --tblgen $<TARGET_FILE:llvm-tblgen>
          --include ${MLIR_INCLUDE_DIRS} ${PROJECT_SOURCE_DIR}/include --groups ${groups} --output ${generated}
  DEPENDS generate_ops.py ${inputs}
  COMMENT "Generating ptodsl's ops")
add_custom_target(pto-python ALL DEPENDS _native ${generated}/ops.py)

install(TARGETS _native DESTINATION ptoas COMPONENT python EXCLUDE_FROM_ALL)
install(DIRECTORY ${generated} DESTINATION ptodsl COMPONENT python EXCLUDE_FROM_ALL FILES_MATCHING PATTERN *.py)
if(SKBUILD)
  install(TARGETS ptoas pto-opt pto-sim DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python EXCLUDE_FROM_ALL)
endif()
