// Builds scalar code that reads like the C that it stands for.
#pragma once

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "mlir/IR/SymbolTable.h"
#include "pto/Dialect/Core/DebugOps.h"

namespace pto {

class ScalarBuilder;

/// An unsigned i64, or the i1 of a comparison. Its operators add ops at the builder's insertion point.
struct Word {
  ScalarBuilder *builder;
  mlir::Value value;
};

/// A Word or a constant.
class WordOperand {
public:
  WordOperand(Word word) : value(word.value) {}
  WordOperand(uint64_t constant) : constant(constant) {}

private:
  friend class ScalarBuilder;
  mlir::Value value;
  uint64_t constant = 0;
};

Word operator+(Word left, WordOperand right);
Word operator-(Word left, WordOperand right);
Word operator*(Word left, WordOperand right);
Word operator&(Word left, WordOperand right);
Word operator|(Word left, WordOperand right);
Word operator<<(Word left, WordOperand right);
Word operator==(Word left, WordOperand right);
Word operator!=(Word left, WordOperand right);
Word operator<(Word left, WordOperand right);
Word operator<=(Word left, WordOperand right);
Word operator!(Word condition);
Word smallerOf(Word left, WordOperand right);
Word largerOf(Word left, WordOperand right);
/// `alignment` is a power of two.
Word alignUp(Word number, uint64_t alignment);

class ScalarBuilder : public mlir::ImplicitLocOpBuilder {
public:
  explicit ScalarBuilder(mlir::Operation *before) : ImplicitLocOpBuilder(before->getLoc(), before) {}

  Word word(WordOperand operand);
  Word wrap(mlir::Value value) { return {this, value}; }
  /// An integer, index or pointer of any width.
  Word widen(mlir::Value value, bool isSigned = false);
  mlir::Value narrow(Word word, unsigned bits);
  mlir::Value index(WordOperand operand);
  Word select(Word condition, WordOperand yes, WordOperand no);
  template <typename Op> Word query() { return wrap(create<Op>(getI64Type())); }

  /// This core's slot, and its blockIdx in a record.
  Word slot();
  Word blockIndex();

  /// It may write to the print and PMU buffers.
  mlir::Value pointer(Word address, mlir::Type element, Space space);
  Word load(Word structure, debug::Field field, Space space = Space::GM);
  void store(Word structure, debug::Field field, WordOperand value, Space space = Space::GM);
  void copy(Word to, Space toSpace, Word from, Space fromSpace, Word bytes, unsigned unitBytes);
  /// Writes back and drops only the lines with these bytes, so the kernel's own cached data stays as it is.
  void flush(Word address);
  void flush(Word address, Word bytes);
  void awaitAllPipes();

  using Body = llvm::function_ref<void()>;
  void when(Word condition, Body body);
  /// What `body` gives, or 0.
  Word whenElseZero(Word condition, llvm::function_ref<Word()> body);
  void forEach(Word begin, Word end, uint64_t step, llvm::function_ref<void(Word)> body);
  /// `while (goesOn(x)) x = next(x);`, giving the last x.
  Word loop(Word first, llvm::function_ref<Word(Word)> goesOn, llvm::function_ref<Word(Word)> next);
};

/// The private functions that a module's debug ops share. Each is made on first use.
class HelperFunctions {
public:
  explicit HelperFunctions(mlir::ModuleOp module) : module(module) {}

  /// Gives the result, or nothing.
  using Definition = llvm::function_ref<std::optional<Word>(ScalarBuilder &, llvm::ArrayRef<Word>)>;
  /// The Word is empty if the function has no result.
  Word call(ScalarBuilder &builder, llvm::StringRef name, llvm::ArrayRef<WordOperand> arguments,
            Definition define);

private:
  mlir::ModuleOp module;
  std::optional<mlir::SymbolTable> symbols;
  llvm::StringMap<mlir::func::FuncOp> functions;
};

/// The address of this core's block in the buffer at `buffer`; 0 for a null pointer or a bad magic.
Word findOwnBlock(Word buffer, uint64_t magic);

} // namespace pto
