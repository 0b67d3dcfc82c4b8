# Each stage has a folder with a Passes.td.
file(GLOB lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */Passes.td)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH stage)
  pto_tablegen(${list} ${stage}/Passes.h.inc -gen-pass-decls -name ${stage})
endforeach()
