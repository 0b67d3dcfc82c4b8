pto_add_library(PTOLayout LINK LLVMSupport)
