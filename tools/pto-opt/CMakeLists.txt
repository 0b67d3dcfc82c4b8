pto_add_tool(pto-opt LINK PTOCompiler MLIROptLib)
