pto_add_library(PTOTarget LINK LLVMCore LLVMSupport)
