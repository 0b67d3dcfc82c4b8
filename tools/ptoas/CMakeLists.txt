pto_add_tool(ptoas LINK PTOCompiler PTOSupport)
