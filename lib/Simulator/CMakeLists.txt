pto_add_library(PTOSimulator LINK PTODebug PTOTarget PTOToolchain LLVMAsmParser LLVMCore LLVMSupport)
target_include_directories(PTOSimulator PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
# A register's bytes are read as whatever type an instruction names.
target_compile_options(PTOSimulator PRIVATE -fno-strict-aliasing)

# The inner loops are optimised even in a debug build. Integer lanes wrap on overflow, and a loop over float
# lanes vectorises only if arithmetic has no side effects.
file(GLOB inner_loops CONFIGURE_DEPENDS Cube/*.cpp Vector/*.cpp Numbers.cpp)
set_source_files_properties(${inner_loops} PROPERTIES COMPILE_OPTIONS "-O3;-fwrapv;-fno-math-errno;-fno-trapping-math")
# Its products are exact, so fusing them with the sums changes no result.
set_property(SOURCE Cube/Multiply.cpp APPEND PROPERTY COMPILE_OPTIONS -ffp-contract=fast)

# The profile's page, with its style and script in it, becomes a string literal.
set(page_parts Report/page.html Report/page.css Report/page.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_parts})
file(READ Report/page.html page)
file(READ Report/page.css PAGE_STYLE)
file(READ Report/page.js PAGE_SCRIPT)
file(CONFIGURE OUTPUT generated/page.inc CONTENT "R\"page(${page})page\"\n" @ONLY)
target_include_directories(PTOSimulator SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
