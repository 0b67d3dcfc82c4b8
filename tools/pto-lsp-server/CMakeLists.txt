pto_add_tool(pto-lsp-server LINK PTOCompiler MLIRLspServerLib)
