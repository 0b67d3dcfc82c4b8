pto_add_tool(pto-sim LINK PTOSimulator)
