pto_add_library(PTODebug LINK LLVMSupport)
