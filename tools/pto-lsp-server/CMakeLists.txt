pto_add_tool(pto-lsp-server LINK PTOCompiler MLIRLspServerLib)

# mlir::parseAsmSourceFile, which main.cpp stands in for. If its signature changes, the link fails.
set(parser _ZN4mlir18parseAsmSourceFileERKN4llvm9SourceMgrEPNS_5BlockERKNS_12ParserConfigEPNS_14AsmParserStateEPNS_28AsmParserCodeCompleteContextE)
target_compile_definitions(pto-lsp-server PRIVATE PTO_PARSER_SYMBOL="${parser}")
target_link_options(pto-lsp-server PRIVATE LINKER:--wrap=${parser})
