#include "SourceLines.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "pto/Dialect/Core/SourceNames.h"
#include "llvm/IR/Constants.h"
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

llvm::DILocation *SourceLines::at(mlir::Location location, llvm::DILocation *caller) {
  if (auto named = dyn_cast<mlir::NameLoc>(location))
    return at(named.getChildLoc(), caller);
  if (auto fused = dyn_cast<mlir::FusedLoc>(location); fused && !fused.getLocations().empty())
    return at(fused.getLocations().front(), caller);
  if (auto call = dyn_cast<mlir::CallSiteLoc>(location))
    return at(call.getCallee(), at(call.getCaller(), caller));
  auto position = dyn_cast<FileLineColLoc>(location);
  if (!position)
    return caller ? caller : llvm::DILocation::get(subprogram->getContext(), 0, 0, subprogram);
  llvm::DIScope *scope = subprogram;
  if (position.getFilename() != subprogram->getFilename())
    scope = builder.createLexicalBlockFile(subprogram, fileOf(position));
  return llvm::DILocation::get(scope->getContext(), position.getLine(), position.getColumn(), scope,
                               caller && caller->getLine() ? caller : nullptr);
}

void SourceLines::markBuffers(llvm::Instruction &instruction, mlir::Location location) {
  if (!instruction.mayReadOrWriteMemory() || llvm::none_of(instruction.operands(), [](llvm::Value *value) {
        return value->getType()->isPointerTy();
      }))
    return;
  llvm::LLVMContext &context = instruction.getContext();
  auto [list, isNew] = bufferLists.try_emplace(location);
  if (std::optional<NamedBuffers> buffers = isNew ? buffersAt(location) : std::nullopt) {
    llvm::SmallVector<llvm::Metadata *> nodes;
    for (const NamedBuffer &buffer : *buffers) {
      llvm::SmallVector<llvm::Metadata *> fields{llvm::MDString::get(context, buffer.name)};
      for (uint64_t number : buffer.numbers())
        fields.push_back(
            llvm::ConstantAsMetadata::get(llvm::ConstantInt::get(llvm::Type::getInt64Ty(context), number)));
      nodes.push_back(llvm::MDNode::get(context, fields));
    }
    list->second = llvm::MDNode::get(context, nodes);
  }
  if (list->second)
    instruction.setMetadata(buffersMetadata, list->second);
}
