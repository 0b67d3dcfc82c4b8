find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_program(PTO_LIT NAMES lit.py lit llvm-lit HINTS ${LLVM_INSTALL_PREFIX}/build/utils/lit REQUIRED)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_test(NAME lit COMMAND Python3::Interpreter ${PTO_LIT} -sv ${CMAKE_CURRENT_BINARY_DIR})

find_package(GTest REQUIRED)

# pto_add_unit_test(NAME LINK ...): a GoogleTest program from the sources in this folder.
function(pto_add_unit_test name)
  cmake_parse_arguments(ARG "" "" LINK ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${ARG_LINK} GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

pto_add_subdirectories(unit)
add_subdirectory(Fuzz)
