pto_add_library(PTOTarget LINK LLVMSupport)
add_dependencies(PTOTarget pto-generated)
