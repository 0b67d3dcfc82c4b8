// Lets the code that writes debug records read like the C that it stands for.
#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/SymbolTable.h"
#include "pto/Dialect/Core/DebugOps.h"
#include "pto/Dialect/Core/ScalarBuilder.h"

namespace pto {

/// An unsigned i64, or the i1 of a comparison. The functions below add ops where its builder stands.
struct Word {
  ScalarBuilder *builder;
  mlir::Value value;

  operator IntOperand() const { return value; }
};

/// A number, or an integer, index or pointer of any width, zero-extended.
Word word(ScalarBuilder &builder, IntOperand operand);
template <typename Op> Word query(ScalarBuilder &builder) {
  return {&builder, builder.create<Op>(builder.getI64Type())};
}

Word operator+(Word left, IntOperand right);
Word operator-(Word left, IntOperand right);
Word operator*(Word left, IntOperand right);
Word operator/(Word left, IntOperand right);
Word operator%(Word left, IntOperand right);
Word operator&(Word left, IntOperand right);
Word operator|(Word left, IntOperand right);
Word operator<<(Word left, IntOperand right);
Word operator==(Word left, IntOperand right);
Word operator!=(Word left, IntOperand right);
Word operator<(Word left, IntOperand right);
Word operator<=(Word left, IntOperand right);
Word operator!(Word condition);
Word smallerOf(Word left, IntOperand right);
Word largerOf(Word left, IntOperand right);
Word alignUp(Word number, uint64_t multiple);
Word choose(Word condition, IntOperand yes, IntOperand no);

void when(Word condition, llvm::function_ref<void()> body);
/// What `body` gives, or 0.
Word whenElseZero(Word condition, llvm::function_ref<Word()> body);
/// `while (goesOn(x)) x = next(x);`, giving the last x.
Word iterate(Word first, llvm::function_ref<Word(Word)> goesOn, llvm::function_ref<Word(Word)> next);

/// This core's blockIdx in a record.
Word recordBlockIndex(ScalarBuilder &builder);
/// The address of this core's block in the PMU buffer at `buffer`; 0 for a null pointer or a bad magic.
Word findOwnPmuBlock(Word buffer);
/// The same for the print buffer.
Word findOwnPrintBlock(Word buffer);
/// Whether other cores of the launch have the same print block.
Word isSharedPrintBlock(Word block);

/// A pointer that may write to the print and PMU buffers.
mlir::Value debugPointer(Word address, mlir::Type element, Space space);
Word load(Word structure, debug::Field field, Space space = Space::GM);
void store(Word structure, debug::Field field, IntOperand value, Space space = Space::GM);
void copyBytes(Word to, Space toSpace, Word from, Space fromSpace, Word bytes, unsigned unitBytes);
/// Writes back and drops only the lines with these bytes, so the kernel's own cached data stays as it is.
void flush(Word address);
void flush(Word address, IntOperand bytes);
void awaitAllPipes(ScalarBuilder &builder);

/// The private functions that a module's debug ops share. Each is made on first use.
class HelperFunctions {
public:
  explicit HelperFunctions(mlir::ModuleOp module) : module(module) {}

  /// Gives the result, or nothing.
  using Definition = llvm::function_ref<std::optional<Word>(ScalarBuilder &, llvm::ArrayRef<Word>)>;
  /// The Word is empty if the function has no result.
  Word call(ScalarBuilder &builder, llvm::StringRef name, llvm::ArrayRef<IntOperand> arguments,
            Definition define);

private:
  mlir::ModuleOp module;
  std::optional<mlir::SymbolTable> symbols;
  llvm::StringMap<mlir::func::FuncOp> functions;
};

} // namespace pto
