pto_add_library(PTOTarget LINK LLVMSupport)
