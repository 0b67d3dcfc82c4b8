// The C++ of one function's body, statement by statement.
//
// MLIR's EmitC dialect is not used: it would add its registration to every start of the command, and in LLVM
// 19 it has no way to spell the library's templates but as opaque text.
#pragma once

#include "Names.h"
#include "pto/Analysis/Scalars.h"
#include "pto/Dialect/Core/Instruction.h"
#include "pto/Dialect/Tile/Tile.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringSet.h"

namespace pto::cpp {

struct Expression {
  enum class Form : uint8_t {
    /// A name or a literal, which may be repeated.
    Atom,
    /// A call or a cast, which needs no brackets.
    Call,
    Operator,
  };

  std::string text;
  Form form = Form::Call;
  /// If not empty, an expression of an unsigned type whose low bits are the value. See Scalars.cpp.
  std::string wrapping;
};

/// What the C++ says of a view: the last of its five axes, with each extent and stride fixed or kDynamic.
struct ViewForm {
  static constexpr size_t rank = 5;

  mlir::Type element;
  std::array<int64_t, rank> shape, strides;
  ViewLayout layout;
};

/// The C++ type of a scalar or an element; empty if there is none.
std::string scalarTypeName(mlir::Type type);
/// The type of a parameter that is no tile or view; empty if there is none.
std::string parameterTypeName(mlir::Type type);
/// `pitch` is as in Tile::pitch.
std::string tileTypeName(TileType type, int64_t pitch, const chip::Architecture &chip);
std::string viewTypeName(const ViewForm &form);

/// In the output, a pointer into a memory on the chip is its address, as the library wants it.
bool isChipPointer(mlir::Type type);

class Writer {
public:
  explicit Writer(mlir::Operation *function);

  void line(const llvm::Twine &text);
  /// Writes `head {`, the statements of `body`, and `}`.
  mlir::LogicalResult block(const llvm::Twine &head, llvm::function_ref<mlir::LogicalResult()> body);
  /// The type aliases, and then the statements.
  std::string finish() const;

  /// The type of a variable that holds a `type`; empty if there is none.
  static std::string typeName(mlir::Type type);
  /// A short name for a long type, which is declared at the top of the function.
  std::string aliasFor(const std::string &type, const llvm::Twine &wish);
  /// The name of `value` in the source, or else `otherwise`, made unique.
  std::string nameFor(mlir::Value value, llvm::StringRef otherwise = "v");

  /// Makes `expression` the value. It stands in the place of a short value's one use, and gets a variable
  /// otherwise, so it must have no effect.
  void define(mlir::Value value, Expression expression);
  /// Evaluates `text` here, into a constant.
  void declare(mlir::Value value, const llvm::Twine &text);
  void bind(mlir::Value value, std::string name) {
    values[value] = {std::move(name), Expression::Form::Atom};
  }
  /// For a tile, a view or a pipe.
  void bindObject(mlir::Value value, std::string name, std::string type);

  const Expression &expressionOf(mlir::Value value) const { return values.at(value); }
  /// The value where no operator is beside it, and where one is.
  std::string text(mlir::Value value) const { return expressionOf(value).text; }
  std::string operand(mlir::Value value) const;
  /// The value as a name or a literal, for a use that repeats it.
  std::string atom(mlir::Value value);
  std::string objectType(mlir::Value value) const { return objectTypes.lookup(value); }

  const chip::Architecture &chip;
  Names names;
  ScalarAnalysis scalars;

private:
  llvm::StringRef ownNameOf(mlir::Value value) const;

  /// A pass gives its arithmetic the location, and so the name, of a tile, a view or a constant beside it.
  llvm::StringSet<> lentNames;
  std::string statements;
  unsigned depth = 1;
  llvm::DenseMap<mlir::Value, Expression> values;
  llvm::DenseMap<mlir::Value, std::string> objectTypes;
  llvm::MapVector<std::string, std::string, llvm::StringMap<unsigned>> aliases;
};

//===--- Each of these writes the ops of one kind, and gives no value for any other op ---===//

using Written = std::optional<mlir::LogicalResult>;
/// Constants, arithmetic, pointers and scalar memory.
Written writeScalarOp(Writer &writer, mlir::Operation *op);
/// The declarations of tiles, views and pipes.
Written writeObjectOp(Writer &writer, mlir::Operation *op);
/// An op whose record has a C++ form, or a print.
Written writeCallOp(Writer &writer, mlir::Operation *op);

/// These declare an object that is called after `like`, and give its name and its type.
struct Object {
  std::string name, type;
};
Object declareTile(Writer &writer, mlir::Value like, const Tile &tile);
Object declareView(Writer &writer, mlir::Value like, const ViewForm &form, const View &view);

/// An attribute as the library spells it, without the name of its enum. Empty for one that asks for nothing.
std::string spell(mlir::Attribute attribute);
/// What `$keyword` stands for in the record of `op`; empty if it is absent.
std::string keywordOf(Writer &writer, mlir::Operation *op);

} // namespace pto::cpp
