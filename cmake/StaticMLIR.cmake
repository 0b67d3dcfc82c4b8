# Finds stock MLIR 19 and makes its targets link the static LLVM archives.
# Loading libLLVM.so takes several times longer than compiling a typical kernel.
find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-19/lib/cmake/mlir)
if(NOT LLVM_VERSION_MAJOR EQUAL 19)
  message(FATAL_ERROR "ptoas needs LLVM and MLIR 19, and found ${LLVM_PACKAGE_VERSION}")
endif()

get_directory_property(imported IMPORTED_TARGETS)
foreach(library IN LISTS imported)
  get_target_property(links ${library} INTERFACE_LINK_LIBRARIES)
  if(links)
    list(TRANSFORM links REPLACE "^(.<LINK_ONLY:LLVM>|LLVM)$" LLVMSupport)
    list(FILTER links EXCLUDE REGEX "libz3")
    set_target_properties(${library} PROPERTIES INTERFACE_LINK_LIBRARIES "${links}")
  endif()
endforeach()
# Those targets do not say which parts of LLVM they need, so GNU ld must not rely on the order of the archives.
foreach(rule CMAKE_CXX_LINK_EXECUTABLE CMAKE_CXX_CREATE_SHARED_MODULE)
  string(REPLACE <LINK_LIBRARIES> "-Wl,--start-group <LINK_LIBRARIES> -Wl,--end-group" ${rule} "${${rule}}")
endforeach()

include_directories(SYSTEM ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
