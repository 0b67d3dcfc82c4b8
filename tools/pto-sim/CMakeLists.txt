pto_add_tool(pto-sim LINK PTOCompiler PTOSimulator PTOSupport)
