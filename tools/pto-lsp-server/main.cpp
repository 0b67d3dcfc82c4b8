#include "mlir/AsmParser/AsmParser.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"
#include "pto/Compiler/Compiler.h"
#include "pto/Compiler/Source.h"

using namespace mlir;

// MLIR's server parses whatever the editor sends, and has no hook before that. So the linker sends its calls
// of parseAsmSourceFile to `parseGuarded`: see CMakeLists.txt.
decltype(parseAsmSourceFile) parseUnguarded asm("__real_" PTO_PARSER_SYMBOL);
decltype(parseAsmSourceFile) parseGuarded asm("__wrap_" PTO_PARSER_SYMBOL);

static bool usesNameBeforeDefinition(const AsmParserState &parsed) {
  auto isUsedEarly = [](const AsmParserState::SMDefinition &name) {
    return llvm::any_of(name.uses,
                        [&](SMRange use) { return use.Start.getPointer() < name.loc.Start.getPointer(); });
  };
  return llvm::any_of(parsed.getOpDefs(),
                      [&](const auto &op) {
                        return llvm::any_of(op.resultGroups,
                                            [&](const auto &group) { return isUsedEarly(group.definition); });
                      }) ||
         llvm::any_of(parsed.getBlockDefs(),
                      [&](const auto &block) { return llvm::any_of(block.arguments, isUsedEarly); });
}

LogicalResult parseGuarded(const llvm::SourceMgr &sources, Block *block, const ParserConfig &config,
                           AsmParserState *parsed, AsmParserCodeCompleteContext *completion) {
  // Completion stops the parser without an error, which the guard needs if a name was used early.
  if (completion) {
    Block trial;
    AsmParserState state;
    (void)parseGuarded(sources, &trial, config, &state, nullptr);
    if (usesNameBeforeDefinition(state))
      return failure();
  }
  return pto::guardParser(sources, *config.getContext(), *parsed,
                          [&] { return parseUnguarded(sources, block, config, parsed, completion); });
}

int main(int argc, char **argv) {
  DialectRegistry registry;
  pto::registerSourceDialects(registry);
  return failed(MlirLspServerMain(argc, argv, registry));
}
