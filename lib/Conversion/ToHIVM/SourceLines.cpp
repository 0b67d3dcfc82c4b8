#include "SourceLines.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/IR/Module.h"

using namespace pto;
using mlir::FileLineColLoc;

SourceLines::SourceLines(llvm::Module &module, mlir::Location location) : builder(module) {
  builder.createCompileUnit(llvm::dwarf::DW_LANG_C, fileOf(location->findInstanceOf<FileLineColLoc>()),
                            "ptoas",
                            /*isOptimized=*/true, "", 0, "", llvm::DICompileUnit::LineTablesOnly);
}

llvm::DIFile *SourceLines::fileOf(FileLineColLoc location) {
  return builder.createFile(location ? location.getFilename().getValue() : "<unknown>", "");
}

void SourceLines::enter(llvm::Function &function, mlir::Location location) {
  auto position = location->findInstanceOf<FileLineColLoc>();
  llvm::DIFile *file = fileOf(position);
  unsigned line = position ? position.getLine() : 0;
  subprogram = builder.createFunction(file, function.getName(), "", file, line,
                                      builder.createSubroutineType(builder.getOrCreateTypeArray({})), line,
                                      llvm::DINode::FlagZero, llvm::DISubprogram::SPFlagDefinition);
  function.setSubprogram(subprogram);
}

llvm::DILocation *SourceLines::at(mlir::Location location) {
  auto position = location->findInstanceOf<FileLineColLoc>();
  if (!position)
    return llvm::DILocation::get(subprogram->getContext(), 0, 0, subprogram);
  llvm::DIScope *scope = subprogram;
  if (position.getFilename() != subprogram->getFilename())
    scope = builder.createLexicalBlockFile(subprogram, fileOf(position));
  return llvm::DILocation::get(scope->getContext(), position.getLine(), position.getColumn(), scope);
}
