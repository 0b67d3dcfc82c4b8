# The functions that declare the project's libraries, tools and generated files.
include_directories(${PROJECT_SOURCE_DIR}/include)
include_directories(SYSTEM ${PROJECT_BINARY_DIR}/include)
add_compile_options(-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
                    -ffunction-sections -fdata-sections -ffp-contract=off)
add_link_options(LINKER:--gc-sections LINKER:--as-needed)
if(PTO_ASSERTIONS)
  add_compile_options(-UNDEBUG -DPTO_OWN_ASSERTIONS_ONLY)
endif()
if(PTO_SANITIZE)
  # The vptr check needs type information from MLIR's archives that they do not all have.
  set(sanitizers -fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
  add_compile_options(${sanitizers})
  add_link_options(${sanitizers})
endif()

# Everything that includes generated headers waits for this target.
add_custom_target(pto-generated)

function(pto_add_subdirectories parent)
  file(GLOB lists CONFIGURE_DEPENDS ${parent}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH directory)
    add_subdirectory(${directory})
  endforeach()
endfunction()

# Most of a source's time goes to the generated headers and to templates that its neighbours use too. So a unit holds
# the sources of one folder, but few enough to keep all processors busy.
function(pto_group_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME folder)
    list(APPEND in_${folder} ${source})
    list(LENGTH in_${folder} count)
    math(EXPR unit "(${count} - 1) / 12")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder}${unit})
  endforeach()
endfunction()

# pto_add_library(NAME [MLIR] LINK ...): every source in and below this folder.
# MLIR adds the generated headers and the precompiled MLIR headers.
function(pto_add_library name)
  cmake_parse_arguments(ARG MLIR "" LINK ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
  if(PTO_UNITY_BUILD)
    pto_group_by_folder(${name} ${sources})
  endif()
  if(ARG_MLIR)
    add_dependencies(${name} pto-generated)
    target_precompile_headers(${name} REUSE_FROM pto-precompiled)
  endif()
endfunction()

# pto_add_tool(NAME LINK ...): an installed command from the sources in this folder.
function(pto_add_tool name)
  cmake_parse_arguments(ARG "" "" LINK ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${ARG_LINK})
  # No relocations and no libstdc++.so to load: start-up is most of a small compile.
  target_link_options(${name} PRIVATE -no-pie -static-libstdc++ -static-libgcc)
  install(TARGETS ${name} COMPONENT tools)
endfunction()

# pto_tablegen(SOURCE OUTPUT [TOOL NAME] FLAGS...): runs mlir-tblgen or NAME, and keeps OUTPUT's time stamp if its text is the same.
function(pto_tablegen source output)
  cmake_parse_arguments(ARG "" TOOL "" ${ARGN})
  if(NOT ARG_TOOL)
    set(ARG_TOOL mlir-tblgen)
  endif()
  cmake_path(ABSOLUTE_PATH output BASE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} OUTPUT_VARIABLE file)
  cmake_path(GET file PARENT_PATH directory)
  file(MAKE_DIRECTORY ${directory})
  cmake_path(RELATIVE_PATH file BASE_DIRECTORY ${PROJECT_BINARY_DIR} OUTPUT_VARIABLE output)
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  add_custom_command(
    OUTPUT ${file}
    COMMAND ${ARG_TOOL} ${ARG_UNPARSED_ARGUMENTS} ${includes} -I${PROJECT_SOURCE_DIR}/include
            ${CMAKE_CURRENT_SOURCE_DIR}/${source} --write-if-changed -o ${file} -d ${file}.d
    DEPENDS ${source}
    DEPFILE ${file}.d
    COMMENT "Generating ${output}")
  string(MAKE_C_IDENTIFIER generate_${output} target)
  add_custom_target(${target} DEPENDS ${file})
  add_dependencies(pto-generated ${target})
endfunction()

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/precompiled.cpp CONTENT "")
add_library(pto-precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
target_precompile_headers(pto-precompiled PRIVATE ${PROJECT_SOURCE_DIR}/cmake/Precompiled.h)
