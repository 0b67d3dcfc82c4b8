pto_add_library(PTOSupport LINK LLVMSupport)
